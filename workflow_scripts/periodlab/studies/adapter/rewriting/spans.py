"""Which stretches of a paragraph are rewritten, and whether as prose or as verse."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from periodlab.config.adapter import Kind
from periodlab.corpus.text.headings import outline
from periodlab.corpus.text.removal import Removed
from periodlab.llm.replies.endings import is_finished

# Prose is seldom wrapped narrower than the first, or verse written wider than the second.
NARROWEST_WRAP, WIDEST_VERSE = 60, 90

_BYLINE = re.compile(
    r"[*_\s]*(?:(?i:(?:written |words |posted |story |text )?by:?|author:)|[—–~]|--) ?[*_]*"
    r"[A-Z][\w.'’-]*(?:,? (?:[A-Z\d][\w.'’-]*|[|·•&–—-]|and|of|on|the|de|van|von)){0,12}[*_\s\\]*"
)
_BULLET = re.compile(r"^[ \t]*(?:[-*•+]|\d{1,3}[.)])[ \t]+", re.MULTILINE)
_TABLE_ROW = re.compile(r"^[^\n]*?(?:[^\s.!?:;\"'”’)] {3,}\S|\S\t+\S|\S *\| *\S)", re.MULTILINE)
# A quotation's margin in Markdown is no word.
_WORD = re.compile(r"(?!>+(?:\s|$))\S+")
_OPENS_SENTENCE = re.compile(r"[\"“'‘(*_]*[^\Wa-z]")


def is_heading(text: str) -> bool:
    """A title, a byline, or a line without words."""
    return not text.strip() or bool(_BYLINE.fullmatch(text.rstrip())) or not outline([text.strip()], Removed()).body


def body_start(paragraph: str) -> int:
    """Where the body begins, below any title and byline on the lines just above it."""
    start = 0
    for line, following in pairwise(paragraph.split("\n")):
        stands_out = line.isupper() or _BYLINE.fullmatch(line) or _BYLINE.fullmatch(following)
        if not (is_heading(line) and (stands_out or len(following) > max(NARROWEST_WRAP, 2 * len(line)))):
            break
        start += len(line) + 1
    return start


def is_table(paragraph: str) -> bool:
    return len(_TABLE_ROW.findall(paragraph)) > max(1, paragraph.count("\n") / 2)


def items(paragraph: str) -> list[tuple[int, int]]:
    """A list's items without their marks; any other paragraph whole."""
    marks = list(_BULLET.finditer(paragraph))
    if not marks or (marks[0].start() and not paragraph[: marks[0].start()].rstrip().endswith(":")):
        return [(0, len(paragraph))]
    return list(
        zip([0, *(mark.end() for mark in marks)], [*(mark.start() for mark in marks), len(paragraph)], strict=True)
    )


def wrap_width(paragraphs: Sequence[str]) -> int:
    """The width at which the document's prose is wrapped, judged by lines that run on in lower case."""
    lines = (pair for paragraph in paragraphs for pair in pairwise(paragraph.split("\n")))
    widths = sorted(len(line.strip()) for line, following in lines if following.lstrip("> \t")[:1].islower())
    return max(NARROWEST_WRAP, widths[len(widths) * 3 // 4]) if widths else 0


def kind_of(lines: Sequence[str], width: int) -> Kind:
    """Verse breaks its lines by choice: the next word would have fitted, or line after line starts with a capital."""
    if len(lines) < 2 or max(map(len, lines)) > WIDEST_VERSE:
        return "prose"
    chosen = sum(
        len(line) + 1 + len(following.partition(" ")[0]) < (width or NARROWEST_WRAP) * 0.9
        or (len(lines) > 3 and bool(_OPENS_SENTENCE.match(following)))
        for line, following in pairwise(lines)
    )
    return "verse" if chosen >= 0.7 * (len(lines) - 1) else "prose"


def runs(text: str, kind: Kind, max_words: int) -> Iterator[tuple[int, int]]:
    """Runs of whole sentences, or of whole lines of verse, of like length. A longer sentence is a run by itself."""
    words = list(_WORD.finditer(text))
    if not words:
        return
    ends = [
        index
        for index, (word, following) in enumerate(pairwise(words), 1)
        if ("\n" in text[word.end() : following.start()] if kind == "verse" else _parts(word[0], following[0]))
    ]
    first = 0
    for end, next_end in pairwise([*ends, len(words)]):
        left = len(words) - first
        share = left / math.ceil(left / max_words)
        if next_end - first > max_words or (
            left > max_words and abs(end - first - share) < abs(next_end - first - share)
        ):
            yield words[first].start(), words[end - 1].end()
            first = end
    yield words[first].start(), words[-1].end()


def _parts(word: str, following: str) -> bool:
    """Text typed all in lower case has sentences too, but `e.g.` and `"Who?" she asked` do not end one."""
    return is_finished(word) and bool(_OPENS_SENTENCE.match(following) or re.search(r"\w{4}[.!?]$", word))
