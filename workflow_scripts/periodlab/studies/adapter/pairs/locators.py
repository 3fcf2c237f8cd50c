"""Names a passage of a book without quoting it, so that a table of pairs need hold none of the book's text.

A locator reads `OPENING-WORDS-HASH`: a hash of the passage's first words, how many words it has, and a hash of all its
letters. It holds no offset and no punctuation, so it outlasts another edition's front matter and a reader's changes.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from periodlab.config.adapter import Kind
from periodlab.core.files import digest
from periodlab.corpus.text.document import Document
from periodlab.studies.adapter.pairs.passages import tidy

LOCATOR = re.compile(r"([0-9a-f]{6})-(\d+)-([0-9a-f]{16})")
OPENING_WORDS = 3

_WORD = re.compile(r"[^\W_]+")
_CLOSING = re.compile(r"""[.!?"')]*""")


def passage_id(text: str) -> str:
    """The same for any spacing, punctuation and letter case."""
    return digest("".join(_WORD.findall(text)).lower())[:16]


def locator_of(text: str) -> str:
    words = _WORD.findall(text.lower())
    return f"{_opening(words[:OPENING_WORDS])}-{len(words)}-{passage_id(text)}"


def cut(document: Document, wanted: Iterable[tuple[str, Kind]]) -> dict[str, str]:
    """The passage that each locator names, with its own quotation marks and stop. Those not found are left out."""
    text = "\n".join(tidy(paragraph.text, "verse") for paragraph in document.body)
    spans = list(_WORD.finditer(text))
    words = [span[0].lower() for span in spans]
    by_opening = defaultdict(list)
    for locator, kind in wanted:
        opening, size, letters = locator.split("-")
        by_opening[opening].append((locator, kind, int(size), letters))
    found = {}
    for first in range(len(words)):
        for locator, kind, count, letters in by_opening.get(_opening(words[first : first + OPENING_WORDS]), ()):
            start, end = spans[first].start(), spans[min(first + count, len(spans)) - 1].end()
            if locator not in found and passage_id(text[start:end]) == letters:
                start = len(text[:start].rstrip("\"'("))
                found[locator] = tidy(text[start:end] + _CLOSING.findall(text[end : end + 8])[0], kind)
    return found


def _opening(words: list[str]) -> str:
    return digest(" ".join(words))[:6]
