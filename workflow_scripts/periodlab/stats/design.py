"""Which observations are independent of which, and so how a comparison may be permuted and resampled."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from periodlab.stats.arrays import Flags, Floats, Indices

# Resamples held in memory at once.
BATCH = 500


class Design:
    """Treated and control observations in independent clusters.

    A cell is one cluster's observations on one side, and it is the unit of every test and interval, so more of them
    sharpen a cell and add no unit. A cluster with both cells is crossed; the others are nested.
    Nested clusters trade labels only with those of the same `family`.
    """

    def __init__(self, cluster: Indices, treated: Flags, family: Indices | None = None) -> None:
        keys, self.first_member, self.cell, self.sizes = np.unique(
            2 * cluster + treated, return_index=True, return_inverse=True, return_counts=True
        )
        self.labels: Flags = keys % 2 == 1
        self.cluster: Indices = np.unique(keys // 2, return_inverse=True)[1]
        self.clusters = int(self.cluster[-1]) + 1
        self.n_treated, self.n_control = int(self.labels.sum()), int((~self.labels).sum())

        nested = np.bincount(self.cluster)[self.cluster] == 1
        # A row for each crossed cluster: its control cell, then its treated cell.
        self._crossed = np.flatnonzero(~nested).reshape(-1, 2)
        families = np.zeros(len(keys), np.intp) if family is None else family[self.first_member]
        self._blocks = [np.flatnonzero(nested & (families == name)) for name in np.unique(families[nested])]
        kinds = [self._crossed, *(np.flatnonzero(nested & side)[:, None] for side in (self.labels, ~self.labels))]
        # Crossed, treated-only and control-only clusters, each as a row of its cells.
        self.strata: list[Indices] = [kind for kind in kinds if len(kind)]
        self.kind = "crossed" if not nested.any() else "nested" if nested.all() else "mixed"
        self.arrangements: int = 2 ** len(self._crossed) * math.prod(
            math.comb(len(block), int(self.labels[block].sum())) for block in self._blocks
        )

    def cell_means(self, values: Floats) -> Floats:
        """From (observations, outcomes) to (cells, outcomes). A constant stays exactly constant."""
        first = values[self.first_member]
        sums = np.zeros_like(first)
        np.add.at(sums, self.cell, values - first[self.cell])
        return np.asarray(first + sums / self.sizes[:, None])

    def relabellings(self, count: int, rng: np.random.Generator) -> Iterator[Flags]:
        """Batches of labels that were as likely under the null: all of them if there are `count` or fewer.

        A crossed cluster's two cells swap, and nested clusters trade labels whole.
        """
        if self.arrangements <= count:
            every = self._every_labelling()
            yield from (every[start : start + BATCH] for start in range(0, len(every), BATCH))
            return
        for size in _batch_sizes(count):
            labels = np.tile(self.labels, (size, 1))
            labels[:, self._crossed] ^= rng.integers(2, size=(size, len(self._crossed), 1), dtype=np.bool_)
            for block in self._blocks:
                labels[:, block] = rng.permuted(labels[:, block].astype(np.intp), axis=1)
            yield labels

    def resamples(self, count: int, rng: np.random.Generator) -> Iterator[Floats]:
        """Batches of bootstrap samples, as the times that each cell is drawn. Clusters are drawn within strata."""
        for size in _batch_sizes(count):
            times = np.empty((size, len(self.labels)))
            for stratum in self.strata:
                n = len(stratum)
                drawn = rng.integers(n, size=(size, n)) + n * np.arange(size)[:, None]
                times[:, stratum] = np.bincount(drawn.ravel(), minlength=size * n).reshape(size, n, 1)
            yield times

    def _every_labelling(self) -> Flags:
        labels = self.labels[None]
        for block in [*self._crossed, *self._blocks]:
            choices = [list(choice) for choice in combinations(block, int(self.labels[block].sum()))]
            labels = np.tile(labels, (len(choices), 1, 1))
            labels[:, :, block] = False
            for layer, choice in zip(labels, choices, strict=True):
                layer[:, choice] = True
            labels = labels.reshape(-1, len(self.labels))
        return labels


def mean_difference(labels: Flags, means: Floats) -> Floats:
    """The mean treated cell less the mean control cell, for each row of `labels`; 0 if either side is empty."""
    treated = labels.sum(axis=-1, keepdims=True)
    control = len(means) - treated
    weights = (labels * float(len(means)) - treated) / np.maximum(treated * control, 1)
    return np.asarray(weights @ (means - means[0]))


def rounding(values: Floats) -> Floats:
    """Two mean differences of these values that are closer than this are the same number, rounded differently."""
    return np.asarray(1e-13 * np.abs(values).max(axis=0))


def _batch_sizes(count: int) -> list[int]:
    return [min(BATCH, count - start) for start in range(0, count, BATCH)]
