"""Q matrices as the targets of a rotation."""

import numpy as np
import pandas as pd

from factorscope.errors import DataError, listing, plural
from factorscope.models.codes import Codes
from factorscope.models.designs import QLike, as_design


def as_target(target: QLike, items: list[str]) -> Codes:
    """Return a Q matrix in the order of `items`, with its empty cells left to the data."""
    if np.ndim(np.asarray(target, dtype=object)) == 2:
        table = pd.DataFrame(target).astype(object)
        target = table.where(table.notna(), -1)
    return Codes.of(as_design(target, items, "target"))


def check_target(target: Codes, k: int) -> None:
    """Refuse a target whose zeros cannot fix an oblique rotation of k factors."""
    if len(target.columns) != k:
        raise DataError(
            f"target has {plural(len(target.columns), 'column')}, but n_factors is {k}. "
            "It needs one column for each factor."
        )
    zeros = target.table() == 0
    if len(empty := zeros.columns[zeros.all()]):
        raise DataError(f"The column {listing(empty)} of target is all zero. Give it an item.")
    if len(loose := zeros.columns[zeros.sum() < k - 1]):
        raise DataError(
            f"To fix the rotation, each column of target needs at least {plural(k - 1, 'zero')}, "
            f"and these have fewer: {listing(loose)}. Mark more cells 0, or for a general "
            'factor use rotation="bifactor".'
        )
    if len(twins := zeros.columns[zeros.T.duplicated(keep=False)]):
        raise DataError(
            f"The columns {listing(twins)} of target have the same zeros, so nothing tells these "
            "factors apart."
        )
