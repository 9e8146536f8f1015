"""Covariance structures in RAM form (McArdle and McDonald 1984), and their derivatives.

Items come first among the variables, then factors. With paths A and (residual) covariances S,
B = inv(I - A), and the variables' covariance is C = B S B'. Sigma is the items' block of C.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

import numpy as np

from factorscope.core.linalg import Array


class Entries:
    """Entries of a model, each fixed or filled by the parameter whose number it has."""

    parameter: Array

    @property
    def n_parameters(self) -> int:
        return int(self.parameter.max(initial=-1)) + 1

    @cached_property
    def constraint_matrix(self) -> Array:
        """K, (entries, parameters): 1 where the parameter fills the entry."""
        return (self.parameter[:, None] == np.arange(self.n_parameters)).astype(float)


@dataclass(frozen=True)
class Cells(Entries):
    """Entries of A (`is_path`: from `column` to `row`) and of S, and their parameters.

    Each array has one value per cell, but for `covariates`: the covariance matrix of the last
    observed variables, where that is taken from the sample. `n_items` counts those too.
    """

    n_items: int
    n_variables: int
    is_path: Array
    row: Array
    column: Array
    fixed: Array  # NaN where free.
    parameter: Array  # -1 where fixed; cells that are held equal share a number.
    covariates: Array | None = None

    @classmethod
    def all_free(
        cls, n_items: int, n_variables: int, is_path: Array, row: Array, column: Array
    ) -> "Cells":
        """Give each cell a parameter of its own."""
        fixed, parameter = np.full(len(row), np.nan), np.arange(len(row))
        return cls(n_items, n_variables, is_path, row, column, fixed, parameter)

    def constrained(self, information: Array) -> Array:
        """Turn the cells' information I into the parameters', K' I K."""
        return self.per_parameter(self.per_parameter(information).T).T

    def per_parameter(self, derivatives: Array) -> Array:
        """Turn derivatives in the cells, along the last axis, into those in the parameters."""
        return derivatives if self._is_one_to_one else derivatives @ self.constraint_matrix

    @cached_property
    def _is_one_to_one(self) -> bool:
        return np.array_equal(self.parameter, np.arange(len(self.parameter)))

    @cached_property
    def is_variance(self) -> Array:
        return ~self.is_path & (self.row == self.column)

    @cached_property
    def is_tied(self) -> Array:
        """The cells that cannot follow a change of scale: fixed away from 0, or held equal."""
        cells_per_parameter = self.constraint_matrix.sum(axis=0)
        is_shared = self.constraint_matrix @ cells_per_parameter > 1
        return (np.nan_to_num(self.fixed) != 0) | is_shared

    @cached_property
    def factors_upwards(self) -> list[int]:
        """The factors' places, each after those of the factors that measure it."""
        onto_factors = self.is_path & (self.row >= self.n_items)
        below = {
            factor: self.row[onto_factors & (self.column == factor)].tolist()
            for factor in range(self.n_items, self.n_variables)
        }
        try:
            return list(TopologicalSorter(below).static_order())
        except CycleError:  # Factors that predict each other have no such order.
            return list(below)

    def loadings_of(self, factor: int) -> Array:
        """Mark a factor's loadings, but for those fixed at 0."""
        return self.is_path & (self.column == factor) & (self.fixed != 0)

    def given(self, covariance: Array, n_covariates: int) -> "Cells":
        """Take the covariates' block from the observed variables' covariance matrix."""
        if not n_covariates:
            return self
        return replace(self, covariates=covariance[-n_covariates:, -n_covariates:])

    def units(self, scales: Array) -> Array:
        """Return what each cell is multiplied by when the variables are multiplied by `scales`."""
        row, column = scales[self.row], scales[self.column]
        return np.where(self.is_path, row / column, row * column)

    def pooled(self, values: Array, weights: Array | None = None) -> Array:
        """Return the parameters nearest to these values of the cells."""
        weights = np.ones(len(values)) if weights is None else weights
        return (values * weights) @ self.constraint_matrix / (weights @ self.constraint_matrix)

    def values(self, theta: Array) -> Array:
        return np.where(self.parameter < 0, self.fixed, np.append(theta, 0)[self.parameter])

    @cached_property
    def free(self) -> "Cells":
        """The free cells alone."""
        keep = self.parameter >= 0
        names = ("is_path", "row", "column", "fixed", "parameter")
        return replace(self, **{name: getattr(self, name)[keep] for name in names})


class Implied:
    """A, S, B and C, each (variables, variables), and Sigma, at the parameter values `theta`."""

    def __init__(self, cells: Cells, theta: Array) -> None:
        self.cells, self.theta = cells, theta
        values, path, p = cells.values(theta), cells.is_path, cells.n_items
        self.a, self.s = np.zeros((2, cells.n_variables, cells.n_variables))
        self.a[cells.row[path], cells.column[path]] = values[path]
        i, j = cells.row[~path], cells.column[~path]
        self.s[i, j] = self.s[j, i] = values[~path]
        if cells.covariates is not None:
            covariates = slice(p - len(cells.covariates), p)
            self.s[covariates, covariates] = cells.covariates
        self.b = _total_effects(self.a)
        self.c = self.b @ self.s @ self.b.T
        self.sigma = self.c[:p, :p]

    @cached_property
    def sds(self) -> Array:
        """Every variable's SD; NaN where its variance is not positive."""
        variances = self.c.diagonal()
        return np.sqrt(np.where(variances > 0, variances, np.nan))

    def standardised(self) -> Array:
        """Return the cells' values at unit variances; a covariance becomes a correlation in S."""
        cells, sds, residual_sds = self.cells, self.sds, np.sqrt(np.abs(self.s.diagonal()))
        is_covariance = ~cells.is_path & ~cells.is_variance
        units = np.where(is_covariance, cells.units(residual_sds), cells.units(sds))
        return cells.values(self.theta) / units

    def directions(self, cells: Cells) -> tuple[Array, Array]:
        """Return u and v, (p, q), such that a cell's derivative of Sigma is u v' + v u'.

        As dB = B dA B, dC = B dA C + C dA' B' + B dS B'. So the cell (i, j) has u = B[:, i], and
        v = C[:, j] in A or B[:, j] in S. A variance stands in S only once, which halves its v.
        """
        b, c = self.b[: cells.n_items], self.c[: cells.n_items]
        v_in_s = b[:, cells.column] * np.where(cells.is_variance, 0.5, 1)
        return b[:, cells.row], np.where(cells.is_path, c[:, cells.column], v_in_s)

    def second_derivative(self, cells: Cells, g: Array) -> Array:
        """Return tr(G d2Sigma) / 2, (q, q), for a symmetric (p, p) matrix G.

        It is the derivative of one cell's u' G v in another. With X = B' G B and Y = B' G C, the
        cells (i, j) and (k, l) give

            both in A:           X[i, k] C[j, l] + Y[i, l] B[j, k] + Y[k, j] B[l, i]
            one in A, one in S:  X[i, k] B[j, l] + X[i, l] B[j, k], halved if k = l
            both in S:           0, as C is linear in S.
        """
        row, column, p = cells.row, cells.column, cells.n_items
        b_g = self.b[:p].T @ g
        x_i, y_i = (b_g @ self.b[:p])[row], (b_g @ self.c[:p])[row]
        b_j, c_j = self.b[column], self.c[column]
        x_ik, b_jk = x_i[:, row], b_j[:, row]

        chained = y_i[:, column] * b_jk
        both_in_a = x_ik * c_j[:, column] + chained + chained.T
        a_with_s = x_ik * b_j[:, column] + x_i[:, column] * b_jk
        a_with_s[:, cells.is_variance] /= 2

        first_is_path = np.where(cells.is_path, both_in_a, a_with_s)
        second_is_path = np.where(cells.is_path, a_with_s.T, 0)
        return np.where(cells.is_path[:, None], first_is_path, second_is_path)


def _total_effects(a: Array) -> Array:
    """Return B = I + A + A A + ..., which ends unless paths form a circle.

    Unlike a general inverse, the sum keeps its zeros exact in any units and any order of the
    variables. Only the columns of the variables that paths start from are needed.
    """
    causes = np.flatnonzero(a.any(axis=0))
    power = a[:, causes]
    b, among_causes, total = np.eye(len(a)), power[causes], np.zeros_like(power)
    for _ in range(len(causes) + 1):
        total += power
        power = power @ among_causes
        if not power.any():
            b[:, causes] += total
            return b
    return np.linalg.inv(b - a)
