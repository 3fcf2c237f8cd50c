"""Counts of continuous stretches of books. They show how a short text differs from the book that it comes from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from periodlab.stats.arrays import Indices

# A run of pieces stands for a length if it is within this factor of it.
TOLERANCE = 1.3


@dataclass(frozen=True)
class Excerpts:
    """Rows of counts, extras included. The pieces of one text are together, and each goes on from the last."""

    # The row of each piece's text in `Counts.texts`.
    text: Indices
    rows: NDArray[np.int32]

    def take(self, keep: Indices, texts: int) -> Excerpts:
        """The pieces of these rows of the `texts` texts, numbered anew."""
        number = np.full(texts, -1)
        number[keep] = np.arange(len(keep))
        owner = number[self.text]
        order = np.argsort(owner, kind="stable")[np.sum(owner < 0) :]
        return Excerpts(owner[order], self.rows[order])

    def of_length(self, tokens: float) -> Excerpts:
        """Separate runs of pieces that are about this long, each summed to one row."""
        before = np.append(0, np.cumsum(self.rows[:, 0]))
        last = np.searchsorted(self.text, self.text, side="right")
        runs = list(_runs(before, last, tokens))
        summed = [self.rows[start:stop].sum(axis=0) for start, stop in runs]
        rows = np.array(summed, np.int32).reshape(-1, self.rows.shape[1])
        return Excerpts(self.text[[start for start, _ in runs]], rows)


def _runs(before: NDArray[np.int64], last: Indices, tokens: float) -> Iterator[tuple[int, int]]:
    starts = np.arange(len(last))
    over = np.clip(np.searchsorted(before, before[:-1] + tokens), starts + 1, last)
    stops = np.array([np.maximum(over - 1, starts + 1), over])
    misses = np.abs(np.log(np.maximum(before[stops] - before[:-1], 1) / tokens))
    nearest, done = stops[misses.argmin(axis=0), starts], 0
    for start in np.flatnonzero(misses.min(axis=0) < np.log(TOLERANCE)).tolist():
        if start >= done:
            yield start, (done := int(nearest[start]))


def join_excerpts(parts: Sequence[Excerpts | None], texts: Sequence[int]) -> Excerpts | None:
    """The excerpts of consecutive tables, which have these numbers of texts."""
    found = [(part, skipped) for part, skipped in zip(parts, np.cumsum([0, *texts]), strict=False) if part]
    if not found:
        return None
    owners = np.concatenate([part.text + skipped for part, skipped in found])
    return Excerpts(owners, np.concatenate([part.rows for part, _ in found]))
