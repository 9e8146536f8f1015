"""Every rotation, by name. Each takes (fits, items, factors) loadings and a number of starts."""

from collections.abc import Callable
from functools import partial

import numpy as np

from factorscope.core.descent import descend
from factorscope.core.exploratory.varimax import fixed_starts, varimax, varimax_r
from factorscope.core.linalg import Array, diagonal

Criterion = Callable[[Array], tuple[Array, Array]]


def _quartimax(loadings: Array) -> tuple[Array, Array]:
    gradient = -loadings * loadings * loadings
    return np.einsum("bik,bik->b", gradient, loadings) / 4, gradient


def _quartimin(loadings: Array, first: int = 0) -> tuple[Array, Array]:
    others = 1 - np.eye(loadings.shape[2])
    others[:first] = others[:, :first] = 0
    gradient = loadings * ((loadings * loadings) @ others)
    return np.einsum("bik,bik->b", gradient, loadings) / 4, gradient


def _geomin(loadings: Array) -> tuple[Array, Array]:
    k = loadings.shape[2]
    squares = loadings * loadings + 0.01
    means = np.exp(np.log(squares) @ np.full((k, 1), 1 / k))
    return means.sum(axis=(1, 2)), loadings / squares * (2 / k * means)


def _project(
    criterion: Criterion, oblique: bool, unrotated: Array, n_starts: int
) -> tuple[Array, Array]:
    """Minimise a criterion by gradient projection (Jennrich 2001, 2002) from fixed starts."""
    n_fits, _, k = unrotated.shape

    def evaluate(owners: Array, problems: Array, t: Array) -> tuple[Array, Array]:
        a = unrotated[owners[problems]]
        if oblique:
            inverse = np.linalg.inv(t)
            loadings = a @ inverse.mT
            loss, slope = criterion(loadings)
            gradient = -(loadings.mT @ slope @ inverse).mT
            return loss, gradient - t * np.einsum("bij,bij->bj", t, gradient)[:, None]
        loss, slope = criterion(a @ t)
        gradient = a.mT @ slope
        return loss, (gradient - t @ gradient.mT @ t) / 2

    def retract(t: Array) -> Array:
        if oblique:
            return t / np.sqrt(np.einsum("bij,bij->bj", t, t))[:, None]
        return t @ np.linalg.inv(np.linalg.cholesky(t.mT @ t)).mT

    fits = np.arange(n_fits)
    starts = np.tile(fixed_starts(k, n_starts), (n_fits, 1, 1))
    tried, loss, _ = descend(partial(evaluate, fits.repeat(n_starts)), starts, 1e-3, retract)
    best = tried[fits * n_starts + loss.reshape(n_fits, n_starts).argmin(axis=1)]
    t, _, converged = descend(partial(evaluate, fits), best, 1e-7, retract)
    return unrotated @ (np.linalg.inv(t).mT if oblique else t), converged


def _promax(unrotated: Array, n_starts: int) -> tuple[Array, Array]:
    loadings, converged = varimax(unrotated, n_starts)
    transform = np.linalg.pinv(loadings) @ (loadings * np.abs(loadings) ** 3)
    scale = np.sqrt(diagonal(np.linalg.pinv(transform.mT @ transform, 1e-30)))
    return loadings @ (transform * scale[:, None]), converged


def _none(loadings: Array, n_starts: int) -> tuple[Array, Array]:
    """Leave the loadings as they are."""
    return loadings, np.ones(len(loadings), dtype=bool)


ROTATE: dict[str, Callable[[Array, int], tuple[Array, Array]]] = {
    "none": _none,
    "varimax": varimax,
    "varimax-r": lambda loadings, _: varimax_r(loadings),
    "quartimax": partial(_project, _quartimax, False),
    "oblimin": partial(_project, _quartimin, True),
    "geomin": partial(_project, _geomin, True),
    "promax": _promax,
    "bifactor": partial(_project, partial(_quartimin, first=1), False),
}
OBLIQUE = ("oblimin", "geomin", "promax", "target")
