"""Sampling errors of exploratory solutions.

The covariance of the standardised, unrotated loadings comes first. It is arbitrary along their
rotations, and the constraints of the chosen rotation then remove that part.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from factorscope.core.exploratory.rotation import Rotator
from factorscope.core.exploratory.weighted import rotation_directions
from factorscope.core.linalg import Array

_CHUNK_CELLS = 2**20
_UNIDENTIFIED = 1e10  # A variance of this many units per case is rounding error on infinity.


def ml_covariance(unrotated: Array, n: float) -> Array:
    """Return the covariance of the flattened ML loadings, from n complete normal rows."""
    inverse = _inverse_information(unrotated)
    return _standardised(_standardised(inverse, unrotated).T, unrotated) / n


def pairwise_ml_covariance(unrotated: Array, z: Array, matrix: Array) -> Array:
    """Return the sandwich covariance of ML loadings of `matrix`, for z-scores with holes.

    Each row counts for the correlations of the pairs that it answered, so an item that few
    answered gets the larger error that it deserves.
    """
    p = len(matrix)
    precision = _implied_precision(unrotated)
    seen, z = 1.0 * ~np.isnan(z), np.nan_to_num(z)
    share = 1 / (seen.T @ seen)
    scores = []
    step = max(1, _CHUNK_CELLS // p**2)
    for start in range(0, len(z), step):
        rows, answered = z[start : start + step], seen[start : start + step]
        squares = (rows * rows)[:, :, None] * answered[:, None]
        influence = share * (rows[:, :, None] * rows[:, None] - matrix * (squares + squares.mT) / 2)
        whitened = precision @ influence @ precision
        of_loadings = (whitened @ unrotated).reshape(len(rows), -1)
        scores.append(np.hstack([of_loadings, whitened.diagonal(axis1=1, axis2=2) / 2]))
    moves = _standardised(_inverse_information(unrotated), unrotated) @ np.vstack(scores).T
    return moves @ moves.T


def rotated_errors(
    unrotated: Array, covariance: Array, loadings: Array, phi: Array, rotator: Rotator
) -> tuple[Array, Array]:
    """Return the standard errors of L = A T and of Phi, given the covariance of A.

    When A moves by dA, T moves by T E, so that dL = dA T + L E and dPhi = -(E Phi + Phi E').
    The rotation's k * k constraints must still hold, which decides E.
    """
    p, k = loadings.shape
    if k == 1:
        return np.sqrt(covariance.diagonal())[:, None], np.zeros((1, 1))
    transform = np.linalg.lstsq(unrotated, loadings)[0]
    # From here on the covariance is that of dA T.
    covariance = (covariance.reshape(-1, k) @ transform).reshape(p, k, p * k)
    covariance = (transform.T @ covariance).reshape(p * k, p * k)
    cells = np.eye(k * k).reshape(k * k, k, k)
    loadings_by_e = (loadings @ cells).reshape(k * k, -1).T
    phi_by_e = -(cells @ phi + phi @ cells.mT).reshape(k * k, -1).T
    in_loadings, in_phi = (part.reshape(k * k, -1) for part in rotator.constraints(loadings, phi))
    e = -np.linalg.solve(in_loadings @ loadings_by_e + in_phi @ phi_by_e, in_loadings)
    with_e = covariance @ e.T
    of_e = e @ with_e
    of_loadings = covariance.diagonal() + np.vecdot(
        loadings_by_e, 2 * with_e + loadings_by_e @ of_e
    )
    of_phi = np.vecdot(phi_by_e, phi_by_e @ of_e)
    return (
        np.sqrt(np.maximum(of_loadings, 0)).reshape(p, k),
        np.sqrt(np.maximum(of_phi, 0)).reshape(k, k),
    )


def _implied_precision(unrotated: Array) -> Array:
    implied = unrotated @ unrotated.T
    np.fill_diagonal(implied, 1)
    return np.linalg.inv(implied)


def _inverse_information(unrotated: Array) -> Array:
    """Invert one case's expected information in the loadings, then the unique variances.

    Raises `LinAlgError` if more than the rotation is unidentified.
    """
    p, k = unrotated.shape
    precision = _implied_precision(unrotated)
    weights = precision @ unrotated
    of_loadings = np.kron(precision, unrotated.T @ weights)
    of_loadings += np.einsum("is,jr->irjs", weights, weights).reshape(p * k, p * k)
    turns = rotation_directions(unrotated)
    cross = (precision[:, None] * weights.T).reshape(p * k, p)
    information = np.block([[of_loadings + turns.T @ turns, cross], [cross.T, precision**2 / 2]])
    inverse: Array = cho_solve(cho_factor(information), np.eye(len(information)))
    if inverse.diagonal().max() > _UNIDENTIFIED:
        raise np.linalg.LinAlgError("The information is singular.")
    return inverse


def _standardised(moves: Array, unrotated: Array) -> Array:
    """Turn columns of changes in loadings and unique variances into standardised loadings'."""
    p, k = unrotated.shape
    of_loadings = moves[: p * k].reshape(p, k, -1)
    of_variances = 2 * unrotated[:, None] @ of_loadings + moves[p * k :, None]
    return (of_loadings - unrotated[..., None] * of_variances / 2).reshape(p * k, -1)
