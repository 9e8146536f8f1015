"""Category codes, and the contingency tables of all pairs of ordinal items."""

import numpy as np

from factorscope.core.linalg import Array
from factorscope.core.pearson import row_blocks, weighted_products

# An item with more distinct values than this counts as continuous.
MAX_CATEGORIES = 11


def encode(values: Array) -> tuple[Array, Array]:
    """Return each value's place among its item's distinct values, and the count of those.

    Codes are (items, rows), and a hole has the item's count as its code.
    """
    codes = np.empty(values.shape[::-1], dtype=np.int32)
    sizes = np.empty(len(codes), dtype=int)
    for j in range(len(codes)):
        column = values[:, j].copy()
        distinct = np.unique(column)
        codes[j] = distinct.searchsorted(column)
        sizes[j] = len(distinct) - np.isnan(distinct[-1])
    return codes, sizes


def pair_tables(codes: Array, sizes: Array, weights: Array) -> Array:
    """Return (resamples, pairs, categories, categories) counts, pairs in upper-triangle order."""
    (p, n), width = codes.shape, sizes.max()
    counts = np.zeros((len(weights), p * width, p * width))
    categories = np.arange(width)
    for rows in row_blocks(n, p):
        block = codes[:, rows].T
        chosen = (block[:, :, None] == categories) & (categories < sizes[:, None])
        # Single precision is twice as fast, and rounding gives the whole counts back.
        indicators = chosen.reshape(len(block), -1).astype(np.float32)
        counts += np.rint(weighted_products(indicators, weights[:, rows]))
    i, j = np.triu_indices(p, 1)
    return counts.reshape(-1, p, width, p, width).transpose(0, 1, 3, 2, 4)[:, i, j]


def from_pairs(entries: Array, p: int) -> Array:
    """Return correlation matrices from their upper triangles."""
    i, j = np.triu_indices(p, 1)
    result = np.ones((len(entries), p, p))
    result[:, i, j] = result[:, j, i] = entries
    return result
