"""The scale's jobs at the period paper's size and at ten times it, and its bootstrap against a scikit-learn loop."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.result import Result
from periodlab.config.calibration import Side, Variant
from periodlab.core.tables import read_table
from periodlab.grammar.calibration.calibrate import fit_scale
from periodlab.grammar.counts import write_counts
from periodlab.layout import PACKAGE
from periodlab.stats.arrays import Floats
from periodlab.studies.period.compare.sensitivity import Refits, refits, resample_authors
from tests.fixtures.synthetic import CALIBRATION, CONTROL, make_counts

_GRID = [
    (Side(groups=["c19"], years=years), Side(groups=groups))
    for years in (None, (1837, 1900))
    for groups in (["contemporary"], ["contemporary", "modern_historical"], ["modern_historical"])
]
VARIANTS = [
    *(Variant(name=f"grid{i}", period=period, modern=modern) for i, (period, modern) in enumerate(_GRID) if i),
    *(Variant(name=family, families=[family]) for family in CALIBRATION.families),
    Variant(name="narration", narration_only=True),
    Variant(name="no_pronouns", personal_pronouns=False),
]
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
    common = ["--counts", "counts.parquet", "--calibration", CALIBRATION.model_dump_json()]
    tables = ["--variants", f"[{','.join(variant.model_dump_json() for variant in VARIANTS)}]", "--tables", "."]
    jobs = {
        "grammar.calibration.calibrate": ["--scale", "scale.json"],
        "studies.period.compare.place": tables,
        "studies.period.compare.check_scale": [*tables, "--control", CONTROL, "--inference", "{}", "--threads", "2"],
    }
    environment = os.environ | {"PYTHONPATH": str(PACKAGE.parent)}
    start = time.perf_counter()
    for job, options in jobs.items():
        command = [sys.executable, "-m", f"periodlab.{job}", *common, *options]
        subprocess.run(command, cwd=folder, env=environment, check=True)
    seconds = time.perf_counter() - start
    assert read_table(folder / "calibration.csv")["auc"].notna().all(), "a variant was not fitted"
    return seconds


def _bootstrap(times: int) -> Result:
    counts = make_counts(times=times, blocks=20, seed=2)
    with threadpool_limits(1):
        fitted = fit_scale(counts, CALIBRATION)
        refit = refits(counts, fitted, np.ones(len(counts.texts), bool), CONTROL)
        draws = resample_authors(fitted.sides, fitted.fold, _RESAMPLES, np.random.default_rng(0))
        start = time.perf_counter()
        ours = refit(draws, CALIBRATION.c)[0]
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
