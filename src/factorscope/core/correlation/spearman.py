"""Spearman correlations under case weights. Each resample and each pair is ranked afresh."""

from copy import copy
from functools import partial

import numpy as np

from factorscope.core.blocks import LONG, add_up, each, row_blocks
from factorscope.core.correlation.contingency import (
    MAX_CATEGORIES,
    encode,
    from_pairs,
    pair_tables,
    shuffle,
)
from factorscope.core.correlation.pearson import weighted_products
from factorscope.core.linalg import Array, to_correlation


def centred_midranks(counts: Array) -> Array:
    """Return twice each category's midrank minus the mean rank, from counts on the last axis."""
    running = counts.cumsum(axis=-1, dtype=counts.dtype)
    result = running - counts
    result += running
    result -= running[..., -1:]
    return result


class Spearman:
    """Rank correlations of (rows, items) values with NaN holes; undefined ones are NaN."""

    def __init__(self, values: Array) -> None:
        self._codes, self._sizes = encode(values)
        self._lacking = [
            np.flatnonzero(c == size) for c, size in zip(self._codes, self._sizes, strict=True)
        ]
        self._holed = np.array([rows.size > 0 for rows in self._lacking])

    def __call__(self, weights: Array) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            if self._holed.any() and self._sizes.max() <= MAX_CATEGORIES:
                return self._from_tables(weights)
            return np.array([self._from_rows(w) for w in weights])

    def shuffled(self, rng: np.random.Generator) -> "Spearman":
        """Return the estimator for each item's answers in an order of their own."""
        other = copy(self)
        other._codes = shuffle(self._codes, self._codes < self._sizes[:, None], rng)
        return other

    def _from_tables(self, weights: Array) -> Array:
        tables = pair_tables(self._codes, self._sizes, weights)[0]
        across, down = np.einsum("...ab->...a", tables), np.einsum("...ab->...b", tables)
        x, y = centred_midranks(across), centred_midranks(down)
        products = np.einsum("...a,...ab,...b->...", x, tables, y)
        spread = np.vecdot(across, x * x) * np.vecdot(down, y * y)
        return from_pairs(products / np.sqrt(spread), len(self._codes))

    def _from_rows(self, w: Array) -> Array:
        p, n = self._codes.shape
        # Doubled midranks of whole weights are whole, and integers are quicker to run through.
        counts = [
            np.bincount(codes, w, size + 1).astype(np.int32)
            for codes, size in zip(self._codes, self._sizes, strict=True)
        ]
        result = np.eye(p)
        if (whole := np.flatnonzero(~self._holed)).size:
            ranks = [centred_midranks(counts[j]) for j in whole]

            def part(rows: slice) -> list[Array]:
                block = [r.take(self._codes[j, rows]) for j, r in zip(whole, ranks, strict=True)]
                return [weighted_products(np.array(block, dtype=float).T, w[None, rows])]

            [products] = add_up(part, row_blocks(n, len(whole), LONG))
            result[np.ix_(whole, whole)] = to_correlation(products[0])
        i, j = np.nonzero(np.triu(self._holed[:, None] | self._holed, 1))
        pair = np.vectorize(partial(self._pair, counts, w), otypes=[float])
        found = each(lambda some: pair(i[some], j[some]), row_blocks(len(i), n, 1))
        result[i, j] = result[j, i] = np.concatenate([np.empty(0), *found])
        return result

    def _pair(self, counts: list[Array], w: Array, first: int, second: int) -> float:
        """A pair with holes has its own rows, and so its own ranks."""
        columns, spread = [], 1.0
        for item, other in ((first, second), (second, first)):
            lacking, left = self._lacking[other], counts[item].copy()
            np.subtract.at(left, self._codes[item].take(lacking), w.take(lacking).astype(np.int32))
            left[-1] = 0
            ranks = centred_midranks(left).astype(float)
            ranks[-1] = 0  # That of a hole.
            spread *= (left * ranks) @ ranks
            columns.append(ranks.take(self._codes[item]))
        return (columns[0] * w) @ columns[1] / np.sqrt(spread)
