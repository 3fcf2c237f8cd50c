"""Inference at the period paper's size and at ten times it, against budgets and against scikit-learn and scipy."""

import time
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

from benchmarks.jobs import THREADS, time_job
from benchmarks.result import Result
from periodlab.config.inference import Inference
from periodlab.core.tables import Row
from periodlab.grammar.calibration.sides import choose_sides
from periodlab.grammar.counts import Counts
from periodlab.stats.arrays import Flags, Floats
from periodlab.stats.effect_sizes import hedges_g
from periodlab.studies.period.compare.compare_conditions import Scores
from periodlab.studies.period.compare.contrasts import Contrast, find_contrasts
from periodlab.studies.period.compare.cross_workflow import transfer_from
from periodlab.studies.period.compare.effects import effects
from periodlab.studies.period.compare.markers import alignment, stable_markers
from tests.fixtures.period_study import inference_jobs, paper_variants, place_counts, transfer_loop
from tests.fixtures.synthetic import CALIBRATION, CONTROL, make_counts

Value = TypeVar("Value")

BUDGET = 16.0
SETTINGS = Inference()
# The scikit-learn loop runs this share of the resamples, and its time is scaled up.
LOOP_SHARE = 50


def timed(function: Callable[[], Value], repeats: int = 3) -> tuple[float, Value]:
    """The best time, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        value = function()
        times.append(time.perf_counter() - start)
    return min(times), value


def _jobs(folder: Path, counts: Counts) -> float:
    """The seconds that the three jobs take, once the texts are placed."""
    place_counts(folder, counts, paper_variants())
    return sum(time_job(module, **options).seconds for module, options in inference_jobs(folder, SETTINGS, THREADS))


def _transfer(contrasts: list[Contrast], rates: Floats) -> Result:
    def every(method: Callable[..., list[Row]], settings: Inference) -> pd.DataFrame:
        others = ((train, [test for test in contrasts if test is not train]) for train in contrasts)
        rows = chain.from_iterable(method(train, tests, rates, settings) for train, tests in others)
        return pd.DataFrame(row for row in rows if "training_p" in row)

    few = Inference(bootstraps=SETTINGS.bootstraps // LOOP_SHARE, permutations=SETTINGS.permutations // LOOP_SHARE)
    loop, expected = timed(lambda: every(transfer_loop, few))
    np.testing.assert_allclose(every(transfer_from, few)[expected.columns], expected, atol=1e-9)
    ours, _ = timed(lambda: every(transfer_from, SETTINGS))
    return Result("transfer tests against a scikit-learn loop", ours, loop * LOOP_SHARE, "s", 10)


def _gap(a: Floats, b: Floats, axis: int) -> Floats:
    return np.asarray(a.mean(axis=axis) - b.mean(axis=axis))


def _effects(contrasts: list[Contrast], scores: Floats) -> Result:
    def with_scipy(contrast: Contrast, values: Floats) -> Row:
        # In order of id, a crossed design's two sides list their premises alike.
        data, paired = (values[contrast.treated], values[~contrast.treated]), contrast.design.kind == "crossed"
        kind = "samples" if paired else "independent"
        test = stats.permutation_test(data, _gap, permutation_type=kind, n_resamples=SETTINGS.permutations, rng=0)
        stats.bootstrap(data, _gap, paired=paired, n_resamples=SETTINGS.bootstraps, method="percentile", rng=0)
        return {"difference": float(test.statistic), "p": float(test.pvalue)}

    ours, found = timed(lambda: pd.DataFrame(row for each in contrasts for row in effects(each, scores, SETTINGS)))
    loop, expected = timed(lambda: pd.DataFrame(with_scipy(each, v) for each in contrasts for v in each.take(scores).T))
    np.testing.assert_allclose(found["difference"], expected["difference"], atol=1e-12)
    # The two draw different resamples.
    np.testing.assert_allclose(found["p"], expected["p"], rtol=0.15, atol=0.015)
    return Result("effect tests and intervals against a scipy loop", ours, loop, "s", 10)


def _markers(contrasts: list[Contrast], counts: Counts) -> Result:
    sides, rates = choose_sides(counts, CALIBRATION), counts.rates()
    means = sides.unit_means(rates[sides.rows].T).T
    period, modern = means[sides.period], means[~sides.period]

    def with_periodlab() -> tuple[int, Floats]:
        table = stable_markers(means, sides.period, SETTINGS)
        table = table[table["stable"]]
        toward = rates[:, table.index] * np.sign(table["difference"].to_numpy())
        rows = [alignment(group, toward, SETTINGS)[0] for group in [contrasts, *([each] for each in contrasts)]]
        return len(table), pd.DataFrame(rows)[["aligned", "null_mean"]].to_numpy(float)

    def with_scipy() -> tuple[int, Floats]:
        options = {"n_resamples": SETTINGS.bootstraps, "method": "percentile", "rng": 0}
        limits = np.array(
            [
                stats.bootstrap(pair, _gap, **options).confidence_interval
                for pair in zip(period.T, modern.T, strict=True)
            ]
        )
        g, q = (
            hedges_g(period, modern),
            stats.false_discovery_control(stats.ttest_ind(period, modern, equal_var=False).pvalue),
        )
        stable = (np.abs(g) >= 0.25) & (q < 0.05) & (limits.prod(axis=1) > 0)
        rises: list[Flags] = []
        for each in contrasts:
            x = each.take(rates[:, stable] * np.sign(g[stable]))
            kind = "samples" if each.design.kind == "crossed" else "independent"
            data, count = (x[each.treated], x[~each.treated]), SETTINGS.marker_permutations
            test = stats.permutation_test(
                data, _gap, permutation_type=kind, n_resamples=count, batch=500, rng=len(rises)
            )
            rises.append(np.vstack([test.statistic, test.null_distribution]) > 1e-9)
        aligned = np.array([np.all(rises, axis=0), *rises]).sum(axis=-1)
        return stable.sum(), np.column_stack([aligned[:, 0], aligned[:, 1:].mean(axis=1)])

    (ours, found), (loop, expected) = timed(with_periodlab), timed(with_scipy)
    # A marker at the edge may differ, since the intervals do.
    np.testing.assert_allclose([found[0], *found[1].flat], [expected[0], *expected[1].flat], atol=3)
    return Result("marker tests against a scipy loop", ours, loop, "s", 10)


def run(workdir: Path) -> list[Result]:
    small, counts = workdir / "inference", make_counts(seed=7)
    once, tenfold = _jobs(small, counts), _jobs(workdir / "inference_x10", make_counts(seed=7, times=10))

    scores, contrasts = Scores(pd.read_parquet(small / "variant_scores.parquet")), find_contrasts(counts.texts, CONTROL)
    values = np.column_stack([scores.column(*outcome) for outcome in scores.outcomes])
    with threadpool_limits(1):
        return [
            Result("inference jobs, 410 texts, against their budget", once, BUDGET, "s", 1),
            Result("inference jobs, 4,100 texts, against ten times 410", tenfold, 10 * once, "s", 1),
            _transfer(contrasts, counts.rates()),
            _effects(find_contrasts(scores.texts, CONTROL), values),
            _markers(contrasts, counts),
        ]
