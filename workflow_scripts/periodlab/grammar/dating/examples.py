"""The rows of counts from which the model learns each length of text."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from periodlab.config.dating import MIN_AUTHORS
from periodlab.grammar.counts import Counts
from periodlab.grammar.excerpts import TOLERANCE
from periodlab.stats.arrays import Flags, Floats, Indices

LENGTHS = (100, 200, 500, 1000, 2000, 5000, 10_000, 20_000)
# A text this many times too short for a length still shapes its curves, or years of short texts would be missing.
_STAND_IN = 4


@dataclass(frozen=True)
class Examples:
    length: float
    rows: NDArray[np.int32]
    # For each row: its text, that text's author and year, and whether the row is continuous prose.
    text: Indices
    author: Indices
    year: Floats
    whole: Flags

    def select(self, keep: Flags) -> Examples:
        return Examples(self.length, **{name: value[keep] for name, value in vars(self).items() if name != "length"})

    def true_to_length(self) -> Examples:
        """Without the shorter texts that stand in."""
        return self.select(self.rows[:, 0] * TOLERANCE > self.length)

    @property
    def weights(self) -> Floats:
        """Each author's sum to 1."""
        return np.asarray(1 / np.bincount(self.author)[self.author])

    @property
    def enough(self) -> bool:
        return len(np.unique(self.author)) >= MIN_AUTHORS


def samples(counts: Counts) -> Examples:
    """Each text's own counts, with the extras if every text has them."""
    texts, rows = counts.texts, counts.with_extras()
    return Examples(
        float(np.median(rows[:, 0])),
        rows if rows.min() >= 0 else counts.all,
        np.arange(len(rows)),
        pd.factorize(texts["author_key"], sort=True)[0],
        texts["year"].to_numpy(float),
        texts["whole"].to_numpy(bool),
    )


def of_length(counts: Counts, length: float) -> Examples:
    """Excerpts of this length, and the texts whose own counts are about as long."""
    own = samples(counts)
    tokens, width = own.rows[:, 0], own.rows.shape[1]
    cut = counts.excerpts and counts.excerpts.of_length(length)
    text, rows = (cut.text, cut.rows[:, :width]) if cut else (own.text[:0], own.rows[:0])
    fits = np.abs(np.log(tokens / length)) < np.log(TOLERANCE)
    stands_in = ~np.isin(own.text, text) & (tokens < length * TOLERANCE) & (tokens * _STAND_IN > length)
    added = own.select((fits & ~own.whole) | stands_in)
    whole, text = np.append(np.ones(len(text), bool), added.whole), np.append(text, added.text)
    return Examples(length, np.vstack([rows, added.rows]), text, own.author[text], own.year[text], whole)


def every_length(counts: Counts) -> list[Examples]:
    """Each of LENGTHS that enough authors reach, and the length of the texts' own counts."""
    usual = samples(counts).length
    own = [usual] if all(abs(np.log(usual / length)) > np.log(TOLERANCE) for length in LENGTHS) else []
    found = (of_length(counts, float(length)) for length in sorted([*LENGTHS, *own]))
    return [examples for examples in found if examples.true_to_length().enough]
