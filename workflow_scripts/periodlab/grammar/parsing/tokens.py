"""Annotated tokens as columns, and the rules that give them their parts of speech."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.strings import get_string_id

Labels = NDArray[np.uint64]


@dataclass(frozen=True)
class Tokens:
    """The tokens of consecutive passages. Words and labels are spaCy's hashes of them."""

    # The index of each token's passage, and the token's span of characters within it.
    passage: NDArray[np.int64]
    start: NDArray[np.int64]
    end: NDArray[np.int64]
    alphabetic: NDArray[np.bool_]
    word: Labels
    tag: Labels
    dep: Labels
    pos: Labels


def hashes(strings: Iterable[str]) -> Labels:
    return np.array([get_string_id(string) for string in strings], np.uint64)


def among(labels: Labels, wanted: Labels) -> NDArray[np.bool_]:
    """`numpy.isin`, without its overhead for the handful of values that a rule names."""
    found = np.zeros(len(labels), np.bool_)
    for value in wanted:
        found |= labels == value
    return found


def places(labels: Labels, names: Sequence[str]) -> NDArray[np.int64]:
    """The index of each label in `names`, or -1."""
    known, index = _sorted_hashes(tuple(names))
    found = np.searchsorted(known[:-1], labels)
    return np.where(known[found] == labels, index[found], -1)


@cache
def _sorted_hashes(names: tuple[str, ...]) -> tuple[Labels, NDArray[np.int64]]:
    """With one more entry, for the labels that sort after all of them."""
    order = np.argsort(known := hashes(names))
    return np.append(known[order], np.uint64(0)), np.append(order, -1)


class _Condition:
    """One attribute of one token in a pattern: a value, `IN` a list or `NOT_IN` a list."""

    def __init__(self, place: int, attribute: str, wanted: Any) -> None:
        self.place, self.attribute = place, attribute
        ((operator, values),) = wanted.items() if isinstance(wanted, dict) else [("IN", [wanted])]
        self.negated = {"IN": False, "NOT_IN": True}[operator]
        self.values = np.array(values, np.uint64) if attribute == "IS_SPACE" else hashes(values)


class PartsOfSpeech:
    """The `POS` rules of spaCy's attribute ruler, applied to whole columns. The last rule that matches wins."""

    def __init__(self, rules: list[dict[str, Any]]) -> None:
        self._rules = [
            (
                [_Condition(place, *test) for place, token in enumerate(pattern) for test in token.items()],
                len(pattern),
                rule["index"] % len(pattern),
                hashes([rule["attrs"]["POS"]])[0],
            )
            for rule in rules
            if "POS" in rule["attrs"]
            for pattern in rule["patterns"]
        ]

    def __call__(self, columns: dict[str, Labels], passage: NDArray[np.int64]) -> Labels:
        pos = np.zeros(len(passage), np.uint64)
        for tests, length, target, value in self._rules:
            starts = np.flatnonzero(passage[length - 1 :] == passage[: len(passage) - length + 1])
            for test in tests:
                starts = starts[among(columns[test.attribute][starts + test.place], test.values) != test.negated]
            pos[starts + target] = value
        return pos
