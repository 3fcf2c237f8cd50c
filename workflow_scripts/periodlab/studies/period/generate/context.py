"""What the model is shown of a novel so far."""

import math
from dataclasses import dataclass, field

from periodlab.config.generation import Workflow
from periodlab.llm.lengths import BYTES_PER_WORD, size
from periodlab.llm.replies.endings import from_a_sentence
from periodlab.llm.request import Message

# However little room there is, the model sees this much of the text that it must carry on.
MIN_ENDING_BYTES = 300
CHUNKED_ENDING_WORDS = 100


def ending_bytes(workflow: Workflow) -> int:
    """How much of the previous passage the chunked strategy shows."""
    return (workflow.context_words or CHUNKED_ENDING_WORDS) * BYTES_PER_WORD


def ending(text: str, limit: int) -> str:
    """At most the last `limit` bytes. A model that is shown a broken first sentence starts its reply with one."""
    data = text.encode()
    return text if len(data) <= limit else from_a_sentence(data[-limit:].decode(errors="ignore"))


@dataclass(frozen=True)
class Turn:
    asked: str
    answered: str


@dataclass
class Context:
    """The system message and any plan always stay. The oldest of the other turns make way for new ones."""

    system: str = ""
    plan: Turn | None = None
    turns: list[Turn] = field(default_factory=list)
    # The most bytes of earlier prose to show.
    limit: float = math.inf
    _first: int = 0
    _shown: int = 0

    def restart(self, system: str) -> None:
        self.system, self.turns, self._first = system, [], 0

    def forget(self, keep: int) -> None:
        """Take back all but the first `keep` turns."""
        del self.turns[keep:]
        self._first = max(0, min(self._first, keep - 1))

    def shrink(self) -> bool:
        """From now on, show half as much as last time. False if there is nothing left to drop."""
        self.limit = self._shown // 2
        return self._shown > MIN_ENDING_BYTES

    def messages(self, prompt: str, room: int, glimpse: bool = False) -> tuple[Message, ...]:
        """With `glimpse`, only the last words of the latest turn are shown."""
        pinned = [self.plan] if self.plan else []
        room -= size(self.system, prompt) + sum(size(turn.asked, turn.answered) for turn in pinned)

        def fits(share: float) -> bool:
            turns = self.turns[self._first :]
            whole = sum(size(turn.asked, turn.answered) for turn in turns)
            return whole <= room * share and _prose_bytes(turns) <= self.limit * share

        # Dropping half at once lets the next few prompts extend this one, and so reuse its cache.
        if not fits(1):
            while self._first < len(self.turns) - 1 and not fits(0.5):
                self._first += 1
        shown = self.turns[self._first :]
        if shown and (glimpse or not fits(1)):
            latest = shown[-1]
            limit = 0 if glimpse else int(min(self.limit, room - size(latest.asked, "")))
            shown = [Turn(latest.asked, ending(latest.answered, max(limit, MIN_ENDING_BYTES)))]
        self._shown = _prose_bytes(shown)

        messages = [Message("system", self.system)] if self.system else []
        for turn in pinned + shown:
            messages += [Message("user", turn.asked), Message("assistant", turn.answered)]
        return (*messages, Message("user", prompt))


def _prose_bytes(turns: list[Turn]) -> int:
    return sum(len(turn.answered.encode()) for turn in turns)
