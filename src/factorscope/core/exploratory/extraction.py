"""Unrotated loadings: principal components, and common factors by minres or ML."""

import numpy as np

from factorscope.core.linalg import SINGULAR, Array, descending_eigh, diagonal, ridged_inverse

MIN_UNIQUENESS = 0.005
_TOLERANCE, _MAX_STEPS = 1e-7, 200


def components(values: Array, vectors: Array, k: int) -> tuple[Array, Array]:
    """Return the first k scaled eigenvectors, and whether all k of them exist."""
    return vectors[..., :k] * np.sqrt(np.maximum(values[:, None, :k], SINGULAR)), values[
        :, k - 1
    ] > SINGULAR


class CommonFactors:
    """Fits any number of common factors to a stack of correlation matrices.

    Given the uniquenesses, the best loadings are eigenvectors, so only the uniquenesses are
    searched for, by damped Newton steps with exact derivatives (Jöreskog 1977). ML works on
    their logarithms.
    """

    def __init__(self, matrices: Array, ml: bool) -> None:
        self._matrices, self._ml = matrices, ml
        self.precision = ridged_inverse(matrices)
        self._floor = np.log(MIN_UNIQUENESS) if ml else MIN_UNIQUENESS

    def fit(self, k: int) -> tuple[Array, Array, Array]:
        """Return loadings, whether each fit converged, and the items on the Heywood bound."""
        n_fits, p, _ = self._matrices.shape
        x = np.maximum((1 - k / (2 * p)) / diagonal(self.precision), MIN_UNIQUENESS)
        x = np.log(x) if self._ml else x
        active = np.arange(n_fits)
        loss, gradient, values, vectors = self._evaluate(active, x, k)
        damping = np.full(n_fits, 1e-8)
        for _ in range(_MAX_STEPS):
            free = (x[active] > self._floor) | (gradient[active] < 0)
            going = np.abs(gradient[active] * free).max(axis=1) > _TOLERANCE
            active, free = active[going], free[going]
            if not active.size:
                break
            hessian = self._hessian(values[active], vectors[active], k)
            hessian *= free[:, :, None] & free[:, None]
            diagonal(hessian)[...] += damping[active, None] + ~free
            step = _descent(hessian, gradient[active] * free)
            step /= np.maximum(
                1, np.abs(step).max(axis=1, keepdims=True) / (1.5 if self._ml else 0.3)
            )
            tried = np.maximum(x[active] - step, self._floor)
            state = self._evaluate(active, tried, k)
            better = state[0] <= loss[active] + 1e-12
            for whole, part in zip(
                (x, loss, gradient, values, vectors), (tried, *state), strict=True
            ):
                whole[active[better]] = part[better]
            now = damping[active]
            damping[active] = np.where(better, np.maximum(now / 8, 1e-8), np.maximum(now * 8, 0.01))
        loadings, converged = components(values - self._ml, vectors, k)
        converged[active] = False
        if self._ml:
            loadings = loadings * np.exp(x / 2)[..., None]
        return within_bound(loadings), converged, x <= self._floor

    def _evaluate(self, fits: Array, x: Array, k: int) -> tuple[Array, Array, Array, Array]:
        reduced = self._matrices[fits]
        if self._ml:
            scale = np.exp(-x / 2)
            reduced *= scale[:, :, None] * scale[:, None]
        else:
            diagonal(reduced)[...] -= x
        values, vectors = descending_eigh(reduced)
        left = (values - self._ml) * self._is_residual(values, k)
        terms = left - np.log(np.maximum(1 + left, SINGULAR)) if self._ml else left * left / 2
        gradient = -((vectors * vectors) @ left[..., None])[..., 0]
        return terms.sum(axis=1), gradient, values.copy(), vectors.copy()

    def _is_residual(self, values: Array, k: int) -> Array:
        return (np.arange(values.shape[1]) >= k) | (values <= self._ml)

    def _hessian(self, values: Array, vectors: Array, k: int) -> Array:
        residual = self._is_residual(values, k)
        rest = vectors * residual[:, None]
        projector = rest @ rest.mT
        hessian = projector * ((rest * values[:, None]) @ rest.mT if self._ml else projector)
        for j in range(k):
            top, kept = values[:, j, None], vectors[..., j] * ~residual[:, j, None]
            share = (values - 1) * (values + top) if self._ml else 2 * values
            turned = (rest * (share / np.minimum(values - top, -1e-8))[:, None]) @ rest.mT
            turned *= kept[:, :, None]
            turned *= kept[:, None]
            hessian += turned
        return hessian


def within_bound(loadings: Array) -> Array:
    """Shorten a Heywood item's loadings until they leave it the least uniqueness.

    The bound on the uniquenesses alone lets least squares explain over 100% of such an item.
    """
    most = 1 - MIN_UNIQUENESS
    communalities = np.vecdot(loadings, loadings)[..., None]
    return loadings * np.sqrt(most / np.maximum(communalities, most))


def _descent(hessian: Array, gradient: Array) -> Array:
    """Return Newton steps; where the curvature is plainly indefinite, by its absolute value."""
    step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
    bent = (np.vecdot(step, gradient) <= 0) | (np.linalg.slogdet(hessian).sign <= 0)
    if bent.any():
        values, vectors = np.linalg.eigh(hessian[bent])
        along = (gradient[bent, None] @ vectors) / np.maximum(np.abs(values), 1e-4)[:, None]
        step[bent] = (along @ vectors.mT)[:, 0]
    return step
