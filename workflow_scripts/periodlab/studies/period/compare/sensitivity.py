"""How far positions and differences depend on the calibration's authors and on its penalty."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from periodlab.config.inference import Inference
from periodlab.core.tables import NOT_APPLICABLE
from periodlab.grammar.calibration.calibrate import Fitted
from periodlab.grammar.calibration.sides import Sides
from periodlab.grammar.calibration.validation import cross_validate, validate
from periodlab.grammar.counts import Counts
from periodlab.stats.arrays import Flags, Floats, Indices, rates
from periodlab.stats.logistic import fit_logistic, fit_resamples
from periodlab.stats.scale import rescale
from periodlab.studies.period.compare.contrasts import gather
from periodlab.studies.period.compare.populations import KEYS, control_means, population_means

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

    def __call__(self, c: float, times: Floats | None = None) -> tuple[Floats, Floats]:
        """Rows of a value for each of `names`, and of out-of-fold margins: one, or one for each resample in `times`."""
        sides = self.fitted.sides
        fit, times = (fit_logistic, np.ones((1, len(sides.period)))) if times is None else (fit_resamples, times)
        _, margins = cross_validate(fit, self.x, sides, sides.period, self.fitted.fold, c, times)
        weights, period = sides.weights(sides.period, times), sides.period[sides.unit]
        anchors = np.array([np.average(margins, 1, weights * side, keepdims=True) for side in (~period, period)])
        return rescale(fit(self.x, period, weights, c).margins(self.targets), anchors) @ self.combine, margins


def refits(counts: Counts, fitted: Fitted, scored: Flags, control: str) -> Refits:
    """Prepare to follow each population's position, and each condition's gain on `control`, among `scored` texts."""
    x = rates(getattr(counts, fitted.scale.part))[:, fitted.scale.used > 0]
    unseen = scored & ~np.isin(np.arange(len(x)), fitted.sides.rows)
    # The score is linear, so the mean position is the position of the mean rates.
    means = population_means(counts.texts[unseen], x[unseen])
    single = pd.DataFrame(np.eye(len(means)), means.index)
    sums = pd.concat({"position": single, "difference": (single - control_means(single, control)).dropna()})
    names = sums.index.set_names(["kind", *KEYS]).to_frame(index=False)
    names["control"] = np.where(names["kind"] == "difference", control, "")
    return Refits(fitted, x[fitted.sides.rows], means.to_numpy(), sums.to_numpy().T, names)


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
    batches = np.split(times, range(_BATCH, len(times), _BATCH))
    draws = np.array(gather(lambda batch: list(refit(c, batch)[0]), batches, threads))
    # Plain percentiles are too narrow with few authors, so they are widened to match Student's interval.
    n = min(sides.period.sum(), (~sides.period).sum())
    tail = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, (1 - inference.confidence) / 2))
    low, high = np.quantile(draws, [tail, 1 - tail], axis=0)
    (estimate,), se = refit(c)[0], draws.std(axis=0, ddof=1)
    return refit.names.assign(estimate=estimate, low=low, high=high, se=se, bootstraps=len(draws), note="")


def c_sweep(refit: Refits, c: float) -> pd.DataFrame:
    """The estimates and the validation under each of C_VALUES. It is reported, and never used to choose C."""
    tables = []
    for value in sorted({*C_VALUES, c}):
        (estimates,), (margins,) = refit(value)
        table = refit.names.assign(estimate=estimates).reindex(range(max(1, len(refit.names))))
        tables.append(table.assign(c=value, chosen=value == c, **validate(margins, refit.fitted.sides)["author"]))
    return pd.concat(tables, ignore_index=True)
