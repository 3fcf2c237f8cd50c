"""Draws rewrites of passages, and discards those whose shape alone rules them out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from periodlab.config.adapter import Kind
from periodlab.config.models import Device, Model
from periodlab.config.rewriting import Rewriting
from periodlab.core.files import stable_number
from periodlab.llm.client import Client
from periodlab.llm.replies.faults import is_refusal
from periodlab.llm.request import Completion, Message, Request
from periodlab.studies.adapter.pairs.modern_replies import UNFINISHED, source_of

# Such as `Instruction.messages`.
Messages = Callable[[str, Kind], tuple[Message, ...]]


@dataclass(frozen=True)
class Passage:
    """Prose on one line, or verse with its line breaks."""

    text: str
    kind: Kind = "prose"


@dataclass
class Candidate:
    text: str
    # Why it was discarded, or "chosen", "passed" or "outranked"; empty while it is still in the running.
    fate: str = ""
    # What the check saw.
    detail: str = ""
    # Its perplexity over its source's, if it got as far as the ranking.
    relative_perplexity: float | None = None


def count_words(text: str) -> int:
    """A dash parts words, with or without spaces."""
    return sum(any(map(str.isalnum, word)) for word in text.replace("--", " ").replace("—", " ").split())


def token_cap(passage: Passage, settings: Rewriting) -> int:
    return max(settings.min_tokens, math.ceil(settings.tokens_per_word * count_words(passage.text)))


def requests_for(passage: Passage, messages: Messages, settings: Rewriting, k: int) -> list[Request]:
    """Seeded by content and index, so that a larger k keeps the candidates of a smaller one."""
    prompt, cap = messages(passage.text, passage.kind), token_cap(passage, settings)
    return [Request(prompt, settings.sampling, cap, stable_number(settings.seed, passage.text, i)) for i in range(k)]


def draw(
    passages: Sequence[Passage],
    writer: Model,
    messages: Messages,
    settings: Rewriting,
    store: Path,
    device: Device,
    k: int | None = None,
) -> list[list[Candidate]]:
    """k candidates for each passage; by default `settings.candidates`. The writer is unloaded when this returns.

    Each passage's first candidate is its single sample, whatever its fate.
    """
    k = k or settings.candidates
    with Client(writer, store, device, "candidates") as client:
        replies = client.complete(
            request for passage in passages for request in requests_for(passage, messages, settings, k)
        )
    return [
        [candidate_of(reply, passage, settings) for reply in replies[index * k : (index + 1) * k]]
        for index, passage in enumerate(passages)
    ]


def candidate_of(reply: Completion, passage: Passage, settings: Rewriting) -> Candidate:
    text = source_of(reply, passage.kind)
    ratio = count_words(text) / max(1, count_words(passage.text))
    if reply.finish != "stop":
        return Candidate(text, UNFINISHED[reply.finish])
    if is_refusal(text) and not is_refusal(passage.text):
        return Candidate(text, "refusal")
    if not settings.length[0] <= ratio <= settings.length[1]:
        return Candidate(text, "too short" if ratio < 1 else "too long", f"{ratio:.2f} of the source's words")
    if passage.kind == "verse" and (lines := text.count("\n") + 1) != (wanted := passage.text.count("\n") + 1):
        return Candidate(text, "lines changed", f"{lines} lines for {wanted}")
    return Candidate(text)
