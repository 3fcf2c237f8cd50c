import numpy as np
import pandas as pd
import pytest
from scipy.stats import bootstrap, mannwhitneyu

from periodlab.config.dating import SHIPPED
from periodlab.config.inference import Inference
from periodlab.grammar.counts import read_counts
from periodlab.grammar.dating.model import Dating
from periodlab.layout import RESOURCES, locate
from periodlab.studies.adapter.evaluation.compare_systems import Bootstrap, distance_closed, estimate, system_tables
from periodlab.studies.adapter.evaluation.join_studies import arrival, comparisons
from periodlab.studies.adapter.evaluation.measure_passages import copy_ratio

N = 120


class FirstRate:
    """A scale on which the position is the first feature's share of the tokens."""

    def position(self, counts):
        return counts[..., 1] / counts[..., 0]


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(0)
    words, habit = rng.integers(20, 200, N), rng.integers(0, 15, N)
    parts = []
    for system, loss, shift in (("period", 3, 0), ("modern", 4, 0), ("adapter", 3.5, 3), ("naive", 3.8, 1)):
        own = {"id": [f"{n:03}" for n in range(N)], "words": words + shift, "tokens": words, "source_words": words}
        own |= {"nll": words * rng.normal(loss, 0.7, N), "marked": habit + shift, "copy_ratio": rng.random(N)}
        own |= {"anachronisms": rng.poisson(0.3, N), "archaisms": 0, "author": np.arange(N) % 6, "book": "b"}
        parts.append(pd.DataFrame(own).assign(trial="table", system=system, form="", group=["a", "b", "b"] * (N // 3)))
    parts[0]["marked"] = parts[0]["words"] * parts[0]["author"] / 10
    passages = pd.concat(parts, ignore_index=True).assign(fact_failure=np.nan, unchanged=np.nan, stopped=1.0)
    tables = system_tables(passages, passages[["tokens", "marked"]].to_numpy(), FirstRate(), 4, Bootstrap(4000, 0))
    return dict(list(passages.groupby("system"))), tables


def assert_as_scipy(row, name, statistic, *columns, paired=True):
    found = bootstrap(columns, statistic, paired=paired, method="percentile", n_resamples=1500, vectorized=False, rng=1)
    low, high = found.confidence_interval
    assert row[name] == pytest.approx(statistic(*columns))
    assert [row[f"{name}_low"], row[f"{name}_high"]] == pytest.approx([low, high], abs=0.08 * (high - low))


def pooled(top, bottom):
    return top.sum() / bottom.sum()


def test_measures_pool_the_passages(study):
    own, row = study[0]["adapter"], study[1]["evaluation"].set_index("system").loc["adapter"]
    assert_as_scipy(row, "perplexity", lambda *sums: np.exp(pooled(*sums)), own["nll"], own["tokens"])
    assert_as_scipy(row, "anachronisms_per_1k", pooled, 1000 * own["anachronisms"], own["words"])
    assert_as_scipy(row, "length_ratio", pooled, own["words"], own["source_words"])
    assert_as_scipy(row, "position", pooled, own["marked"], own["tokens"])
    assert row["archaisms_per_1k"] == 0
    assert row[["archaisms_per_1k_low", "fact_failures"]].isna().all()


def test_real_text_is_resampled_by_author(study):
    authors = study[0]["period"].groupby("author")[["marked", "tokens"]].sum()
    row = study[1]["evaluation"].iloc[0]
    assert row["resampled"] == "authors"
    assert_as_scipy(row, "position", pooled, authors["marked"], authors["tokens"])


def test_differences_are_paired(study):
    row = study[1]["contrasts"].set_index("measure").loc["position"]
    assert (row["system"], row["against"]) == ("adapter", "naive")
    assert_as_scipy(row, "difference", pooled, np.full(N, 2), study[0]["adapter"]["tokens"])


def test_each_group_is_measured_against_its_own_sources(study):
    row = study[1]["evaluation_by_group"].set_index(["group", "system"]).loc["a", "adapter"]
    assert row["passages"] == N // 3
    assert_as_scipy(
        row, "position_shift", pooled, np.full(N // 3, 3), study[0]["adapter"].query("group == 'a'")["tokens"]
    )


def test_the_judges_auc(study):
    modern, period = (study[0][name].eval("nll / tokens") for name in ("modern", "period"))
    row = study[1]["judge"].iloc[0]
    assert row["auc"] == pytest.approx(mannwhitneyu(modern, period).statistic / N**2)
    assert 0.5 < row["auc_low"] < row["auc"] < row["auc_high"] < 1


def test_no_distance_is_closed_under_a_judge_that_prefers_modern_text():
    closed = distance_closed(np.array([25, 25]), np.array([40, 20]), np.array([20, 40]))
    np.testing.assert_equal(closed, [0.75, np.nan])


def test_copy_ratio_sees_words_in_order_and_not_typography():
    assert copy_ratio("“Don’t go—yet.”", '"don\'t go -- yet"') == 1
    assert copy_ratio("one two three four", "four two three") == pytest.approx(4 / 7)


def test_a_rewrite_is_paired_with_its_own_source_and_not_with_other_replicates():
    rng, rows, sources = np.random.default_rng(0), [], {}
    for premise in "abcdef":
        for replicate, base in enumerate(rng.normal(size=2)):
            name = f"{premise}{replicate}"
            rows += [(name, "plain", premise, base), (f"{name}p", "prompt", premise, base + 0.2)]
        rows.append((f"{name}r", "adapter", premise, base + 0.5))
        sources[f"{name}r"] = name
    scores = pd.DataFrame(rows, columns=["id", "condition", "premise", "position"])
    scores = scores.assign(variant="primary", workflow="w", pair="", words=rng.integers(500, 900, len(rows)))
    scores = scores.assign(pas=scores["position"] / 10, margin=scores["position"], delta=np.nan)
    paired = comparisons(scores, sources, "adapter", "plain", Inference(bootstraps=50))["paired"]
    found = paired.query("scale == 'position'").set_index(["condition", "control"])["difference"]
    assert list(found.index) == [("adapter", "plain"), ("prompt", "plain"), ("prompt", "adapter")]
    assert list(found[:2]) == pytest.approx([0.5, 0.2])


def test_arrival_sets_the_rewrites_beside_the_same_stories_alone():
    rows = [
        (f"{name}{k}", name, f"p{k}", base + k, None) for k in range(4) for name, base in (("plain", 0), ("old", 5))
    ]
    rows += [(f"new{k}", "adapter", f"p{k}", 2 + k, f"plain{k}") for k in range(2)]
    rows += [("other", "gothic", "elsewhere", 9, None)]
    scores = pd.DataFrame(rows, columns=["id", "condition", "premise", "position", "source"]).assign(workflow="w")
    found = arrival(scores, "plain", 0.95).set_index("condition")["position"]
    assert dict(found) == {"gothic": 9, "old": 5.5, "adapter": 2.5, "plain": 0.5}


def test_pooled_paragraphs_get_a_year_and_a_strangeness_that_lie_within_their_intervals(study):
    reference = read_counts(RESOURCES / "reference/counts.parquet")
    novel, model = reference.with_extras()[0].clip(0), Dating.load(locate(SHIPPED))
    counts = np.random.default_rng(0).poisson(novel * 60 / novel[0], (N, len(novel))).astype(float)
    draws = Bootstrap(200, 0, model).system(study[0]["adapter"], counts, FirstRate())
    for name in ("year", "strangeness_ratio"):
        row = estimate(draws[name], name)
        assert row[name] == pytest.approx(model.read(counts.sum(axis=0, keepdims=True))[name][0])
        assert row[f"{name}_low"] < row[name] < row[f"{name}_high"]
