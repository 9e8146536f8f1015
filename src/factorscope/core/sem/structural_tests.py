"""Score tests and robust corrections for a fitted covariance structure."""

import numpy as np

from factorscope.core.blocks import add_up, row_blocks
from factorscope.core.linalg import Array, to_correlation
from factorscope.core.sem.information import generalised_inverse
from factorscope.core.sem.structural import Cells, Optimum


def modification_indices(fit: Optimum, free: Cells, extra: Cells) -> tuple[Array, Array]:
    """Return each extra cell's score statistic and expected change; NaN if it is not identified."""
    own, (u, v) = fit.implied.directions(free), fit.implied.directions(extra)
    inverse, m = generalised_inverse(fit.information(free)), len(free.row)
    left = np.empty(u.shape[1])
    for start in range(0, len(left), 150):
        block = slice(start, start + 150)
        both = fit.point.expected(
            np.hstack([own[0], u[:, block]]), np.hstack([own[1], v[:, block]])
        )
        alone, shared = both.diagonal()[m:], both[m:, :m] @ free.spread
        rest = alone - np.vecdot(shared @ inverse, shared)
        left[block] = np.where(rest > 1e-8 * alone, rest, np.nan)
    gradient = np.einsum("ic,ic->c", u, fit.point.slope @ v)
    return gradient**2 / left, gradient / left


def satorra_bentler(fit: Optimum, free: Cells, values: Array) -> tuple[float, Array]:
    """Return the scaling factor times the degrees of freedom, and the sandwich covariance.

    Both come from each row's scores, without the matrix of fourth moments.
    """
    n, precision = len(values), fit.point.precision
    u, v = fit.implied.directions(free)

    def part(rows: slice) -> tuple[float, Array, Array]:
        y = values[rows] - fit.point.mean
        r = y @ precision
        scores = ((r @ u) * (r @ v)) @ free.spread
        return (np.vecdot(r, y) ** 2).sum(), scores.sum(axis=0), scores.T @ scores

    fourth, total, meat = add_up(part, row_blocks(n, len(free.row)))
    middle = meat - np.outer(total, total) / n
    bread = generalised_inverse(fit.information(free))
    ratio = precision @ fit.point.data.covariance
    trace = (fourth / n - np.vdot(ratio, ratio.T)) / 2 - np.vdot(bread, middle)
    return float(trace), bread @ middle @ bread


def independence_scaling(values: Array, mean: Array, covariance: Array) -> float:
    """Return the independence model's scaling factor: the mean variance of z_i z_j, for i < j."""
    n, p = values.shape

    def part(rows: slice) -> list[Array]:
        squares = (values[rows] - mean) ** 2 / covariance.diagonal()
        return [(squares.sum(axis=1) ** 2).sum() - np.vdot(squares, squares)]

    [fourth] = add_up(part, row_blocks(n, p))
    squared_correlations = (to_correlation(covariance) ** 2).sum() - p
    return float(fourth / n - squared_correlations) / (p * (p - 1))
