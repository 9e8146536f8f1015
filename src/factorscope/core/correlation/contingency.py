"""Category codes, and the contingency tables of all pairs of ordinal items."""

import numpy as np

from factorscope.core.blocks import LONG, add_up, each, row_blocks
from factorscope.core.correlation.pearson import weighted_products
from factorscope.core.linalg import Array, diagonal

# An item with more distinct values than this counts as continuous.
MAX_CATEGORIES = 11
_SPAN = 128


def encode(values: Array) -> tuple[Array, Array]:
    """Return each value's place among its item's distinct values, and the count of those.

    Codes are (items, rows), and a hole has the item's count as its code.
    """
    codes = np.empty(values.shape[::-1], dtype=np.int32)
    sizes = np.empty(len(codes), dtype=int)

    def part(items: slice) -> None:
        block = np.ascontiguousarray(values[:, items].T)
        places = block - np.fmin.reduce(block, axis=1, keepdims=True)
        whole = np.fmin(places, _SPAN).astype(np.intp)  # Holes go to _SPAN.
        if (places > whole).any() or (places == _SPAN).any():
            for j, column in enumerate(block, items.start):
                codes[j], sizes[j] = _by_sorting(column)
            return
        # Ratings are small whole numbers, which need no sort.
        whole += np.arange(len(block))[:, None] * (_SPAN + 1)
        counts = np.bincount(whole.ravel(), minlength=len(block) * (_SPAN + 1))
        present = counts.reshape(len(block), -1) > 0
        lookup = present.cumsum(axis=1, dtype=np.int32) - present
        codes[items], sizes[items] = lookup.take(whole), lookup[:, -1]

    each(part, row_blocks(len(codes), len(values), 1))
    return codes.astype(
        np.min_scalar_type(sizes.max()) if sizes.max() < 2**16 else np.int32, copy=False
    ), sizes


def _by_sorting(column: Array) -> tuple[Array, int]:
    # NaN would keep numpy from its fast sort.
    distinct, codes = np.unique(np.nan_to_num(column, nan=np.inf), return_inverse=True)
    return codes, len(distinct) - np.isinf(distinct[-1])


def shuffle(columns: Array, observed: Array, rng: np.random.Generator) -> Array:
    """Permute each row of (items, rows) on its own, leaving the holes where they are."""
    result = np.array(columns, order="C")
    for column, held in zip(result, observed, strict=True):
        answers = column[held]
        rng.shuffle(answers)
        column[held] = answers
    return result


def pair_tables(codes: Array, sizes: Array, weights: Array) -> tuple[Array, Array]:
    """Count answers per resample: (pairs, categories, categories) and (items, categories).

    Pairs are in upper-triangle order.
    """
    (p, n), width = codes.shape, sizes.max()
    # Row c is the indicator of category c, and the last row that of a hole.
    lookup = np.eye(width + 1, width, dtype=np.float32)

    def part(rows: slice) -> list[Array]:
        block = codes[:, rows].T
        chosen = lookup.take(np.where(block < sizes, block, width), axis=0)
        # Single precision is twice as fast, and rounding gives the whole counts back.
        counts = weighted_products(chosen.reshape(len(block), -1), weights[:, rows])
        return [np.rint(counts, out=counts)]

    [counts] = add_up(part, row_blocks(n, p, LONG))
    i, j = np.triu_indices(p, 1)
    tables = counts.reshape(-1, p, width, p, width).transpose(0, 1, 3, 2, 4)[:, i, j]
    return tables, diagonal(counts).reshape(-1, p, width)


def from_pairs(entries: Array, p: int) -> Array:
    """Return correlation matrices from their upper triangles."""
    i, j = np.triu_indices(p, 1)
    result = np.ones((len(entries), p, p))
    result[:, i, j] = result[:, j, i] = entries
    return result
