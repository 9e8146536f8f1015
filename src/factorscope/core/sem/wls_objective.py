"""One group's weighted least-squares objective for ordinal items, and its derivatives.

The model gives the latent responses the means mu, the covariances Sigma, the SDs d and the
thresholds tau. Only standardised moments are observed: (tau - mu_i) / d_i and Sigma_ij / (d_i d_j).
In the delta parameterisation every d is 1.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from factorscope.core.linalg import Array
from factorscope.core.sem.ordinal import OrdinalData
from factorscope.core.sem.ram import Cells, Implied
from factorscope.core.sem.structure import GroupEstimate, GroupStructure


class WeightedSquares:
    """Minus half the weighted sum of squared residuals, at the group's parameters `theta`."""

    def __init__(self, model: GroupStructure, data: OrdinalData, theta: Array) -> None:
        self.model, self.data, self.theta, self.n = model, data, theta, data.n
        of_cells, of_intercepts, of_thresholds = model.split(theta)
        self.implied = implied = Implied(model.cells, of_cells)
        intercepts = model.intercepts.values(of_intercepts)
        self.means = implied.b[:, model.intercepts.variable] @ intercepts
        self.weights = (data.n - 1) * data.weights
        variances = np.ones(len(data.matrix)) if model.unit_variances else implied.sigma.diagonal()
        is_defined = (variances > 0).all()
        self.sd = np.sqrt(variances if is_defined else np.ones(len(variances)))

        items, (i, j) = data.threshold_items, data.pairs
        tau = model.thresholds.values(of_thresholds)
        self.thresholds = (tau - self.means[items]) / self.sd[items]
        self.rho = implied.sigma[i, j] / (self.sd[i] * self.sd[j])
        self.residuals = data.moments - np.concatenate([self.thresholds, self.rho])
        self.value = -float(self.weights @ self.residuals**2) / 2 if is_defined else -np.inf

    def moved(self, step: Array) -> "WeightedSquares":
        return WeightedSquares(self.model, self.data, self.theta + step)

    def gradient(self) -> Array:
        of_thresholds, of_pairs = self._blocks
        pull, t = self.weights * self.residuals, self.data.n_thresholds
        gradient = pull[:t] @ of_thresholds
        gradient[: of_pairs.shape[1]] += pull[t:] @ of_pairs
        return gradient

    def approximate_information(self) -> Array:
        """Return D' W D, as the Gauss-Newton method uses."""
        of_thresholds, of_pairs = self._blocks
        root, t, q = np.sqrt(self.weights)[:, None], self.data.n_thresholds, of_pairs.shape[1]
        of_thresholds, of_pairs = root[:t] * of_thresholds, root[t:] * of_pairs
        information = of_thresholds.T @ of_thresholds
        information[:q, :q] += of_pairs.T @ of_pairs
        return information

    def observed_information(self) -> Array:
        return self.approximate_information() - self._curvature()

    def jacobian(self) -> Array:
        """Return the (moments, parameters) derivatives of the standardised moments."""
        of_thresholds, of_pairs = self._blocks
        result = np.zeros((len(self.residuals), len(self.theta)))
        result[: len(of_thresholds)] = of_thresholds
        result[len(of_thresholds) :, : of_pairs.shape[1]] = of_pairs
        return result

    def cell_derivatives(self, cells: Cells) -> tuple[Array, Array, Array]:
        """Return the derivatives of the thresholds, correlations and log d in each cell."""
        items, (i, j) = self.data.threshold_items, self.data.pairs
        u, v = (vectors / self.sd[:, None] for vectors in self.implied.directions(cells))
        of_means = u * np.where(cells.is_path, self.means[cells.column], 0)  # d mu = B dA mu.
        of_thresholds, of_pairs = -of_means[items], u[i] * v[j] + v[i] * u[j]
        if self.model.unit_variances:
            return of_thresholds, of_pairs, np.zeros_like(u)
        of_log_sd = u * v
        of_thresholds -= self.thresholds[:, None] * of_log_sd[items]
        of_pairs -= self.rho[:, None] * (of_log_sd[i] + of_log_sd[j])
        return of_thresholds, of_pairs, of_log_sd

    def correlations(self) -> Array:
        return self._symmetric(self.rho) + np.eye(len(self.sd))

    def estimate(self) -> GroupEstimate:
        """Return the fitted model, with any residual variances that follow from d = 1."""
        implied, cells, p = self.implied, self.model.cells, len(self.sd)
        if self.model.unit_variances:
            fixed, of_items = cells.fixed.copy(), cells.is_variance & (cells.row < p)
            fixed[of_items] += 1 - implied.sigma.diagonal()[cells.row[of_items]]
            implied = Implied(replace(cells, fixed=fixed), implied.theta)
        return GroupEstimate(implied, self.means, self.n, np.zeros(p), self.data.matrix)

    @cached_property
    def _in_cell_parameters(self) -> list[Array]:
        free = self.model.cells.free
        return [free.per_parameter(part) for part in self.cell_derivatives(free)]

    @cached_property
    def _blocks(self) -> tuple[Array, Array]:
        """The thresholds' Jacobian, and that of the correlations, which only cells can move."""
        model, items = self.model, self.data.threshold_items
        in_cells, of_pairs, _ = self._in_cell_parameters
        effects = self.implied.b[:, model.intercepts.variable] @ model.intercepts.constraint_matrix
        in_locations = np.hstack([-effects[items], model.thresholds.constraint_matrix])
        return np.hstack([in_cells, in_locations / self.sd[items, None]]), of_pairs

    def _curvature(self) -> Array:
        """Return the sum of the moments' second derivatives, each times its weighted residual.

        A moment is f = N exp(-L), where N is its numerator and L the log of its denominator, so
        d2f = exp(-L) d2N - df dL' - dL df' - f dL dL' - f d2L. For one item,
        d2 log d = d2Sigma_ii / (2 Sigma_ii) - 2 (d log d)(d log d)'.
        """
        data, free, q = self.data, self.model.cells.free, self.model.cells.n_parameters
        items, (i, j), p = data.threshold_items, data.pairs, len(self.sd)
        on_thresholds, on_pairs = np.split(self.weights * self.residuals, [data.n_thresholds])
        result = -self._curvature_of_means(np.bincount(items, on_thresholds, p) / self.sd)
        on_sigma = self._symmetric(on_pairs)
        if not self.model.unit_variances:
            of_thresholds, of_pairs = self._blocks
            of_log_sd = self._in_cell_parameters[2]
            cross = (of_thresholds.T * on_thresholds) @ of_log_sd[items]
            cross[:q] += (of_pairs.T * on_pairs) @ (of_log_sd[i] + of_log_sd[j])
            result[:, :q] -= cross
            result[:q] -= cross.T
            shared = self._symmetric(on_pairs * self.rho)
            totals = shared.sum(axis=1) + np.bincount(items, on_thresholds * self.thresholds, p)
            result[:q, :q] += of_log_sd.T @ (np.diag(totals) - shared) @ of_log_sd
            on_sigma -= np.diag(totals)
        g = on_sigma / np.outer(self.sd, self.sd)
        result[:q, :q] += free.constrained(self.implied.second_derivative(free, g))
        return result

    def _curvature_of_means(self, g: Array) -> Array:
        """Return the Hessian of g' mu. With y = B' g, its slope in the path (i, j) is y_i mu_j."""
        result, free = np.zeros((len(self.theta),) * 2), self.model.cells.free
        b, intercepts, q = self.implied.b, self.model.intercepts, free.n_parameters
        if not len(intercepts.variable):
            return result
        through = ((g @ b[: len(g)])[free.row] * free.is_path)[:, None] * b[free.column]
        chained = through[:, free.row] * (self.means[free.column] * free.is_path)
        result[:q, :q] = free.constrained(chained + chained.T)
        own = slice(q, q + intercepts.n_parameters)
        mixed = through[:, intercepts.variable] @ intercepts.constraint_matrix
        result[:q, own] = free.constraint_matrix.T @ mixed
        result[own, :q] = result[:q, own].T
        return result

    def _symmetric(self, of_pairs: Array) -> Array:
        (i, j), matrix = self.data.pairs, np.zeros((len(self.sd),) * 2)
        matrix[i, j] = matrix[j, i] = of_pairs
        return matrix
