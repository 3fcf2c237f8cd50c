"""Burrows' Delta on the function words: the baseline that stylometrists know."""

import numpy as np

from periodlab.grammar.calibration.sides import Sides
from periodlab.stats.arrays import Floats, Indices, ratio
from periodlab.stats.scale import rescale


def burrows_delta(x: Floats, centre: Floats, sd: Floats) -> Floats:
    """The mean absolute difference of z-scores from `centre`. A word whose rate never varies is left out."""
    varies = sd > 0
    return ratio((np.abs(x - centre)[:, varies] / sd[varies]).sum(axis=1), float(varies.sum()))


def delta_positions(x: Floats, sides: Sides, fold: Indices) -> Floats:
    """Delta to the mean modern author less Delta to the mean period author, anchored as `position` is.

    `x` holds every text's rates. The calibration's own texts are measured out of fold.
    """
    own, period = x[sides.rows], sides.period[sides.unit]

    def nearness(texts: Floats, training: Floats) -> Floats:
        weights = sides.weights(sides.period, training)
        modern_mean, period_mean = (np.average(own, 0, weights * side) for side in (~period, period))
        sd = np.sqrt(np.average((own - (modern_mean + period_mean) / 2) ** 2, 0, weights))
        return burrows_delta(texts, modern_mean, sd) - burrows_delta(texts, period_mean, sd)

    scores = nearness(x, np.ones(len(fold)))
    for number in range(fold.max() + 1):
        unseen = sides.rows[fold[sides.unit] == number]
        scores[unseen] = nearness(x[unseen], (fold != number).astype(float))
    return rescale(scores, sides.anchors(scores[sides.rows]))
