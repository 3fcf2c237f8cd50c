"""From counts to rates. It needs numpy alone, so that scoring a file starts at once."""

import numpy as np
from numpy.typing import NDArray

PER_TOKENS = 10_000

# One row of counts, or a matrix of them: the alphabetic tokens, then the features.
Rows = NDArray[np.int32] | NDArray[np.int64] | NDArray[np.float64]


def rates(counts: Rows) -> NDArray[np.float64]:
    """Occurrences per 10,000 alphabetic tokens; NaN in a row without any."""
    tokens = np.where(counts[..., :1] > 0, counts[..., :1], np.nan)
    return np.asarray(counts[..., 1:].astype(float) * PER_TOKENS / tokens)
