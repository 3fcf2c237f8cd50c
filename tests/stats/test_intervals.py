import numpy as np
import pytest
from scipy import stats

from periodlab.stats.design import Design, mean_difference
from periodlab.stats.intervals import bootstrap_t_interval, permutation_interval, student_interval

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_students_interval_is_the_paired_t_or_welch_on_the_smaller_side():
    rng = np.random.default_rng(1)
    values, treated = rng.normal(size=(8, 1)), np.arange(8) % 2 == 1
    paired = stats.ttest_rel(values[treated], values[~treated]).confidence_interval(0.9)
    np.testing.assert_allclose(student_interval(Design(np.arange(8) // 2, treated), values, 0.9), paired)

    a, b = values[:3], values[3:]
    expected = stats.t.interval(0.9, 2, a.mean() - b.mean(), np.hypot(stats.sem(a), stats.sem(b)))
    np.testing.assert_allclose(student_interval(Design(np.arange(8), np.arange(8) < 3), values, 0.9), expected)


@pytest.mark.parametrize("paired", [False, True])
def test_bootstrap_t_matches_scipys_bootstrap_of_the_t_statistic(paired):
    rng = np.random.default_rng(1)
    a, b = rng.exponential(2, 12), rng.exponential(1, 12)
    gap, test = a.mean() - b.mean(), stats.ttest_rel if paired else stats.ttest_ind
    options = {"paired": paired, "method": "percentile", "n_resamples": 40_000, "rng": 0}
    pivots = stats.bootstrap((a - gap, b), lambda x, y, axis: test(x, y, axis=axis).statistic, **options)
    expected = gap - np.array(pivots.confidence_interval)[::-1] * gap / test(a, b).statistic

    design = Design(np.arange(24) % (12 if paired else 24), np.arange(24) < 12)
    ours = bootstrap_t_interval(design, design.cell_means(np.concatenate([a, b])[:, None]), 40_000, 0.95, rng)
    np.testing.assert_allclose(ours[:, 0], expected, atol=0.02 * np.ptp(expected))


@pytest.mark.parametrize("paired", [False, True])
def test_the_permutation_interval_ends_where_scipys_test_begins_to_reject(paired):
    rng = np.random.default_rng(1)
    a, b = rng.exponential(2, 7), rng.exponential(1, 7 if paired else 4)
    n = len(a) + len(b)
    design = Design(np.arange(n) % (7 if paired else n), np.arange(n) < 7)
    means = np.column_stack([design.cell_means(np.concatenate([a, b])[:, None]), design.labels])
    null, gap = mean_difference(next(design.relabellings(500, rng)), means), np.array([a.mean() - b.mean()])
    ((low, high),) = permutation_interval(gap, null[:, :1], null[:, 1], True, 0.9).T

    def rejects(shift):
        kind = "samples" if paired else "independent"
        test = stats.permutation_test(
            (a - shift, b), lambda x, y, axis: x.mean(axis) - y.mean(axis), permutation_type=kind
        )
        return test.pvalue < 0.1

    assert [rejects(shift) for shift in (low - 1e-6, low + 1e-6, high - 1e-6, high + 1e-6)] == [1, 0, 0, 1]
    assert np.isnan(permutation_interval(gap, null[:, :1], null[:, 1], True, 0.999)).all()
