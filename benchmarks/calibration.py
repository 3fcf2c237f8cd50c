"""The scale's jobs at the period paper's size and at ten times it, and its bootstrap against a scikit-learn loop."""

import time
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.jobs import THREADS, time_job
from benchmarks.result import Result
from periodlab.core.tables import read_table
from periodlab.grammar.calibration.calibrate import fit_scale
from periodlab.grammar.counts import write_counts
from periodlab.stats.arrays import Floats
from periodlab.studies.period.compare.sensitivity import Refits, refits, resample_authors
from tests.fixtures.jobs import tables_of
from tests.fixtures.period_study import paper_variants
from tests.fixtures.synthetic import CALIBRATION, CONTROL, make_counts

_BUDGET = 12.0
_RESAMPLES = 50


def run(workdir: Path) -> list[Result]:
    paper, large = (_jobs(workdir / f"calibration-{times}", times) for times in (1, 10))
    return [
        Result("scale and checks, 410 texts, against the budget", paper, _BUDGET, "s", 1.0),
        Result("scale and checks, 4,100 texts, against 10 x the time of 410", large, 10 * paper, "s", 1.0),
        *(_bootstrap(times) for times in (1, 10)),
    ]


def _jobs(folder: Path, times: int) -> float:
    """The three jobs as a rule runs them, start-up included."""
    write_counts(folder / "counts.parquet", make_counts(times=times, seed=1))
    common: dict[str, Any] = {"counts": folder / "counts.parquet", "calibration": CALIBRATION}
    checking = {"control": CONTROL, "inference": {}, "threads": THREADS}
    seconds = time_job("grammar.calibration.calibrate", **common, scale=folder / "scale.json").seconds
    for job, own in (("place", {}), ("check_scale", checking)):
        options: dict[str, Any] = common | own | {"variants": paper_variants(), "tables": tables_of(job, folder)}
        seconds += time_job(f"studies.period.compare.{job}", **options).seconds
    assert read_table(folder / "calibration.csv")["auc"].notna().all(), "a variant was not fitted"
    return seconds


def _bootstrap(times: int) -> Result:
    counts = make_counts(times=times, blocks=20, seed=2)
    with threadpool_limits(1):
        fitted = fit_scale(counts, CALIBRATION)
        refit = refits(counts, fitted, np.ones(len(counts.texts), bool), CONTROL)
        draws = resample_authors(fitted.sides, fitted.fold, _RESAMPLES, np.random.default_rng(0))
        start = time.perf_counter()
        ours = refit(CALIBRATION.c, draws)[0]
        middle = time.perf_counter()
        theirs = [_scikit_learn(refit, draw) for draw in draws]
        end = time.perf_counter()
    np.testing.assert_allclose(ours, theirs, atol=1e-3)
    name = f"author bootstrap, {len(counts.texts):,} texts, against a scikit-learn loop"
    return Result(name, middle - start, end - middle, "s", 2.0 if times == 1 else None)


def _scikit_learn(refit: Refits, draw: Floats) -> Floats:
    sides, fold = refit.fitted.sides, refit.fitted.fold
    period = sides.period[sides.unit]

    def margins(times: Floats, x: Floats) -> Floats:
        weights = sides.weights(sides.period, times)
        drawn = weights > 0
        scaler = StandardScaler().fit(refit.x[drawn], sample_weight=weights[drawn])
        # The loosest tolerance that gives positions to three decimals.
        model = LogisticRegression(C=CALIBRATION.c, tol=1e-6, max_iter=1000)
        model.fit(scaler.transform(refit.x[drawn]), period[drawn], sample_weight=weights[drawn])
        return np.asarray(model.decision_function(scaler.transform(x)))

    unseen = np.zeros(len(period))
    for number in range(CALIBRATION.folds):
        held = fold[sides.unit] == number
        unseen[held] = margins(draw * (fold != number), refit.x[held])
    weights = sides.weights(sides.period, draw)
    low, high = (np.average(unseen, weights=weights * side) for side in (~period, period))
    return np.asarray((margins(draw, refit.targets) - low) / (high - low) @ refit.combine)
