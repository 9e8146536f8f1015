"""Covariance structures in RAM form, and their fit by maximum likelihood.

Items come first among the variables, then factors. With paths A and (residual) covariances S,
B = inv(I - A), and the variables' covariance is C = B S B'.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dposv

from factorscope.core.abandoning import rounds
from factorscope.core.information import trace_products
from factorscope.core.likelihood import Likelihood, Point
from factorscope.core.linalg import Array

_MAX_STEPS = 200


@dataclass(frozen=True)
class Cells:
    """Entries of A (`is_path`: from `column` to `row`) and of S, and their parameters."""

    n_items: int
    n_variables: int
    is_path: Array
    row: Array
    column: Array
    fixed: Array  # NaN where free.
    parameter: Array  # -1 where fixed; cells that are held equal share a number.

    @cached_property
    def spread(self) -> Array:
        """(cells, parameters): which cells each parameter fills."""
        return 1.0 * (self.parameter[:, None] == np.arange(self.parameter.max() + 1))

    def values(self, theta: Array) -> Array:
        return np.where(self.parameter < 0, self.fixed, self.spread @ theta)

    def free(self) -> "Cells":
        """Return the free cells alone."""
        keep = self.parameter >= 0
        names = ("is_path", "row", "column", "fixed", "parameter")
        return replace(self, **{name: getattr(self, name)[keep] for name in names})


class Implied:
    """The matrices at one set of parameter values."""

    def __init__(self, cells: Cells, theta: Array) -> None:
        self.cells, self.theta, path = cells, theta, cells.is_path
        values, size = cells.values(theta), cells.n_variables
        self.a, self.s = np.zeros((2, size, size))
        self.a[cells.row[path], cells.column[path]] = values[path]
        i, j = cells.row[~path], cells.column[~path]
        self.s[i, j] = self.s[j, i] = values[~path]
        self.b = np.linalg.inv(np.eye(size) - self.a)
        self.c = self.b @ self.s @ self.b.T
        self.sigma = self.c[: cells.n_items, : cells.n_items]

    def directions(self, cells: Cells) -> tuple[Array, Array]:
        """Return u and v, such that each cell moves the items' covariance by u v' + v u'."""
        b, c = self.b[: cells.n_items], self.c[: cells.n_items]
        half = np.where(cells.row == cells.column, 0.5, 1)
        return b[:, cells.row], np.where(
            cells.is_path, c[:, cells.column], b[:, cells.column] * half
        )

    def bend(self, cells: Cells, slope: Array) -> Array:
        """Return tr(slope d2Sigma) / 2 for all pairs of cells, which is part of the Hessian."""
        i, j, path, p = cells.row, cells.column, cells.is_path, cells.n_items
        left = self.b[:p].T @ slope
        k, n, b = (left @ self.b[:p])[i], (left @ self.c[:p])[i], self.b[j]
        chain = n[:, j] * b[:, i]
        with_path = k[:, i] * self.c[j][:, j] + chain + chain.T
        with_variance = (k[:, i] * b[:, j] + k[:, j] * b[:, i]) * np.where(i == j, 0.5, 1)
        mixed = with_variance * (path[:, None] & ~path)
        return with_path * (path[:, None] & path) + mixed + mixed.T


@dataclass(frozen=True)
class Optimum:
    implied: Implied
    point: Point
    converged: bool

    def hessian(self, free: Cells) -> Array:
        """Return the observed information of the parameters, with any means profiled out."""
        cells = self.point.observed(*self.implied.directions(free))
        return free.spread.T @ (cells - self.implied.bend(free, self.point.slope)) @ free.spread

    def rough_information(self, free: Cells) -> Array:
        """Return the information as if every row had the average holes. It is much cheaper."""
        point = self.point
        typical = point.mean_information / point.data.n  # The average row's precision.
        cells = point.data.n * trace_products(*self.implied.directions(free), typical)
        return free.spread.T @ cells @ free.spread

    def information(self, free: Cells) -> Array:
        """Return the expected information of the parameters."""
        return free.spread.T @ self.point.expected(*self.implied.directions(free)) @ free.spread


def maximise(cells: Cells, data: Likelihood, theta: Array, mean: Array | None = None) -> Optimum:
    """Take Newton steps, or scoring steps where those do not lead uphill. Nothing is bounded."""
    free, implied = cells.free(), Implied(cells, theta)
    now = Optimum(implied, data.at(implied.sigma, mean), False)
    damping, gain = 1e-10, np.inf
    # With many holes and parameters, one exact Hessian costs more than all the scoring steps.
    near = 0 if data.holes and data.holes.pairs * len(free.row) ** 2 > 1e9 else 0.02
    for _ in rounds(_MAX_STEPS if np.isfinite(now.point.loglik) else 0):
        u, v = now.implied.directions(free)
        gradient = np.einsum("ic,ic->c", u, now.point.slope @ v) @ free.spread
        if not gradient.size:
            return replace(now, converged=True)
        # Scoring is the safer of the two until the optimum is near.
        step, failed = (
            _solve(now.hessian(free), gradient, damping) if gain < near else (theta, True)
        )
        if failed:
            step, failed = _solve(now.rough_information(free), gradient, damping)
        gain = gradient @ step / data.n
        if not failed and gain < 1e-13:
            return replace(now, converged=True)
        for length in 0.5 ** np.arange(25):
            implied = Implied(cells, now.implied.theta + length * step)
            point = data.at(implied.sigma, now.point.mean)
            if point.loglik >= now.point.loglik - 1e-13 * data.n:
                now = Optimum(implied, point, False)
                break
        else:
            if damping > 1:
                break
        damping = (
            max(damping / 10, 1e-10) if length > 0.2 and not failed else max(damping * 10, 1e-6)
        )
    return now


def _solve(curvature: Array, gradient: Array, damping: float) -> tuple[Array, bool]:
    curvature.flat[:: len(gradient) + 1] += damping * np.abs(curvature.diagonal()) + 1e-30
    _, step, failed = dposv(curvature, gradient)
    return step, bool(failed)


def starting_values(cells: Cells, covariance: Array) -> Array:
    """Start each factor near the first principal component of its indicators."""
    p, size, path = cells.n_items, cells.n_variables, cells.is_path
    sd = np.append(np.sqrt(covariance.diagonal()), np.ones(size - p))
    left = covariance / np.outer(sd[:p], sd[:p])
    values, shares = np.zeros(len(path)), np.zeros(size)
    members = [
        np.flatnonzero(path & (cells.column == f) & (cells.fixed != 0)) for f in range(p, size)
    ]
    composites = np.eye(size, p)
    upper = [own for own in members if (cells.row[own] >= p).any()]
    for own in sorted(
        (own for own in members if own.size and (cells.row[own] < p).all()), key=len, reverse=True
    ):
        items = cells.row[own]
        roots, vectors = np.linalg.eigh(left[np.ix_(items, items)] - 0.5 * np.eye(len(own)))
        loadings = vectors[:, -1] * np.sqrt(max(roots[-1], 0.1)) * np.copysign(1, vectors[0, -1])
        values[own] = loadings
        shares[items] += loadings**2
        composites[cells.column[own[0]], items] = loadings
        if len(own) == p and len(members) > 1:  # Specific factors start on what the general leaves.
            left = left - 0.8 * np.outer(loadings, loadings) + 0.5 * np.diag(loadings**2)
    together = composites @ (covariance / np.outer(sd[:p], sd[:p])) @ composites.T
    for own in upper:
        rows = cells.row[own]
        values[own] = 0.7 * np.where(together[rows[0], rows] < 0, -1, 1)
    is_variance = ~path & (cells.row == cells.column)
    values[is_variance] = np.maximum(1 - shares[cells.row[is_variance]], 0.2)
    scale = np.sqrt(np.maximum(together.diagonal(), 1e-9))
    among = ~path & ~is_variance & (cells.row >= p) & (cells.column >= p)
    values[among] = 0.7 * (together / np.outer(scale, scale))[cells.row[among], cells.column[among]]
    values *= sd[cells.row] * np.where(path, 1, sd[cells.column])
    theta = values @ cells.spread / cells.spread.sum(axis=0)
    # Fixed values can make this start impossible; larger residual variances always mend that.
    variances = (is_variance @ cells.spread) > 0
    for _ in range(20):
        if np.linalg.eigvalsh(Implied(cells, theta).sigma / np.outer(sd[:p], sd[:p]))[0] > 0.01:
            break
        theta[variances] *= 2
    return theta
