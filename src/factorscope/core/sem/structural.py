"""Covariance structures in RAM form, and their fit by maximum likelihood.

Items come first among the variables, then factors. With paths A and (residual) covariances S,
B = inv(I - A), and the variables' covariance is C = B S B'.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import TopologicalSorter

import numpy as np
from scipy.linalg.lapack import dposv

from factorscope.core.abandoning import rounds
from factorscope.core.linalg import Array
from factorscope.core.sem.information import trace_products
from factorscope.core.sem.likelihood import Likelihood, Point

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

    @cached_property
    def is_variance(self) -> Array:
        return ~self.is_path & (self.row == self.column)

    @cached_property
    def is_tied(self) -> Array:
        """The cells that cannot follow a change of scale: fixed away from 0, or held equal."""
        return (np.nan_to_num(self.fixed) != 0) | (self.spread @ self.spread.sum(axis=0) > 1)

    @cached_property
    def factors_upwards(self) -> list[int]:
        """The factors' places, each after those of the factors that measure it."""
        onto_factors = self.is_path & (self.row >= self.n_items)
        below = {
            factor: self.row[onto_factors & (self.column == factor)].tolist()
            for factor in range(self.n_items, self.n_variables)
        }
        return list(TopologicalSorter(below).static_order())

    def loadings_of(self, factor: int) -> Array:
        """Mark a factor's loadings, but for those fixed at 0."""
        return self.is_path & (self.column == factor) & (self.fixed != 0)

    def units(self, scales: Array) -> Array:
        """Return what each cell is multiplied by when the variables are multiplied by `scales`."""
        row, column = scales[self.row], scales[self.column]
        return np.where(self.is_path, row / column, row * column)

    def pooled(self, values: Array, weights: Array | None = None) -> Array:
        """Return the parameters nearest to these values of the cells."""
        weights = np.ones(len(values)) if weights is None else weights
        return (values * weights) @ self.spread / (weights @ self.spread)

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
        # B = I + A + A A + ... ends, as paths form no circle. Unlike a general inverse, the sum
        # keeps its zeros exact in any units and any order of the variables.
        factors = slice(cells.n_items, size)
        self.b, term = np.eye(size), self.a[:, factors]
        for _ in range(cells.n_items, size):
            self.b[:, factors] += term
            term = term @ self.a[factors, factors]
            if not term.any():
                break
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
        rounding = 1e-13 * data.n + 1e-14 * abs(now.point.loglik)
        for length in 0.5 ** np.arange(25):
            implied = Implied(cells, now.implied.theta + length * step)
            point = data.at(implied.sigma, now.point.mean)
            if point.loglik >= now.point.loglik - rounding:
                now = Optimum(implied, point, False)
                break
        else:
            if damping > 1:
                break
        damping = (
            max(damping / 10, 1e-10) if length > 0.2 and not failed else max(damping * 10, 1e-6)
        )
    return now


def fit_to_matrix(cells: Cells, covariance: Array, theta: Array) -> Optimum:
    """Fit a model to a covariance matrix, as if of one case."""
    return maximise(cells, Likelihood(1, np.zeros(len(covariance)), covariance), theta)


def _solve(curvature: Array, gradient: Array, damping: float) -> tuple[Array, bool]:
    size = np.abs(curvature.diagonal())  # Damping in proportion to it suits any units.
    curvature.flat[:: len(gradient) + 1] += np.where(size > 0, damping * size, 1)
    _, step, failed = dposv(curvature, gradient)
    return step, bool(failed)
