"""How grammar changes with the years, for texts of several lengths. It needs numpy alone.

At each length, a feature's mean is a smooth curve over the years, and texts scatter about the curves as a multivariate
normal. A text's likelihood over the years gives its year, and its Mahalanobis distance from the curves at that year
its strangeness. A text between two lengths gets a blend of both.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from periodlab.stats.arrays import PER_TOKENS, Floats, Indices, Rows, rates

# Added to every count at a length. The root of a count near 0 is biased low, so that a shorter text would seem another.
PSEUDO_COUNT = 0.375


def roots(rows: Rows, length: float) -> Floats:
    """The square roots of the rates, in which rare and frequent features scatter alike."""
    return np.sqrt(rates(rows) + PSEUDO_COUNT * PER_TOKENS / length)


def bumps(years: Floats, centres: Floats) -> Floats:
    """The Gaussian bumps of which every curve is a sum: a row for each year."""
    return np.asarray(np.exp(-0.5 * ((years[:, None] - centres) / (centres[1] - centres[0])) ** 2))


def blend(tokens: Rows, lengths: Floats) -> Floats:
    """For each text, the share of each length: the two beside its own have it all."""
    place = np.interp(np.log(tokens), np.log(lengths), np.arange(len(lengths)))
    return np.asarray(np.maximum(1 - np.abs(place[:, None] - np.arange(len(lengths))), 0))


def _by_length(rows: Rows, lengths: Floats) -> Iterator[tuple[int, Indices, Floats, Floats]]:
    """Each length's index, the texts that have a share of it, those shares as a column, and their roots."""
    for index, shares in enumerate(blend(rows[:, 0], lengths).T):
        if len(own := np.flatnonzero(shares)):
            yield index, own, shares[own, None], roots(rows[own], lengths[index])


@dataclass(frozen=True)
class YearCurves:
    """The first axis of the arrays after `centres` follows `lengths`, in tokens."""

    lengths: Floats
    centres: Floats
    # A log-likelihood is (roots @ slopes + offset) @ bumps - bumps @ overlap @ bumps / 2, and a constant.
    slopes: Floats
    offset: Floats
    overlap: Floats

    def log_likelihood(self, rows: Rows, years: Floats) -> Floats:
        """Of each text, at each of the years. Columns of `rows` that these curves lack are ignored."""
        total, basis = np.zeros((len(rows), len(years))), bumps(years, self.centres)
        for index, own, share, x in _by_length(rows[:, : 1 + self.slopes.shape[1]], self.lengths):
            linear = (x @ self.slopes[index] + self.offset[index]) @ basis.T
            total[own] += share * (linear - np.vecdot(basis @ self.overlap[index], basis) / 2)
        return total


@dataclass(frozen=True)
class Norms:
    """What real novels of each year are like. The first axis of the arrays after `centres` follows `lengths`."""

    lengths: Floats
    centres: Floats
    # The expected roots are mean + bumps @ curves, with this standard deviation.
    mean: Floats
    curves: Floats
    sd: Floats
    # The distance is the length of z-scores @ whitening.
    whitening: Floats

    def departure(self, rows: Rows, years: Floats) -> tuple[Floats, Floats]:
        """Each text's distance from the novels of its year, and its z-score on each feature."""
        features = self.mean.shape[1]
        log_distance, scores = np.zeros(len(rows)), np.zeros((len(rows), features))
        for index, own, share, x in _by_length(rows[:, : 1 + features], self.lengths):
            z = (x - self.mean[index] - bumps(years[own], self.centres) @ self.curves[index]) / self.sd[index]
            log_distance[own] += share[:, 0] * np.log(((z @ self.whitening[index]) ** 2).mean(axis=1)) / 2
            scores[own] += share * z
        return np.exp(log_distance), scores


def likeliest_year(log_likelihood: Floats, years: Floats) -> Floats:
    """The mean of the years, weighted by the root of their likelihood. A full power jumps between near ties."""
    weights = np.exp((log_likelihood - log_likelihood.max(axis=1, keepdims=True)) / 2)
    return np.asarray(weights @ years / weights.sum(axis=1))


def shortfalls(log_likelihood: Floats) -> Floats:
    """For each year, how far below its peak a text's log-likelihood must be cut for the interval to take it in."""
    earlier, later = (np.maximum.accumulate(log_likelihood[:, ::step], axis=1)[:, ::step] for step in (1, -1))
    return np.asarray(earlier[:, -1:] - np.minimum(earlier, later))
