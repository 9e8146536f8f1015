"""Corrections of normal-theory tests and standard errors for data that are not normal.

Each gives a sandwich covariance matrix, and tr(U Gamma): the mean of a true model's statistic,
which is its scaling factor times its degrees of freedom. Covariates are taken as fixed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from factorscope.core.blocks import add_up, row_blocks
from factorscope.core.linalg import Array
from factorscope.core.sem.fitted import Sum
from factorscope.core.sem.information import generalised_inverse, inverse
from factorscope.core.sem.likelihood import Likelihood
from factorscope.core.sem.means import WithMeans
from factorscope.core.sem.normal_data import NormalData
from factorscope.core.sem.objective import Evaluation
from factorscope.core.sem.ram import Cells
from factorscope.core.sem.structure import Structure


class Sandwich(NamedTuple):
    trace: float
    covariance: Array  # (parameters, parameters)


def satorra_bentler(fit: Sum[Evaluation], data: Sequence[NormalData]) -> Sandwich:
    """Return the corrections of Satorra and Bentler (1994), for complete rows.

    With the weight matrix V, the Jacobian Delta and the fourth moments Gamma,
    U = V - V Delta inv(Delta' V Delta) Delta' V.
    """
    structure = fit.structure
    terms = [
        _fourth_moments(part, own, group.n_covariates)
        for part, own, group in zip(fit.parts, data, structure.groups, strict=True)
    ]
    meat = structure.pooled_matrix([own for _, own in terms])
    information = structure.pooled_matrix([part.expected_information() for part in fit.parts])
    bread = generalised_inverse(information)
    trace = sum(own for own, _ in terms) - np.vdot(bread, meat)
    return Sandwich(float(trace), bread @ meat @ bread)


def _fourth_moments(fit: Evaluation, data: NormalData, n_covariates: int) -> tuple[float, Array]:
    """Return tr(V Gamma) and n Delta' V Gamma V Delta, without Gamma, which has p^4 entries.

    Gamma is the covariance of y - x and y y' - x x', for a row's deviations y and their regression
    x on the covariates. With Z = y y' - x x', the first is the variance of P Z in the norm
    tr(P Z P Z) / 2, and the second is the covariance of the rows' scores.
    """
    n, precision, (u, v) = data.n, fit.point.precision, fit.directions
    covariates = slice(len(precision) - n_covariates, None)
    slopes = np.linalg.solve(data.covariance[covariates, covariates], data.covariance[covariates])

    def of_rows(rows: slice) -> tuple[float, Array, Array]:
        y = data.rows[rows] - data.mean
        x = y[:, covariates] @ slopes
        py, px = y @ precision, x @ precision
        squares = np.vecdot(py, y) ** 2 - 2 * np.vecdot(py, x) ** 2 + np.vecdot(px, x) ** 2
        in_cells = (py @ u) * (py @ v)
        if n_covariates:
            in_cells -= (px @ u) * (px @ v)
        scores = fit.per_parameter(in_cells) + (py - px) @ fit.mean_jacobian
        return squares.sum(), scores.sum(axis=0), scores.T @ scores

    squares, sums, products = add_up(of_rows, row_blocks(n, u.shape[1]))
    pz = precision @ (data.covariance - data.covariance[:, covariates] @ slopes)
    trace = (squares / n - np.vdot(pz, pz.T)) / 2
    if isinstance(fit, WithMeans):
        trace += pz.trace()
    return float(trace), products - np.outer(sums, sums) / n


def score_products(fit: Evaluation, values: Array) -> Array:
    """Return the sum over rows of the outer products of their scores."""

    def of_rows(rows: slice) -> list[Array]:
        scores = fit.casewise_scores(values[rows])
        return [scores.T @ scores]

    return add_up(of_rows, row_blocks(len(values), len(fit.free.row), 512))[0]


def with_intercepts(fit: Sum[Evaluation]) -> Sum[Evaluation]:
    """Make free means parameters, numbered after all others."""
    parts, places, count = [], [], fit.structure.n_parameters
    for part, group, own in zip(fit.parts, fit.structure.groups, fit.structure.places, strict=True):
        full = (
            part
            if isinstance(part, WithMeans)
            else WithMeans.of_free_means(part, group.n_covariates)
        )
        added = len(full.theta) - len(own)
        parts.append(full)
        places.append(np.append(own, count + np.arange(added)))
        count += added
    return Sum(Structure(fit.structure.groups, tuple(places)), tuple(parts))


def baseline_fit(data: NormalData, n_covariates: int) -> Evaluation:
    """Return the fit in which the items are uncorrelated with everything."""
    p = len(data.mean)
    items = np.arange(p - n_covariates)
    cells = Cells.all_free(p, p, np.zeros(len(items), dtype=bool), items, items)
    variances = data.answer_sds[items] ** 2
    return Evaluation.at(cells.given(data.covariance, n_covariates), data.likelihood, variances)


@dataclass(frozen=True)
class Saturated:
    """One group's unrestricted model, with the information A and the scores' products B.

    Its parameters are the covariances, then the means, but for those of the covariates alone and
    of pairs that are never observed together.
    """

    data: NormalData
    n_covariates: int

    @cached_property
    def _cells(self) -> Cells:
        p = len(self.data.mean)
        row, column = np.triu_indices(p)
        is_free = (row < p - self.n_covariates) & self.data.together[row, column]
        fixed = np.where(is_free, np.nan, self.data.covariance[row, column])
        parameter = np.where(is_free, is_free.cumsum() - 1, -1)
        return Cells(p, p, np.zeros(len(row), dtype=bool), row, column, fixed, parameter)

    def _fit(self, likelihood: Likelihood) -> WithMeans:
        free = self._cells.free
        theta = self.data.covariance[free.row, free.column]
        state = Evaluation.at(self._cells, likelihood, theta, self.data.mean)
        return WithMeans.of_free_means(state, self.n_covariates)

    @cached_property
    def _observed(self) -> WithMeans:
        return self._fit(self.data.likelihood)

    @cached_property
    def information(self) -> Array:
        return self._observed.observed_information()

    @cached_property
    def inverse_information(self) -> Array:
        return inverse(self.information)

    @cached_property
    def products(self) -> Array:
        return score_products(self._observed, self.data.rows)

    @cached_property
    def complete_information(self) -> Array:
        """What A would be without holes."""
        data = self.data
        return self._fit(Likelihood(data.n, data.mean, data.covariance)).expected_information()

    @cached_property
    def complete_terms(self) -> tuple[float, Array]:
        """tr(C Gamma) and B inv(A), for the complete information C and Gamma = inv(A) B inv(A)."""
        ratio = self.products @ self.inverse_information
        return float(np.vdot(self.inverse_information @ self.complete_information, ratio)), ratio

    def jacobian(self, fit: Evaluation) -> Array:
        """Return the derivatives of these parameters in those of a model with intercepts."""
        (u, v), i, j = fit.directions, self._cells.free.row, self._cells.free.column
        n_items = len(u) - self.n_covariates
        of_covariances = fit.per_parameter(u[i] * v[j] + v[i] * u[j])
        return np.vstack([of_covariances, fit.mean_jacobian[:n_items]])

    def trace(self, with_means: bool) -> float:
        """Return tr(inv(A) B). For complete rows it follows from their Mahalanobis distances."""
        if self.data.has_holes:
            return float(np.vdot(self.inverse_information, self.products))
        data, n_items = self.data, len(self.data.mean) - self.n_covariates
        deviations, own = data.rows - data.mean, slice(n_items, None)
        of_all = _fourth_power_of_distance(deviations, data.covariance)
        of_covariates = _fourth_power_of_distance(deviations[:, own], data.covariance[own, own])
        return (of_all - of_covariates - n_items) / 2 + (n_items if with_means else 0)

    def baseline_trace(self, with_means: bool) -> float:
        """Return the same trace for uncorrelated items: (kurtosis - 1) / 2 each, and 1 per mean."""
        values = self.data.rows[:, : len(self.data.mean) - self.n_covariates]
        squares = (values - np.nanmean(values, axis=0)) ** 2
        kurtosis = np.nanmean(squares**2, axis=0) / np.nanmean(squares, axis=0) ** 2
        return float((kurtosis - 1).sum() / 2 + (len(kurtosis) if with_means else 0))


def _fourth_power_of_distance(deviations: Array, covariance: Array) -> float:
    return float((np.vecdot(deviations @ inverse(covariance), deviations) ** 2).mean())


def huber_white(fit: Sum[Evaluation], saturated: Sequence[Saturated], bread: Array) -> Sandwich:
    """Return the sandwich, with the trace of Yuan and Bentler (2000) in the form of Mplus.

    That is tr(inv(A) B) of the saturated model less that of this one, whose inv(A) is `bread`.
    """
    pairs = list(zip(fit.parts, saturated, strict=True))
    meat = fit.structure.pooled_matrix([score_products(part, own.data.rows) for part, own in pairs])
    unrestricted = sum(own.trace(isinstance(part, WithMeans)) for part, own in pairs)
    return Sandwich(float(unrestricted - np.vdot(bread, meat)), bread @ meat @ bread)


def complete_data_trace(fit: Sum[Evaluation], saturated: Sequence[Saturated]) -> float:
    """Return the mean of a true model's complete-data statistic at the FIML estimates.

    The residuals are (I - H) e, where the saturated estimates' errors e have the covariance Gamma
    and H = Delta inv(Delta' A Delta) Delta' A. So the mean is tr[C (I - H) Gamma (I - H)']
    (Zhang and Savalei 2023).
    """
    total, terms = 0.0, []
    for part, own in zip(fit.parts, saturated, strict=True):
        delta, (trace, ratio) = own.jacobian(part), own.complete_terms
        c_delta = own.complete_information @ delta
        total += trace
        right = (own.information @ delta, own.products @ delta, c_delta, ratio @ c_delta)
        terms.append([delta.T @ matrix for matrix in right])
    a, b, c, mixed = (fit.structure.pooled_matrix(list(own)) for own in zip(*terms, strict=True))
    bread = generalised_inverse(a)
    return float(total - 2 * np.vdot(bread, mixed) + np.vdot(bread @ b, c @ bread))
