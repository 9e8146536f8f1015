"""What the rotations minimise. Each takes (fits, items, factors) loadings.

They return values and gradients, and accept complex loadings, which gives exact second
derivatives by a complex step.
"""

from collections.abc import Callable

import numpy as np

from factorscope.core.linalg import Array

Criterion = Callable[[Array], tuple[Array, Array]]


def quartimax(loadings: Array) -> tuple[Array, Array]:
    gradient = -loadings * loadings * loadings
    return np.einsum("bik,bik->b", gradient, loadings) / 4, gradient


def quartimin(loadings: Array, first: int = 0) -> tuple[Array, Array]:
    """Sum the products of squared loadings, over the factors from `first` on."""
    others = 1 - np.eye(loadings.shape[2])
    others[:first] = others[:, :first] = 0
    gradient = loadings * ((loadings * loadings) @ others)
    return np.einsum("bik,bik->b", gradient, loadings) / 4, gradient


def geomin(loadings: Array) -> tuple[Array, Array]:
    k = loadings.shape[2]
    squares = loadings * loadings + 0.01
    means = np.exp(np.log(squares) @ np.full((k, 1), 1 / k))
    return means.sum(axis=(1, 2)), loadings / squares * (2 / k * means)


def normal_varimax(loadings: Array) -> tuple[Array, Array]:
    """Return minus the spread of the squared loadings, with each item scaled to length 1."""
    length = np.sqrt((loadings * loadings).sum(axis=2, keepdims=True) + 1e-16)
    unit = loadings / length
    centred = unit * unit - (unit * unit).mean(axis=1, keepdims=True)
    slope = -unit * centred
    gradient = (slope - unit * (slope * unit).sum(axis=2, keepdims=True)) / length
    return -(centred * centred).sum(axis=(1, 2)) / 4, gradient


def target(loadings: Array, zeros: Array) -> tuple[Array, Array]:
    """Sum the squared loadings in the cells that `zeros` marks."""
    gradient = loadings * zeros
    return np.einsum("bik,bik->b", gradient, loadings) / 2, gradient
