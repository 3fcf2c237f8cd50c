"""Cross-validation by author, and the test that two sides separate better than chance."""

import math
from dataclasses import dataclass

import numpy as np

from periodlab.grammar.calibration.sides import Sides
from periodlab.stats.accuracy import auc, balanced_accuracy, mcc
from periodlab.stats.arrays import Flags, Floats, Indices, ratio
from periodlab.stats.effect_sizes import cliffs_delta
from periodlab.stats.logistic import Logistic, fit_logistic
from periodlab.stats.p_values import PValue
from periodlab.stats.scale import probability

MAX_P = 0.01
_PERMUTATIONS = 499
_PERMUTATION_BATCH = 50
# Separation that is this unlikely by the approximate test needs no refitting.
_OBVIOUS_P = 1e-4


@dataclass(frozen=True)
class Separation:
    p: float
    # The value, and how it was reached.
    p_text: str


def assign_folds(sides: Sides, folds: int, seed: int) -> Indices:
    """Each unit's fold. Units are stratified rather than texts, since they carry the weight."""
    from sklearn.model_selection import StratifiedGroupKFold

    fold = np.zeros(len(sides.author), dtype=np.intp)
    splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
    for number, (_, unseen) in enumerate(splitter.split(fold, sides.period, sides.author)):
        fold[unseen] = number
    if any(len(set(fold[side])) < folds for side in (sides.period, ~sides.period)):
        # The splitter can silently leave a fold without one side. Dealing in turn, shared authors first, cannot.
        order = np.lexsort((sides.author, fold, -np.bincount(sides.author)[sides.author]))
        for side in (sides.period, ~sides.period):
            fold[order[side[order]]] = np.arange(side.sum()) % folds
    return fold


def fit_folds(x: Floats, sides: Sides, period: Flags, fold: Indices, c: float, times: Floats | float = 1.0) -> Logistic:
    """A model without each fold. Given rows of `period`, `fold` or `times`, each row's folds come one after another."""
    training = (fold[..., None, :] != np.arange(fold.max() + 1)[:, None]) * np.atleast_1d(times)[..., None, :]
    period, training = (
        part.reshape(-1, fold.shape[-1]) for part in np.broadcast_arrays(period[..., None, :], training)
    )
    return fit_logistic(x, period[:, sides.unit], sides.weights(period, training), c)


def held_out(values: Floats, sides: Sides, fold: Indices) -> Floats:
    """From every fold model's value for every text, that of the model which never saw the text's author."""
    values = values.reshape(-1, fold.max() + 1, len(sides.unit))
    return np.take_along_axis(values, np.atleast_2d(fold)[:, None, sides.unit], axis=1)[:, 0]


def metrics(scores: Floats, period: Flags, weights: Floats) -> dict[str, float]:
    """Weighted AUC, balanced accuracy and MCC, where a score above 0 predicts the period."""
    return {
        "auc": float(auc(period, scores, weights)),
        "balanced_accuracy": float(balanced_accuracy(period, scores > 0, weights)),
        "mcc": float(mcc(period, scores > 0, weights)),
    }


def validate(margins: Floats, sides: Sides) -> dict[str, dict[str, float]]:
    """Metrics for novels, weighted as in training, and for authors, by their mean PAS."""
    everyone = np.ones(len(sides.period))
    return {
        "novel": metrics(margins, sides.period[sides.unit], sides.weights(sides.period, everyone)),
        "author": metrics(sides.unit_means(probability(margins)) - 0.5, sides.period, everyone),
    }


def separation(x: Floats, sides: Sides, fold: Indices, c: float, margins: Floats, seed: int) -> Separation:
    """Could authors assigned to the sides at random separate this well out of fold?

    Mann-Whitney's test, with its variance doubled because each pair of authors predicts one another, settles the
    obvious cases. Otherwise the whole cross-validation is refitted on shuffled authors.
    """
    means = sides.unit_means(margins)
    a, b = means[sides.period], means[~sides.period]
    z = float(cliffs_delta(a, b)) / 2 / math.sqrt(2 * (len(means) + 1) / (12 * len(a) * len(b)))
    if (p := math.erfc(z / math.sqrt(2)) / 2) < _OBVIOUS_P:
        return Separation(p, f"{p:.2g} (normal approximation)")

    observed = float(_correlation(means, sides.period))
    rng = np.random.default_rng(seed)
    null = np.empty(0)
    while True:
        periods, folds = _shuffled(sides, fold, min(_PERMUTATION_BATCH, _PERMUTATIONS - len(null)), rng)
        shuffled = sides.unit_means(held_out(fit_folds(x, sides, periods, folds, c).margins(x), sides, folds))
        null = np.append(null, _correlation(shuffled, periods))
        result = PValue.from_null(null, observed, exact=False, sides=1, tolerance=1e-6)
        # Stop as soon as the remaining permutations could not rescue it.
        if len(null) == _PERMUTATIONS or result.p * (len(null) + 1) > MAX_P * (_PERMUTATIONS + 1) + 1e-9:
            return Separation(result.p, str(result))


def _shuffled(sides: Sides, fold: Indices, count: int, rng: np.random.Generator) -> tuple[Flags, Indices]:
    """Authors on one side trade places, fold and all; an author on both swaps sides or not."""
    single = np.flatnonzero(np.bincount(sides.author)[sides.author] == 1)
    place = np.tile(np.arange(len(fold)), (count, 1))
    place[:, single] = rng.permuted(place[:, single], axis=1)
    swap = (rng.random((count, sides.author.max() + 1)) < 0.5)[:, sides.author]
    swap[:, single] = False
    return sides.period[place] ^ swap, fold[place]


def _correlation(values: Floats, period: Flags) -> Floats:
    centred = period - period.mean(axis=-1, keepdims=True)
    return np.nan_to_num(ratio((values * centred).mean(axis=-1), values.std(axis=-1) * centred.std(axis=-1)))
