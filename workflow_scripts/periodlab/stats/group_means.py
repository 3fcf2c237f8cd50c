"""Student's intervals for many groups' means, and t tests between every two of them."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from periodlab.stats.arrays import Floats, Indices, ratio


class Estimates(NamedTuple):
    value: Floats
    # NaN where there is one unit, or nothing varies.
    error: Floats
    freedom: Floats

    def interval(self, confidence: float) -> tuple[Floats, Floats]:
        reach = self.error * stdtrit(self.freedom, (1 + confidence) / 2)
        return self.value - reach, self.value + reach

    def p(self) -> Floats:
        """Two-sided, against a true value of 0."""
        return np.asarray(2 * stdtr(self.freedom, -np.abs(self.value) / self.error))


class GroupMeans:
    """From one value for each cell, which is a group's share of an independent unit, such as a premise or an author."""

    def __init__(self, values: Floats, group: Indices, unit: Indices, groups: int) -> None:
        self._group, self._unit = group, unit
        self._n = np.bincount(group, minlength=groups).astype(float)
        self._mean = ratio(np.bincount(group, values, groups), self._n)
        # The squares of a group's cells add up to the variance of its mean.
        self._influence = np.nan_to_num(ratio(values - self._mean[group], np.sqrt(self._n * (self._n - 1))[group]))
        self._variance = np.bincount(group, self._influence**2, groups)
        self._rounding = 1e-7 * np.abs(values).max(initial=0)

    def means(self) -> Estimates:
        return self._estimates(self._mean, self._variance, self._n)

    def differences(self, first: Indices, second: Indices) -> Estimates:
        """The paired t test where two groups have the same units, and Welch's error where they have none in common.

        The degrees of freedom are the smaller group's.
        """
        used, (a, b) = np.unique([first, second], return_inverse=True)
        cells = np.isin(self._group, used)
        influence = np.zeros((self._unit.max(initial=0) + 1, len(used)))
        influence[self._unit[cells], np.searchsorted(used, self._group[cells])] = self._influence[cells]
        variance = self._variance[first] + self._variance[second] - 2 * (influence.T @ influence)[a, b]
        n = np.minimum(self._n[first], self._n[second])
        return self._estimates(self._mean[first] - self._mean[second], variance, n)

    def _estimates(self, value: Floats, variance: Floats, n: Floats) -> Estimates:
        known = (n > 1) & (variance > self._rounding**2)
        return Estimates(value, np.sqrt(np.where(known, variance, np.nan)), np.where(known, n - 1, np.nan))
