"""Standardised L2 logistic regressions: scikit-learn's for every estimate, and a batched equal for resamples.

Resamples differ only in labels and weights, so Newton's method with conjugate gradients needs nothing but products with
the shared matrix, and its cost is linear in the number of observations.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from periodlab.stats.arrays import Flags, Floats

Singles = NDArray[np.float32]

# Numbers in each working array: a batch this small stays in the processor's cache.
_BATCH_CELLS = 50_000
_MIN_BATCH = 32
_NEWTON_STEPS = 200
# A fit is done when a Newton step moves no training margin further than this.
_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Logistic:
    """Fitted models, one to a row. `coefficients` apply to (x - mean) / scale."""

    mean: Floats
    scale: Floats
    coefficients: Floats
    intercept: Floats

    def margins(self, x: Floats) -> Floats:
        """The decision function, as (fits, observations)."""
        slopes = self.coefficients / self.scale
        return np.asarray(slopes @ x.T + (self.intercept - np.vecdot(slopes, self.mean))[:, None])


Fitter = Callable[[Floats, Flags, Floats, float], Logistic]


def fit_logistic(x: Floats, labels: Flags, weights: Floats, c: float = 1.0) -> Logistic:
    """scikit-learn's `StandardScaler` and `LogisticRegression`, both given the sample weights.

    `x` is (observations, features). `labels` and `weights` have one row, or a row for each fit. A weight of 0 leaves an
    observation out, of the scaler too, and 2 counts it twice, so folds and bootstrap samples are rows of weights.
    """
    fits = []
    for y, weight in zip(*np.broadcast_arrays(np.atleast_2d(labels), weights), strict=True):
        rows, y, weight = x[weight > 0], y[weight > 0], weight[weight > 0]
        # The weighted variance of a constant can round below zero, which the scaler then repairs.
        with np.errstate(invalid="ignore"):
            scaler = StandardScaler().fit(rows, sample_weight=weight)
        model = LogisticRegression(C=c, solver="newton-cholesky", tol=1e-12).fit(scaler.transform(rows), y, weight)
        fits.append((scaler.mean_, scaler.scale_, model.coef_[0], model.intercept_[0]))
    return Logistic(*map(np.array, zip(*fits, strict=True)))


def fit_resamples(x: Floats, labels: Flags, weights: Floats, c: float = 1.0) -> Logistic:
    """`fit_logistic` for thousands of fits at once: minimises c * sum(weight * log loss) + |coefficients|^2 / 2."""
    weights = np.atleast_2d(weights).astype(np.float64)
    signs, costs = np.broadcast_arrays(np.where(np.atleast_2d(labels), 1.0, -1.0), c * weights)
    if not np.isfinite(x).all() or not all((side * signs * costs > 0).any(axis=1).all() for side in (1, -1)):
        raise ValueError("a logistic fit needs finite features and weight in both classes")

    centre = x.mean(axis=0)
    x = x - centre
    shares = weights / weights.sum(axis=1, keepdims=True)
    mean, square = shares @ x, shares @ x**2
    varies = square - mean**2 > 1e-12 * square
    scale = np.sqrt(np.where(varies, square - mean**2, 1.0))
    stretch = varies / scale

    if len(weights) == 1 and len(signs) >= _MIN_BATCH:
        # One scaler serves all fits, so they can use the data's principal axes: fewer of them, and uncorrelated.
        left, roots, axes = np.linalg.svd((x - mean) * stretch, full_matrices=False)
        solution = _solve(left * roots, np.zeros((1, len(roots))), np.ones((1, len(roots))), signs, costs)
        coefficients = solution[:, :-1] @ axes * varies
    else:
        solution = _solve(x, mean, stretch, signs, costs)
        coefficients = solution[:, :-1]
    shape = coefficients.shape
    return Logistic(np.broadcast_to(mean + centre, shape), np.broadcast_to(scale, shape), coefficients, solution[:, -1])


def _solve(x: Floats, mean: Floats, stretch: Floats, signs: Floats, costs: Floats) -> Floats:
    """Each fit's coefficients on (x - mean) * stretch, with its intercept last."""
    x = np.column_stack([x, np.ones(len(x))])
    shape = (len(signs), x.shape[1])
    mean = np.broadcast_to(np.pad(mean, ((0, 0), (0, 1))), shape)
    stretch = np.broadcast_to(np.pad(stretch, ((0, 0), (0, 1)), constant_values=1), shape)
    size = max(_MIN_BATCH, _BATCH_CELLS // max(x.shape))
    batches = [slice(start, start + size) for start in range(0, len(signs), size)]
    solution = np.concatenate([_newton(x, stretch[rows], signs[rows], costs[rows]) for rows in batches])
    # A free intercept absorbs the centring, so the mean is needed only here.
    solution[:, -1] += np.vecdot(solution * stretch, mean)
    return solution


def _newton(x: Floats, stretch: Floats, signs: Floats, costs: Floats) -> Floats:
    """Newton's method on a batch of fits, each of which leaves the batch as it converges."""
    solution = np.zeros(stretch.shape)
    live = np.arange(len(signs))
    penalty = np.append(np.ones(x.shape[1] - 1), 0.0)
    margins = np.zeros(signs.shape)
    # A step's direction need only be rough, so it is found in single precision; gradients stay in double.
    rough_x = x.astype(np.float32)
    for _ in range(_NEWTON_STEPS):
        shrink = solution[live] * penalty
        wrong = _miss(signs * margins)
        descent = (costs * signs * wrong) @ x * stretch - shrink
        step = _conjugate_gradients(rough_x, stretch, costs * wrong * (1 - wrong), descent)
        change = (step * stretch) @ x.T
        length = _step_length(signs * margins, signs * change, costs, np.vecdot(shrink, step), step**2 @ penalty)
        solution[live] += length[:, None] * step
        margins += length[:, None] * change
        moving = np.abs(change).max(axis=1) > _TOLERANCE
        if not moving.any():
            return solution
        live = live[moving]
        stretch, signs, costs, margins = (part[moving] for part in (stretch, signs, costs, margins))
    raise ArithmeticError("a logistic fit did not converge")


def _conjugate_gradients(x: Singles, stretch: Floats, curvature: Floats, descent: Floats) -> Floats:
    """Solve Hessian @ step = descent, preconditioned by its diagonal, until each residual has shrunk tenfold."""
    size = np.sqrt(np.vecdot(descent, descent))[:, None] + 1e-300
    scaling, bend, residual = (part.astype(np.float32) for part in (stretch, curvature, descent / size))
    diagonal = bend @ x**2 * scaling**2
    diagonal[:, :-1] += 1
    ease = 1 / (diagonal + 1e-12)
    step, direction = np.zeros_like(residual), residual * ease
    error = np.vecdot(residual, direction)
    goal = error / 100
    for _ in range(2 * x.shape[1]):
        product = ((direction * scaling) @ x.T * bend) @ x
        product *= scaling
        product[:, :-1] += direction[:, :-1]
        rate = (error / (np.vecdot(direction, product) + 1e-30))[:, None]
        step += rate * direction
        residual -= rate * product
        eased = residual * ease
        previous, error = error, np.vecdot(residual, eased)
        if (error <= goal).all():
            break
        direction *= (error / (previous + 1e-30))[:, None]
        direction += eased
    return np.asarray(step * size)


def _step_length(margins: Floats, change: Floats, costs: Floats, slope: Floats, bend: Floats) -> Floats:
    """Close in on the minimum along a step. The penalty's derivative there is slope + length * bend."""
    length, low, high = np.ones(len(costs)), np.zeros(len(costs)), np.full(len(costs), 16.0)
    pull = costs * change
    for _ in range(30):
        wrong = _miss(margins + length[:, None] * change)
        first = slope + length * bend - np.vecdot(pull, wrong)
        second = bend + np.vecdot(pull * change, wrong * (1 - wrong)) + 1e-300
        low, high = np.where(first < 0, length, low), np.where(first > 0, length, high)
        target = length - first / second
        if np.all((np.abs(target - length) < 0.1 * length) | (second < 1e-12)):
            break
        length = np.where((low <= target) & (target <= high), target, (low + high) / 2)
    return length


def _miss(signed_margins: Floats) -> Floats:
    """The probability given to the wrong class."""
    return np.asarray(1 / (1 + np.exp(np.minimum(signed_margins, 60))))
