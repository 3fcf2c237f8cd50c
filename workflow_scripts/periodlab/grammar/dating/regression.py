"""Fits the curves of the year and the norms of strangeness to counts of dated texts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, inv
from sklearn.covariance import empirical_covariance, shrunk_covariance
from sklearn.linear_model import Ridge

from periodlab.grammar.dating.curves import Norms, YearCurves, bumps, roots
from periodlab.grammar.dating.examples import Examples
from periodlab.stats.arrays import Floats, rates

# The ridge penalty on a curve's bumps, in authors.
PENALTY = 0.3
# How far the correlations between features are shrunk towards none.
SHRINKAGE = 0.5
# Strangeness looks for changes of about this share in the roots of the rates.
SOUGHT_CHANGE = 0.1
# Keeps a feature that the training texts lack from counting without limit, as a share of the median SD.
_MIN_SD = 0.25


@dataclass(frozen=True)
class _Regression:
    mean: Floats
    curves: Floats
    rate: Floats
    # Of the residuals.
    sd: Floats
    correlation: Floats

    def first(self, features: int) -> "_Regression":
        """Each feature is regressed on its own, so a fit on fewer is a part of this one."""
        own = slice(features)
        return _Regression(
            self.mean[own], self.curves[:, own], self.rate[own], self.sd[own], self.correlation[own, own]
        )


def fit_curves(
    examples: Sequence[Examples], centres: Floats, features: int
) -> tuple[Norms, YearCurves, YearCurves | None]:
    """The norms and curves of the first `features` features, and the curves of all columns if there are more."""
    lengths, fits = np.array([each.length for each in examples]), [_regress(each, centres) for each in examples]
    listed = [fit.first(features) for fit in fits]
    norms = Norms(lengths, centres, *map(np.array, zip(*map(_norms, listed), strict=True)))

    def year_curves(parts: list[_Regression]) -> YearCurves:
        return YearCurves(lengths, centres, *map(np.array, zip(*map(_discriminant, parts), strict=True)))

    return norms, year_curves(listed), year_curves(fits) if len(fits[0].sd) > features else None


def _regress(examples: Examples, centres: Floats) -> _Regression:
    x, basis, weights = roots(examples.rows, examples.length), bumps(examples.year, centres), examples.weights
    ridge = Ridge(PENALTY).fit(basis, x, sample_weight=weights)
    residuals = (x - ridge.predict(basis)) * np.sqrt(weights / weights.mean())[:, None]
    sd = np.sqrt((residuals**2).mean(axis=0))
    sd = np.maximum(sd, _MIN_SD * np.median(sd))
    correlation = empirical_covariance(residuals / sd, assume_centered=True)
    return _Regression(ridge.intercept_, ridge.coef_.T, rates(examples.rows.sum(axis=0)), sd, correlation)


def _discriminant(fit: _Regression) -> tuple[Floats, Floats, Floats]:
    curves = fit.curves / fit.sd
    solved = cho_solve(cho_factor(shrunk_covariance(fit.correlation, SHRINKAGE)), curves.T)
    return solved / fit.sd[:, None], -(fit.mean / fit.sd) @ solved, curves @ solved


def _norms(fit: _Regression) -> tuple[Floats, Floats, Floats, Floats]:
    """The squared distance is the log-likelihood ratio of changed rates against usual ones, up to constants.

    In a long text that is Mahalanobis's. In a short one it heeds rare features less, since their counts are chance.
    """
    usual = shrunk_covariance(fit.correlation, SHRINKAGE)
    changed = usual + np.diag(SOUGHT_CHANGE**2 * (fit.rate + 1) / fit.sd**2)
    return fit.mean, fit.curves, fit.sd, cholesky(inv(usual) - inv(changed), lower=True)
