"""The paragraphs and verse blocks of a book that are fit to be targets.

Spelling and contractions stay as printed, since they are part of the period. Only typography is made uniform.
"""

import re
import unicodedata
from collections.abc import Iterator

from periodlab.config.adapter import Kind, Targets
from periodlab.corpus.text.document import Document
from periodlab.corpus.text.english import is_english
from periodlab.corpus.text.normalise import COMMON_CHARACTERS
from periodlab.llm.replies.endings import is_finished

# A novel's epigraphs and a poet's editor belong to other hands and often to other periods.
MIN_SHARE_OF_BOOK = 1 / 3
MIN_CAPITALISED_LINES = 0.7
MAX_CAPITALS, MAX_DIGITS, MIN_LETTERS = 0.15, 0.04, 0.65

_LINE_NUMBER = re.compile(r"(?<=\S) {2,}\d{1,4}$", re.MULTILINE)
_OPENING = "\"'“‘(_*— -"
# Single quotation marks, as against apostrophes.
_OPENING_QUOTE = re.compile(r"(?<![\w.,;!?])'(?!T(?:is|was|were|will)\b)[A-Z]|[,;:] '(?!t(?:is|was|were|will)\b)[a-z]")
_CLOSING_QUOTE = re.compile(r"[.,;!?-]'(?!\w)")
_COLUMNS = re.compile(r"[^\s.!?:;\"'”’)] {3,}\S|\S\t|(?:\. ?){6}")
# Symbols, digits inside words, capitals inside words, a word split at a line's end, and letters on their own.
_DEBRIS = re.compile(
    r"[^\w\s.,;:!?'\"()&£$%-]|[a-z]\d|\d[a-z]{3}|\b[a-z]+[A-Z]|[a-z]- (?!and |or )[a-z]|[a-z] [,;] ?[,;.]"
    r"| [b-hj-np-z] [a-z] |\bwww\.|\b(?:tlie|tbe|aud|witli|wliich|whicb|tliat)\b"
)


def candidates(document: Document, settings: Targets) -> dict[Kind, list[str]]:
    """Passages of a suitable length, as printed. `tidy` and `is_sound` cost more, so they wait for the draw."""
    found: dict[Kind, list[str]] = {"prose": [], "verse": []}
    sizes = dict.fromkeys(found, 0)
    for paragraph in document.body:
        if lines := verse_lines(paragraph.text):
            sizes["verse"] += len(paragraph.text)
            found["verse"] += _blocks(lines, settings)
        else:
            sizes["prose"] += len(paragraph.text)
            if settings.min_words <= len(paragraph.text.split()) <= settings.max_words:
                found["prose"].append(paragraph.text)
    return {kind: texts for kind, texts in found.items() if sizes[kind] >= MIN_SHARE_OF_BOOK * sum(sizes.values())}


def verse_lines(paragraph: str) -> list[str]:
    """Its lines if they start with capitals, as wrapped prose seldom does; otherwise none."""
    first, *rest = paragraph.split("\n")
    capitalised = [line.lstrip(_OPENING)[:1].isupper() for line in rest]
    if not any(capitalised):
        return []
    margin = min(_indent(line) for line, capital in zip(rest, capitalised, strict=True) if capital)
    lines = [first]
    for line, capital in zip(rest, capitalised, strict=True):
        # The end of a line that was too long for the page is set further in.
        if not capital and _indent(line) > margin:
            lines[-1] += f" {line.strip()}"
        else:
            lines.append(line)
    if sum(capitalised) < MIN_CAPITALISED_LINES * (len(lines) - 1):
        return []
    return [_LINE_NUMBER.sub("", line.strip()) for line in lines]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _blocks(lines: list[str], settings: Targets) -> Iterator[str]:
    """A stanza whole or, if it is too long, in runs of whole sentences."""
    sentences: list[list[str]] = [[]]
    for line in lines:
        sentences[-1].append(line)
        if is_finished(line):
            sentences.append([])
    blocks: list[list[str]] = [[]]
    for sentence in sentences:
        if len(" ".join(blocks[-1] + sentence).split()) > settings.max_words:
            blocks.append([])
        blocks[-1] += sentence
    for block in blocks:
        if len(block) > 1 and settings.min_verse_words <= len(" ".join(block).split()) <= settings.max_words:
            yield "\n".join(block)


def tidy(printed: str, kind: Kind) -> str:
    text = unicodedata.normalize("NFC", printed)
    for character, replacement in COMMON_CHARACTERS.items():
        text = text.replace(character, replacement)
    if kind == "verse":
        return "\n".join(" ".join(line.split()) for line in text.split("\n"))
    return re.sub(" ?-- ?", "--", " ".join(text.split()))


def is_sound(printed: str, text: str) -> bool:
    """Whether a passage is whole sentences of English, and no table, list of titles or scanner's debris."""
    letters = sum(map(str.isalpha, text))
    return (
        text.lstrip(_OPENING)[:1].isupper()
        and is_finished(text)
        and _closes_quotations(text)
        and letters >= MIN_LETTERS * len(text)
        and sum(map(str.isupper, text)) <= MAX_CAPITALS * letters
        and sum(map(str.isdigit, text)) <= MAX_DIGITS * letters
        and not _COLUMNS.search(printed)
        and not _DEBRIS.search(text)
        and is_english(text)
    )


def _closes_quotations(text: str) -> bool:
    """A speech that runs on into the next paragraph would teach the adapter to leave quotations open."""
    return text.count('"') % 2 == 0 and len(_OPENING_QUOTE.findall(text)) <= len(_CLOSING_QUOTE.findall(text))
