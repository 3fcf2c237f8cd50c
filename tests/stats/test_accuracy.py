import numpy as np
import pytest

from periodlab.stats.accuracy import metrics, resampled_metrics
from tests.fixtures import definitions

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_scikit_learns_metrics_and_the_batched_ones_match_the_definitions_with_weights_and_ties():
    rng = np.random.default_rng(1)
    labels, weights = np.arange(30) < 11, rng.poisson(1, (6, 30)) * rng.uniform(0.5, 1, 30)
    scores = (rng.normal(size=(6, 30)) + labels).round()
    scores[0] = 1
    for batched, score, weight in zip(resampled_metrics(labels, scores, weights).T, scores, weights, strict=True):
        single = metrics(labels, score, weight)
        assert single == pytest.approx(definitions.metrics(labels, score, weight))
        assert list(batched) == pytest.approx(list(single.values()))
