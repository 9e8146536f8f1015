"""From correlation matrices to rotated, ordered solutions with score weights."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from factorscope.core.linalg import SINGULAR, Array, descending_eigh, signs
from factorscope.core.varimax import varimax, varimax_r

# Rotation starts. The reported fit can afford more of them than each resample.
STARTS_REPORTED, STARTS_RESAMPLED = 16, 6


@dataclass(frozen=True)
class Model:
    """How factors are extracted and rotated."""

    method: str = "pca"
    rotation: str = "varimax"


@dataclass(frozen=True)
class Solution:
    """A stack of fits with the same number of factors."""

    loadings: Array  # (fits, items, factors)
    weights: Array  # The same shape; scores have unit variance under the fit's own matrix.
    converged: Array  # (fits,)


def fit_levels(
    matrices: Array, levels: Iterable[int], model: Model, n_starts: int
) -> list[Solution]:
    """Fit each number of factors in `levels` to each correlation matrix."""
    values, vectors = descending_eigh(matrices)
    roots = np.sqrt(np.maximum(values, SINGULAR))
    solutions = []
    for k in levels:
        components = vectors[..., :k] * roots[:, None, :k]
        loadings, converged = _rotate(components, model.rotation, n_starts)
        weights = loadings @ np.linalg.inv(loadings.mT @ loadings)
        solutions.append(Solution(loadings, weights, converged & (values[:, k - 1] > SINGULAR)))
    return solutions


def _rotate(unrotated: Array, rotation: str, n_starts: int) -> tuple[Array, Array]:
    """Rotate, then order the factors by variance and give each a positive loading sum."""
    # LAPACK builds differ in the signs they return, and the fixed starts must not.
    loadings = unrotated * signs(unrotated.sum(axis=1, keepdims=True))
    converged = np.ones(len(loadings), dtype=bool)
    if loadings.shape[2] > 1:
        exact = rotation == "varimax"
        loadings, converged = varimax(loadings, n_starts) if exact else varimax_r(loadings)
    order = np.argsort(-np.einsum("bik,bik->bk", loadings, loadings), axis=1, kind="stable")
    loadings = np.take_along_axis(loadings, order[:, None], axis=2)
    return loadings * signs(loadings.sum(axis=1, keepdims=True)), converged
