"""The quick form of benchmarks/error_rates.py. Each bound is three standard errors of the simulation."""

from functools import partial

import numpy as np
import pytest

from periodlab.config.inference import Inference
from tests.fixtures.simulated_studies import Study, alignment_rates, effect_rates, regression_rates, transfer_rates

SETTINGS = Inference(bootstraps=399, permutations=399, marker_permutations=199)


@pytest.mark.parametrize(
    ("simulation", "study", "runs"),
    [
        (effect_rates, Study(0, 10, 10), 3000),
        (effect_rates, Study(0, 20, 20), 3000),
        (effect_rates, Study(0, 10, 10, replicates=4), 3000),
        (effect_rates, Study(10), 2000),
        (effect_rates, Study(20, replicates=3), 2000),
        (effect_rates, Study(19, 1), 2000),
        (effect_rates, Study(10, 5, 5), 2000),
        (effect_rates, Study(10, workflows=3), 1000),
        (regression_rates, Study(10, replicates=4), 200),
        (alignment_rates, Study(12, workflows=2), 150),
        (partial(transfer_rates, shared=False), Study(0, 10, 10, workflows=2), 60),
    ],
)
def test_tests_keep_their_level_intervals_cover_and_a_planted_effect_is_found(simulation, study, runs):
    rates, slack = simulation(study, runs, SETTINGS), 3 * np.sqrt(0.05 * 0.95 * (1 / runs + 1 / 4000))
    assert rates.rejects == pytest.approx(0.05, abs=slack)
    assert np.isnan(rates.covers) or rates.covers == pytest.approx(0.95, abs=slack)
    assert rates.finds > 0.7


def test_the_simulation_exposes_a_test_that_ignores_premises():
    rates = effect_rates(Study(0, 10, 10, replicates=4), 500, SETTINGS, blind=True)
    assert rates.rejects > 0.15 and rates.covers < 0.85
