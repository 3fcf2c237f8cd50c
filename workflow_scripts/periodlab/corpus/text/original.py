"""From a place in normalised prose back to the writer's own spelling and punctuation."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from difflib import SequenceMatcher

from periodlab.corpus.text.headings import WORD
from periodlab.corpus.text.normalise import TERMINAL_COLOUR

_UNPRINTED = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u202a-\u202e\u2060-\u2069]")
_WORD_OR_END = re.compile(rf"{WORD.pattern}|\Z")
# Respelling changes a word or two at a time, so the two sides agree again within this many.
_AHEAD = 24


def on_one_line(text: str) -> str:
    """Without line breaks, or anything that could steer a terminal."""
    return " ".join(_UNPRINTED.sub("", TERMINAL_COLOUR.sub("", unicodedata.normalize("NFC", text))).split())


class Original:
    """A paragraph as it was written, aligned word by word with what normalising made of it."""

    def __init__(self, source: str, normalised: str) -> None:
        self.text = on_one_line(source)
        ours, theirs = list(_WORD_OR_END.finditer(normalised)), list(_WORD_OR_END.finditer(self.text))
        self._starts, self._ends = [word.start() for word in ours], [word.end() for word in ours]
        self._spans = [(theirs[first].start(), theirs[last].end()) for first, last in _aligned(ours, theirs)]

    def words(self, start: int, end: int) -> tuple[int, int]:
        """Where the whole words that a normalised span touches stand in `text`. Punctuation gives its gap."""
        first, last = bisect_right(self._ends, start), bisect_left(self._starts, end) - 1
        if first <= last:
            return self._spans[first][0], self._spans[last][1]
        after = self._spans[min(first, len(self._spans) - 1)][0]
        return min(self._spans[last][1], after) if last >= 0 else 0, after

    def cut(self, at: int) -> int:
        """Where `text` divides, for a division of the normalised paragraph. An opening quote stays with its word."""
        following = bisect_right(self._ends, at)
        if not at or following >= len(self._spans) - 1:
            return len(self.text) if at else 0
        word, before = self._spans[following][0], self._spans[following - 1][1] if following else 0
        return self.text.rfind(" ", before, word) + 1 or word


def _aligned(ours: list[re.Match[str]], theirs: list[re.Match[str]]) -> list[tuple[int, int]]:
    """For each of our words, the first and the last of theirs that it stands for.

    `difflib` sees only the words after each difference, since it would take quadratic time over a novel on one line.
    """
    a, b = ([word[0].lower().replace("’", "'").replace("ſ", "s") for word in words] for words in (ours, theirs))
    found: list[tuple[int, int]] = []
    at, end = 0, len(b) - 1
    while (done := len(found)) < len(a) - 1:
        taken = given = 1
        if a[done] != b[at]:
            _, _, taken, _, given = SequenceMatcher(None, a[done : done + _AHEAD], b[at : at + _AHEAD]).get_opcodes()[0]
        if taken == given:
            found += [(word, word) for word in range(at, at + given)]
        else:
            found += [(at, at + max(given - 1, 0))] * taken
        at = min(at + given, end)
    return [*found, (end, end)]
