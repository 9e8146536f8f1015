"""Fisher information of a covariance structure.

Every parameter here moves the implied matrix by u v' + v u' for two vectors of its own, which are
the columns of `u` and `v`. That makes all second derivatives products of small matrices.
"""

from collections.abc import Callable

import numpy as np

from factorscope.core.linalg import Array, is_definite


def trace_products(u: Array, v: Array, left: Array, right: Array | None = None) -> Array:
    """Return tr(left D_a right D_b) / 2 for all pairs of parameters; `right` defaults to `left`."""
    lu, lv = left @ u, left @ v
    if right is None:
        mixed = u.T @ lv
        return (u.T @ lu) * (v.T @ lv) + mixed * mixed.T
    ru, rv = right @ u, right @ v
    mixed = (u.T @ lv) * (v.T @ ru)
    return ((u.T @ lu) * (v.T @ rv) + (v.T @ lv) * (u.T @ ru) + mixed + mixed.T) / 2


def null_space(information: Array, tolerance: float = 1e-10) -> Array:
    """Return, as columns, the directions in which parameters can move without changing the fit."""
    scaled = information / _units(information)
    if is_definite(scaled - tolerance * np.eye(len(scaled))):
        return scaled[:, :0]
    values, vectors = np.linalg.eigh(scaled)
    return vectors[:, values < tolerance]


def inverse(information: Array, invert: Callable[[Array], Array] = np.linalg.inv) -> Array:
    """Invert at a unit diagonal, so that rounding does not depend on the parameters' units."""
    units = _units(information)
    return invert(information / units) / units


def generalised_inverse(information: Array) -> Array:
    """Invert information that may be singular."""
    return inverse(information, lambda scaled: np.linalg.pinv(scaled, hermitian=True))


def _units(information: Array) -> Array:
    scale = np.sqrt(np.where(information.diagonal() > 0, information.diagonal(), 1))
    return np.outer(scale, scale)
