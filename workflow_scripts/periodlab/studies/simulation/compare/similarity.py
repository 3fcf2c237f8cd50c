"""Cosine similarity within and between groups, in time and memory that grow with the texts and not with their pairs.

The sum of x.y over all pairs of two groups is the product of their sums, and the sum of (x.y)^2 is the product of
their matrices of second moments.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg.blas import sger
from scipy.sparse import csr_array

from periodlab.stats.arrays import Flags, Floats, Indices
from periodlab.stats.jackknife import Estimate, mean_of_pairs
from periodlab.stats.p_values import PValue
from periodlab.studies.simulation.compare.text_groups import Group

Matrix = NDArray[np.float32]

_BLOCK_ROWS = 1024
# Numbers held at once for second moments, and for sign flips.
_BLOCK_NUMBERS = 2**23


class Similarities:
    """Similarities between `groups` of the texts that are `present`. Each of `vectors` has length 1."""

    def __init__(self, vectors: Matrix, present: Flags, units: Indices, groups: Sequence[Group]) -> None:
        self.vectors, self.units = vectors, units
        self.rows = {group: group.rows[present[group.rows]] for group in groups}
        self._column = {group: column for column, group in enumerate(groups)}
        self._members = np.zeros((len(vectors), len(groups)))
        for group, rows in self.rows.items():
            self._members[rows, self._column[group]] = 1
        self._sample = {group: self._by_unit(group, np.ones(len(vectors))) > 0 for group in groups}

        blocks = [slice(start, start + _BLOCK_ROWS) for start in range(0, len(vectors), _BLOCK_ROWS)]
        self._sums = np.asarray(sum(vectors[block].T.astype(float) @ self._members[block] for block in blocks))
        # For each text and group: its total similarity to the group, and to those of the group that share its unit.
        self._to_all = np.concatenate([vectors[block].astype(float) @ self._sums for block in blocks])
        self._own = np.einsum("ij,ij->i", vectors, vectors, dtype=float)
        self._to_unit, self._in_unit = self._members * self._own[:, None], self._members.copy()
        for rows in map(np.asarray, pd.Series(units).groupby(units).indices.values()):
            if len(rows) > 1:
                own = vectors[rows].astype(float)
                self._to_unit[rows] = np.linalg.multi_dot([own, own.T, self._members[rows]])
                self._in_unit[rows] = self._members[rows].sum(axis=0)

    def count_units(self, group: Group) -> int:
        return int(self._sample[group].sum())

    def all_pairs(self, first: Group, second: Group) -> tuple[int, float, float]:
        """The number, mean and SD of the pairs of different texts, within one group or across two disjoint ones."""
        rows, column = self.rows[first], self._column[second]
        total, squares = self._to_all[rows, column].sum(), self._squares[self._column[first], column]
        pairs = len(rows) * len(self.rows[second])
        if first is second:
            own = self._own[rows]
            pairs, total, squares = (pairs - len(rows)) // 2, (total - own.sum()) / 2, (squares - own @ own) / 2
        sd = np.sqrt(max(0, squares - total**2 / pairs) / (pairs - 1)) if pairs > 1 else np.nan
        return pairs, total / pairs if pairs else np.nan, sd

    def apart(self, first: Group, second: Group) -> Estimate:
        """The mean over pairs that share no author or biography, which does not depend on how often each was drawn."""
        (totals, counts), (back_totals, back_counts) = self._apart(first, second), self._apart(second, first)
        samples = self._sample[first], self._sample[second]
        return mean_of_pairs(totals.sum(), counts.sum(), totals + back_totals, counts + back_counts, *samples)

    def together(self, group: Group, among: Flags | None = None) -> Estimate:
        """The mean over pairs that share an author or a biography, for the texts `among` or for all."""
        column, keep = self._column[group], 1 if among is None else among
        totals = self._by_unit(group, (self._to_unit[:, column] - self._own) * keep)
        counts = self._by_unit(group, (self._in_unit[:, column] - 1) * keep)
        return mean_of_pairs(totals.sum(), counts.sum(), totals, counts, counts > 0)

    def separation_test(self, first: Group, second: Group, resamples: int, rng: np.random.Generator) -> PValue:
        """Whether the groups' mean vectors differ: a wild bootstrap that flips the sign of each unit's share.

        The groups may differ in size and spread, and may share units. For matched pairs it is the sign-flip test.
        """
        rows = np.concatenate([self.rows[first], self.rows[second]])
        sizes = len(self.rows[first]), len(self.rows[second])
        weights = np.repeat([1 / sizes[0], -1 / sizes[1]], sizes)
        _, unit = np.unique(self.units[rows], return_inverse=True)
        count = int(unit.max()) + 1
        balance, columns = np.bincount(unit, weights), [self._column[first], self._column[second]]
        shares = csr_array((weights.astype(np.float32), (unit, rows)), (count, len(self.vectors))) @ self.vectors
        # Less each unit's balance times the sample's mean, in place.
        shares = sger(-1 / len(rows), self._sums[:, columns].sum(axis=1), balance, a=shares.T, overwrite_a=True).T
        products = shares @ shares.T if 2 * count <= shares.shape[1] else None
        # Centring on the sample's mean lowers every product by the variance of that mean, so it is put back.
        to_mean, fellows = self._to_all[rows][:, columns].sum(axis=1) / len(rows), np.bincount(unit)[unit]
        scatter = self._to_unit[rows][:, columns].sum() + fellows @ (to_mean.mean() - 2 * to_mean)
        variance = scatter / len(rows) ** 2 * count / (count - 1)

        def squared_length(signs: Matrix) -> Floats:
            left = signs @ (shares if products is None else products)
            length = np.einsum("ij,ij->i", left, left if products is None else signs)
            return np.asarray(length + variance * (signs @ balance.astype(np.float32)) ** 2, float)

        step = max(1, _BLOCK_NUMBERS // max(shares.shape))
        draws = (min(step, resamples - done) for done in range(0, resamples, step))
        null = np.concatenate([squared_length(_signs(draw, count, rng)) for draw in draws])
        observed = squared_length(np.ones((1, count), np.float32))[0]
        return PValue.from_null(null, observed, exact=False, sides=1, tolerance=1e-5 * observed)

    def _by_unit(self, group: Group, values: Floats) -> Floats:
        rows = self.rows[group]
        return np.asarray(np.bincount(self.units[rows], values[rows], self.units.max() + 1), float)

    def _apart(self, group: Group, other: Group) -> tuple[Floats, Floats]:
        column = self._column[other]
        totals = self._to_all[:, column] - self._to_unit[:, column]
        return self._by_unit(group, totals), self._by_unit(group, len(self.rows[other]) - self._in_unit[:, column])

    @cached_property
    def _squares(self) -> Floats:
        """The sum of squared similarities for each two groups, from the sets of texts that lie in the same groups."""
        patterns, atom = np.unique(self._members.astype(bool), axis=0, return_inverse=True)
        used = np.flatnonzero(patterns.any(axis=1))
        atoms = [self.vectors[atom == index] for index in used]
        width = self.vectors.shape[1]
        step = max(1, min(width, 4 * _BLOCK_NUMBERS // (width * len(atoms))))
        products, space = np.zeros((len(atoms), len(atoms))), np.empty((len(atoms), step, width), np.float32)
        # The matrices are symmetric, so a strip from the diagonal stands for its mirror image too.
        for start in range(0, width, step):
            strip = space[:, : width - start, : width - start]
            for rows, moments in zip(atoms, strip, strict=True):
                np.matmul(rows[:, start : start + step].T, rows[:, start:], out=moments)
            for line in strip.swapaxes(0, 1):
                exact = line.astype(float)
                exact[:, :step] *= np.sqrt(0.5)
                products += 2 * (exact @ exact.T)
        return np.asarray(patterns[used].T @ products @ patterns[used])


def _signs(draws: int, count: int, rng: np.random.Generator) -> Matrix:
    bits = np.unpackbits(rng.integers(0, 256, (draws, (count + 7) // 8), np.uint8), axis=1, count=count)
    return (bits.view(np.int8) * 2 - 1).astype(np.float32)
