"""Holm's adjustment for several comparisons, and the least that it could have given each."""

import gc

import numpy as np
from statsmodels.stats.multitest import multipletests

from periodlab.stats.arrays import Floats


def holm_adjusted(p: Floats) -> Floats:
    # statsmodels collects garbage on each call, which takes a tenth of a second unless there is nothing to look at.
    gc.freeze()
    try:
        return np.asarray(multipletests(p, method="holm")[1]) if len(p) else p
    finally:
        gc.unfreeze()


def holm(p: Floats, floors: Floats, pending: int = 0) -> tuple[Floats, Floats]:
    """Each adjusted p, and what it would be if that test alone had given its floor.

    Comparisons that are still `pending` count as p = 1, so their results can only lower these numbers.
    """
    family = len(p) + pending
    adjusted = holm_adjusted(np.append(p, np.ones(pending)))[: len(p)]
    # At its floor a test comes after those with a smaller p, whose adjustment it does not change.
    before = p < floors[:, None] * (1 - 1e-9)
    least = np.maximum((family - before.sum(axis=1)) * floors, (before * adjusted).max(axis=1, initial=0))
    return adjusted, np.minimum(least, 1)
