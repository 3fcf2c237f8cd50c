"""Words that the period lacks: later ones, and mock-antique ones."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from periodlab.core.decoding import read
from periodlab.core.errors import Excluded, UserError
from periodlab.corpus.text.normalise import normalise
from periodlab.layout import RESOURCES, locate

_WORD = re.compile(r"[^\W\d_]+")
# Symbols count, so that `C++` and `<head>` are not taken for `c` and `head`. Hyphens are as good as spaces.
_TOKEN = re.compile(r"\w+|[^\w\s-]")
_COMMENT = re.compile(r"(?:^|\s)#.*")


def letter_words(text: str) -> list[str]:
    return _WORD.findall(text)


class Lexicon:
    """A list of terms. They match whole words in any letter case, but one in capitals, such as `US`, only so."""

    def __init__(self, terms: Iterable[str]) -> None:
        self.terms = sorted(set(terms))
        self._exact = {tuple(_tokens(term)) for term in self.terms if term.isupper()}
        self._folded = {tuple(_tokens(term.casefold())) for term in self.terms if not term.isupper()}
        self._lengths: dict[str, set[int]] = {}
        for term in filter(None, self._exact | self._folded):
            self._lengths.setdefault(term[0].casefold(), set()).add(len(term))

    def find(self, text: str) -> list[str]:
        """The terms that the text uses, from left to right, taking the longest at each place."""
        tokens, found, start = _tokens(text), [], 0
        folded = [token.casefold() for token in tokens]
        while start < len(tokens):
            ends = [start + length for length in self._lengths.get(folded[start], ())]
            ends = [
                end
                for end in ends
                if tuple(folded[start:end]) in self._folded or tuple(tokens[start:end]) in self._exact
            ]
            if ends:
                found.append(" ".join(folded[start : max(ends)]))
            start = max(ends, default=start + 1)
        return found


def _tokens(text: str) -> list[str]:
    # The normaliser drops these two as marks of emphasis, which would turn the term `A*` into `A`.
    return _TOKEN.findall(normalise(re.sub(r"(?<=\b\w)\*|(?<=\w)_(?=\w)", "~", text)))


def read_lexicon(path: Path) -> Lexicon:
    """A file with a term on each line, in which `#` starts a comment."""
    try:
        lines = read(locate(path)).split("\n")
    except (Excluded, OSError) as error:
        raise UserError(f"{path} cannot be read as a list of terms ({error})") from error
    return Lexicon(filter(None, (_COMMENT.sub("", line).strip().strip('",;').strip() for line in lines)))


def later_than(period: Collection[str]) -> Lexicon:
    """The shipped terms, without those that the period's own books use."""
    return Lexicon(term for term in read_lexicon(RESOURCES / "anachronisms.txt").terms if term not in period)


def invented_archaisms(text: str, source: str, period: Collection[str]) -> list[str]:
    """A known word with -eth, or with -est after `thou`, that neither the period's books nor the source has."""
    words, given = letter_words(text.lower()), set(letter_words(source.lower()))
    return [
        word
        for place, word in enumerate(words)
        if word.endswith("eth") or (word.endswith("est") and "thou" in words[max(0, place - 3) : place + 2])
        if word not in period and word not in given and any(stem in period or stem in given for stem in _stems(word))
    ]


def _stems(word: str) -> list[str]:
    """What `existeth`, `maketh`, `runneth` and `carrieth` could come from."""
    stem = word[:-3]
    undoubled = [stem[:-1]] * (stem[-1:] == stem[-2:-1])
    return [stem, f"{stem}e", *undoubled, re.sub("i$", "y", stem)] if len(stem) > 1 else []
