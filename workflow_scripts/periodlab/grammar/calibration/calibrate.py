"""Fit the scale on the human texts at its two ends."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from periodlab.config.calibration import Calibration
from periodlab.core.errors import UserError
from periodlab.core.job import run_job
from periodlab.grammar.calibration.sides import Sides, choose_sides, used_features
from periodlab.grammar.calibration.validation import MAX_P, assign_folds, cross_validate, held_out, separation, validate
from periodlab.grammar.counts import Counts, read_counts
from periodlab.stats.arrays import Floats, Indices, rates
from periodlab.stats.logistic import fit_logistic
from periodlab.stats.scale import Scale, distance


@dataclass(frozen=True)
class Fitted:
    """A scale, with the texts that it was fitted on and what cross-validation made of them."""

    scale: Scale
    sides: Sides
    # Each unit's fold.
    fold: Indices
    # Out of fold, for each of the sides' texts.
    margins: Floats
    distances: Floats


def fit_scale(counts: Counts, calibration: Calibration) -> Fitted:
    """Fit and cross-validate a scale. Raises UserError where the texts cannot support a scale."""
    sides, used = choose_sides(counts, calibration), used_features(counts, calibration)
    part: Literal["all", "narration"] = "narration" if calibration.narration_only else "all"
    rows = getattr(counts, part)[sides.rows]
    every_rate = rates(rows)
    x = every_rate[:, used]

    fold = assign_folds(sides, calibration.folds, calibration.seed)
    models, (margins,) = cross_validate(fit_logistic, x, sides, sides.period, fold, calibration.c)
    validation, anchors = validate(margins, sides), sides.anchors(margins)
    chance = separation(x, sides, fold, calibration.c, margins, calibration.seed)
    if chance["p"] > MAX_P or anchors[1] <= anchors[0]:
        raise UserError(
            f"{calibration.period.title()} and {calibration.modern.title()} do not separate out of fold better than "
            f"chance: author AUC {validation['author']['auc']:.2f}, p = {chance['p_text']}, where a scale "
            f"needs {MAX_P}; add authors, or choose groups that differ in style"
        )

    model = fit_logistic(x, sides.period[sides.unit], sides.weights(sides.period), calibration.c)
    tokens = float(np.median(rows[:, 0]))
    own, scalers = rows[:, np.append(True, used)], zip(models.mean, models.scale, strict=True)
    by_fold = [distance(own, mean, sd, np.ones(x.shape[1]), tokens) for mean, sd in scalers]
    distances = held_out(np.array(by_fold), sides, fold)[0]

    def widen(values: Floats, unused: float) -> Floats:
        wide = np.full(len(used), unused)
        wide[used] = values
        return wide

    modern_mean, period_mean = sides.anchors(every_rate.T)
    scale = Scale(
        method=counts.method,
        features=counts.features,
        part=part,
        period_label=calibration.period.title(),
        modern_label=calibration.modern.title(),
        used=used.astype(float),
        mean=widen(model.mean[0], 0.0),
        sd=widen(model.scale[0], 1.0),
        coefficients=widen(model.coefficients[0], 0.0),
        period_mean=period_mean,
        period_sd=np.sqrt(sides.anchors(((every_rate - period_mean) ** 2).T)[1]),
        modern_mean=modern_mean,
        intercept=float(model.intercept[0]),
        anchors=anchors,
        anchors_in_sample=sides.anchors(model.margins(x)[0]),
        tokens=tokens,
        distance_limit=float(distances.max()),
        record={
            "settings": calibration.model_dump(mode="json"),
            "total_weight": len(x),
            "validation": validation,
            "separation": chance,
            "period_authors": [name for name, side in zip(sides.names, sides.period, strict=True) if side],
            "modern_authors": [name for name, side in zip(sides.names, sides.period, strict=True) if not side],
            "notes": sides.notes,
        },
    )
    return Fitted(scale, sides, fold, margins, distances / scale.distance_limit)


def calibrate(counts: Path, calibration: Calibration, scale: Path) -> None:
    """Fit the main scale and save it."""
    # BLAS rounds differently on different numbers of threads.
    with threadpool_limits(1):
        fitted = fit_scale(read_counts(counts), calibration)
    for note in fitted.sides.notes:
        print(f"Calibration: {note}")
    fitted.scale.save(scale)


if __name__ == "__main__":
    run_job(calibrate)
