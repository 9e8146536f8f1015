"""Small matrix operations on stacks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# An eigenvalue of a correlation matrix below this is zero up to rounding.
SINGULAR = 1e-9


def diagonal(matrices: Array) -> Array:
    """Return a writable view of each matrix's diagonal."""
    return np.einsum("...ii->...i", matrices)


def to_correlation(covariance: Array) -> Array:
    """Scale covariance matrices to a unit diagonal."""
    sd = np.sqrt(diagonal(covariance))
    result = covariance / (sd[..., :, None] * sd[..., None, :])
    diagonal(result)[...] = 1.0
    return result


def descending_eigh(matrices: Array) -> tuple[Array, Array]:
    """Return eigenvalues and eigenvectors, largest first."""
    values, vectors = np.linalg.eigh(matrices)
    return values[..., ::-1], vectors[..., ::-1]


def is_definite(matrices: Array) -> bool:
    """Say whether all are positive definite, at a tenth of the cost of their eigenvalues."""
    try:
        np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        return False
    return True


def smooth(matrices: Array, floor: float = 1e-3) -> tuple[Array, Array]:
    """Floor the eigenvalues of the indefinite matrices, then restore their unit diagonal.

    Returns the matrices and a mask of those that changed.
    """
    if is_definite(matrices + SINGULAR * np.eye(matrices.shape[-1])):
        return matrices, np.zeros(len(matrices), dtype=bool)
    values, vectors = np.linalg.eigh(matrices)
    changed = values[:, 0] < -SINGULAR
    floored = (vectors * np.maximum(values, floor)[:, None, :]) @ vectors.mT
    return np.where(changed[:, None, None], to_correlation(floored), matrices), changed


def dependent_columns(matrix: Array) -> Array:
    """Return the columns of one correlation matrix that are part of an exact dependency."""
    if is_definite(matrix - SINGULAR * np.eye(len(matrix))):
        return np.empty(0, dtype=int)
    values, vectors = np.linalg.eigh(matrix)
    return np.flatnonzero((vectors[:, values < SINGULAR] ** 2).sum(axis=1) > 1e-8)


def signs(values: Array) -> Array:
    """Return -1 or 1; unlike `numpy.sign`, zero counts as positive."""
    return np.where(values < 0, -1.0, 1.0)


def ridged_inverse(matrices: Array) -> Array:
    """Invert correlation matrices. A ridge far below any printed digit lets singular ones pass."""
    return np.linalg.inv(matrices + 10 * SINGULAR * np.eye(matrices.shape[-1]))


def matrix_power(matrices: Array, power: float) -> Array:
    """Raise symmetric matrices to a power, with their eigenvalues kept above zero."""
    values, vectors = np.linalg.eigh(matrices)
    return (vectors * np.maximum(values, SINGULAR)[..., None, :] ** power) @ vectors.mT


def invert(matrices: Array) -> tuple[Array, Array]:
    """Return inverses and log determinants. Each symmetric part must be positive definite."""
    size = matrices.shape[-1]
    if size > 20 or matrices.size < 12 * (size - 1) * size**2:
        return np.linalg.inv(matrices), np.linalg.slogdet(matrices).logabsdet
    # For many tiny matrices, Gauss-Jordan elimination across the stack beats one LAPACK call for
    # each. Definite matrices need no row exchanges, and the pivots multiply to the determinant.
    work = matrices.reshape(-1, size, size).transpose(1, 2, 0).copy()
    pivots = np.empty(work.shape[1:])
    for i in range(size):
        pivots[i], column = work[i, i], work[:, i, None].copy()
        work[:, i], work[i, i] = 0, 1
        row = work[i] / pivots[i]
        work -= column * row
        work[i] = row
    logs = np.log(np.abs(pivots)).sum(axis=0)
    return work.transpose(2, 0, 1).reshape(matrices.shape), logs.reshape(matrices.shape[:-2])
