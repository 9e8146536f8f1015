"""Choose some of a table's rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from factorscope.core.linalg import Array
from factorscope.errors import DataError, check_share, check_whole


def row_mask(mask: pd.Series | Array | Sequence[bool], rows: pd.Index) -> Array:
    """Return one truth value per row. A Series is matched by its index, and NA counts as false."""
    if isinstance(mask, pd.Series) and not mask.index.equals(rows):
        if not (mask.index.is_unique and rows.isin(mask.index).all()):
            raise DataError("The index of the mask does not match the rows of the data.")
        mask = mask.loc[rows]
    given = pd.Series(mask)
    if len(given) != len(rows) or pd.api.types.infer_dtype(given) != "boolean":
        raise DataError(
            f"The mask must be true or false for each of the {len(rows):,} rows, such as"
            ' data.extra["age"] >= 18.'
        )
    keep = given.astype("boolean").to_numpy(dtype=bool, na_value=False)
    if not keep.any():
        raise DataError("The mask is false for every row.")
    return keep


def random_part(n_rows: int, share: float, groups: pd.Series | None, seed: int) -> Array:
    """Return a mask of `share` of the rows, spread evenly over the groups."""
    check_share("share", share, ends=False)
    order = np.random.default_rng(check_whole("seed", seed, 0)).permutation(n_rows)
    if groups is not None:
        order = order[np.argsort(pd.factorize(groups)[0][order], kind="stable")]
    # Going down the shuffled groups, take a row whenever the running quota passes a whole number.
    quota = np.floor(share * np.arange(n_rows + 1) + 0.5)
    chosen = np.zeros(n_rows, dtype=bool)
    chosen[order] = np.diff(quota) > 0
    if chosen.all() or not chosen.any():
        raise DataError(f"A share of {share:g} leaves one part of {n_rows:,} rows empty.")
    return chosen
