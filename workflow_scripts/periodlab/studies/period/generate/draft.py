"""The steps that all strategies share: asking for a note or a passage until it is good, within set bounds."""

from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from periodlab.config.generation import Assignment
from periodlab.core.files import stable_number
from periodlab.llm.lengths import room
from periodlab.llm.replies.cleaning import story_paragraphs
from periodlab.llm.replies.endings import breaks_off, whole_sentences
from periodlab.llm.replies.faults import is_refusal, phrases, repeated_words, words_in
from periodlab.llm.replies.thoughts import without_thoughts
from periodlab.llm.request import Completion, Conversation, Request
from periodlab.studies.period.generate.briefs import Brief
from periodlab.studies.period.generate.context import Context, Turn
from periodlab.studies.period.generate.novel import Event, Novel, Passage, Status
from periodlab.studies.period.generate.novel_prompts import Prompts

MAX_OVERFLOWS = 4
# Asking for a handful of words brings only another broken sentence.
MIN_CONTINUATION = 1 / 3


class GivenUp(Exception):
    """The novel cannot be finished. The message is the reason that users see."""


@dataclass(frozen=True)
class Reading:
    """What can be kept of a reply."""

    paragraphs: list[str]
    cut_off: bool
    fault: Event | None


class Draft:
    def __init__(self, assignment: Assignment, prompts: Prompts, brief: Brief) -> None:
        self.assignment, self.prompts, self.brief = assignment, prompts, brief
        self.workflow, self.model = assignment.workflow, assignment.model
        passages = self.workflow.passages
        self.novel = Novel(brief.labels, brief.seed, passages * self.workflow.words_per_passage, passages)
        self.context = Context(prompts.system(brief))
        # What is being asked for now, and how many replies it has had.
        self.step, self.replies = "", 0
        # All of a shard's novels are in hand at once, and a set would take eight times the room.
        self._phrases = array("q")
        self._faults: Counter[Event] = Counter()

    def note(self, kind: str) -> Conversation[Turn | None]:
        """Ask for a plan or a summary, which guides the novel and is no part of it."""
        prompt = self.prompts.note(kind, self.brief)
        self.step, self.replies = kind, 0
        for attempt in range(self.workflow.retries + 1):
            self.novel.tally["retries"] += attempt > 0
            completion = yield from self._ask(prompt, self.workflow.words_per_note, 0, attempt)
            lines = [line.strip() for line in without_thoughts(completion.text).splitlines() if line.strip()]
            reading = self._judge(completion, lines, completion.finish == "length")
            if not reading.fault:
                self.novel.tally["trimmed_notes"] += reading.cut_off
                return Turn(prompt, "\n".join(reading.paragraphs))
        self.novel.tally["failed_notes"] += 1
        return None

    def passage(self) -> Conversation[Passage]:
        """Write the next chapter, or part of one."""
        workflow, tally = self.workflow, self.novel.tally
        index, target = len(self.novel.passages), workflow.words_per_passage
        earlier_turns = len(self.context.turns)
        paragraphs: list[str] = []
        words: list[str] = []
        cut_off, looped, kept, retries = False, False, 0, 0
        self.step, self.replies = "passage", 0
        while True:
            wanted = max(target - len(words), round(target * MIN_CONTINUATION))
            prompt = self.prompts.prose("continuation" if kept else "passage", self.brief, index, wanted)
            completion = yield from self._ask(prompt, wanted, kept, retries, glimpse=looped)
            reading = self._read_prose(completion, phrases(words))
            # A model that copies its earlier text is likely to do so again while it can see that text.
            looped = reading.fault == "loops"
            if reading.fault:
                if retries == workflow.retries:
                    break
                retries += 1
                tally["retries"] += 1
                continue
            paragraphs += reading.paragraphs
            words, cut_off = words_in(paragraphs), reading.cut_off
            self.context.turns.append(Turn(prompt, "\n\n".join(reading.paragraphs)))
            if len(words) >= target * (1 if cut_off else workflow.min_length):
                break
            tally["short"] += not cut_off
            self._faults["truncations" if cut_off else "short"] += 1
            if kept == workflow.continuations:
                break
            kept += 1
            tally["continuations"] += 1

        status: Status = "trimmed" if cut_off else "complete"
        if len(words) < target * workflow.min_length:
            status, paragraphs, words = "failed", [], []
            self.context.forget(earlier_turns)
        self._phrases.extend(phrases(words))
        self.novel.passages.append(Passage(index // workflow.parts_per_chapter + 1, status, paragraphs))
        failed = sum(passage.status == "failed" for passage in self.novel.passages)
        if failed / workflow.passages > workflow.max_failed:
            raise self.give_up(f"{failed} of {workflow.passages} passages failed")
        return self.novel.passages[-1]

    def give_up(self, reason: str) -> GivenUp:
        faults = ", ".join(f"{fault}: {count}" for fault, count in self._faults.most_common())
        return GivenUp(f"{reason} ({faults})")

    def _ask(
        self, prompt: str, words: int, piece: int, attempt: int, glimpse: bool = False
    ) -> Conversation[Completion]:
        tally = self.novel.tally
        max_tokens = self.assignment.reply_tokens(words)
        spare, enough = self.model.spare_tokens(self.workflow.thinking_tokens), round(words * self.workflow.min_length)
        seed = stable_number(self.brief.seed, self.step, len(self.novel.passages), piece)
        while True:
            messages = self.context.messages(prompt, room(self.model.context_tokens, max_tokens), glimpse)
            completion = yield Request(messages, self.brief.sampling, max_tokens, seed, attempt, spare, enough)
            tally["requests"] += 1
            tally["prompt_tokens"] += completion.prompt_tokens or 0
            tally["completion_tokens"] += completion.completion_tokens or 0
            tally["unknown_usage"] += None in (completion.prompt_tokens, completion.completion_tokens)
            if completion.finish != "overflow":
                break
            tally["overflows"] += 1
            if tally["overflows"] > MAX_OVERFLOWS or not self.context.shrink():
                raise GivenUp("a request does not fit the model's context; check the model's context_tokens")
        self.replies += 1
        if completion.model not in self.novel.models:
            self.novel.models.append(completion.model)
        return completion

    def _read_prose(self, completion: Completion, in_passage: list[int]) -> Reading:
        paragraphs = story_paragraphs(completion.text)
        cut_off = completion.finish == "length" or bool(paragraphs and breaks_off(paragraphs[-1]))
        # A model that is asked to go on often starts by saying its last words again.
        previous = self.context.turns[-1].answered if self.context.turns else self.context.system
        if len(paragraphs) > 1 and previous.endswith(paragraphs[0]):
            del paragraphs[0]
        reading = self._judge(completion, paragraphs, cut_off, self._phrases, in_passage)
        if not reading.fault:
            self.novel.tally["removed_words"] += len(words_in([completion.text])) - len(words_in(reading.paragraphs))
        return reading

    def _judge(self, completion: Completion, paragraphs: list[str], cut_off: bool, *used: Sequence[int]) -> Reading:
        # A loop is judged before trimming: one that never ends a sentence would be trimmed away unseen.
        words = words_in(paragraphs)
        whole = whole_sentences(paragraphs) if cut_off else paragraphs
        fault: Event | None = None
        if completion.finish == "refusal" or any(map(is_refusal, (without_thoughts(completion.text), " ".join(whole)))):
            fault = "refusals"
        elif repeated_words(words, *used) > self.workflow.max_repeated * len(words):
            fault = "loops"
        elif not words or not whole:
            fault = "empty"
        self.novel.tally["truncations"] += cut_off
        if fault:
            self.novel.tally[fault] += 1
            self._faults[fault] += 1
        return Reading(whole, cut_off, fault)
