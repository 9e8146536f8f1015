"""Pearson correlations under case weights, each pair on the rows that hold both items."""

import numpy as np

from factorscope.core.linalg import Array, diagonal

_BLOCK = 2**18  # Cells per block of rows, so that temporaries stay in the cache.


def row_blocks(n_rows: int, width: int) -> list[slice]:
    """Cut rows into blocks that are small in memory and still long enough for fast products."""
    step = max(_BLOCK // width, 256)
    return [slice(start, start + step) for start in range(0, n_rows, step)]


def weighted_products(values: Array, weights: Array) -> Array:
    """Return X' diag(w) X for every row w of `weights`."""
    n, p = values.shape
    result = np.zeros((len(weights), p, p))
    if len(weights) > p:
        # The item products are worth forming once when many resamples share them.
        i, j = np.triu_indices(p)
        upper = np.zeros((len(i), len(weights)))
        for rows in row_blocks(n, len(i)):
            columns = values[rows].T.copy()
            upper += (columns[i] * columns[j]) @ weights[:, rows].T
        result[:, i, j] = result[:, j, i] = upper.T
        return result
    for rows in row_blocks(n, p):
        for total, w in zip(result, weights[:, rows], strict=True):
            used = np.flatnonzero(w)
            scaled = values[rows][used]
            if w.max() > 1:
                scaled *= np.sqrt(w[used], dtype=values.dtype)[:, None]
            total += scaled.T @ scaled
    return result


class Pearson:
    """Correlations of (rows, items) values with NaN holes, for any whole-number case weights.

    A correlation that a resample leaves undefined comes back as NaN.
    """

    def __init__(self, values: Array) -> None:
        holes = np.isnan(values)
        self._incomplete = np.flatnonzero(holes.any(axis=1))
        self._holes = holes[self._incomplete]
        self._values = np.array(values, order="C")
        self._values[holes] = 0
        # Centring keeps the one-pass sums below accurate.
        self._values -= self._values.sum(axis=0) / (len(values) - self._holes.sum(axis=0))
        self._values[holes] = 0

    def __call__(self, weights: Array) -> Array:
        products = weighted_products(self._values, weights)
        # Entry (i, j) of each is taken over the rows that hold item j.
        counts = weights.sum(axis=1)[:, None, None]
        sums = (weights @ self._values)[:, :, None]
        squares = diagonal(products)[:, :, None]
        if self._incomplete.size:
            both, lost_sums, lost_squares = self._lost(weights)
            alone = diagonal(both)
            counts = counts - alone[:, :, None] - alone[:, None, :] + both
            sums, squares = sums - lost_sums, squares - lost_squares
        with np.errstate(divide="ignore", invalid="ignore"):
            spread = squares - sums * sums / counts
            spread[~(spread > 1e-10 * diagonal(products)[:, :, None])] = np.nan
            result = (products - sums * sums.mT / counts) / np.sqrt(spread * spread.mT)
        diagonal(result)[...] = 1.0
        return np.clip(result, -1, 1, out=result)

    def _lost(self, weights: Array) -> list[Array]:
        """Sum item i's holes, values and squares over the rows that lack item j."""
        p = self._values.shape[1]
        lost = np.zeros((len(weights), p, 3 * p))
        for block in row_blocks(len(self._incomplete), 3 * p):
            rows, holes = self._incomplete[block], self._holes[block]
            x = self._values[rows]
            terms = np.hstack([holes, x, x * x])
            w = weights[:, rows]
            for j in np.flatnonzero(holes.any(axis=0)):
                lacking = np.flatnonzero(holes[:, j])
                lost[:, j] += w[:, lacking] @ terms[lacking]
        return np.split(lost.mT, 3, axis=1)


def weighted_sds(values: Array, weights: Array) -> Array:
    """Return each item's SD (divisor n) over its observed rows, per row of weights."""
    centre = np.nan_to_num(
        values[np.isnan(values[:1000]).argmin(axis=0), np.arange(values.shape[1])]
    )
    counts, sums, squares = np.zeros((3, len(weights), values.shape[1]))
    for rows in row_blocks(*values.shape):
        x, w = values[rows] - centre, weights[:, rows]
        holes = np.isnan(x)
        x[holes] = 0
        counts += w @ (1.0 - holes) if holes.any() else w.sum(axis=1, keepdims=True)
        sums += w @ x
        squares += w @ (x * x)
    counts = np.maximum(counts, 1)
    return np.sqrt(np.maximum(squares / counts - (sums / counts) ** 2, 0))
