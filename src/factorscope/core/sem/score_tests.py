"""Score tests: how much a fit would gain from freeing a cell, or from releasing an equality.

For extra parameters x with the gradient g, the statistic is g' inv(D) g (Sorbom 1989), where D is
their information given the free parameters f: D = I[x, x] - I[x, f] inv(I[f, f]) I[f, x].
"""

from collections.abc import Sequence

import numpy as np

from factorscope.core.linalg import Array
from factorscope.core.sem.information import generalised_inverse
from factorscope.core.sem.objective import Evaluation
from factorscope.core.sem.ram import Cells
from factorscope.core.sem.structure import Structure

_CELLS_AT_ONCE = 150  # Only the diagonal of the extra cells' information is needed.
_IDENTIFIED = 1e-8  # The least share of its information that an extra parameter must keep.


def modification_indices(fit: Evaluation, extra: Cells, inverse: Array) -> tuple[Array, Array]:
    """Return each extra cell's statistic and expected change; NaN if it is not identified.

    `inverse` is this group's block of the inverse of the model's expected information.
    """
    (free_u, free_v), (u, v) = fit.directions, fit.implied.directions(extra)
    w, q = fit.mean_directions(extra), free_u.shape[1]
    weighted_w = fit.point.mean_information @ w
    partial_information = np.empty(u.shape[1])
    for start in range(0, u.shape[1], _CELLS_AT_ONCE):
        some = slice(start, start + _CELLS_AT_ONCE)
        joint = fit.point.expected_information(
            np.hstack([free_u, u[:, some]]), np.hstack([free_v, v[:, some]])
        )
        own = joint.diagonal()[q:] + np.vecdot(w[:, some].T, weighted_w[:, some].T)
        cross = fit.per_parameter(joint[q:, :q]) + weighted_w[:, some].T @ fit.mean_jacobian
        partial = own - np.vecdot(cross @ inverse, cross)
        partial_information[some] = np.where(partial > _IDENTIFIED * own, partial, np.nan)
    gradient = fit.point.gradient(u, v) + fit.point.mean_score @ w
    return gradient**2 / partial_information, gradient / partial_information


def release_tests(
    structure: Structure,
    gradients: Sequence[Array],
    informations: list[Array],
    entries: list[tuple[int, ...]],
) -> Array:
    """Return a statistic per equality, from each group's own gradient and information.

    A release gives each group but the first a parameter of its own. NaN means that the model
    would not be identified then.
    """
    inverse = generalised_inverse(structure.pooled_matrix(informations))
    statistics = np.full(len(entries), np.nan)
    for number, entry in enumerate(entries):
        released = [(group, own) for group, own in enumerate(entry) if own >= 0][1:]
        if not released:
            continue
        sds = np.sqrt([informations[group][own, own] for group, own in released])
        gradient = np.array([gradients[group][own] for group, own in released]) / sds
        cross = np.zeros((len(released), len(inverse)))
        for row, (group, own) in enumerate(released):
            np.add.at(cross[row], structure.places[group], informations[group][own] / sds[row])
        partial = np.eye(len(released)) - cross @ inverse @ cross.T
        if np.linalg.eigvalsh(partial)[0] > _IDENTIFIED:
            statistics[number] = gradient @ np.linalg.solve(partial, gradient)
    return statistics
