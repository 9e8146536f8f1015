"""Fisher information of a covariance structure.

Every parameter here moves the implied matrix by u v' + v u' for two vectors of its own, which are
the columns of `u` and `v`. That makes all second derivatives products of small matrices.
"""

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
    scale = np.sqrt(np.maximum(information.diagonal(), 1e-20))
    scaled = information / np.outer(scale, scale)
    if is_definite(scaled - tolerance * np.eye(len(scale))):
        return scaled[:, :0]
    values, vectors = np.linalg.eigh(scaled)
    return vectors[:, values < tolerance]
