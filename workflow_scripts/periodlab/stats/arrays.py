"""The kinds of array that statistics take, and arithmetic that holds at the edges. It needs numpy alone."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
# One row of counts, or a matrix of them: the tokens that were counted, then each feature's occurrences.
Rows = NDArray[np.int32] | NDArray[np.int64] | Floats

PER_TOKENS = 10_000


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """`top / bottom`, and NaN without a warning where `bottom` is 0."""
    return np.asarray(np.divide(top, np.where(bottom == 0, np.nan, bottom)))


def rates(counts: Rows) -> Floats:
    """Occurrences per 10,000 tokens; NaN in a row without any."""
    return ratio(counts[..., 1:].astype(float) * PER_TOKENS, counts[..., :1].astype(float))


def squares(values: Floats) -> Floats:
    """The sum of squared deviations from the mean: exactly 0 for a constant, whose mean may round."""
    shifted = values - values[0]
    return np.asarray(((shifted - shifted.mean(axis=0)) ** 2).sum(axis=0))
