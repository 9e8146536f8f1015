"""Apply declared missing codes, sparing the scales on which the same value is an answer."""

import numpy as np
import pandas as pd

from factorscope.core.linalg import Array
from factorscope.data.codes import stray_codes


def answers_among(
    codes: tuple[float, ...], responses: pd.DataFrame
) -> tuple[tuple[str, float], ...]:
    """Return the pairs of an item and a code that is a real answer to it.

    That takes evidence: the value is found to be a code on one scale, and this item is on another,
    where the value borders on the other answers and is not found to be one.
    """
    values, items = responses.to_numpy(), responses.columns.tolist()
    stray = stray_codes(values, items) if len(values) else None
    if stray is None:
        return ()
    uncoded = np.where(np.isin(values, codes), np.nan, values)
    lowest, highest = np.fmin.reduce(uncoded), np.fmax.reduce(uncoded)
    pairs = []
    for code in codes:
        flagged = np.array([code in stray.by_item.get(item, ()) for item in items])
        other_scale = ~np.isin(highest, highest[flagged]) & (values == code).any(axis=0)
        borders = (lowest - 1 <= code) & (code <= highest + 1)
        if flagged.any():
            pairs += [(items[j], code) for j in np.flatnonzero(other_scale & borders)]
    return tuple(pairs)


def is_code(
    responses: pd.DataFrame, codes: tuple[float, ...], real_answers: tuple[tuple[str, float], ...]
) -> Array:
    """Mark the cells that hold a missing code."""
    values = responses.to_numpy()
    marked = np.isin(values, codes)
    for item, code in real_answers:
        if item in responses:
            j = responses.columns.get_loc(item)
            marked[:, j] &= values[:, j] != code
    return marked
