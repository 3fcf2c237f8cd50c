"""Cross-validation by author, and the test that two sides separate better than chance."""

import math
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from periodlab.grammar.calibration.sides import Sides
from periodlab.stats.accuracy import auc, metrics
from periodlab.stats.arrays import Flags, Floats, Indices, ratio
from periodlab.stats.logistic import Fitter, Logistic, fit_resamples
from periodlab.stats.p_values import PValue
from periodlab.stats.scale import probability

MAX_P = 0.01
_PERMUTATIONS = 499
_PERMUTATION_BATCH = 50
# Separation that is this unlikely by the approximate test needs no refitting.
_OBVIOUS_P = 1e-4


def assign_folds(sides: Sides, folds: int, seed: int) -> Indices:
    """Each unit's fold. Units are stratified rather than texts, since they carry the weight."""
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


def cross_validate(
    fit: Fitter, x: Floats, sides: Sides, period: Flags, fold: Indices, c: float, times: Floats | float = 1.0
) -> tuple[Logistic, Floats]:
    """A model without each fold, and a row of out-of-fold margins for each row of `period`, `fold` or `times`."""
    training = (fold[..., None, :] != np.arange(fold.max() + 1)[:, None]) * np.atleast_1d(times)[..., None, :]
    units = fold.shape[-1]
    period, training = (part.reshape(-1, units) for part in np.broadcast_arrays(period[..., None, :], training))
    models = fit(x, period[:, sides.unit], sides.weights(period, training), c)
    return models, held_out(models.margins(x), sides, fold)


def held_out(values: Floats, sides: Sides, fold: Indices) -> Floats:
    """From every fold model's value for every text, that of the model which never saw the text's author."""
    values = values.reshape(-1, fold.max() + 1, len(sides.unit))
    return np.take_along_axis(values, np.atleast_2d(fold)[:, None, sides.unit], axis=1)[:, 0]


def validate(margins: Floats, sides: Sides) -> dict[str, dict[str, float]]:
    """Metrics for novels, weighted as in training, and for authors, by their mean PAS."""
    return {
        "novel": metrics(sides.period[sides.unit], margins, sides.weights(sides.period)),
        "author": metrics(sides.period, sides.unit_means(probability(margins)) - 0.5),
    }


def separation(x: Floats, sides: Sides, fold: Indices, c: float, margins: Floats, seed: int) -> dict[str, Any]:
    """Could authors assigned to the sides at random separate this well out of fold? Gives `p` and `p_text`.

    Mann-Whitney's test, with its variance doubled because each pair of authors predicts one another, settles the
    obvious cases. Otherwise the whole cross-validation is refitted on shuffled authors.
    """
    means = sides.unit_means(margins)
    pairs = sides.period.sum() * (~sides.period).sum()
    z = (auc(sides.period, means) - 0.5) / math.sqrt(2 * (len(means) + 1) / (12 * pairs))
    if (p := math.erfc(z / math.sqrt(2)) / 2) < _OBVIOUS_P:
        return {"p": p, "p_text": f"{p:.2g} (normal approximation)"}

    observed = float(_correlation(means, sides.period))
    rng = np.random.default_rng(seed)
    null = np.empty(0)
    while True:
        periods, folds = _shuffled(sides, fold, min(_PERMUTATION_BATCH, _PERMUTATIONS - len(null)), rng)
        shuffled = sides.unit_means(cross_validate(fit_resamples, x, sides, periods, folds, c)[1])
        null = np.append(null, _correlation(shuffled, periods))
        result = PValue.from_null(null, observed, exact=False, sides=1, tolerance=1e-6)
        # Stop as soon as the remaining permutations could not rescue it.
        if len(null) == _PERMUTATIONS or result.p * (len(null) + 1) > MAX_P * (_PERMUTATIONS + 1) + 1e-9:
            return {"p": result.p, "p_text": str(result)}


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
