"""Which parameters the covariances cannot determine, and the signs that they leave open."""

import numpy as np

from factorscope.core.linalg import Array
from factorscope.core.sem.information import null_space, trace_products
from factorscope.core.sem.ram import Cells, Implied


def unidentified_parameters(cells: Cells, theta: Array) -> Array:
    """Return the numbers of those that can move, near `theta`, without changing Sigma.

    A model is locally identified if its Jacobian has full rank (Rothenberg 1971). The information
    has the Jacobian's rank under any definite weight matrix, so a diagonal one serves.
    """
    implied = Implied(cells, _generic_point(cells, theta))
    weight = np.diag(1 / np.abs(implied.sigma.diagonal()))
    information = cells.free.constrained(trace_products(*implied.directions(cells.free), weight))
    return np.flatnonzero((null_space(information) ** 2).sum(axis=1) > 1e-8)


def _generic_point(cells: Cells, theta: Array) -> Array:
    """Move off the zeros and equalities that starting values have and a typical point does not."""
    variances = np.abs(Implied(cells, theta).c.diagonal())
    units = cells.pooled(cells.units(np.sqrt(np.where(variances > 0, variances, 1))))
    stretch, offset = np.random.default_rng(0).uniform(0.05, 0.3, (2, len(theta)))
    return np.where(np.abs(theta) < 0.01 * units, offset * units, theta * (1 + stretch))


def first_loadings_positive(cells: Cells, theta: Array) -> Array:
    """Reverse each factor whose first loading is negative, unless a constraint sets its sign."""
    values = cells.values(theta)
    for factor in cells.factors_upwards:
        first_is_negative = (values[cells.loadings_of(factor)][:1] < 0).any()
        changes_sign = (cells.row == factor) != (cells.column == factor)
        if first_is_negative and not (cells.is_tied & changes_sign).any():
            values[changes_sign] *= -1
    return cells.pooled(values)
