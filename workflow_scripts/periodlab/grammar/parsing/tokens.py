"""Annotated tokens as columns."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from spacy.strings import get_string_id

Labels = NDArray[np.uint64]


@dataclass(frozen=True)
class Tokens:
    """The tokens of consecutive passages. Words and labels are spaCy's hashes of them."""

    # The index of each token's passage, and the token's first character within it.
    passage: NDArray[np.int64]
    start: NDArray[np.int64]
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
