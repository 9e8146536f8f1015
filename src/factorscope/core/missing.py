"""What a multivariate normal says about the holes in a row.

Given the precision P, a row's holes m have covariance inv(P[m, m]). That is a small matrix, and
all patterns with equally many holes can be inverted in one stack.
"""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from factorscope.core.blocks import CELLS, LONG, add_up, each, row_blocks
from factorscope.core.linalg import Array, invert

Inverses = tuple[Array, Array, Array]  # A group's cells of P, their inverses and log determinants.


class Expected(NamedTuple):
    """Weighted sums over rows whose holes are set to their conditional means, for each fit."""

    sums: Array  # Of the deviations from the means.
    products: Array
    unsure: Array  # Of the holes' conditional covariances.
    log_determinant: Array  # Of ln|P[m, m]|.


class Group(NamedTuple):
    """Consecutive rows of a block with equally many holes."""

    rows: slice
    patterns: Array  # (patterns, holes) of item numbers.
    firsts: Array  # Each pattern's first row.
    pattern_of: Array


class IncompleteRows:
    """A copy of some incomplete rows. `span` is their place in the order of `Holes`."""

    def __init__(self, values: Array, order: Array, span: slice) -> None:
        self.span, self.rows = span, order[span]
        self.values = np.ascontiguousarray(values[self.rows])
        mask = np.isnan(self.values)
        self.cells = np.flatnonzero(mask)
        counts = mask.sum(axis=1)
        self.groups = []
        for start, end in pairwise(np.flatnonzero(np.diff(counts, prepend=0, append=0))):
            holes = np.flatnonzero(mask[start:end]).reshape(end - start, -1) % mask.shape[1]
            new = np.append(True, (holes[1:] != holes[:-1]).any(axis=1))
            self.groups.append(
                Group(slice(start, end), holes[new], new.nonzero()[0], new.cumsum() - 1)
            )

    def fill(self, deviations: Array, precision: Array) -> list[Inverses]:
        """Set the holes of (fits, rows, items) deviations to their conditional means, in place."""
        n_fits, _, p = deviations.shape
        flat = deviations.reshape(n_fits, -1)
        flat[:, self.cells] = 0
        pulls = (deviations @ precision).reshape(n_fits, -1).take(self.cells, axis=1)
        inverses, done = [], 0
        for _, patterns, _, pattern_of in self.groups:
            h = patterns.shape[1]
            cells = patterns[:, :, None] * p + patterns[:, None]
            inverse, log_determinant = invert(precision.reshape(n_fits, -1).take(cells, axis=1))
            own = slice(done, done := done + h * len(pattern_of))
            by_row = inverse if len(patterns) == len(pattern_of) else inverse[:, pattern_of]
            found = np.einsum("bri,brij->brj", pulls[:, own].reshape(n_fits, -1, h), by_row)
            flat[:, self.cells[own]] = -found.reshape(n_fits, -1)
            inverses.append((cells, inverse, log_determinant))
        return inverses

    def uncertainty(self, inverses: list[Inverses], w: Array | None = None) -> tuple[Array, Array]:
        """Sum the holes' conditional covariances, and ln|P[m, m]|, with (fits, rows) weights."""
        n_fits, p = len(inverses[0][1]), self.values.shape[1]
        w = np.ones((n_fits, len(self.rows))) if w is None else w
        places, covariances, log_determinant = [], [], np.zeros(n_fits)
        for group, (cells, inverse, logs) in zip(self.groups, inverses, strict=True):
            times = np.add.reduceat(w[:, group.rows], group.firsts, axis=1)
            places.append(np.arange(n_fits)[:, None] * p * p + cells.ravel())
            covariances.append(inverse * times[..., None, None])
            log_determinant += np.vecdot(times, logs)
        at, amounts = (np.concatenate(parts, axis=None) for parts in (places, covariances))
        return np.bincount(at, amounts, n_fits * p * p).reshape(-1, p, p), log_determinant

    def expect(self, means: Array, precision: Array, weights: Array | None) -> Expected:
        filled, w = self.values - means[:, None], None if weights is None else weights[:, self.rows]
        unsure = self.uncertainty(self.fill(filled, precision), w)
        sums = ((np.ones(filled.shape[:2]) if w is None else w)[:, None] @ filled)[:, 0]
        if w is not None:
            filled *= np.sqrt(w)[..., None]
        return Expected(sums, filled.mT @ filled, *unsure)


class Holes:
    """The incomplete rows of (rows, items) values, sorted by their patterns of NaN."""

    def __init__(self, values: Array) -> None:
        mask = np.isnan(values)
        counts = mask.sum(axis=1)
        self.complete, self.lacking = counts == 0, mask.sum(axis=0)
        rows = np.flatnonzero(counts)
        self.n, self.pairs = len(rows), int(counts @ counts)
        rows = rows[np.lexsort((*np.packbits(mask, axis=1)[rows].T, counts[rows]))]
        p = values.shape[1]
        cost = np.maximum(counts[rows] ** 2, p).cumsum() // max(CELLS, 4 * p * p)
        ends = np.flatnonzero(np.diff(cost, prepend=-1, append=-1))
        self.blocks = each(
            partial(IncompleteRows, values, rows), [slice(*pair) for pair in pairwise(ends)]
        )

    def expect(self, means: Array, precision: Array, weights: Array | None = None) -> Expected:
        """Sum over the incomplete rows, for (fits, items) means and weights for all rows."""
        return Expected(*add_up(lambda block: block.expect(means, precision, weights), self.blocks))


def impute(values: Array, means: Array, precision: Array) -> Array:
    """Return deviations from the means, with each NaN's regression on the row's other answers."""
    result = np.empty(values.shape)

    def fill(rows: slice) -> None:
        part = np.subtract(values[rows], means, out=result[rows])
        for block in Holes(part).blocks:
            block.fill(block.values[None], precision[None])
            part[block.rows] = block.values

    each(fill, row_blocks(len(values), values.shape[1] // 4 + 1, LONG))
    return result
