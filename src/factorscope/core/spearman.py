"""Spearman correlations under case weights. Each resample and each pair is ranked afresh."""

import numpy as np

from factorscope.core.linalg import Array, to_correlation
from factorscope.core.pearson import weighted_products
from factorscope.core.tables import MAX_CATEGORIES, encode, from_pairs, pair_tables


def centred_midranks(counts: Array) -> Array:
    """Return each category's midrank minus the mean rank, from counts on the last axis."""
    running = counts.cumsum(axis=-1)
    return running - (counts + running[..., -1:]) / 2


class Spearman:
    """Rank correlations of (rows, items) values with NaN holes; undefined ones are NaN."""

    def __init__(self, values: Array) -> None:
        self._codes, self._sizes = encode(values)
        self._observed = self._codes < self._sizes[:, None]
        self._incomplete = np.flatnonzero(~self._observed.all(axis=1))

    def __call__(self, weights: Array) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            if self._incomplete.size and self._sizes.max() <= MAX_CATEGORIES:
                return self._from_tables(weights)
            return np.array([self._from_rows(w) for w in weights])

    def _from_tables(self, weights: Array) -> Array:
        tables = pair_tables(self._codes, self._sizes, weights)[0]
        across, down = np.einsum("...ab->...a", tables), np.einsum("...ab->...b", tables)
        x, y = centred_midranks(across), centred_midranks(down)
        products = np.einsum("...a,...ab,...b->...", x, tables, y)
        spread = np.vecdot(across, x * x) * np.vecdot(down, y * y)
        return from_pairs(products / np.sqrt(spread), len(self._codes))

    def _from_rows(self, w: Array) -> Array:
        ranks = np.stack([self._ranks(j, w) for j in range(len(self._codes))], axis=1)
        result = to_correlation(weighted_products(ranks, w[None]))[0]
        # A pair with holes has its own rows, and so its own ranks.
        holed: list[int] = self._incomplete.tolist()
        pairs = {(min(i, j), max(i, j)) for i in holed for j in range(len(result))}
        for i, j in pairs:
            shared = w * (self._observed[i] & self._observed[j])
            x, y = self._ranks(i, shared), self._ranks(j, shared)
            wx = shared * x
            result[i, j] = result[j, i] = wx @ y / np.sqrt((wx @ x) * ((shared * y) @ y))
        return result

    def _ranks(self, item: int, w: Array) -> Array:
        codes = self._codes[item]
        return centred_midranks(np.bincount(codes, w)).take(codes)
