"""Inference at the period paper's size and at ten times it, against budgets and against scikit-learn and scipy."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, matthews_corrcoef, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.result import Result
from periodlab.config.calibration import Side, Variant
from periodlab.config.inference import Inference
from periodlab.core.tables import Row
from periodlab.grammar.calibration.sides import choose_sides
from periodlab.grammar.counts import Counts, write_counts
from periodlab.layout import PACKAGE
from periodlab.stats.arrays import Flags, Floats, Indices
from periodlab.stats.effect_sizes import hedges_g
from periodlab.studies.period.compare.compare_conditions import Scores
from periodlab.studies.period.compare.contrasts import Contrast, find_contrasts
from periodlab.studies.period.compare.cross_workflow import METRICS, transfer_from
from periodlab.studies.period.compare.effects import effects
from periodlab.studies.period.compare.markers import alignment, stable_markers
from periodlab.studies.period.compare.place import place
from tests.fixtures.synthetic import CALIBRATION, CONTROL, make_counts

Value = TypeVar("Value")

BUDGET = 16.0
SETTINGS = Inference()
# The scikit-learn loop runs this share of the resamples, and its time is scaled up.
LOOP_SHARE = 50


def paper_variants() -> list[Variant]:
    periods = [CALIBRATION.period, Side(groups=["c19"], years=(1837, 1900))]
    moderns = [
        CALIBRATION.modern,
        Side(groups=["contemporary", "modern_historical"]),
        Side(groups=["modern_historical"]),
    ]
    sides = [(period, modern) for period in periods for modern in moderns][1:]
    return [
        *(Variant(name=f"sides_{k}", period=period, modern=modern) for k, (period, modern) in enumerate(sides)),
        Variant(name="function_words", families=["function_words"]),
        Variant(name="parts_of_speech", families=["parts_of_speech"]),
        Variant(name="syntax", families=["syntax"]),
        Variant(name="narration", narration_only=True),
        Variant(name="no_pronouns", personal_pronouns=False),
    ]


def timed(function: Callable[[], Value], repeats: int = 3) -> tuple[float, Value]:
    """The best time, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        value = function()
        times.append(time.perf_counter() - start)
    return min(times), value


def run_jobs(folder: Path, settings: Inference, threads: int, **environment: str) -> None:
    """The three jobs as the workflow runs them, on the counts and scores in `folder`."""
    common = ["--tables", str(folder), "--control", CONTROL, "--settings", settings.model_dump_json()]
    counts = ["--counts", str(folder / "counts.parquet")]
    for module, inputs in {
        "compare_conditions": ["--scores", str(folder / "variant_scores.parquet")],
        "cross_workflow": counts,
        "markers": [*counts, "--calibration", CALIBRATION.model_dump_json()],
    }.items():
        command = [sys.executable, "-W", "error", "-m", f"periodlab.studies.period.compare.{module}", *inputs, *common]
        env = os.environ | {"PYTHONPATH": str(PACKAGE.parent)} | environment
        subprocess.run([*command, "--threads", str(threads)], check=True, env=env)


def prepare(folder: Path, counts: Counts, variants: list[Variant]) -> None:
    write_counts(folder / "counts.parquet", counts)
    place(folder / "counts.parquet", CALIBRATION, variants, folder)


def transfer_loop(train: Contrast, tests: list[Contrast], rates: Floats, settings: Inference) -> list[Row]:
    """A scikit-learn fit for each of our resamples, reused for every test workflow. Balanced designs only."""
    x, y = train.take(rates), train.treated

    def margins(rows: Floats, labels: Flags) -> list[Floats]:
        model = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8, max_iter=1000)).fit(rows, labels)
        return [model.decision_function(test.take(rates)) for test in tests]

    def samples(contrast: Contrast, purpose: str) -> list[Indices]:
        batches = contrast.design.resamples(settings.bootstraps, contrast.rng(settings.seed, purpose))
        return [
            np.repeat(np.arange(len(row)), row) for row in np.vstack(list(batches))[:, contrast.design.cell].astype(int)
        ]

    def measure(labels: Flags, scores: Floats) -> list[float]:
        calls = scores > 0
        return [roc_auc_score(labels, scores), balanced_accuracy_score(labels, calls), matthews_corrcoef(labels, calls)]

    observed = margins(x, y)
    resampled = [margins(x[drawn], y[drawn]) for drawn in samples(train, "transfer training")]
    relabellings = train.design.relabellings(settings.permutations, train.rng(settings.seed, "transfer labels"))
    permuted = [margins(x, labels[train.design.cell]) for labels in chain.from_iterable(relabellings)]
    rows: list[Row] = []
    for k, test in enumerate(tests):
        drawn = zip(resampled, samples(test, "transfer test"), strict=True)
        limits = np.quantile([measure(test.treated[at], fit[k][at]) for fit, at in drawn], [0.025, 0.975], axis=0)
        values = measure(test.treated, observed[k])
        hits = sum(roc_auc_score(test.treated, fit[k]) >= values[0] - 1e-12 for fit in permuted)
        rows.append({"training_p": (hits + 1) / (len(permuted) + 1)})
        for name, value, (low, high) in zip(METRICS, values, limits.T, strict=True):
            rows[-1] |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return rows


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
    small, large = workdir / "inference", workdir / "inference_x10"
    counts = make_counts(seed=7)
    prepare(small, counts, paper_variants())
    prepare(large, make_counts(seed=7, times=10), paper_variants())
    once, _ = timed(lambda: run_jobs(small, SETTINGS, 2), 1)
    tenfold, _ = timed(lambda: run_jobs(large, SETTINGS, 2), 1)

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
