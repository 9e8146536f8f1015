"""Common factors by diagonally weighted least squares."""

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from factorscope.core.exploratory.extraction import MIN_UNIQUENESS, within_bound
from factorscope.core.linalg import SINGULAR, Array, descending_eigh

_TOLERANCE, _MAX_STEPS = 1e-8, 500
_BOUND_WEIGHT = 1e3  # On a communality past its bound; the average correlation weighs 1.


def weighted_factors(matrix: Array, weights: Array, start: Array) -> tuple[Array, bool, Array]:
    """Minimise the weighted squares of the residual correlations by damped Newton steps.

    `weights` are in the order of `np.triu_indices`. Returns principal-axis loadings, whether
    they converged, and the items on the Heywood bound.
    """
    p, k = start.shape
    by_pair = np.zeros((p, p))
    by_pair[np.triu_indices(p, 1)] = weights / weights.mean()
    by_pair += by_pair.T
    aim = matrix.copy()
    np.fill_diagonal(aim, 1 - MIN_UNIQUENESS)

    def evaluate(loadings: Array) -> tuple[float, Array, Array]:
        residuals = aim - loadings @ loadings.T
        weight = by_pair + np.diag(_BOUND_WEIGHT * (residuals.diagonal() < 0))
        return float((weight * residuals**2).sum() / 4), weight, residuals

    loadings, damping, converged = start, 1e-4, False
    loss, weight, residuals = evaluate(loadings)
    for _ in range(_MAX_STEPS):
        downhill = (weight * residuals) @ loadings
        if converged := bool(np.abs(downhill).max() < _TOLERANCE):
            break
        # A rotation leaves the loss as it is, so those directions get a curvature of their own.
        turns = rotation_directions(loadings)
        hessian = _hessian(loadings, weight, residuals) + turns.T @ turns
        hessian[np.diag_indices(p * k)] += damping
        try:
            step = cho_solve(cho_factor(hessian, check_finite=False), downhill.ravel())
        except LinAlgError:
            damping = max(8 * damping, 1e-3)
            continue
        tried = loadings + step.reshape(p, k)
        state = evaluate(tried)
        if state[0] <= loss + 1e-14:
            loadings, (loss, weight, residuals) = tried, state
            damping = max(damping / 8, 1e-10)
        else:
            damping = max(8 * damping, 1e-5)
    values, axes = descending_eigh(loadings.T @ loadings)
    exist = bool(values[-1] > 10 * SINGULAR)
    return within_bound(loadings @ axes), converged and exist, residuals.diagonal() < 0


def rotation_directions(loadings: Array) -> Array:
    """Return, one per row, how the flattened loadings move as each plane of two factors turns."""
    p, k = loadings.shape
    first, second = np.triu_indices(k, 1)
    planes = np.arange(len(first))
    directions = np.zeros((len(planes), p, k))
    directions[planes, :, first] = loadings.T[second]
    directions[planes, :, second] = -loadings.T[first]
    return directions.reshape(len(planes), p * k)


def correlation_jacobian(loadings: Array) -> Array:
    """Return the derivatives of the implied correlations in the flattened, unrotated loadings."""
    p, k = loadings.shape
    first, second = np.triu_indices(p, 1)
    pairs = np.arange(len(first))
    jacobian = np.zeros((len(pairs), p, k))
    jacobian[pairs, first] = loadings[second]
    jacobian[pairs, second] = loadings[first]
    return jacobian.reshape(len(pairs), p * k)


def _hessian(loadings: Array, weight: Array, residuals: Array) -> Array:
    p, k = loadings.shape
    items, factors = np.arange(p), np.arange(k)
    hessian = weight[:, None, :, None] * loadings.T[None, :, :, None] * loadings[:, None, None, :]
    hessian[items, :, items] += (weight[:, None] * loadings.T) @ loadings
    hessian[:, factors, :, factors] -= weight * residuals
    return hessian.reshape(p * k, p * k)
