"""Say why a correlation matrix is singular."""

import numpy as np

from factorscope.core.linalg import SINGULAR, Array
from factorscope.errors import listing, plural


def singular_cause(matrix: Array, values: Array | None, items: list[str], names: list[str]) -> str:
    """Return a clause that names the cause, then a sentence with the remedy.

    `names` are the items that are part of a dependency, and `values` the rows, if there are any.
    """
    if values is not None:
        distinct = len(np.unique(np.nan_to_num(values, nan=np.inf), axis=0))
        if distinct <= len(items):
            if distinct == len(values):
                return f"{distinct} rows are too few for {len(items)} items. Add rows."
            return (
                f"the {len(values):,} rows are repeats of only {plural(distinct, 'distinct row')},"
                f" too few for {len(items)} items. Check whether rows were copied."
            )
    columns = np.flatnonzero(np.isin(items, names))
    among = matrix[np.ix_(columns, columns)]
    dependent = f"{listing(names)} are linearly dependent"
    copies = np.argwhere(np.triu(1 - np.abs(among) < SINGULAR, 1))
    if len(copies):
        first, second = copies[0]
        kind = "a copy" if among[first, second] > 0 else "a reversed copy"
        return f"{dependent}: {names[second]} is {kind} of {names[first]}. Drop one of them."
    if values is not None:
        answers = values[:, columns]
        sums = answers[~np.isnan(answers).any(axis=1)].sum(axis=1)
        if len(sums) > 1 and np.allclose(sums, sums[0], rtol=1e-9):
            return (
                f"{dependent}: they add up to {round(sums[0], 6) + 0:g} in every row, as ranks and"
                " shares do (ipsative data). Drop one of them; their correlations stay biased"
                " downward."
            )
    roots, vectors = np.linalg.eigh(among)
    if (roots < SINGULAR).sum() == 1:
        # A total stands alone on its side of the one equation that ties the items together.
        for side in (vectors[:, 0] > 0, vectors[:, 0] < 0):
            if side.sum() == 1:
                total = names[int(side.argmax())]
                return f"{dependent}: {total} is a total or mean of the others. Drop it."
    return f"{dependent}: some can be computed from the others, as totals can. Drop those."
