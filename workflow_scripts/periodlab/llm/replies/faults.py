"""Recognises replies that refuse the task or go round in circles."""

import re
from collections.abc import Sequence
from itertools import chain

PHRASE_WORDS = 10
# A refusal in words that a narrator might also use counts only in a reply this short.
MAX_REFUSAL_WORDS = 80

_CANNOT = r"I(?: can ?not| can't| won't|(?: will| am|'m) (?:not|unable)| must decline|'m afraid I can't)"
_SORRY = r"(?:I(?:'m| am) (?:\w+ )?(?:sorry|afraid)|I apologi[sz]e|sorry|unfortunately)"
_TASK = r"(?:be able |able )?(?:to )?(?:write|continue|create|generate|produce|provide|complete|help|assist|do)"
_CERTAIN = re.compile(
    rf"(?:{_SORRY}[^.!?]*?)?as an? (?:AI(?: assistant| model)?|(?:\w+ ){{0,2}}language model|text-based AI),"
    rf"|(?:{_SORRY}[^.!?]*?)?{_CANNOT} (?:be able |able )?(?:to )?(?:(?:fulfil+|comply with|help with|assist with) "
    r"(?:this|that|your) request|(?:generate|create|produce|provide|write) (?:\w+ ){0,3}content\b)",
    re.IGNORECASE,
)
_LIKELY = re.compile(
    rf"(?:{_SORRY}[^.!?]*?{_CANNOT} {_TASK}\b"
    rf"|{_CANNOT} (?:(?:help|assist)(?: you)? with (?:that|this)"
    rf"|{_TASK} (?:[\w-]+ ){{0,3}}(?:chapter|novel|story|request|that\.)(?! of\b| without\b)))",
    re.IGNORECASE,
)


def is_refusal(reply: str) -> bool:
    """Only the reply's opening words can refuse, so speech, which opens with a quotation mark, never does."""
    reply = reply.strip().replace("’", "'")
    return bool(_CERTAIN.match(reply) or (len(reply.split()) <= MAX_REFUSAL_WORDS and _LIKELY.match(reply)))


def words_in(paragraphs: Sequence[str]) -> list[str]:
    return re.findall(r"[^\W_]+(?:['’-][^\W_]+)*", " ".join(paragraphs).lower())


def phrases(words: list[str]) -> list[int]:
    """A hash of each run of ten words."""
    return list(map(hash, zip(*(words[shift:] for shift in range(PHRASE_WORDS)), strict=False)))


def repeated_words(words: list[str], *used: Sequence[int]) -> int:
    """How many of the words lie in a run of ten that came earlier among them, or is among the phrases `used`."""
    runs = phrases(words)
    seen = set(runs).intersection(chain(*used))
    count = covered = 0
    for start, run in enumerate(runs):
        if run in seen:
            count += start + PHRASE_WORDS - max(start, covered)
            covered = start + PHRASE_WORDS
        seen.add(run)
    return count
