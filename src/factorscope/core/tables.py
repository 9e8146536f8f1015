"""Category codes, and the contingency tables of all pairs of ordinal items."""

import numpy as np

from factorscope.core.linalg import Array, diagonal
from factorscope.core.pearson import row_blocks, weighted_products

# An item with more distinct values than this counts as continuous.
MAX_CATEGORIES = 11
_SPAN = 128


def encode(values: Array) -> tuple[Array, Array]:
    """Return each value's place among its item's distinct values, and the count of those.

    Codes are (items, rows), and a hole has the item's count as its code.
    """
    codes = np.empty(values.shape[::-1], dtype=np.int32)
    sizes = np.empty(len(codes), dtype=int)
    for j in range(len(codes)):
        column = values[:, j].copy()
        places = column - np.fmin.reduce(column)
        whole = np.fmin(places, _SPAN).astype(np.intp)  # Holes go to _SPAN.
        if not (places > whole).any() and not (places == _SPAN).any():
            # Ratings are small whole numbers, which need no sort.
            present = np.bincount(whole, minlength=_SPAN + 1)[:_SPAN] > 0
            lookup = np.append(0, present.cumsum())
            codes[j], sizes[j] = lookup.take(whole), lookup[-1]
        else:
            distinct, codes[j] = np.unique(column, return_inverse=True)
            sizes[j] = len(distinct) - np.isnan(distinct[-1])
    return codes, sizes


def pair_tables(codes: Array, sizes: Array, weights: Array) -> tuple[Array, Array]:
    """Count answers per resample: (pairs, categories, categories) and (items, categories).

    Pairs are in upper-triangle order.
    """
    (p, n), width = codes.shape, sizes.max()
    counts = np.zeros((len(weights), p * width, p * width))
    # Row c is the indicator of category c, and the last row that of a hole.
    lookup = np.eye(width + 1, width, dtype=np.float32)
    for rows in row_blocks(n, p):
        block = codes[:, rows].T
        chosen = lookup.take(np.where(block < sizes, block, width), axis=0)
        # Single precision is twice as fast, and rounding gives the whole counts back.
        indicators = chosen.reshape(len(block), -1)
        counts += np.rint(weighted_products(indicators, weights[:, rows]))
    i, j = np.triu_indices(p, 1)
    tables = counts.reshape(-1, p, width, p, width).transpose(0, 1, 3, 2, 4)[:, i, j]
    return tables, diagonal(counts).reshape(-1, p, width)


def from_pairs(entries: Array, p: int) -> Array:
    """Return correlation matrices from their upper triangles."""
    i, j = np.triu_indices(p, 1)
    result = np.ones((len(entries), p, p))
    result[:, i, j] = result[:, j, i] = entries
    return result
