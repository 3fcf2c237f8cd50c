import numpy as np
import pytest
from scipy import stats

from periodlab.stats.p_values import PValue

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("sides", [1, 2])
def test_a_random_p_follows_scipys_rule(sides):
    rng = np.random.default_rng(1)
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
