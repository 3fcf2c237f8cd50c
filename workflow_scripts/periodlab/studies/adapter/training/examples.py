"""What an adapter is trained on: pairs and preferences as chat messages, and those as tokens."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from periodlab.core.errors import UserError
from periodlab.core.files import canonical_json
from periodlab.llm.local.chat_template import Chat
from periodlab.llm.request import Message
from periodlab.studies.adapter.instructions import Instruction
from periodlab.studies.adapter.records import Pair, Preference


class ChatExample(NamedTuple):
    """A prompt with the reply to learn or, for DPO, with the chosen reply and the rejected one."""

    messages: tuple[Message, ...]
    replies: tuple[str, ...]


def chat_examples(records: Iterable[Pair | Preference], instruction: Instruction) -> list[ChatExample]:
    """The records as prompts and replies. They are sorted, so that the order of a file decides nothing."""
    texts = [
        ChatExample(
            instruction.messages(record.source, record.kind),
            (record.text,) if isinstance(record, Pair) else (record.chosen, record.rejected),
        )
        for record in records
    ]
    return sorted(texts, key=_spelt)


def fingerprint(texts: Iterable[ChatExample]) -> str:
    """A digest of the examples, in their order."""
    total = hashlib.sha256()
    for text in texts:
        total.update(_spelt(text).encode())
    return total.hexdigest()


def _spelt(text: ChatExample) -> str:
    return canonical_json([[vars(message) for message in text.messages], text.replies])


class Example(NamedTuple):
    """A `ChatExample` as tokens."""

    prompt: tuple[int, ...]
    # Each ends with the end-of-turn token. The loss falls on these alone.
    replies: tuple[tuple[int, ...], ...]

    @property
    def reply_tokens(self) -> int:
        return sum(map(len, self.replies))


def tokenise(texts: Sequence[ChatExample], chat: Chat, max_tokens: int) -> list[Example]:
    """The examples that fit, as tokens. The prompt comes from the code that makes it for generation."""
    end = end_of_turn(chat)
    # A reply that spells out a control token stays text.
    tokens_of = partial(chat.tokenizer.encode, add_special_tokens=False, split_special_tokens=True, verbose=False)
    examples = []
    for text in texts:
        prompt = tuple(chat.prompt(text.messages))
        replies = tuple((*tokens_of(reply), end) for reply in text.replies)
        if len(prompt) + max(map(len, replies)) <= max_tokens:
            examples.append(Example(prompt, replies))
    if not examples:
        raise UserError(
            f"none of {len(texts)} pairs fits in {max_tokens} tokens; "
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
