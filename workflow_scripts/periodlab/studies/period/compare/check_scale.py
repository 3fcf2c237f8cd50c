"""The checks that a reviewer would ask of the main scale."""

from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from periodlab.config.calibration import Calibration, Variant, resolve
from periodlab.config.inference import Inference
from periodlab.core.job import Files, run_job
from periodlab.core.tables import write_table
from periodlab.grammar.calibration.calibrate import Fitted, fit_scale
from periodlab.grammar.calibration.sides import measurable
from periodlab.grammar.counts import Counts, read_counts
from periodlab.stats.scale import rescale
from periodlab.studies.period.compare.balance import balance_table
from periodlab.studies.period.compare.drift import drift_tables
from periodlab.studies.period.compare.feature_moves import population_features, text_features
from periodlab.studies.period.compare.place import score_texts
from periodlab.studies.period.compare.sensitivity import author_bootstrap, c_sweep, refits


def anchor_table(fitted: Fitted, scores: pd.DataFrame) -> pd.DataFrame:
    """The mean author of each side, out of fold and in sample."""
    scale, sides = fitted.scale, fitted.sides
    margins = np.concatenate([scale.anchors, scale.anchors_in_sample])
    columns = {
        "estimate": np.repeat(["out_of_fold", "in_sample"], 2),
        "side": ["modern", "period"] * 2,
        "label": [scale.modern_label, scale.period_label] * 2,
        "margin": margins,
        "pas": sides.anchors(scores[["pas", "pas_in_sample"]].to_numpy()[sides.rows].T).T.ravel(),
        "position_in_sample": rescale(margins, scale.anchors_in_sample),
    }
    return pd.DataFrame(columns)


def check_tables(
    counts: Counts, calibration: Calibration, variants: list[Variant], control: str, inference: Inference, threads: int
) -> dict[str, pd.DataFrame]:
    fitted, usable = fit_scale(counts, calibration), measurable(counts, calibration)
    scale, scores = fitted.scale, score_texts(counts, fitted)
    refit, rows = refits(counts, fitted, usable, control), getattr(counts, scale.part)[usable]
    return {
        "anchors": anchor_table(fitted, scores),
        "calibration_uncertainty": author_bootstrap(refit, calibration.c, inference, threads),
        "c_sweep": c_sweep(refit, calibration.c),
        "balance": balance_table(counts, resolve(calibration, variants)),
        **drift_tables(counts, scale, scores, inference.confidence),
        "feature_moves": population_features(scores[usable], rows, scale, control),
        "text_features": text_features(scores[usable], rows, scale),
    }


def check_scale(
    counts: Path,
    calibration: Calibration,
    variants: list[Variant],
    control: str,
    inference: Inference,
    tables: Files,
    threads: int = 1,
) -> None:
    """Write the anchors, calibration_uncertainty, c_sweep, balance, drift, drift_means and two feature tables."""
    with threadpool_limits(1):
        results = check_tables(read_counts(counts), calibration, variants, control, inference, threads)
    for name, table in results.items():
        write_table(tables.named(name), table)


if __name__ == "__main__":
    run_job(check_scale)
