"""How much one row moves the thresholds and polychoric correlations (Muthen 1984).

An estimate's error is, to first order, the sum of the rows' influences. A row's influence depends
only on its answers to one or two items, so it is kept as a small table by category. Items are
padded to the same number of categories, and one more, the last, stands for a hole.
"""

import numpy as np
from scipy.special import ndtr

from factorscope.core.correlation.bivariate import bivariate_cdf, bivariate_density, normal_density
from factorscope.core.linalg import Array

_LEAST_CHANCE = 1e-14  # A cell's probability is rounding error below this.


def threshold_influence(counts: Array, edges: Array) -> Array:
    """Return (items, thresholds, categories + 1), from each item's counts and category edges.

    A threshold is the normal quantile of a cumulative share, so it moves by that share's change
    over the density. An infinite threshold does not move.
    """
    width = counts.shape[1]
    answered, below = counts.sum(axis=1, keepdims=True), counts.cumsum(axis=1)[:, :-1]
    is_finite = (below > 0) & (below < answered)
    answered = np.maximum(answered, 1)
    slope = is_finite / (answered * normal_density(edges[:, 1:-1]))
    result = np.zeros((len(counts), width - 1, width + 1))
    result[..., :-1] = (np.tri(width - 1, width) - (below / answered)[..., None]) * slope[..., None]
    return result


def correlation_influence(
    tables: Array, rho: Array, edges: tuple[Array, Array], of_thresholds: tuple[Array, Array]
) -> Array:
    """Return (pairs, categories + 1, categories + 1), given both items' edges and influences.

    It is (s - A21 t) / A22, for the row's score s in rho and its influence t on the thresholds.
    A22 and A21 are the sums over rows of s times the pair's scores in rho and in the thresholds.
    """
    h, k, r = edges[0][:, :, None], edges[1][:, None, :], rho[:, None, None]
    below = np.minimum(ndtr(h), ndtr(k))  # Right where an edge is infinite.
    below[:, 1:-1, 1:-1] = bivariate_cdf(h[:, 1:-1], k[..., 1:-1], r)
    chance = np.maximum(_cell_differences(below), _LEAST_CHANCE)
    score = _cell_differences(bivariate_density(h, k, r)) / chance
    a22 = (tables * score * score).sum(axis=(1, 2))

    weighted = tables * score / chance
    a21_first = _cross_information(weighted, h, k, r)
    a21_second = _cross_information(weighted.mT, k.mT, h.mT, r)

    result = np.pad(score, [(0, 0), (0, 1), (0, 1)])
    result -= (a21_first[:, None] @ of_thresholds[0]).mT
    result -= a21_second[:, None] @ of_thresholds[1]
    return result / np.where(a22 > 0, a22, np.inf)[:, None, None]


def _cell_differences(at_corners: Array) -> Array:
    return np.diff(np.diff(at_corners, axis=1), axis=2)


def _cross_information(weighted: Array, h: Array, k: Array, rho: Array) -> Array:
    """Return A21 for the first item: raising a threshold moves chance into the cells below it."""
    inner = h[:, 1:-1]
    moved = normal_density(inner) * np.diff(ndtr((k - rho * inner) / np.sqrt(1 - rho**2)), axis=2)
    return (moved * (weighted[:, :-1] - weighted[:, 1:])).sum(axis=2)
