"""Reliability of a sum of items, from stacks of their covariance matrices."""

import numpy as np
from scipy.special import fdtri, ndtri

from factorscope.core.exploratory.extraction import MIN_UNIQUENESS, CommonFactors
from factorscope.core.linalg import Array, diagonal, to_correlation
from factorscope.core.sem.ordinal_scores import categorical_omega

FEWEST_FOR_OMEGA = 3  # With fewer items, one factor is not identified.
_TOLERANCE, _MAX_STEPS = 1e-7, 100


def alpha(covariances: Array) -> Array:
    """Return Cronbach's (1951) alpha; NaN for one item, or for a sum that does not vary."""
    k = covariances.shape[-1]
    if k < 2:
        return np.full(covariances.shape[:-2], np.nan)
    item_variances = diagonal(covariances).sum(axis=-1)
    total = covariances.sum(axis=(-2, -1))
    total = np.where(total > 1e-12 * item_variances, total, np.nan)
    return k / (k - 1) * (1 - item_variances / total)


def feldt_interval(estimate: float, n: float, k: int, conf: float) -> tuple[float, float]:
    """Return Feldt's (1965) interval: (1 - true alpha) / (1 - estimate) follows an F law."""
    tail = (1 - conf) / 2
    upper, lower = fdtri(n - 1, (n - 1) * (k - 1), [1 - tail, tail])
    return 1 - (1 - estimate) * upper, 1 - (1 - estimate) * lower


def item_rest_correlations(covariance: Array) -> Array:
    """Return each item's correlation with the sum of the others."""
    variances, with_total = covariance.diagonal(), covariance.sum(axis=1)
    rest_variances = covariance.sum() - 2 * with_total + variances
    rest_variances[rest_variances <= 1e-12 * variances] = np.nan
    return (with_total - variances) / np.sqrt(variances * rest_variances)


def all_but_one(k: int) -> Array:
    """Return a (k, k - 1) array whose row j numbers every item but j."""
    return np.nonzero(~np.eye(k, dtype=bool))[1].reshape(k, k - 1)


def omega(loadings: Array, sds: Array) -> Array:
    """Return McDonald's (1999) omega from standardised loadings and the items' SDs."""
    common = (loadings * sds).sum(axis=-1) ** 2
    unique = ((1 - loadings**2) * sds**2).sum(axis=-1)
    return common / (common + unique)


def ordinal_omega(loadings: Array, values: Array, weights: Array) -> float:
    """Return Green and Yang's (2009) omega for (rows, items) answers under case weights."""
    if np.isnan(loadings).any():
        return np.nan
    thresholds, categories = [], []
    for column in values.T:
        counted = (weights > 0) & ~np.isnan(column)
        answers, codes = np.unique(column[counted], return_inverse=True)
        cumulative = np.bincount(codes, weights[counted]).cumsum()
        thresholds.append(ndtri(cumulative[:-1] / cumulative[-1]))
        categories.append(answers)
    common = np.outer(loadings, loadings)
    implied = common + np.diag(1 - loadings**2)
    return categorical_omega(common, thresholds, implied, np.ones(len(loadings)), categories)


def one_factor(covariances: Array, start: Array | None = None) -> Array:
    """Return each matrix's standardised ML loadings on one factor; NaN where there are none.

    The likelihood equations are (R - Ψ) Ψ⁻¹ λ = λ (λ' Ψ⁻¹ λ) and Ψ = I - diag(λ λ') (Lawley 1940).
    Iterating them needs no decomposition, which makes a bootstrap quick. The few matrices for
    which that is slow, or ends at the bound, are fitted by Newton's method.
    """
    loadings = np.full(covariances.shape[:2], np.nan)
    if covariances.shape[1] < FEWEST_FOR_OMEGA:
        return loadings
    defined = np.isfinite(covariances).all(axis=(1, 2)) & (diagonal(covariances) > 0).all(axis=1)
    matrices = to_correlation(covariances[defined])
    if start is None:
        roots, vectors = np.linalg.eigh(matrices)
        start = 0.8 * vectors[..., -1] * np.sqrt(roots[:, -1:])
    found, settled = _iterate(matrices, np.broadcast_to(start, matrices.shape[:2]))
    if not settled.all():
        newton, converged, _ = CommonFactors(matrices[~settled], ml=True).fit(1)
        found[~settled] = np.where(converged[:, None], newton[..., 0], np.nan)
    loadings[defined] = found
    return loadings


def _iterate(matrices: Array, loadings: Array) -> tuple[Array, Array]:
    """Return the loadings that Lawley's iteration reaches, and whether each fit is done."""
    # With the fits on the last axis, every operation runs along one long row.
    matrices, loadings = np.moveaxis(matrices, 0, -1).copy(), loadings.T.copy()
    with np.errstate(invalid="ignore", divide="ignore"):
        for _ in range(_MAX_STEPS):
            weights = loadings / np.maximum(1 - loadings**2, MIN_UNIQUENESS)
            reduced = np.einsum("ijb,jb->ib", matrices, weights) - loadings
            updated = reduced / np.sqrt((weights * reduced).sum(axis=0))
            change, loadings = np.abs(updated - loadings).max(axis=0), updated
            if not (change >= _TOLERANCE).any():
                break
    is_inside = (loadings**2).max(axis=0) < 1 - MIN_UNIQUENESS
    return loadings.T, (change < _TOLERANCE) & is_inside
