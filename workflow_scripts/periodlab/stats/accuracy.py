"""How well weighted scores separate two classes, where a score above 0 predicts the positive one."""

import numpy as np
from sklearn.metrics import balanced_accuracy_score, matthews_corrcoef, roc_auc_score

from periodlab.stats.arrays import Flags, Floats, ratio

METRICS = ["auc", "balanced_accuracy", "mcc"]


def auc(labels: Flags, scores: Floats, weights: Floats | None = None) -> float:
    """scikit-learn's P(a positive scores above a negative), with ties counting half. Rounding cannot take it past 1."""
    return min(1.0, float(roc_auc_score(labels, scores, sample_weight=weights)))


def metrics(labels: Flags, scores: Floats, weights: Floats | None = None) -> dict[str, float]:
    """scikit-learn's AUC, balanced accuracy and Matthews' correlation, under the names in METRICS."""
    calls = (float(f(labels, scores > 0, sample_weight=weights)) for f in (balanced_accuracy_score, matthews_corrcoef))
    return dict(zip(METRICS, [auc(labels, scores, weights), *calls], strict=True))


def resampled_auc(labels: Flags, scores: Floats, weights: Floats) -> Floats:
    """`auc` for many resamples at once, one to a row of any argument. NaN where a class has no weight."""
    scores, positive, negative = np.broadcast_arrays(scores, labels * weights, ~labels * weights)
    order = scores.argsort(axis=-1)
    scores, positive, negative = (np.take_along_axis(part, order, -1) for part in (scores, positive, negative))
    below, above = _before(scores, negative), _before(scores[..., ::-1], negative[..., ::-1])[..., ::-1]
    delta = ratio(np.vecdot(positive, below - above), positive.sum(axis=-1) * negative.sum(axis=-1))
    return (1 + np.clip(delta, -1, 1)) / 2


def resampled_metrics(labels: Flags, scores: Floats, weights: Floats) -> Floats:
    """`metrics` for many resamples at once, as (metrics, resamples)."""
    tp, fn, fp, tn = (np.vecdot(weights, y & call) for y in (labels, ~labels) for call in (scores > 0, scores <= 0))
    calls = (tp + fp) * (tn + fn)
    mcc = ratio(tp * tn - fp * fn, np.sqrt((tp + fn) * (tn + fp) * np.where(calls == 0, 1, calls)))
    return np.array([resampled_auc(labels, scores, weights), (ratio(tp, tp + fn) + ratio(tn, tn + fp)) / 2, mcc])


def _before(ordered: Floats, weights: Floats) -> Floats:
    """The weight that comes before each score's run of ties."""
    before = np.zeros(weights.shape)
    before[..., 1:] = weights[..., :-1].cumsum(axis=-1) * (ordered[..., 1:] != ordered[..., :-1])
    return np.maximum.accumulate(before, axis=-1)
