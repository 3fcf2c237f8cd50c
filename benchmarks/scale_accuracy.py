"""The error rates in docs/scale.md, measured on stored counts of real novels."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from periodlab.config.calibration import Calibration, Side
from periodlab.config.inference import Inference
from periodlab.core.errors import UserError
from periodlab.core.job import run_job
from periodlab.grammar.calibration.calibrate import fit_scale
from periodlab.grammar.counts import Counts, read_counts
from periodlab.layout import RESOURCES
from periodlab.studies.period.compare.populations import under_study
from periodlab.studies.period.compare.sensitivity import author_bootstrap, refits
from tests.fixtures.synthetic import CALIBRATION, CONTROL, make_counts

_LENGTHS = (200, 500, 1200, 5000, 20_000)
_A_AND_B = Calibration(period=Side(groups=["a"]), modern=Side(groups=["b"]))


def excerpts(counts: Counts, calibration: Calibration) -> pd.DataFrame:
    """Continuous excerpts of the texts outside the calibration, against their book, if it is over twice as long."""
    fitted = fit_scale(counts, calibration)
    scale, unseen = fitted.scale, ~counts.texts["author_key"].isin(fitted.sides.names).to_numpy()
    assert counts.excerpts, "these counts have no excerpts; make them with the `reference` target"
    rows = {}
    for length in _LENGTHS:
        cut = counts.excerpts.of_length(length)
        keep = (unseen & (counts.texts["words"].to_numpy() > 2 * length))[cut.text]
        error = (scale.position(cut.rows) - scale.position(counts.all)[cut.text])[keep]
        half = scale.half_width(cut.rows[keep])
        rows[length] = {
            "excerpts": len(error),
            "rms_error": np.sqrt(np.mean(error**2)),
            "half_width": np.median(half),
            "widest": half.max(),
            "coverage": np.mean(np.abs(error) <= half),
            "rests_on": np.mean(scale.rests_on(cut.rows[keep]) != ""),
        }
    return pd.DataFrame(rows).T


def false_passes(counts: Counts, calibration: Calibration, authors: int, trials: int, rng: np.random.Generator) -> int:
    """How often a calibration is accepted when `authors` of its authors are given sides at random."""
    counts = counts.select(counts.texts["group"].isin(calibration.groups()).to_numpy())
    names, passes = counts.texts["author_key"].unique(), 0
    for _ in range(trials):
        drawn = rng.permutation(names)[:authors]
        sides = dict(zip(drawn, np.resize(["a", "b"], len(drawn)), strict=True))
        shuffled = replace(counts, texts=counts.texts.assign(group=counts.texts["author_key"].map(sides).fillna("")))
        try:
            fit_scale(shuffled, _A_AND_B)
        except UserError:
            continue
        passes += 1
    return passes


def author_coverage(studies: int = 100) -> float:
    """How often the author bootstrap covers the mean estimate of many synthetic calibrations of 60 and 22 authors."""
    sides = {"a": (60 * studies, 60 * studies, 1.0, 1801, 1900), "b": (22 * studies, 22 * studies, 0.0, 1990, 2020)}
    pool, tables = make_counts(sides, dict.fromkeys("xyz", (4, True))), []
    for study in range(studies):
        counts = pool.select(((pool.texts.index % studies == study) | under_study(pool.texts)).to_numpy())
        refit = refits(counts, fit_scale(counts, _A_AND_B), np.ones(len(counts.texts), bool), CONTROL)
        tables.append(author_bootstrap(refit, _A_AND_B.c, Inference(bootstraps=200), threads=1))
    table = pd.concat(tables)
    return float(table.groupby(level=0)["estimate"].transform("mean").between(table["low"], table["high"]).mean())


def main(
    counts: Path = RESOURCES / "reference/counts.parquet", calibration: Calibration = CALIBRATION, trials: int = 300
) -> None:
    """Print the error of a position against length, the rate at which shuffled sides make a scale, and coverage."""
    data, rng = read_counts(counts), np.random.default_rng(0)
    with threadpool_limits(1):
        print(excerpts(data, calibration).round(3).to_string())
        for authors in (12, 40, 120):
            print(f"{authors} authors: {false_passes(data, calibration, authors, trials, rng)} of {trials} pass")
        print(f"author bootstrap: coverage {author_coverage():.3f}")


if __name__ == "__main__":
    run_job(main)
