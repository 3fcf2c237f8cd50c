"""The error rates in docs/scale.md, measured on the counts of real novels with their blocks."""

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
from periodlab.studies.period.compare.populations import under_study
from periodlab.studies.period.compare.sensitivity import author_bootstrap, refits
from tests.fixtures.synthetic import CONTROL, make_counts

_EXCERPT_BLOCKS = (2, 5, 10, 20, 40, 80)
_DRAWS = 40
_A_AND_B = Calibration(period=Side(groups=["a"]), modern=Side(groups=["b"]))


def excerpts(counts: Counts, calibration: Calibration, rng: np.random.Generator) -> pd.DataFrame:
    """Blocks drawn at random from each human text outside the calibration, against all of that text's blocks."""
    scale = fit_scale(counts, calibration).scale
    unseen = counts.texts["id"][~under_study(counts.texts) & ~counts.texts["group"].isin(calibration.groups())]
    rows = []
    for name in unseen:
        blocks = counts.block[counts.blocks["id"] == name]
        truth = scale.position(blocks.sum(axis=0))
        for size in np.repeat(_EXCERPT_BLOCKS, _DRAWS if len(blocks) else 0):
            drawn = rng.choice(blocks, size)
            (low, high), whole = scale.interval(drawn), drawn.sum(axis=0)
            covers = np.nan if np.isnan(low) else float(low <= truth <= high)
            error = float(scale.position(whole) - truth)
            rows.append((size, whole[0], error**2, (high - low) / 2, covers, float(scale.outside(whole))))
    table = pd.DataFrame(rows, columns=["blocks", "tokens", "rms_error", "half_width", "coverage", "outside"])
    means = table.groupby("blocks").mean()
    return means.assign(rms_error=np.sqrt(means["rms_error"]))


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


def main(counts: Path, calibration: Calibration, trials: int = 300) -> None:
    """Print the error of a position against length, the rate at which shuffled sides make a scale, and coverage."""
    data, rng = read_counts(counts), np.random.default_rng(0)
    with threadpool_limits(1):
        print(excerpts(data, calibration, rng).round(3).to_string())
        for authors in (12, 40, 120):
            print(f"{authors} authors: {false_passes(data, calibration, authors, trials, rng)} of {trials} pass")
        print(f"author bootstrap: coverage {author_coverage():.3f}")


if __name__ == "__main__":
    run_job(main)
