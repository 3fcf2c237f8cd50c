"""The curves' arithmetic, against scipy's densities and statsmodels' ridge."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import multivariate_normal

from periodlab.grammar.dating import regression
from periodlab.grammar.dating.curves import blend, bumps, roots, shortfalls
from periodlab.grammar.dating.examples import Examples

RNG, CENTRES, YEARS = np.random.default_rng(0), np.linspace(1790, 1910, 4), np.arange(1800.0, 1901)
AUTHOR = np.append(np.arange(60), [0] * 20)
YEAR = RNG.choice(YEARS, len(AUTHOR))
COUNTS = RNG.poisson(np.exp(2.5 + np.outer((YEAR - 1850) / 100, RNG.normal(size=6)) + RNG.normal(0, 0.2, (80, 1))))
ROWS = np.column_stack([np.full(80, 1000), COUNTS])
EXAMPLES = Examples(1000.0, ROWS, np.arange(80), AUTHOR, YEAR, np.ones(80, bool))


@pytest.fixture(scope="module")
def plain():
    """The mean at any years, and the covariance, with each author's texts weighing 1 in all."""
    x, weights = roots(ROWS, 1000), 1 / np.bincount(AUTHOR)[AUTHOR]

    def design(years):
        return np.column_stack([np.ones(len(years)), bumps(years, CENTRES)])

    # A ridge is least squares with one more observation of 0 for each penalised coefficient.
    padded = np.vstack([design(YEAR), np.eye(5)[1:]])
    fits = [sm.WLS(np.append(y, [0] * 4), padded, np.append(weights, [regression.PENALTY] * 4)).fit() for y in x.T]
    slopes = np.array([fit.params for fit in fits]).T
    covariance = np.cov(x - design(YEAR) @ slopes, rowvar=False, aweights=weights, ddof=0)
    shrunk = (1 - regression.SHRINKAGE) * covariance + regression.SHRINKAGE * np.diag(np.diag(covariance))
    return lambda years: design(years) @ slopes, shrunk


def test_the_likelihood_is_a_multivariate_normals(plain):
    mean, covariance = plain
    _, listed, extended = regression.fit_curves([EXAMPLES], CENTRES, 4)
    for curves, own in ((listed, slice(4)), (extended, slice(6))):
        ours = curves.log_likelihood(ROWS[:1], YEARS)[0]
        theirs = multivariate_normal(cov=covariance[own, own]).logpdf((roots(ROWS[0], 1000) - mean(YEARS))[:, own])
        assert ours - ours[0] == pytest.approx(theirs - theirs[0], abs=1e-6) and np.ptp(ours) > 1


def test_the_distance_is_a_likelihood_ratio(plain):
    mean, covariance = plain
    distance, z = regression.fit_curves([EXAMPLES], CENTRES, 6)[0].departure(ROWS, YEAR)
    residuals = np.vstack([np.zeros(6), roots(ROWS, 1000) - mean(YEAR)])
    changed = covariance + np.diag(regression.SOUGHT_CHANGE**2 * (10 * COUNTS.mean(axis=0) + 1))
    ratio = multivariate_normal(cov=changed).logpdf(residuals) - multivariate_normal(cov=covariance).logpdf(residuals)
    assert 6 * distance**2 / 2 == pytest.approx(ratio[1:] - ratio[0])
    assert z == pytest.approx(residuals[1:] / np.sqrt(np.diag(covariance)))


def test_an_interval_spans_a_dip_between_two_likely_years():
    assert shortfalls(np.array([[-9.0, -1, -6, 0, -4]])).tolist() == [[9, 1, 1, 0, 4]]


def test_a_length_is_blended_from_its_neighbours():
    shares = blend(np.array([50, 200, 1600, 10**6]), np.array([100.0, 400, 1600]))
    assert shares == pytest.approx(np.array([[1, 0, 0], [0.5, 0.5, 0], [0, 0, 1], [0, 0, 1]]))
