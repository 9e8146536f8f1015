"""The log-likelihood of a model with intercepts.

With the intercepts alpha, the variables' means are m = B alpha, so dm = B (dA m + dalpha). Each
path (i, j) and intercept i therefore moves the means along B[:, i], by m[j] and by 1. The
parameters are those of the cells, then those of the intercepts.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from factorscope.core.linalg import Array
from factorscope.core.sem.likelihood import Likelihood
from factorscope.core.sem.objective import Evaluation
from factorscope.core.sem.ram import Cells, Implied
from factorscope.core.sem.structure import Locations


@dataclass(frozen=True)
class WithMeans(Evaluation):
    """The objective at one set of parameter values, where the model implies the means."""

    intercepts: Locations  # With fixed entries for the covariates' means.
    theta: Array

    @classmethod
    def of(cls, cells: Cells, intercepts: Locations, data: Likelihood, theta: Array) -> "WithMeans":
        implied = Implied(cells, theta[: cells.n_parameters])
        mean = implied_means(implied, intercepts, theta)[: cells.n_items]
        return cls(implied, data.at(implied.sigma, mean, free_means=False), intercepts, theta)

    @classmethod
    def of_free_means(cls, state: Evaluation, n_covariates: int) -> "WithMeans":
        """Write free means as one intercept per item."""
        p = state.free.n_items
        k = p - n_covariates
        alpha = np.linalg.solve(state.implied.b[:p, :p], state.point.mean)
        is_item = np.arange(p) < k
        intercepts = Locations(
            np.arange(p), np.where(is_item, np.nan, alpha), np.where(is_item, np.arange(p), -1)
        )
        return cls(
            state.implied, state.point, intercepts, np.append(state.implied.theta, alpha[:k])
        )

    def moved(self, step: Array) -> "WithMeans":
        return self.of(self.implied.cells, self.intercepts, self.point.data, self.theta + step)

    @cached_property
    def means(self) -> Array:
        return implied_means(self.implied, self.intercepts, self.theta)

    def mean_directions(self, cells: Cells) -> Array:
        return self._mean_slopes(cells)[: cells.n_items]

    def _mean_slopes(self, cells: Cells) -> Array:
        return self.implied.b[:, cells.row] * (cells.is_path * self.means[cells.column])

    @cached_property
    def _all_means_jacobian(self) -> Array:
        """The (variables, parameters) derivatives of m."""
        intercepts = self.implied.b[:, self.intercepts.variable] @ self.intercepts.constraint_matrix
        return np.hstack([self.free.per_parameter(self._mean_slopes(self.free)), intercepts])

    @property
    def mean_jacobian(self) -> Array:
        return self._all_means_jacobian[: self.free.n_items]

    def per_parameter(self, per_cell: Array) -> Array:
        padded = np.zeros((*per_cell.shape[:-1], len(self.theta)))
        padded[..., : len(self.implied.theta)] = self.free.per_parameter(per_cell)
        return padded

    def gradient(self) -> Array:
        through_sigma = self.per_parameter(self.point.gradient(*self.directions))
        return through_sigma + self.point.mean_score @ self.mean_jacobian

    def _with_mean_information(self, through_sigma: Array) -> Array:
        total = self.mean_jacobian.T @ (self.point.mean_information @ self.mean_jacobian)
        total[: len(through_sigma), : len(through_sigma)] += through_sigma
        return total

    def expected_information(self) -> Array:
        return self._with_mean_information(super().expected_information())

    def approximate_information(self) -> Array:
        return self._with_mean_information(super().approximate_information())

    def observed_information(self) -> Array:
        """Return minus the Hessian.

        The means' second derivative in a path (i, j) and any parameter b, times their score s,
        is (B' s)[i] dm[j] / db, plus the same with the two exchanged.
        """
        free, point = self.free, self.point
        among_cells, with_means = point.observed_blocks(*self.directions)
        if free.is_path.any():  # Without paths, Sigma is linear in the cells.
            among_cells -= self.implied.second_derivative(free, point.covariance_score)
        pulled_back = point.mean_score @ self.implied.b[: free.n_items]
        curvature = self._all_means_jacobian[free.column].T * (free.is_path * pulled_back[free.row])
        mixed = self.per_parameter(self.mean_jacobian.T @ with_means - curvature)
        return self._with_mean_information(free.constrained(among_cells)) + mixed + mixed.T

    def casewise_scores(self, values: Array) -> Array:
        in_cells, in_means = self.point.casewise_scores(values, *self.directions)
        scores = in_means @ self.mean_jacobian
        scores[:, : len(self.implied.theta)] += self.free.per_parameter(in_cells)
        return scores


def implied_means(implied: Implied, intercepts: Locations, theta: Array) -> Array:
    """Return every variable's mean, from a group's parameters."""
    start = len(implied.theta)
    alpha = intercepts.values(theta[start : start + intercepts.n_parameters])
    return implied.b[:, intercepts.variable] @ alpha


def with_covariate_means(intercepts: Locations, mean: Array, n_covariates: int) -> Locations:
    """Add entries that fix the last observed variables at their sample means."""
    covariates = np.arange(len(mean) - n_covariates, len(mean))
    return Locations(
        np.append(intercepts.variable, covariates),
        np.append(intercepts.fixed, mean[covariates]),
        np.append(intercepts.parameter, np.full(n_covariates, -1)),
    )
