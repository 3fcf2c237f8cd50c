"""Effect sizes. Observations run along the first axis; each further column is a separate outcome."""

import numpy as np

from periodlab.stats.arrays import Floats, ratio, squares


def hedges_g(a: Floats, b: Floats) -> Floats:
    """(mean a - mean b) / pooled SD x (1 - 3 / (4n - 9)). NaN where nothing varies within a group."""
    n = len(a) + len(b)
    pooled = np.sqrt(ratio(squares(a) + squares(b), n - 2))
    return ratio(a.mean(axis=0) - b.mean(axis=0), pooled) * (1 - 3 / (4 * n - 9))


def cliffs_delta(a: Floats, b: Floats) -> Floats:
    """P(a > b) - P(a < b) over all pairs, counted by sorting."""
    if a.ndim > 1:
        return np.array([cliffs_delta(*columns) for columns in zip(a.T, b.T, strict=True)])
    ordered = np.sort(b)
    below, above = np.searchsorted(ordered, a, "left"), len(b) - np.searchsorted(ordered, a, "right")
    return np.asarray((below - above).mean() / len(b))


def cohens_dz(differences: Floats) -> Floats:
    """The mean of paired differences over their SD. NaN where they do not vary."""
    return ratio(differences.mean(axis=0), np.sqrt(ratio(squares(differences), len(differences) - 1)))
