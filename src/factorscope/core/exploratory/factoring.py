"""From correlation matrices to rotated, ordered solutions with score weights."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from factorscope.core.exploratory.extraction import MIN_UNIQUENESS, CommonFactors, components
from factorscope.core.exploratory.rotation import ROTATE, Rotator, Target
from factorscope.core.linalg import (
    SINGULAR,
    Array,
    descending_eigh,
    diagonal,
    is_definite,
    matrix_power,
    signs,
)

# Rotation starts. The reported fit can afford more of them than each resample.
STARTS_REPORTED, STARTS_RESAMPLED = 16, 6
SMOOTHED = 1e-3  # The floor that `linalg.smooth` puts under the eigenvalues.


@dataclass(frozen=True)
class Factoring:
    """How factors are extracted and rotated."""

    method: str = "pca"
    rotation: str = "varimax"
    target: tuple[tuple[int, ...], ...] = ()  # The Q codes of a target rotation, item by item.

    @property
    def rotator(self) -> Rotator:
        if self.rotation == "target":
            return Target.of(np.array(self.target))
        return ROTATE[self.rotation]


@dataclass(frozen=True)
class Solution:
    """A stack of fits with the same number of factors."""

    loadings: Array  # (fits, items, factors)
    weights: Array  # The same shape; scores have unit variance under the fit's own matrix.
    phi: Array  # (fits, factors, factors)
    converged: Array  # (fits,)
    heywood: Array  # (fits, items)


def fit_levels(
    matrices: Array, levels: Iterable[int], model: Factoring, n_starts: int
) -> list[Solution]:
    """Fit each number of factors in `levels` to each correlation matrix."""
    if model.method == "pca":
        values, vectors = descending_eigh(matrices)
        return [fit_components(values, vectors, k, model.rotator, n_starts) for k in levels]
    # Iterated principal axes converge to the minres solution, so they share its solver.
    extractor = CommonFactors(matrices, ml=model.method == "ml")
    smoothed = nearly_singular(matrices)
    solutions = []
    for k in levels:
        plain = with_weights(matrices, extractor.precision, smoothed, *extractor.fit(k))
        solutions.append(rotate(plain, model.rotator, n_starts))
    return solutions


def with_weights(
    matrices: Array,
    precision: Array,
    smoothed: Array,
    loadings: Array,
    converged: Array,
    heywood: Array,
) -> Solution:
    """Give unrotated common factors their score weights. `smoothed` is from `nearly_singular`."""
    identity = np.eye(loadings.shape[2])
    regression = precision @ loadings
    weights = regression @ matrix_power(loadings.mT @ regression, -0.5)  # ten Berge
    if smoothed.any():
        # The inverse of such a matrix is mostly noise, so the model's stands in for it.
        implied = regression_weights(loadings[smoothed], identity)
        covariance = implied.mT @ matrices[smoothed] @ implied
        weights[smoothed] = implied @ matrix_power(covariance, -0.5)
    regular = diagonal(precision).max(axis=1) < 1e6
    return Solution(loadings, weights, identity, converged & regular, heywood)


def nearly_singular(matrices: Array) -> Array:
    """Mark the matrices with an eigenvalue as small as smoothing leaves it."""
    lowered = matrices - (SMOOTHED + SINGULAR) * np.eye(matrices.shape[-1])
    if is_definite(lowered):
        return np.zeros(len(matrices), dtype=bool)
    return np.array([not is_definite(matrix) for matrix in lowered])


def regression_weights(loadings: Array, phi: Array) -> Array:
    """Return the weights of the factors' regression on the items, under the implied matrix."""
    uniquenesses = 1 - np.vecdot(loadings @ phi, loadings)
    scaled = loadings / np.maximum(uniquenesses, MIN_UNIQUENESS)[..., None]
    return scaled @ np.linalg.inv(matrix_power(phi, -1) + loadings.mT @ scaled)


def fit_components(
    values: Array, vectors: Array, k: int, rotator: Rotator, n_starts: int
) -> Solution:
    """Rotate the first k components of these eigensystems."""
    loadings, exist = components(values, vectors, k)
    weights = loadings / np.maximum(values[:, None, :k], SINGULAR)
    plain = Solution(loadings, weights, np.eye(k), exist, np.zeros(vectors.shape[:2], dtype=bool))
    return rotate(plain, rotator, n_starts)


def rotate(plain: Solution, rotator: Rotator, n_starts: int) -> Solution:
    """Rotate, then order and sign the factors as the rotation asks, all by one transformation."""
    n_fits, _, k = plain.loadings.shape
    # LAPACK builds differ in the signs they return, and the fixed starts must not.
    sign = signs(plain.loadings.sum(axis=1, keepdims=True))
    turning = rotator if k > 1 else ROTATE["none"]
    transform, converged = turning.transform(plain.loadings * sign, n_starts)
    transform = sign.mT * transform
    loadings = plain.loadings @ transform
    phi = np.broadcast_to(np.eye(k), (n_fits, k, k))
    if turning.oblique:
        transform = np.linalg.pinv(transform).mT
        phi = transform.mT @ transform
    variance = diagonal(phi @ loadings.mT @ loadings).copy()
    variance[:, : rotator.kept_first] = np.inf
    order = np.eye(k)[np.argsort(-variance, axis=1, kind="stable")].mT
    order = order * rotator.poles(loadings @ order)
    return Solution(
        loadings @ order,
        plain.weights @ (transform @ order),
        order.mT @ phi @ order,
        plain.converged & converged,
        plain.heywood,
    )
