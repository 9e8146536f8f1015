"""Parallel analysis, MAP and VSS."""

import numpy as np

from factorscope.core.descent import descend
from factorscope.core.exploratory.extraction import MIN_UNIQUENESS, components
from factorscope.core.exploratory.factoring import STARTS_REPORTED, Factoring, fit_levels
from factorscope.core.linalg import Array, descending_eigh, diagonal, to_correlation


def scree(matrices: Array, common: bool) -> Array:
    """Return (matrices, 2, items) eigenvalues: of R and, if `common`, of the reduced R."""
    result = np.full((len(matrices), 2, matrices.shape[1]), np.nan)
    if not common:
        result[:, 0] = np.linalg.eigvalsh(matrices)[:, ::-1]
        return result
    result[:, 0], vectors = descending_eigh(matrices)
    reduced = matrices.copy()
    diagonal(reduced)[...] = 0

    # One minres factor. Noise has nearly flat fits, and a step on the loadings costs p squared
    # where the Newton solver's costs p cubed.
    def evaluate(fits: Array, x: Array) -> tuple[Array, Array]:
        squares, image = x * x, (reduced if len(fits) == len(reduced) else reduced[fits]) @ x
        total = squares.sum(axis=1, keepdims=True)
        beyond = np.maximum(squares - (1 - MIN_UNIQUENESS), 0)
        loss = squares * (total - squares) + beyond * beyond - 2 * x * image
        return loss.sum(axis=(1, 2)) / 4, x * (total - squares + beyond) - image

    loadings = descend(evaluate, components(result[:, 0] - 1, vectors, 1)[0], 1e-7)[0]
    diagonal(reduced)[...] = loadings[..., 0] ** 2
    result[:, 1] = np.linalg.eigvalsh(reduced)[:, ::-1]
    return result


def minimum_average_partial(matrix: Array, k_max: int) -> Array:
    """Return the mean squared partial correlation after 0 to `k_max` components (Velicer 1976)."""
    values, vectors = descending_eigh(matrix)
    p, left = len(matrix), matrix.copy()
    result = np.full(k_max + 1, np.nan)
    for k in range(k_max + 1):
        if left.diagonal().min() < 1e-9:
            break
        result[k] = ((to_correlation(left) ** 2).sum() - p) / (p * (p - 1))
        left -= values[k] * np.outer(vectors[:, k], vectors[:, k])
    return result


def very_simple_structure(matrix: Array, k_max: int) -> Array:
    """Return (2, k_max): VSS with 1 and with 2 loadings per item (Revelle and Rocklin 1979)."""
    result = np.zeros((2, k_max))
    for k, fit in enumerate(
        fit_levels(matrix[None], range(1, k_max + 1), Factoring(), STARTS_REPORTED)
    ):
        rank = np.argsort(np.argsort(-np.abs(fit.loadings[0]), axis=1), axis=1)
        for c in range(min(k + 1, 2)):
            simple = fit.loadings[0] * (rank <= c)
            result[c, k] = 1 - ((matrix - simple @ simple.T) ** 2).sum() / (matrix**2).sum()
    return result


def marker_loadings(loadings: Array, count: int) -> Array:
    """Return (factors, count): the largest absolute loadings of the items that mark each factor.

    An item marks the factor on which it has its largest loading. Zeros fill up a short list.
    """
    size = np.abs(loadings)
    is_home = size.argmax(axis=1)[:, None] == np.arange(size.shape[1])
    padded = np.vstack([np.where(is_home, size, 0), np.zeros((count, size.shape[1]))])
    return -np.sort(-padded, axis=0)[:count].T
