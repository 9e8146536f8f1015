"""Fisher information of a covariance structure.

Every cell of a model moves the implied matrix by u v' + v u' for two vectors of its own, which are
the columns of `u` and `v`. That makes all second derivatives products of small matrices.
"""

from collections.abc import Callable

import numpy as np

from factorscope.core.linalg import Array, is_definite


def trace_products(u: Array, v: Array, left: Array, right: Array | None = None) -> Array:
    """Return tr(L D_a R D_b) / 2, (q, q), for symmetric L and R; R defaults to L.

    With D_a = u_a v_a' + v_a u_a', the trace has four terms, each a product of two numbers:
    tr(L u_a v_a' R v_b u_b') = (u_a' L u_b)(v_a' R v_b), and so on with u and v exchanged.
    """
    left_v = left @ v
    u_left_u, u_left_v, v_left_v = u.T @ (left @ u), u.T @ left_v, v.T @ left_v
    if right is None:
        return u_left_u * v_left_v + u_left_v * u_left_v.T
    right_u = right @ u
    u_right_u, v_right_u, v_right_v = u.T @ right_u, v.T @ right_u, v.T @ (right @ v)
    mixed = u_left_v * v_right_u
    return (u_left_u * v_right_v + v_left_v * u_right_u + mixed + mixed.T) / 2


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
