import numpy as np
import pytest
from scipy import stats

from periodlab.stats.effect_sizes import cliffs_delta, cohens_dz, hedges_g
from tests.fixtures import definitions

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize(("n", "m"), [(12, 17), (1, 10), (10, 1), (2, 2)])
def test_effect_sizes_match_their_definitions_with_ties_and_lone_observations(n, m):
    rng = np.random.default_rng(1)
    a, b = rng.normal(0.5, 1, (n, 3)).round(1), rng.normal(0, 2, (m, 3)).round(1)
    assert hedges_g(a, b) == pytest.approx(definitions.hedges_g(a, b))
    assert cliffs_delta(a, b) == pytest.approx(np.sign(a[:, None] - b).mean(axis=(0, 1)))


def test_dz_is_the_paired_t_over_the_root_of_n():
    a, b = np.random.default_rng(1).normal(size=(2, 12, 3))
    assert cohens_dz(a, b) == pytest.approx(stats.ttest_rel(a, b).statistic / np.sqrt(12))


def test_constants_have_no_effect_size_even_when_their_mean_rounds():
    assert np.isnan(hedges_g(np.full((7, 1), 0.1), np.full((3, 1), 0.7)))
    assert np.isnan(hedges_g(np.ones((1, 1)), np.zeros((1, 1))))
    steps = np.arange(7.0)[:, None] / 3
    assert np.isnan(cohens_dz(steps + 0.1, steps))
