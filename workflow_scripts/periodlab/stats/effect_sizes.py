"""pingouin's effect sizes for each column of two (observations, outcomes) arrays, or NaN where there is none."""

import numpy as np
from pingouin import compute_effsize

from periodlab.stats.arrays import Flags, Floats
from periodlab.stats.design import rounding


def hedges_g(a: Floats, b: Floats) -> Floats:
    """(mean a - mean b) / pooled SD x (1 - 3 / (4n - 9)). It needs variation within a group."""
    if len(a) == 1 < len(b):
        # pingouin takes a lone observation only as its second sample.
        return -hedges_g(b, a)
    return _by_column("hedges", a, b, np.ptp(a, axis=0) + np.ptp(b, axis=0) > 0)


def cliffs_delta(a: Floats, b: Floats) -> Floats:
    """P(a > b) - P(a < b) over all pairs."""
    return 2 * _by_column("cles", a, b, np.ones(a.shape[1], bool)) - 1


def cohens_dz(a: Floats, b: Floats) -> Floats:
    """The mean of paired differences over their SD. It needs differences that vary by more than rounding."""
    return _by_column("cohen_dz", a, b, np.ptp(a - b, axis=0) > rounding(np.vstack([a, b])))


def _by_column(kind: str, a: Floats, b: Floats, exists: Flags) -> Floats:
    columns = zip(a.T, b.T, exists, strict=True)
    return np.array([compute_effsize(x, y, kind == "cohen_dz", kind) if known else np.nan for x, y, known in columns])
