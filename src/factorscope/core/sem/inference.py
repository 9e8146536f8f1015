"""Score tests and robust corrections for a fitted covariance structure."""

from typing import NamedTuple

import numpy as np

from factorscope.core.blocks import add_up, row_blocks
from factorscope.core.linalg import Array, to_correlation
from factorscope.core.sem.information import generalised_inverse
from factorscope.core.sem.objective import Evaluation
from factorscope.core.sem.ram import Cells

_CELLS_AT_ONCE = 150  # Only the diagonal of the extra cells' information is needed.


class Sandwich(NamedTuple):
    trace: float  # tr(U Gamma): the scaling factor times the degrees of freedom.
    covariance: Array  # (parameters, parameters)


def modification_indices(fit: Evaluation, extra: Cells) -> tuple[Array, Array]:
    """Return each extra cell's score statistic and expected change; NaN if it is not identified.

    They are g^2 / d and g / d (Sorbom 1989), where g is the cell's gradient and d is its
    information given the free parameters f: d = I[x, x] - I[x, f] inv(I[f, f]) I[f, x].
    """
    (free_u, free_v), (u, v) = fit.directions, fit.implied.directions(extra)
    inverse, q = generalised_inverse(fit.expected_information()), free_u.shape[1]
    partial_information = np.empty(u.shape[1])
    for start in range(0, u.shape[1], _CELLS_AT_ONCE):
        some = slice(start, start + _CELLS_AT_ONCE)
        joint = fit.point.expected_information(
            np.hstack([free_u, u[:, some]]), np.hstack([free_v, v[:, some]])
        )
        own, cross = joint.diagonal()[q:], joint[q:, :q] @ fit.free.constraint_matrix
        partial = own - np.vecdot(cross @ inverse, cross)
        partial_information[some] = np.where(partial > 1e-8 * own, partial, np.nan)
    gradient = fit.point.gradient(u, v)
    return gradient**2 / partial_information, gradient / partial_information


def satorra_bentler(fit: Evaluation, values: Array) -> Sandwich:
    """Return the corrections of Satorra and Bentler (1994), for complete (rows, p) values.

    With the weight matrix V, the Jacobian Delta and the fourth moments Gamma,
    U = V - V Delta inv(Delta' V Delta) Delta' V. Gamma, which has p^4 entries, is never formed:
    Delta' V Gamma V Delta is the covariance of the rows' scores, and
    tr(V Gamma) = [mean(d^4) - tr(P S P S)] / 2 for the rows' Mahalanobis distances d.
    """
    n, precision = len(values), fit.point.precision

    def of_rows(rows: slice) -> tuple[float, Array, Array]:
        deviations = values[rows] - fit.point.mean
        squared_distances = np.vecdot(deviations @ precision, deviations)
        scores = fit.casewise_scores(values[rows])
        return (squared_distances**2).sum(), scores.sum(axis=0), scores.T @ scores

    fourth_powers, sums, products = add_up(of_rows, row_blocks(n, len(fit.free.row)))
    meat = products - np.outer(sums, sums) / n
    bread = generalised_inverse(fit.expected_information())
    ps = precision @ fit.point.data.covariance
    trace_v_gamma = (fourth_powers / n - np.vdot(ps, ps.T)) / 2
    return Sandwich(float(trace_v_gamma - np.vdot(bread, meat)), bread @ meat @ bread)


def independence_scaling(values: Array, mean: Array, covariance: Array) -> float:
    """Return the independence model's scaling factor: the mean variance of z_i z_j, for i < j."""
    n, p = values.shape

    def of_rows(rows: slice) -> list[Array]:
        # Over i != j, the sum of z_i^2 z_j^2 is (sum of z^2)^2 less the sum of z^4.
        squares = (values[rows] - mean) ** 2 / covariance.diagonal()
        return [(squares.sum(axis=1) ** 2).sum() - np.vdot(squares, squares)]

    [squared_products] = add_up(of_rows, row_blocks(n, p))
    squared_correlations = (to_correlation(covariance) ** 2).sum() - p
    return float(squared_products / n - squared_correlations) / (p * (p - 1))
