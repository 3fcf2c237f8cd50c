import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from periodlab.stats.logistic import fit_logistic, fit_resamples

# scikit-learn's weighted variance of a constant can round below zero, which it then repairs.
pytestmark = pytest.mark.filterwarnings("ignore:invalid value encountered in sqrt")


def problem(texts, features, effect=0.6, seed=0):
    """Correlated features on very different scales; one is constant, one is a copy, and one text alone has another."""
    rng = np.random.default_rng(seed)
    labels = np.arange(texts) % 2 == 0
    x = rng.normal(size=(texts, features)) + rng.normal(size=(texts, 4)) @ rng.normal(size=(4, features))
    x = (x + effect * labels[:, None] * rng.normal(size=features) + 5) * np.exp(2 * rng.normal(size=features))
    x[:, 0], x[:, 1], x[:, 2] = 0.1, x[:, 3], 7.0 * (np.arange(texts) == 3)
    return x, labels, rng


def assert_matches(fitted, row, x, labels, weights, c):
    scaler = StandardScaler().fit(x, sample_weight=weights)
    model = LogisticRegression(C=c, tol=1e-12, solver="newton-cholesky").fit(scaler.transform(x), labels, weights)
    np.testing.assert_allclose(fitted.coefficients[row], model.coef_[0], atol=1e-6)
    np.testing.assert_allclose(fitted.intercept[row], model.intercept_[0], atol=1e-6)
    np.testing.assert_allclose(fitted.margins(x)[row], model.decision_function(scaler.transform(x)), atol=1e-5)


@pytest.mark.parametrize(
    ("texts", "features", "c", "effect"),
    [(40, 286, 1, 0.6), (270, 286, 1, 0.6), (60, 90, 1e4, 0.1), (60, 90, 1e-6, 0.6), (600, 20, 100, 0), (6, 5, 1, 2)],
)
def test_resampled_weights_match_scikit_learn(texts, features, c, effect):
    x, labels, rng = problem(texts, features, effect)
    weights = rng.poisson(1, (3, texts)) * rng.uniform(0.2, 2, texts)
    weights[:, :2] += 1
    weights[0, 3] = 0
    batched, looped = (fit(x, labels, weights, c) for fit in (fit_resamples, fit_logistic))
    for row in range(3):
        assert_matches(batched, row, x, labels, weights[row], c)
    np.testing.assert_allclose(looped.margins(x), batched.margins(x), atol=1e-5)


@pytest.mark.parametrize(("texts", "features"), [(40, 286), (80, 30)])
def test_permuted_labels_match_scikit_learn_in_every_batch(texts, features):
    x, labels, rng = problem(texts, features)
    permuted, weights = rng.permuted(np.tile(labels, (1300, 1)), axis=1), rng.uniform(0.5, 2, texts)
    fitted = fit_resamples(x, permuted, weights)
    for row in (0, 700, 1299):
        assert_matches(fitted, row, x, permuted[row], weights, 1)


@pytest.mark.parametrize("fit", [fit_logistic, fit_resamples])
def test_constant_features_give_the_log_odds(fit):
    fitted = fit(np.full((4, 3), 0.1), np.array([True, True, True, False]), np.ones(4))
    np.testing.assert_allclose(fitted.margins(np.array([[5.0, 0.0, 1.0]])), np.log(3))


@pytest.mark.parametrize("fit", [fit_logistic, fit_resamples])
def test_a_fit_without_both_classes_is_refused(fit):
    x, labels, _ = problem(10, 5)
    with pytest.raises(ValueError, match="classes"):
        fit(x, labels, labels.astype(float))
