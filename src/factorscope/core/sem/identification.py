"""Which parameters the data cannot determine.

A model is locally identified if its Jacobian J has full rank (Rothenberg 1971) at a typical point.
J' J has the same rank, and is taken in units of the variables' SDs.
"""

from collections.abc import Sequence

import numpy as np

from factorscope.core.linalg import Array
from factorscope.core.sem.information import null_space, trace_products
from factorscope.core.sem.ram import Cells, Implied
from factorscope.core.sem.start import starting_values
from factorscope.core.sem.structure import GroupStructure, Structure


def unidentified_parameters(
    structure: Structure,
    covariances: Sequence[Array] | None = None,
    together: Sequence[Array] | None = None,
) -> Array:
    """Return the numbers of the parameters that can move without changing what the model implies.

    `covariances` has each group's observed matrix, which only sets the units. `together` has each
    group's (p, p) mask of the pairs that are ever observed together; by default all are.
    """
    if covariances is None:
        covariances = [0.3 + 0.7 * np.eye(structure.groups[0].cells.n_items)]
    rng, covariance = np.random.default_rng(0), np.mean(covariances, axis=0)
    cells = [group.cells.given(covariance, group.n_covariates) for group in structure.groups]
    theta = np.empty(structure.n_parameters)
    for group, own, places in zip(structure.groups, cells, structure.places, strict=True):
        theta[places] = _generic_point(group, own, covariance, rng)
    if together is None:
        together = [np.ones(covariance.shape, dtype=bool)] * len(cells)
    groups = zip(structure.groups, cells, structure.places, together, strict=True)
    products = [_products(group, own, theta[places], mask) for group, own, places, mask in groups]
    return np.flatnonzero((null_space(structure.pooled_matrix(products)) ** 2).sum(axis=1) > 1e-8)


def _generic_point(
    group: GroupStructure, cells: Cells, covariance: Array, rng: np.random.Generator
) -> Array:
    """Move off the zeros and equalities that starting values have and a typical point does not."""
    theta = starting_values(cells, covariance)
    sds = np.nan_to_num(Implied(cells, theta).sds, nan=1)
    units = cells.pooled(cells.units(sds))
    stretch, offset = rng.uniform(0.05, 0.3, (2, len(theta)))
    parts = [np.where(np.abs(theta) < 0.01 * units, offset * units, theta * (1 + stretch))]
    for locations in (group.intercepts, group.thresholds):
        k = locations.constraint_matrix
        parts.append(rng.uniform(-1, 1, k.shape[1]) * (sds[locations.variable] @ k) / k.sum(axis=0))
    return np.concatenate(parts)


def _products(group: GroupStructure, cells: Cells, theta: Array, together: Array) -> Array:
    """Return J' J for one group's covariances and means, or correlations and thresholds."""
    of_cells, of_intercepts, of_thresholds = group.split(theta)
    implied, free, p, q = Implied(cells, of_cells), cells.free, cells.n_items, len(of_cells)
    is_ordinal = group.thresholds.variable.size > 0
    sds = np.ones(p) if group.unit_variances else np.sqrt(np.abs(implied.sigma.diagonal()))
    u, v = (direction / sds[:, None] for direction in implied.directions(free))
    # An ordinal item shows no variance, so its SD divides its moments. This is d ln(SD).
    stretch = u * v if is_ordinal and not group.unit_variances else np.zeros_like(u)

    products = np.zeros((len(theta), len(theta)))
    if together.all() and not is_ordinal:
        products[:q, :q] = free.constrained(trace_products(u, v, np.eye(p)))
    else:
        i, j = np.nonzero(np.triu(together, 1 if is_ordinal else 0))
        correlations = (implied.sigma[i, j] / (sds[i] * sds[j]))[:, None]
        jacobian = _difference(u[i] * v[j] + v[i] * u[j], correlations * (stretch[i] + stretch[j]))
        products[:q, :q] = free.constrained(jacobian.T @ jacobian)
    if len(theta) == q and not (is_ordinal or group.intercepts.variable.size):
        return products

    intercepts, thresholds = group.intercepts, group.thresholds
    effects = implied.b[:, intercepts.variable]
    means = effects @ intercepts.values(of_intercepts)
    in_cells = u * (free.is_path * means[free.column])
    in_intercepts = effects[:p] @ intercepts.constraint_matrix / sds[:, None]
    if is_ordinal:  # The moments are (mean - threshold) / SD.
        item = thresholds.variable
        moments = (means[item] - thresholds.values(of_thresholds)) / sds[item]
        in_cells = _difference(in_cells[item], moments[:, None] * stretch[item])
        in_thresholds = -thresholds.constraint_matrix / sds[item, None]
        jacobian = np.hstack([free.per_parameter(in_cells), in_intercepts[item], in_thresholds])
    else:
        jacobian = np.hstack([free.per_parameter(in_cells), in_intercepts])
    return products + jacobian.T @ jacobian


def _difference(a: Array, b: Array) -> Array:
    """Subtract, with an exact 0 where only rounding is left: ranks are taken at a unit diagonal."""
    return np.where(np.isclose(a, b, rtol=1e-10, atol=0), 0, a - b)
