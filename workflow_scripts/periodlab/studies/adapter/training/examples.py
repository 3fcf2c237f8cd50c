"""Pairs and preferences as tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

from periodlab.core.errors import UserError
from periodlab.llm.local.chat import Chat
from periodlab.studies.adapter.training.lessons import Lesson


@dataclass(frozen=True)
class Example:
    prompt: tuple[int, ...]
    # Each ends with the end-of-turn token. The loss falls on these alone.
    replies: tuple[tuple[int, ...], ...]

    @property
    def reply_tokens(self) -> int:
        return sum(map(len, self.replies))


def encode(lessons: Sequence[Lesson], chat: Chat, max_tokens: int) -> list[Example]:
    """The lessons that fit. The prompt comes from the code that makes it for generation."""
    end = end_of_turn(chat)
    examples = []
    for lesson in lessons:
        prompt = tuple(chat.prompt(lesson.messages))
        replies = tuple((*_tokens(chat, reply), end) for reply in lesson.replies)
        if len(prompt) + max(map(len, replies)) <= max_tokens:
            examples.append(Example(prompt, replies))
    if not examples:
        raise UserError(
            f"none of {len(lessons)} pairs fits in {max_tokens} tokens; "
            "raise `adapter.training.max_tokens`, or lower `adapter.targets.max_words`"
        )
    return examples


def end_of_turn(chat: Chat) -> int:
    """The token with which the template ends a reply, and at which generation stops. It need not be `eos_token`."""
    turns = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "\uffff"}]
    after = chat.tokenizer.apply_chat_template(turns, tokenize=False).rpartition("\uffff")[2]
    stops = [token for token in chat.tokenizer.encode(after, add_special_tokens=False) if token in chat.stop_ids]
    if not stops and chat.tokenizer.eos_token_id is None:
        raise UserError(f"{chat.model.model} has no token that ends a reply; choose an instruction-tuned model")
    return int(stops[0] if stops else chat.tokenizer.eos_token_id)


def _tokens(chat: Chat, reply: str) -> list[int]:
    """A reply that spells out a control token stays text."""
    return list(chat.tokenizer.encode(reply, add_special_tokens=False, split_special_tokens=True, verbose=False))
