"""Starting values for an ordinal fit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from factorscope.core.linalg import Array, smooth
from factorscope.core.sem.ordinal import OrdinalData
from factorscope.core.sem.ram import Cells
from factorscope.core.sem.start import past_markers, starting_values
from factorscope.core.sem.structure import GroupStructure, Structure
from factorscope.core.sem.wls_objective import WeightedSquares


def ordinal_start(structure: Structure, data: Sequence[OrdinalData]) -> Array:
    """Start each group from the pooled correlations, so that their factors point the same way."""
    pooled = np.average([group.matrix for group in data], axis=0, weights=[g.n for g in data])
    [correlations], _ = smooth(pooled[None], floor=0.05)
    starts = [
        _group_start(model, group, correlations)
        for model, group in zip(structure.groups, data, strict=True)
    ]
    shares = structure.pooled_vector([np.ones(len(own)) for own in starts])
    return structure.pooled_vector(starts) / shares


def _group_start(model: GroupStructure, data: OrdinalData, correlations: Array) -> Array:
    cells, q, p = model.cells, model.cells.n_parameters, len(correlations)
    residuals = cells.is_variance & (cells.row < p)
    sd = np.ones(p)
    if not model.unit_variances:  # A typical item's residual variance is half of its whole.
        given = cells.fixed[residuals]
        sd[cells.row[residuals]] = np.sqrt(2 * np.where(given > 0, given, 1))
    continuous = _freed(cells, residuals & (cells.parameter < 0))
    covariance = correlations * np.outer(sd, sd)
    theta = np.zeros(model.n_parameters)
    theta[:q] = past_markers(continuous, covariance, starting_values(continuous, covariance))[:q]

    point, items = WeightedSquares(model, data, theta), data.threshold_items
    observed = np.clip(data.moments[: data.n_thresholds], -4, 4)
    tau, entries = (
        observed * point.sd[items] + point.means[items],
        model.thresholds.constraint_matrix,
    )
    theta[q + model.intercepts.n_parameters :] = tau @ entries / entries.sum(axis=0)
    return theta


def _freed(cells: Cells, which: Array) -> Cells:
    """Give some fixed cells parameters, numbered after the others."""
    parameter = cells.parameter.copy()
    parameter[which] = cells.n_parameters + np.arange(which.sum())
    return replace(cells, fixed=np.where(which, np.nan, cells.fixed), parameter=parameter)
