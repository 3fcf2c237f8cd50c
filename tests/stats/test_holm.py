import numpy as np
import pytest

from periodlab.stats.holm import holm
from tests.fixtures import definitions


@pytest.mark.parametrize("seed", range(6))
def test_the_least_p_is_that_of_a_test_at_its_floor_and_pending_tests_can_only_lower_both(seed):
    rng = np.random.default_rng(seed)
    floors = 2.0 ** -rng.integers(2, 12, 6)
    p = np.minimum(floors * rng.integers(1, 5, 6), 1)
    adjusted, least = holm(p, floors)
    np.testing.assert_allclose(adjusted, definitions.holm(p))
    np.testing.assert_allclose(least, [definitions.holm(np.where(np.arange(6) == k, floors, p))[k] for k in range(6)])
    assert (holm(p[:2], floors[:2], pending=4)[0] >= adjusted[:2]).all()
