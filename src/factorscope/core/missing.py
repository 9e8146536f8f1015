"""What a multivariate normal says about the holes in a row.

With the precision P = inv(Sigma), and a row's deviations d from the means at its answers o, its
holes m have the conditional moments (Little and Rubin 2002, 11.2; here in terms of P)

    covariance = inv(P[m, m]),      mean deviation = -inv(P[m, m]) P[m, o] d.

The usual form inverts Sigma[o, o]. Holes are few, so P[m, m] is much the smaller matrix, and all
patterns with equally many holes can be inverted in one stack. A leading axis of `fits` carries
several sets of means, precisions and case weights through the same rows at once.
"""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from factorscope.core.blocks import CELLS, LONG, add_up, each, row_blocks
from factorscope.core.linalg import Array, invert


class Expected(NamedTuple):
    """The E-step: weighted sums over rows whose holes are set to their conditional means."""

    sums: Array  # (fits, p): of the deviations from the means.
    products: Array  # (fits, p, p): of their outer products.
    conditional_covariance: Array  # (fits, p, p): of inv(P[m, m]), padded with zeros.
    log_determinant: Array  # (fits,): of ln|P[m, m]|.


class Group(NamedTuple):
    """Consecutive rows of a block, each with h holes."""

    rows: slice
    patterns: Array  # (patterns, h): the holes' item numbers.
    first_rows: Array  # (patterns,): where each pattern starts among the group's rows.
    pattern_of: Array  # (rows,)

    @classmethod
    def of(cls, is_hole: Array, rows: slice) -> "Group":
        """Find the patterns in some rows of a mask that is sorted by pattern."""
        n, p = is_hole[rows].shape
        holes = np.flatnonzero(is_hole[rows]).reshape(n, -1) % p
        is_new = np.append(True, (holes[1:] != holes[:-1]).any(axis=1))
        return cls(rows, holes[is_new], np.flatnonzero(is_new), is_new.cumsum() - 1)


class Conditional(NamedTuple):
    """The distribution of the holes given the answers, for each pattern of a group."""

    places: Array  # (patterns, h, h): where P[m, m] lies in the flattened P.
    covariance: Array  # (fits, patterns, h, h): inv(P[m, m]).
    log_determinant: Array  # (fits, patterns): ln|P[m, m]|.

    @classmethod
    def of(cls, patterns: Array, precision: Array) -> "Conditional":
        n_fits, p, _ = precision.shape
        places = patterns[:, :, None] * p + patterns[:, None]
        return cls(places, *invert(precision.reshape(n_fits, -1).take(places, axis=1)))


class IncompleteRows:
    """A block: a copy of the given rows, which are sorted by number of holes and by pattern."""

    def __init__(self, values: Array, rows: Array) -> None:
        self.rows = rows
        self.values = np.ascontiguousarray(values[rows])
        is_hole = np.isnan(self.values)
        self.places = np.flatnonzero(is_hole)  # Of the holes, in the flattened values.
        self.groups = [Group.of(is_hole, run) for run in _runs(is_hole.sum(axis=1))]

    def fill(self, deviations: Array, precision: Array) -> list[Conditional]:
        """Set the holes of (fits, rows, p) deviations to their conditional means, in place."""
        n_fits = len(deviations)
        flat = deviations.reshape(n_fits, -1)
        # With zeros in the holes, one product gives P[m, o] d for every row.
        flat[:, self.places] = 0
        from_answers = (deviations @ precision).reshape(n_fits, -1).take(self.places, axis=1)
        conditionals, start = [], 0
        for group in self.groups:
            n, h = len(group.pattern_of), group.patterns.shape[1]
            holes = slice(start, start + n * h)
            conditional = Conditional.of(group.patterns, precision)
            covariance = conditional.covariance
            if len(group.patterns) < n:
                covariance = covariance[:, group.pattern_of]
            by_row = from_answers[:, holes].reshape(n_fits, n, h)
            means = -np.einsum("fri,frij->frj", by_row, covariance)
            flat[:, self.places[holes]] = means.reshape(n_fits, -1)
            conditionals.append(conditional)
            start = holes.stop
        return conditionals

    def expect(self, means: Array, precision: Array, weights: Array | None) -> Expected:
        """Take the E-step for this block. The arguments are those of `Holes.expect`."""
        deviations = self.values - means[:, None]
        conditionals = self.fill(deviations, precision)
        own = np.ones(deviations.shape[:2]) if weights is None else weights[:, self.rows]
        sums = (own[:, None] @ deviations)[:, 0]
        if weights is not None:
            deviations *= np.sqrt(own)[..., None]
        return Expected(sums, deviations.mT @ deviations, *self._sum_over_rows(conditionals, own))

    def _sum_over_rows(
        self, conditionals: list[Conditional], weights: Array
    ) -> tuple[Array, Array]:
        """Sum the conditional covariances, and ln|P[m, m]|, with (fits, rows) weights."""
        n_fits, p = len(weights), self.values.shape[1]
        fit_offsets = np.arange(n_fits)[:, None] * p * p
        places, terms, log_determinant = [], [], np.zeros(n_fits)
        for group, conditional in zip(self.groups, conditionals, strict=True):
            pattern_weights = np.add.reduceat(weights[:, group.rows], group.first_rows, axis=1)
            places.append(fit_offsets + conditional.places.ravel())
            terms.append(conditional.covariance * pattern_weights[..., None, None])
            log_determinant += np.vecdot(pattern_weights, conditional.log_determinant)
        # `bincount` adds each term at its place in the flattened (fits, p, p) result.
        total = np.bincount(
            np.concatenate(places, axis=None), np.concatenate(terms, axis=None), n_fits * p * p
        )
        return total.reshape(n_fits, p, p), log_determinant


class Holes:
    """The incomplete rows of (rows, p) values, sorted by their patterns of NaN."""

    def __init__(self, values: Array) -> None:
        is_hole, p = np.isnan(values), values.shape[1]
        per_row = is_hole.sum(axis=1)
        rows = np.flatnonzero(per_row)
        self.n = len(rows)
        self.complete = per_row == 0  # (rows,)
        self.per_item = is_hole.sum(axis=0)  # (p,)
        self.n_pairs = int(per_row @ per_row)  # The entries in all rows' conditional covariances.

        patterns = np.packbits(is_hole, axis=1)[rows]
        rows = rows[np.lexsort((*patterns.T, per_row[rows]))]
        # A row takes the memory of its values or of its conditional covariance.
        memory = np.maximum(per_row[rows] ** 2, p)
        block_of = memory.cumsum() // max(CELLS, 4 * p * p)
        self.blocks = each(partial(IncompleteRows, values), [rows[run] for run in _runs(block_of)])

    def expect(self, means: Array, precision: Array, weights: Array | None = None) -> Expected:
        """Take the E-step, for (fits, p) means, (fits, p, p) P and (fits, all rows) weights."""
        return Expected(*add_up(lambda block: block.expect(means, precision, weights), self.blocks))


def _runs(labels: Array) -> list[slice]:
    """Return the stretches over which non-negative labels stay the same."""
    edges = np.flatnonzero(np.diff(labels, prepend=-1, append=-1))
    return [slice(start, end) for start, end in pairwise(edges)]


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
