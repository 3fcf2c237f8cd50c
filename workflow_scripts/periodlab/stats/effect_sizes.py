"""pingouin's effect sizes for each column of two (observations, outcomes) arrays, or NaN where there is none."""

import numpy as np
from pingouin import compute_effsize, compute_effsize_from_t
from statsmodels.stats.weightstats import ttest_ind

from periodlab.stats.arrays import Floats
from periodlab.stats.design import rounding


def hedges_g(a: Floats, b: Floats) -> Floats:
    """(mean a - mean b) / pooled SD x (1 - 3 / (4n - 9)). It needs variation within a group."""
    g = np.full(a.shape[1], np.nan)
    if (varies := np.ptp(a, axis=0) + np.ptp(b, axis=0) > 0).any():
        # By way of Student's t, which takes hundreds of features at once.
        ts = ttest_ind(a[:, varies], b[:, varies])[0]
        g[varies] = [compute_effsize_from_t(t, len(a), len(b), eftype="hedges") for t in ts]
    return g


def cliffs_delta(a: Floats, b: Floats) -> Floats:
    """P(a > b) - P(a < b) over all pairs."""
    return np.array([2 * compute_effsize(x, y, eftype="cles") - 1 for x, y in zip(a.T, b.T, strict=True)])


def cohens_dz(a: Floats, b: Floats) -> Floats:
    """The mean of paired differences over their SD. It needs differences that vary by more than rounding."""
    columns = zip(a.T, b.T, np.ptp(a - b, axis=0) > rounding(np.vstack([a, b])), strict=True)
    return np.array([compute_effsize(x, y, True, "cohen_dz") if varies else np.nan for x, y, varies in columns])
