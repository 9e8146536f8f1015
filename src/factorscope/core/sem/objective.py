"""The log-likelihood as a function of a model's parameters, with the means profiled out.

Derivatives are taken in the free cells. The cells are K theta, for the constraint matrix K, so a
gradient g becomes K' g and an information matrix I becomes K' I K.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from factorscope.core.linalg import Array
from factorscope.core.sem.information import trace_products
from factorscope.core.sem.likelihood import Likelihood, Point
from factorscope.core.sem.optimiser import maximise
from factorscope.core.sem.ram import Cells, Implied


@dataclass(frozen=True)
class Evaluation:
    """The maximum-likelihood objective at one set of parameter values."""

    implied: Implied
    point: Point

    @staticmethod
    def at(cells: Cells, data: Likelihood, theta: Array, mean: Array | None = None) -> "Evaluation":
        implied = Implied(cells, theta)
        return Evaluation(implied, data.at(implied.sigma, mean))

    def moved(self, step: Array) -> "Evaluation":
        theta = self.implied.theta + step
        return self.at(self.implied.cells, self.point.data, theta, self.point.mean)

    @property
    def n(self) -> int:
        return self.point.data.n

    @property
    def value(self) -> float:
        return self.point.loglik

    @property
    def free(self) -> Cells:
        return self.implied.cells.free

    @cached_property
    def directions(self) -> tuple[Array, Array]:
        """The (p, q) vectors u and v of the free cells."""
        return self.implied.directions(self.free)

    def gradient(self) -> Array:
        return self.free.per_parameter(self.point.gradient(*self.directions))

    def expected_information(self) -> Array:
        return self.free.constrained(self.point.expected_information(*self.directions))

    def approximate_information(self) -> Array:
        """Return the expected information as if every row had the average precision.

        It is exact for complete rows, and needs no pass over incomplete ones.
        """
        average = self.point.mean_information / self.n
        return self.free.constrained(self.n * trace_products(*self.directions, average))

    def observed_information(self) -> Array:
        """Return minus the Hessian."""
        first_order = self.point.observed_information(*self.directions)
        second_order = self.implied.second_derivative(self.free, self.point.covariance_score)
        return self.free.constrained(first_order - second_order)

    def casewise_scores(self, values: Array) -> Array:
        """Return the (rows, parameters) gradients of (rows, p) values, at fixed means."""
        scores, _ = self.point.casewise_scores(values, *self.directions)
        return self.free.per_parameter(scores)

    def mean_directions(self, cells: Cells) -> Array:
        """Return the (p, q) derivatives of the means in some cells: none, as the means are free."""
        return np.zeros((cells.n_items, len(cells.row)))

    @property
    def mean_jacobian(self) -> Array:
        """The (p, parameters) derivatives of the means."""
        return np.zeros((self.free.n_items, self.free.n_parameters))

    def per_parameter(self, per_cell: Array) -> Array:
        """Turn derivatives in the free cells, along the last axis, into those in the parameters."""
        return self.free.per_parameter(per_cell)

    @property
    def means(self) -> Array:
        """The means of all variables, where the factors' intercepts are 0."""
        b, p = self.implied.b, self.free.n_items
        return b[:, :p] @ np.linalg.solve(b[:p, :p], self.point.mean)


@dataclass(frozen=True)
class Optimum(Evaluation):
    """Where the optimiser stopped."""

    converged: bool


def has_cheap_hessian(state: Evaluation) -> bool:
    """With many holes and parameters, one exact Hessian costs more than all the scoring steps."""
    holes = state.point.data.holes
    return holes is None or holes.n_pairs * len(state.free.row) ** 2 <= 1e9


def fit_model(cells: Cells, data: Likelihood, theta: Array, mean: Array | None = None) -> Optimum:
    """Maximise the likelihood, starting from `theta` and `mean`."""
    start = Evaluation.at(cells, data, theta, mean)
    best, converged = maximise(start, use_newton=has_cheap_hessian(start))
    return Optimum(best.implied, best.point, converged)


def fit_to_matrix(cells: Cells, covariance: Array, theta: Array) -> Optimum:
    """Fit a model to a covariance matrix, as if of one case."""
    return fit_model(cells, Likelihood(1, np.zeros(len(covariance)), covariance), theta)
