"""How well scores separate two classes. Texts run along the last axis, and other axes broadcast.

Each is scikit-learn's metric with `sample_weight`, and NaN where a class has no weight.
"""

import numpy as np

from periodlab.stats.arrays import Flags, Floats, ratio


def auc(labels: Flags, scores: Floats, weights: Floats) -> Floats:
    """P(a positive scores above a negative), with ties counting half."""
    scores, positive, negative = np.broadcast_arrays(scores, labels * weights, ~labels * weights)
    order = scores.argsort(axis=-1)
    scores, positive, negative = (np.take_along_axis(part, order, -1) for part in (scores, positive, negative))
    below, above = _before(scores, negative), _before(scores[..., ::-1], negative[..., ::-1])[..., ::-1]
    delta = ratio(np.vecdot(positive, below - above), positive.sum(axis=-1) * negative.sum(axis=-1))
    # Rounding can pass 1 by a hair.
    return (1 + np.clip(delta, -1, 1)) / 2


def balanced_accuracy(labels: Flags, predicted: Flags, weights: Floats) -> Floats:
    """The mean of the two classes' recalls."""
    tp, fn, fp, tn = _confusion(labels, predicted, weights)
    return (ratio(tp, tp + fn) + ratio(tn, tn + fp)) / 2


def mcc(labels: Flags, predicted: Flags, weights: Floats) -> Floats:
    """Matthews' correlation between labels and predictions; 0 if every prediction is the same."""
    tp, fn, fp, tn = _confusion(labels, predicted, weights)
    calls = (tp + fp) * (tn + fn)
    return ratio(tp * tn - fp * fn, np.sqrt((tp + fn) * (tn + fp) * np.where(calls == 0, 1, calls)))


def _before(ordered: Floats, weights: Floats) -> Floats:
    """The weight that comes before each score's run of ties."""
    before = np.zeros(weights.shape)
    before[..., 1:] = weights[..., :-1].cumsum(axis=-1) * (ordered[..., 1:] != ordered[..., :-1])
    return np.maximum.accumulate(before, axis=-1)


def _confusion(labels: Flags, predicted: Flags, weights: Floats) -> list[Floats]:
    return [((truth & call) * weights).sum(axis=-1) for truth in (labels, ~labels) for call in (predicted, ~predicted)]
