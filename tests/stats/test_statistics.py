"""Each small statistic against an independent library."""

import numpy as np
import pingouin
import pytest
from scipy import stats
from sklearn import metrics
from statsmodels.stats.multitest import multipletests

from periodlab.stats.accuracy import auc, balanced_accuracy, mcc
from periodlab.stats.design import Design
from periodlab.stats.effect_sizes import cliffs_delta, cohens_dz, hedges_g
from periodlab.stats.intervals import bootstrap_t_interval, student_interval
from periodlab.stats.p_values import PValue, holm
from periodlab.studies.period.compare.markers import welch_p

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_effect_sizes_match_pingouin_with_ties(rng):
    a, b = rng.normal(0.5, 1, (12, 3)).round(1), rng.normal(0, 2, (17, 3)).round(1)
    for k in range(3):
        assert hedges_g(a, b)[k] == pytest.approx(pingouin.compute_effsize(a[:, k], b[:, k], eftype="hedges"))
        assert cliffs_delta(a, b)[k] == pytest.approx(2 * pingouin.compute_effsize(a[:, k], b[:, k], eftype="cles") - 1)
        dz = pingouin.compute_effsize(a[:, k], b[:12, k], paired=True, eftype="cohen_dz")
        assert cohens_dz(a - b[:12])[k] == pytest.approx(dz)


def test_constants_have_no_effect_size_even_when_their_mean_rounds():
    assert np.isnan(hedges_g(np.full(7, 0.1), np.full(3, 0.7)))
    assert np.isnan(cohens_dz(np.full(7, 0.1)))


def test_welch_and_holm_match_scipy_and_statsmodels(rng):
    a, b = rng.normal(1, 1, (12, 9)), rng.normal(0, 2, (17, 9))
    p = welch_p(a, b)
    np.testing.assert_allclose(p, stats.ttest_ind(a, b, equal_var=False).pvalue)
    np.testing.assert_allclose(holm(p), multipletests(p, method="holm")[1])


def test_weighted_metrics_match_scikit_learn_with_ties(rng):
    labels, weights = np.arange(30) < 11, rng.poisson(1, (6, 30)) * rng.uniform(0.5, 1, 30)
    scores = (rng.normal(size=(6, 30)) + labels).round()
    scores[0] = 1
    ours = (
        auc(labels, scores, weights),
        balanced_accuracy(labels, scores > 0, weights),
        mcc(labels, scores > 0, weights),
    )
    for k, (score, weight) in enumerate(zip(scores, weights, strict=True)):
        assert ours[0][k] == pytest.approx(metrics.roc_auc_score(labels, score, sample_weight=weight))
        assert ours[1][k] == pytest.approx(metrics.balanced_accuracy_score(labels, score > 0, sample_weight=weight))
        assert ours[2][k] == pytest.approx(metrics.matthews_corrcoef(labels, score > 0, sample_weight=weight))


@pytest.mark.parametrize("sides", [1, 2])
def test_a_random_p_follows_scipys_rule(rng, sides):
    data = rng.normal(0.5, 1, 15), rng.normal(size=15)
    options = {"n_resamples": 999, "rng": 0, "alternative": "greater" if sides == 1 else "two-sided"}
    theirs = stats.permutation_test(data, lambda a, b, axis: a.mean(axis) - b.mean(axis), **options)
    assert PValue.from_null(theirs.null_distribution, theirs.statistic, exact=False, sides=sides).p == theirs.pvalue


@pytest.mark.parametrize(
    ("null", "observed", "exact", "text"),
    [
        (np.zeros(5000), 1, False, "≤ 0.0004 (floor of 5,000 resamples)"),
        (np.arange(4999), 4998, False, "0.0008 (4,999 resamples)"),
        (np.arange(11), 10, True, "0.182 (floor of all 11 arrangements)"),
        (np.arange(11), 1, True, "0.364 (all 11 arrangements)"),
    ],
)
def test_a_p_says_how_it_was_made(null, observed, exact, text):
    assert str(PValue.from_null(null, observed, exact=exact, sides=2)) == text


def test_students_interval_is_the_paired_t_or_welch_on_the_smaller_side(rng):
    values, treated = rng.normal(size=(8, 1)), np.arange(8) % 2 == 1
    paired = stats.ttest_rel(values[treated], values[~treated]).confidence_interval(0.9)
    np.testing.assert_allclose(student_interval(Design(np.arange(8) // 2, treated), values, 0.9), paired)

    a, b = values[:3], values[3:]
    expected = stats.t.interval(0.9, 2, a.mean() - b.mean(), np.hypot(stats.sem(a), stats.sem(b)))
    np.testing.assert_allclose(student_interval(Design(np.arange(8), np.arange(8) < 3), values, 0.9), expected)


@pytest.mark.parametrize("paired", [False, True])
def test_bootstrap_t_matches_scipys_bootstrap_of_the_t_statistic(rng, paired):
    a, b = rng.exponential(2, 12), rng.exponential(1, 12)
    gap, test = a.mean() - b.mean(), stats.ttest_rel if paired else stats.ttest_ind
    options = {"paired": paired, "method": "percentile", "n_resamples": 40_000, "rng": 0}
    pivots = stats.bootstrap((a - gap, b), lambda x, y, axis: test(x, y, axis=axis).statistic, **options)
    expected = gap - np.array(pivots.confidence_interval)[::-1] * gap / test(a, b).statistic

    design = Design(np.arange(24) % (12 if paired else 24), np.arange(24) < 12)
    ours = bootstrap_t_interval(design, design.cell_means(np.concatenate([a, b])[:, None]), 40_000, 0.95, rng)
    np.testing.assert_allclose(ours[:, 0], expected, atol=0.02 * np.ptp(expected))


@pytest.mark.parametrize("count", [24, 23])
def test_a_mixed_design_swaps_within_premises_and_trades_the_rest_whole(rng, count):
    # Two crossed premises, one of them replicated, and two against two nested ones.
    cluster, treated = np.array([0, 0, 0, 1, 1, 2, 3, 3, 4, 5]), np.array([1, 1, 0, 1, 0, 1, 1, 1, 0, 0], bool)
    design = Design(cluster, treated)
    labels = np.vstack(list(design.relabellings(count, rng)))[:, design.cell]
    assert (design.kind, design.arrangements, len(labels)) == ("mixed", 24, count)
    assert (labels[:, [0, 6]] == labels[:, [1, 7]]).all() and (labels[:, [1, 3]] != labels[:, [2, 4]]).all()
    assert (labels[:, [5, 6, 8, 9]].sum(axis=1) == 2).all()
    assert len(np.unique(labels, axis=0)) >= (24 if count == 24 else 10)

    times = np.vstack(list(design.resamples(600, rng)))[:, design.cell]
    assert len(times) == 600 and (times[:, 0] == times[:, 2]).all() and (times[:, 0] + times[:, 3] == 2).all()
