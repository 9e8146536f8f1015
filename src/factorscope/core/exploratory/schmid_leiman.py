"""Split correlated factors into a general factor and what is left (Schmid and Leiman 1957)."""

import numpy as np

from factorscope.core.exploratory.extraction import CommonFactors, within_bound
from factorscope.core.linalg import Array, signs


def second_order(phi: Array) -> tuple[Array, bool, Array]:
    """Return the factors' minres loadings on one factor, convergence, and the Heywood cases.

    Two factors do not identify their loadings, which are then taken to be equally large.
    """
    if len(phi) == 2:
        gamma = np.sqrt(abs(phi[0, 1])) * signs(phi[0])
        return within_bound(gamma[:, None])[:, 0], True, np.zeros(2, dtype=bool)
    loadings, converged, heywood = CommonFactors(phi[None], ml=False).fit(1)
    return loadings[0, :, 0], bool(converged[0]), heywood[0]


def orthogonalise(pattern: Array, gamma: Array) -> Array:
    """Return loadings on the general factor, then on each factor's residual."""
    return np.column_stack([pattern @ gamma, pattern * np.sqrt(1 - gamma**2)])


def omegas(general: Array, uniquenesses: Array, matrix: Array) -> tuple[float, float]:
    """Return omega total and omega hierarchical of the items' sum, keyed by the general factor."""
    keys = signs(general)
    variance = keys @ matrix @ keys
    return float(1 - uniquenesses.sum() / variance), float((keys @ general) ** 2 / variance)
