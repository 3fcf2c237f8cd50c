import numpy as np
import pytest

from periodlab.stats.design import Design

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("count", [24, 23])
def test_a_mixed_design_swaps_within_premises_and_trades_the_rest_whole(count):
    rng = np.random.default_rng(1)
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
