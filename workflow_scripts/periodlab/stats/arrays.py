"""The kinds of array that statistics take, and arithmetic that holds at the edges."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """`top / bottom`, and NaN without a warning where `bottom` is 0."""
    return np.asarray(np.divide(top, np.where(bottom == 0, np.nan, bottom)))


def squares(values: Floats) -> Floats:
    """The sum of squared deviations from the mean: exactly 0 for a constant, whose mean may round."""
    shifted = values - values[0]
    return np.asarray(((shifted - shifted.mean(axis=0)) ** 2).sum(axis=0))
