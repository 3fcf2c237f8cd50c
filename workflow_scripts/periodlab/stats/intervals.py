"""Intervals for a difference between mean cells. Each takes (cells, outcomes) means and gives (2, outcomes) limits."""

import math
from functools import reduce

import numpy as np
from scipy.special import stdtrit

from periodlab.stats.arrays import Flags, Floats, ratio
from periodlab.stats.design import Design, mean_difference, rounding

# Resamples of fewer clusters too often hold one cluster only, which has no standard error.
MIN_BOOTSTRAP_CLUSTERS = 5
# With fewer, a resample that happens to have little spread can throw a limit far beyond the data.
STEADY_BOOTSTRAP_CLUSTERS = 10


def interval(
    design: Design, means: Floats, count: int, confidence: float, rng: np.random.Generator, wanted: Flags | bool = True
) -> tuple[Floats, Flags]:
    """The studentised bootstrap interval where it is `wanted` and exists, Student's elsewhere, and which is which."""
    limits, columns = np.full((2, means.shape[1]), np.nan), np.broadcast_to(wanted, means.shape[1])
    if columns.any() and min(map(len, design.strata)) >= MIN_BOOTSTRAP_CLUSTERS:
        limits[:, columns] = bootstrap_t_interval(design, means[:, columns], count, confidence, rng)
    resampled = np.isfinite(limits).all(axis=0)
    return np.where(resampled, limits, student_interval(design, means, confidence)), resampled


def bootstrap_t_interval(
    design: Design, means: Floats, count: int, confidence: float, rng: np.random.Generator
) -> Floats:
    """difference - SE x the tail quantiles of t* = (difference* - difference) / SE*.

    The difference is a sum of one share for each cluster, so its variance is n var(shares), added over strata.
    """
    shares = means * np.where(design.labels, 1 / design.n_treated, -1 / design.n_control)[:, None]
    parts = [shares[stratum].sum(axis=1) for stratum in design.strata]
    deviations = [part - part.mean(axis=0) for part in parts]
    squared = np.vstack([part**2 * len(part) / (len(part) - 1) for part in deviations])
    cells = [stratum[:, 0] for stratum in design.strata]

    def error_and_se(times: Floats) -> tuple[Floats, Floats]:
        totals = [times[:, own] @ part for own, part in zip(cells, deviations, strict=True)]
        square = times[:, np.concatenate(cells)] @ squared
        variance = square - sum(total**2 / (len(own) - 1) for own, total in zip(cells, totals, strict=True))
        # A resample without spread leaves only rounding error, and its t* is infinite.
        return reduce(np.add, totals), np.sqrt(np.maximum(variance - 1e-12 * square, 0))

    with np.errstate(divide="ignore", invalid="ignore"):
        pivots = np.vstack([np.divide(*error_and_se(times)) for times in design.resamples(count, rng)])
    rank = max(1, int((count + 1) * (1 - confidence) / 2))
    tails = np.sort(np.where(np.isnan(pivots), 0, pivots), axis=0)[[-rank, rank - 1]]
    _, se = error_and_se(np.ones((1, len(means))))
    return np.asarray(mean_difference(design.labels, means) - tails * _unless_zero(se, means))


def student_interval(design: Design, means: Floats, confidence: float) -> Floats:
    """difference +- t SE, on the smaller side's degrees of freedom. NaN if a side has one cell.

    The cluster-robust SE is the paired t test's in a crossed design and Welch's in a nested one.
    """
    influence = np.zeros((design.clusters, means.shape[1]))
    for sign, side in ((1, design.labels), (-1, ~design.labels)):
        n = side.sum()
        influence[design.cluster[side]] += sign * ratio(means[side] - means[side].mean(axis=0), np.sqrt(n * (n - 1)))
    se = _unless_zero(np.sqrt((influence**2).sum(axis=0)), means)
    t = stdtrit(min(design.n_treated, design.n_control) - 1, (1 + confidence) / 2)
    return np.asarray(mean_difference(design.labels, means) + np.outer([-t, t], se))


def _unless_zero(se: Floats, means: Floats) -> Floats:
    return np.where(se > rounding(means), se, np.nan)


def permutation_interval(difference: Floats, null: Floats, overlap: Floats, exact: bool, confidence: float) -> Floats:
    """The shifts that the two-sided permutation test would not reject (Hartigan 1969). NaN if it can reject none.

    `null` has each relabelling's mean differences, and `overlap` its mean difference in the true labels. Taking s
    from every treated score makes a relabelling's difference null - s x overlap, which meets the observed one once.
    """
    moved = overlap < 1 - 1e-9
    meetings = np.sort((difference - null[moved]) / (1 - overlap[moved, None]), axis=0)
    # The true labels tie with themselves at every shift, and random draws count them once more.
    total = len(null) + (not exact)
    rank = math.ceil(round((1 - confidence) * total / 2, 9)) - (total - len(meetings))
    return meetings[[rank - 1, -rank]] if rank >= 1 else np.full((2, len(difference)), np.nan)
