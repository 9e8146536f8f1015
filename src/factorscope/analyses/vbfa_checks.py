"""What can be wrong with a variational fit's design, or with where its anchors ended."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from factorscope.core.linalg import Array
from factorscope.core.sem.information import null_space
from factorscope.errors import listing

_SALIENT, _NEGLIGIBLE = 0.3, 0.1


class Fault(NamedTuple):
    status: str
    advice: str


def rotatable_factors(q: Array, orthogonal: bool) -> Array:
    """Return the factors that can be rotated without changing any cell coded 0 or -1.

    A small rotation changes the loadings L by L A, where A is zero on its diagonal, and
    antisymmetric for orthogonal factors. Column k of A must send the rows of L that are not
    anchors of k to zero. Whether it can is the same for nearly all L, so random values serve.
    """
    if not (q == 1).any():
        return np.empty(0, dtype=int)
    generic = np.random.default_rng(0).uniform(0.5, 1.5, q.shape) * (q != 0)
    k = q.shape[1]
    held = [generic * (q[:, [column]] != 1) for column in range(k)]
    others = [np.delete(rows, column, axis=1) for column, rows in enumerate(held)]
    loose = np.flatnonzero([k > 1 and null_space(rows.T @ rows).size for rows in others])
    if not orthogonal:
        return loose
    if len(loose) < 2:
        return loose[:0]
    # Turning the plane of a and b adds column a to b, and takes column b from a.
    a, b = (loose[side] for side in np.triu_indices(len(loose), 1))
    information = np.zeros((len(a), len(a)))
    for column in loose:
        change = held[column][:, a] * (b == column) - held[column][:, b] * (a == column)
        information += change.T @ change
    turning = (null_space(information) ** 2).sum(axis=1) > 1e-8
    return np.union1d(a[turning], b[turning])


def anchor_faults(q: pd.DataFrame, loadings: Array) -> list[Fault]:
    """Name the anchors that ended on another factor, lost theirs, or oppose each other.

    A factor without open cells is a plain list of its items, which may be keyed either way.
    """
    codes, size, faults = q.to_numpy(), np.abs(loadings), []
    on_open_cells = size * (codes == -1)
    for k in np.flatnonzero((codes == 1).any(axis=0) & (codes == -1).any(axis=0)):
        factor, anchors = q.columns[k], codes[:, k] == 1
        moved = anchors & (on_open_cells.max(axis=1) > np.maximum(size[:, k], _SALIENT))
        strongest = size[anchors, k].max()
        if moved.any():
            homes = (
                f"{q.index[j]} on {q.columns[on_open_cells[j].argmax()]}"
                for j in np.flatnonzero(moved)
            )
            advice = (
                f"Anchors of {factor} load more on another factor: {listing(homes)}. "
                f"{factor} may not mean what its name says; choose other anchors, or more."
            )
            faults.append(Fault("anchors ended elsewhere", advice))
        elif strongest < _SALIENT and on_open_cells[:, k].max() > max(2 * strongest, _SALIENT):
            advice = (
                f"The anchors of {factor} ({listing(q.index[anchors])}) barely load on it, and "
                "other items define it. Choose other anchors, or more."
            )
            faults.append(Fault("anchors ended elsewhere", advice))
        forward, backward = (anchors & (way * loadings[:, k] > _NEGLIGIBLE) for way in (1, -1))
        if forward.any() and backward.any():
            advice = (
                f"The anchors of {factor} oppose each other: it points the way of "
                f"{listing(q.index[forward])} and against {listing(q.index[backward])}. "
                "Reverse the items of one side, or leave them open."
            )
            faults.append(Fault("anchors oppose each other", advice))
    return faults
