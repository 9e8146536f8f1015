"""The direction of each factor, which the data leave open."""

import numpy as np

from factorscope.core.linalg import Array
from factorscope.core.sem.structure import GroupStructure, Structure


def positive_signs(structure: Structure, theta: Array) -> Array:
    """Reverse each factor whose first loading is negative, unless a constraint sets its sign.

    Groups whose equalities tie a factor's direction together are reversed as one, after the first.
    """
    theta, groups = theta.copy(), structure.groups
    entries = [_entries(group, own) for group, own in zip(groups, structure.places, strict=True)]
    parameter = np.concatenate([numbers for numbers, _ in entries])
    fixed = np.concatenate([values for _, values in entries])
    group_of = np.repeat(np.arange(len(groups)), [len(numbers) for numbers, _ in entries])

    for factor in groups[0].cells.factors_upwards:
        changes_sign = np.concatenate([_changes_sign(group, factor) for group in groups])
        for g, group in enumerate(groups):
            first = entries[g][0][np.flatnonzero(group.cells.loadings_of(factor))[:1]]
            if not (theta[first[first >= 0]] < 0).any():
                continue
            linked = np.array([g])
            for _ in groups:
                reversed_ = changes_sign & np.isin(group_of, linked)
                numbers = np.unique(parameter[reversed_ & (parameter >= 0)])
                is_touched = np.isin(parameter, numbers)
                linked = np.unique(group_of[is_touched])
            is_tied = (is_touched & ~reversed_).any() or np.nan_to_num(fixed[reversed_]).any()
            if linked[0] == g and not is_tied:
                theta[numbers] *= -1
    return theta


def _entries(group: GroupStructure, places: Array) -> tuple[Array, Array]:
    """Return the model's parameter (or -1) and the fixed value of each cell and intercept."""
    cells, intercepts = group.cells, group.intercepts
    own = np.where(intercepts.parameter < 0, -1, intercepts.parameter + cells.n_parameters)
    parameter = np.append(places, -1)[np.append(cells.parameter, own)]
    return parameter, np.append(cells.fixed, intercepts.fixed)


def _changes_sign(group: GroupStructure, factor: int) -> Array:
    of_cells = (group.cells.row == factor) != (group.cells.column == factor)
    return np.append(of_cells, group.intercepts.variable == factor)
