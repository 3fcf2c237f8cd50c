"""How far positions and differences depend on the calibration's authors and on its penalty."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit
from threadpoolctl import ThreadpoolController

from periodlab.config.inference import Inference
from periodlab.core.tables import NOT_APPLICABLE
from periodlab.grammar.calibration.calibrate import Fitted
from periodlab.grammar.calibration.sides import Sides
from periodlab.grammar.calibration.validation import fit_folds, held_out, validate
from periodlab.grammar.counts import Counts
from periodlab.stats.arrays import Flags, Floats, Indices
from periodlab.stats.logistic import fit_logistic
from periodlab.stats.populations import KEYS, populations
from periodlab.stats.rates import rates
from periodlab.stats.scale import rescale

C_VALUES = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0)
# Fixed, so that the results are the same on any number of threads.
_BATCH = 50


@dataclass(frozen=True)
class Refits:
    """Refits the calibration, and places the mean text of each group and condition that is not part of it."""

    fitted: Fitted
    x: Floats
    # Rates of the mean texts, and how their positions combine into the rows of `names`.
    targets: Floats
    combine: Floats
    names: pd.DataFrame

    def __call__(self, times: Floats, c: float) -> tuple[Floats, Floats]:
        """For each row of `times`, a value for each row of `names`, and the out-of-fold margins."""
        sides, fold = self.fitted.sides, self.fitted.fold
        margins = held_out(fit_folds(self.x, sides, sides.period, fold, c, times).margins(self.x), sides, fold)
        weights, period = sides.weights(sides.period, times), sides.period[sides.unit]
        anchors = np.array([np.average(margins, 1, weights * side, keepdims=True) for side in (~period, period)])
        return rescale(fit_logistic(self.x, period, weights, c).margins(self.targets), anchors) @ self.combine, margins


def refits(counts: Counts, fitted: Fitted, scored: Flags, control: str) -> Refits:
    x = rates(getattr(counts, fitted.scale.part))[:, fitted.scale.used > 0]
    unseen = scored & ~np.isin(np.arange(len(x)), fitted.sides.rows)
    found, rest = populations(counts.texts[unseen]), x[unseen]
    # The score is linear, so the mean position is the position of the mean rates.
    targets = np.array([members.weights @ rest[members.rows] for members in found]).reshape(-1, x.shape[1])
    single = np.eye(len(found))
    rows = [({"kind": "position"} | members.names, single[i]) for i, members in enumerate(found)]
    controls = {m.names["workflow"]: i for i, m in enumerate(found) if control and m.names["condition"] == control}
    rows += [
        ({"kind": "difference", "control": control} | members.names, single[i] - single[j])
        for i, members in enumerate(found)
        if (j := controls.get(members.names["workflow"], i)) != i
    ]
    names = pd.DataFrame([name for name, _ in rows], columns=["kind", *KEYS, "control"])
    combine = np.array([row for _, row in rows]).reshape(len(rows), len(found)).T
    return Refits(fitted, x[fitted.sides.rows], targets, combine, names)


def resample_authors(sides: Sides, fold: Indices, count: int, rng: np.random.Generator) -> Floats:
    """How often each resample draws each unit. An author keeps their fold, so no copy is both trained and tested on."""
    # Authors are drawn within their kind: modern (1), period (2) or both (3).
    kind = np.bincount(sides.author, 1 + sides.period)
    times = np.zeros((count, len(kind)))
    todo = np.arange(count)
    while len(todo):
        for members in (np.flatnonzero(kind == value) for value in np.unique(kind)):
            size = len(members)
            times[todo[:, None], members] = rng.multinomial(size, np.full(size, 1 / size), len(todo))
        drawn = times[:, sides.author] > 0
        # A side drawn wholly from one fold would leave that fold's model nothing to learn from.
        spans = [(drawn & side) @ np.eye(fold.max() + 1, dtype=bool)[fold] for side in (sides.period, ~sides.period)]
        todo = np.flatnonzero(np.sum(spans, axis=2).min(axis=0) < 2)
    return times[:, sides.author]


def author_bootstrap(refit: Refits, c: float, inference: Inference, threads: int) -> pd.DataFrame:
    """The whole calibration, folds and anchors included, refitted on resampled authors. The scored texts stay fixed."""
    if refit.names.empty:
        return refit.names.reindex([0]).assign(note=NOT_APPLICABLE + "every text is part of the calibration")
    sides, fold = refit.fitted.sides, refit.fitted.fold
    times = resample_authors(sides, fold, inference.bootstraps, np.random.default_rng(inference.seed % 2**64))
    blas = ThreadpoolController()

    def batch(start: int) -> Floats:
        # MKL's limit holds only in the thread that sets it.
        with blas.limit(limits=1):
            return refit(times[start : start + _BATCH], c)[0]

    with blas.limit(limits=1), ThreadPoolExecutor(threads) as pool:
        draws = np.concatenate(list(pool.map(batch, range(0, len(times), _BATCH))))
    estimate = refit(np.ones((1, len(fold))), c)[0][0]
    # Plain percentiles are too narrow with few authors, so they are widened to match Student's interval.
    n = min(sides.period.sum(), (~sides.period).sum())
    tail = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, (1 - inference.confidence) / 2))
    low, high = np.quantile(draws, [tail, 1 - tail], axis=0)
    return refit.names.assign(
        estimate=estimate, low=low, high=high, se=draws.std(axis=0, ddof=1), bootstraps=len(draws), note=""
    )


def c_sweep(refit: Refits, c: float) -> pd.DataFrame:
    """Reported, never used to choose C."""
    sides = refit.fitted.sides
    tables = []
    for value in sorted({*C_VALUES, c}):
        estimates, margins = refit(np.ones((1, len(sides.period))), value)
        table = refit.names.assign(estimate=estimates[0]).reindex(range(max(1, len(refit.names))))
        tables.append(table.assign(c=value, chosen=value == c, **validate(margins[0], sides)["author"]))
    return pd.concat(tables, ignore_index=True)
