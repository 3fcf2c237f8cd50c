"""Draws rewrites of passages, and discards those whose shape alone rules them out."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from periodlab.config.adapter import Kind
from periodlab.config.models import Device, Model, Sampling, TransformersModel
from periodlab.config.rewriting import Rewriting
from periodlab.core.files import stable_number
from periodlab.llm.client import Client
from periodlab.llm.replies.faults import is_refusal, words_in
from periodlab.llm.request import Completion, Message, Request
from periodlab.studies.adapter.pairs.modern_replies import UNFINISHED, source_of

# Such as `Instruction.messages`.
Messages = Callable[[str, Kind], tuple[Message, ...]]

_WORD = re.compile(r" ?[^\W_]+(?:['’]\w+)?")
_QUOTE = re.compile('["“”]')
# What a rewrite is free to change: the small words of grammar, contractions and fillers.
_GRAMMAR = re.compile(
    "an?|the|this|that|these|those|some|any|no|every|each|all|both|such|another|one|i|me|my|myself|we|us|our|your?|he"
    "|him|his|her|she|(?:him|her)self|its?|they|them|their|whom?|whose|which|what|when|where|why|how|be|am|is|are|was"
    "|were|been|being|have|has|had|having|do|does|did|can|cannot|could|may|might|must|shall|should|will|would|and|but"
    "|n?or|yet|so|if|because|(?:al)?though|while|unless|until|till|since|whether|as|than|of|in|to|for|with|on|at|by"
    "|from|into|about|after|before|against|among|around|between|through|over|under|without|within|up|down|out|off|not"
    "|never|t?here|then|now|very|too|only|just|even|still|more|most|much|also|gets?|got|getting|gonna|gotta|really"
    r"|like|lot|\w+n['’]t|\w+['’](?:m|re|ve|d|ll)|(?:it|s?he|that|there)['’]s"
)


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


def content_words(text: str) -> tuple[str, ...]:
    """Each with the space before it, as a tokenizer meets it."""
    return tuple(word for word in _WORD.findall(text) if not _GRAMMAR.fullmatch(word.strip().lower()))


def token_cap(passage: Passage, settings: Rewriting) -> int:
    return max(settings.min_tokens, math.ceil(settings.tokens_per_word * count_words(passage.text)))


def requests_for(passage: Passage, messages: Messages, settings: Rewriting, k: int) -> list[Request]:
    """Seeded by content and index, so that a larger k keeps the candidates of a smaller one."""
    prompt, cap = messages(passage.text, passage.kind), token_cap(passage, settings)
    attempts = [(Sampling(temperature=0), favour) for favour in settings.keep_words]
    attempts += [(settings.sampling, max(settings.keep_words, default=0))] * k
    return [
        Request(
            prompt,
            sampling,
            cap,
            stable_number(settings.seed, passage.text, index),
            favoured=content_words(passage.text) if favour else (),
            favour=favour,
        )
        for index, (sampling, favour) in enumerate(attempts[:k])
    ]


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
    if not isinstance(writer, TransformersModel):
        # A server favours no words, so one greedy attempt is enough. A model that reasons rejects one, or loops in it.
        greedy = bool(settings.keep_words) and not (writer.reasons or writer.reasons_by_default)
        settings = settings.model_copy(update={"keep_words": [0] * greedy})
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
    if settings.by_sentence and words_in([text]) == words_in([passage.text]):
        return Candidate(text, "copy")
    if not settings.length[0] <= ratio <= settings.length[1]:
        return Candidate(text, "too short" if ratio < 1 else "too long", f"{ratio:.2f} of the source's words")
    if settings.by_sentence and len(_QUOTE.findall(text)) != len(_QUOTE.findall(passage.text)):
        return Candidate(text, "quotation marks")
    if passage.kind == "verse" and (lines := text.count("\n") + 1) != (wanted := passage.text.count("\n") + 1):
        return Candidate(text, "lines changed", f"{lines} lines for {wanted}")
    return Candidate(text)
