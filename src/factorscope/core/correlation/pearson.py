"""Pearson correlations under case weights, each pair on the rows that hold both items."""

from functools import partial

import numpy as np

from factorscope.core.blocks import LONG, add_up, row_blocks
from factorscope.core.linalg import Array, diagonal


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
    for rows in row_blocks(n, p, LONG):
        for total, w in zip(result, weights[:, rows], strict=True):
            scaled, used = values[rows], np.flatnonzero(w)
            if w.max() > 1:
                scaled = scaled[used]
                scaled *= np.sqrt(w[used], dtype=values.dtype)[:, None]
            elif len(used) < len(w):
                scaled = scaled[used]
            total += scaled.T @ scaled
    return result


def item_means(values: Array) -> tuple[Array, Array]:
    """Return each item's mean over its observed rows, and the number of those."""

    def part(rows: slice) -> tuple[Array, Array]:
        observed = ~np.isnan(x := values[rows])
        if observed.all():
            return x.sum(axis=0), np.full(x.shape[1], len(x))
        return np.where(observed, x, 0).sum(axis=0), observed.sum(axis=0)

    sums, counts = add_up(part, row_blocks(*values.shape))
    return sums / counts, counts


def weighted_sds(values: Array, means: Array, weights: Array) -> Array:
    """Return each item's SD (divisor n) over its observed rows, per row of weights."""

    def part(rows: slice) -> tuple[Array, Array, Array]:
        (x, holes), w = _deviations(values[rows], means), weights[:, rows]
        counts = w @ (1.0 - holes) if holes.any() else w.sum(axis=1)[:, None] + np.zeros_like(means)
        return counts, w @ x, w @ (x * x)

    counts, sums, squares = add_up(part, row_blocks(*values.shape))
    counts = np.maximum(counts, 1)
    return np.sqrt(np.maximum(squares / counts - (sums / counts) ** 2, 0))


def _deviations(values: Array, means: Array) -> tuple[Array, Array]:
    """Return centred rows, which keep one-pass sums accurate, with their holes at zero."""
    x = np.subtract(values, means, order="C")
    holes = np.isnan(x)
    x.reshape(-1)[np.flatnonzero(holes)] = 0
    return x, holes


class Pearson:
    """Correlations of (rows, items) values with NaN holes, for any whole-number case weights.

    A correlation that a resample leaves undefined comes back as NaN.
    """

    def __init__(self, values: Array) -> None:
        self._values = values
        self.means, self.counts = item_means(values)

    def __call__(self, weights: Array) -> Array:
        blocks = row_blocks(len(self._values), len(self.means), LONG)
        products, sums, *lost = add_up(partial(self._sums, weights), blocks)
        # Entry (i, j) of each is taken over the rows that hold item j.
        counts, sums = weights.sum(axis=1)[:, None, None], sums[:, :, None]
        squares = diagonal(products)[:, :, None]
        if lost:
            both, lost_sums, lost_squares = np.split(lost[0].mT, 3, axis=1)
            alone = diagonal(both)
            counts = counts - alone[:, :, None] - alone[:, None, :] + both
            sums, squares = sums - lost_sums, squares - lost_squares
        with np.errstate(divide="ignore", invalid="ignore"):
            spread = squares - sums * sums / counts
            spread[~(spread > 1e-10 * diagonal(products)[:, :, None])] = np.nan
            scale = spread**-0.5
            products -= sums * (sums.mT / counts)
            products *= scale * scale.mT
        diagonal(products)[...] = 1.0
        return np.clip(products, -1, 1, out=products)

    def _sums(self, weights: Array, rows: slice) -> list[Array]:
        (x, holes), w = _deviations(self._values[rows], self.means), weights[:, rows]
        sums = [weighted_products(x, w), w @ x]
        if self.counts.min() == len(self._values):
            return sums
        # Item i's holes, values and squares, over the rows that lack item j.
        p, some = x.shape[1], np.flatnonzero(holes.any(axis=1))
        x, holes, w = x[some], holes[some], w[:, some]
        terms, lost = np.hstack([holes, x, x * x]), np.zeros((len(w), p, 3 * p))
        for j, lacks in enumerate(holes.T.copy()):
            lacking = lacks.nonzero()[0]
            lost[:, j] = w.take(lacking, axis=1) @ terms.take(lacking, axis=0)
        return [*sums, lost]
