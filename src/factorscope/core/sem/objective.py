"""The log-likelihood as a function of a model's parameters, with the means profiled out.

Derivatives are taken in the free cells. The cells are K theta, for the constraint matrix K, so a
gradient g becomes K' g and an information matrix I becomes K' I K.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from factorscope.core.linalg import Array
from factorscope.core.missing import impute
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
        return self.point.gradient(*self.directions) @ self.free.constraint_matrix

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
        """Return the (rows, parameters) gradients of (rows, p) values, at fixed means.

        A row's score for cell a is tr[(r r' - W) D_a] / 2 = (r' u_a)(r' v_a) - u_a' W v_a.
        """
        (u, v), mean, precision = self.directions, self.point.mean, self.point.precision
        precision_u, precision_v = precision @ u, precision @ v
        has_holes = self.point.data.holes is not None
        deviations = impute(values, mean, precision) if has_holes else values - mean
        scores = (deviations @ precision_u) * (deviations @ precision_v)
        scores -= np.einsum("ia,ia->a", u, precision_v)
        if has_holes:  # W = P - P[:, m] inv(P[m, m]) P[m, :]
            for row, m in zip(scores, np.isnan(values), strict=True):
                conditional_covariance = np.linalg.inv(precision[np.ix_(m, m)])
                row += np.einsum(
                    "ia,ia->a", precision_u[m], conditional_covariance @ precision_v[m]
                )
        return scores @ self.free.constraint_matrix


@dataclass(frozen=True)
class Optimum(Evaluation):
    """Where the optimiser stopped."""

    converged: bool


def fit_model(cells: Cells, data: Likelihood, theta: Array, mean: Array | None = None) -> Optimum:
    """Maximise the likelihood, starting from `theta` and `mean`."""
    # With many holes and parameters, one exact Hessian costs more than all the scoring steps.
    hessian_cost = data.holes.n_pairs * len(cells.free.row) ** 2 if data.holes else 0
    start = Evaluation.at(cells, data, theta, mean)
    best, converged = maximise(start, use_newton=hessian_cost <= 1e9)
    return Optimum(best.implied, best.point, converged)


def fit_to_matrix(cells: Cells, covariance: Array, theta: Array) -> Optimum:
    """Fit a model to a covariance matrix, as if of one case."""
    return fit_model(cells, Likelihood(1, np.zeros(len(covariance)), covariance), theta)
