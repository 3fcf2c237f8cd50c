"""Estimates that carry how they move when each unit is left out, and the t tests and intervals that follow."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from periodlab.stats.arrays import Flags, Floats

# With fewer units in a group, leaving one out leaves no pair.
MIN_UNITS = 3


@dataclass(frozen=True)
class Estimate:
    """A number with its jackknife, which carries over to differences between such numbers."""

    value: float
    # For each unit, the change from leaving it out, scaled so that the squares add up to the jackknife's variance.
    moves: Floats
    # The units of each group that the estimate rests on.
    samples: tuple[Flags, ...]

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.moves - other.moves, self.samples + other.samples)

    def midway(self, other: "Estimate") -> "Estimate":
        return Estimate((self.value + other.value) / 2, (self.moves + other.moves) / 2, self.samples + other.samples)

    def error_and_freedom(self) -> tuple[float, float]:
        """The standard error, and Welch and Satterthwaite's degrees of freedom. NaN with too few units."""
        samples = sorted(self.samples, key=np.count_nonzero)
        squares = self.moves**2
        variance = squares.sum()
        if np.count_nonzero(samples[0]) < MIN_UNITS or not variance > 0:
            return np.nan, np.nan
        spread = 0.0
        # A unit of several samples counts in the smallest.
        for sample in samples:
            spread += squares[sample].sum() ** 2 / (np.count_nonzero(sample) - 1)
            squares[sample] = 0
        return float(np.sqrt(variance)), float(variance**2 / spread)

    def interval(self, confidence: float) -> tuple[float, float]:
        error, freedom = self.error_and_freedom()
        reach = error * float(stdtrit(freedom, (1 + confidence) / 2))
        return self.value - reach, self.value + reach

    def p(self) -> float:
        """Two-sided, against a true value of 0."""
        error, freedom = self.error_and_freedom()
        return float(2 * stdtr(freedom, -abs(self.value) / error))


def mean_of_pairs(total: float, pairs: float, totals: Floats, counts: Floats, *samples: Flags) -> Estimate:
    """total / pairs, where leaving a unit out takes its entry of `totals` and of `counts` from them."""
    with np.errstate(invalid="ignore", divide="ignore"):
        value = np.float64(total) / pairs
        changes = np.where(counts > 0, (value * counts - totals) / (pairs - counts), 0)
    # Without a unit that is in every pair there is no estimate.
    changes[np.isinf(changes)] = np.nan
    moves = np.zeros(len(totals))
    for sample in sorted(samples, key=np.count_nonzero, reverse=True):
        moves[sample] = changes[sample] * np.sqrt(1 - 1 / max(1, int(sample.sum())))
    return Estimate(float(value), moves, samples)
