"""Subjects' ranks across fits. Rank 1 is the highest score, and ties take their midrank.

Ranks are held doubled, so that midranks are whole numbers: a tie of `size` subjects whose first
place is `first` has the midrank first + (size - 1) / 2, and so the doubled rank 2 first + size - 1.
"""

import numpy as np

from factorscope.core.linalg import Array

# Identical rows can differ in their scores' last digits, and must still tie.
_TIE = 1e-11


def sort_rows(values: Array) -> Array:
    """Sort rows of 64-bit numbers in place, and return the column that each came from.

    numpy sorts several times faster than it argsorts. So each number's column is written over its
    last bits, where it is read back after the sort. That costs log2(columns) bits of precision.
    """
    n_columns = values.shape[1]
    last_bits = 2 ** n_columns.bit_length() - 1
    bits = values.view(np.int64)
    bits &= ~last_bits
    bits |= np.arange(n_columns)
    values.sort(axis=1)
    return bits & last_bits


def doubled_ranks(scores: Array) -> Array:
    """Return twice the midranks of (fits, subjects) scores, as `scipy.stats.rankdata` would."""
    n_fits, n = scores.shape
    # As whole numbers, the scores of a million subjects keep 12 digits through the sort.
    scale = 2.0**61 / max(scores.max(), -scores.min(), 1)
    descending = (scores * -scale).astype(np.int64)
    subject_at = sort_rows(descending)

    # The column numbers in the last bits can make equal scores differ by up to 2 n.
    ties_with_previous = np.zeros((n_fits, n), dtype=bool)
    ties_with_previous[:, 1:] = np.diff(descending, axis=1) < int(_TIE * scale) + 4 * n
    rank_at = np.tile(np.arange(2, 2 * n + 1, 2, dtype=np.int32), n_fits)
    _share_tied_places(rank_at, np.flatnonzero(ties_with_previous))

    ranks = np.empty_like(rank_at)
    subject_at += np.arange(n_fits)[:, None] * n
    ranks[subject_at.ravel()] = rank_at
    return ranks.reshape(n_fits, n)


def _share_tied_places(rank_at: Array, followers: Array) -> None:
    """Give each tie its doubled midrank. `followers` are the positions in a tie after its first."""
    if not followers.size:
        return
    run_starts = np.flatnonzero(np.diff(followers, prepend=-2) > 1)
    leaders = followers[run_starts] - 1
    n_followers = np.diff(run_starts, append=len(followers))
    rank_at[leaders] += n_followers.astype(np.int32)  # 2 first + size - 1
    rank_at[followers] = rank_at[leaders].repeat(n_followers)


def times_within(ranks: Array, places: int) -> Array:
    """Count the fits in which each subject takes one of the first places. Ties share them."""
    n_subjects = ranks.shape[1]
    boundary = np.partition(ranks, places - 1, axis=1)[:, places - 1, None]
    is_inside = ranks < boundary
    # Those on the boundary divide the places that are left.
    fits, subjects = np.divmod(np.flatnonzero(ranks == boundary), n_subjects)
    places_left = places - is_inside.sum(axis=1, dtype=np.int32)
    share_each = places_left / np.bincount(fits)
    on_boundary = np.bincount(subjects, share_each[fits], n_subjects)
    return is_inside.sum(axis=0, dtype=np.int32) + on_boundary


def place_counts(ranks: Array, subjects: Array) -> Array:
    """Return (subjects, places): in how many fits each takes each place. Ties share them."""
    own = ranks[:, subjects]
    tie_size = np.array([np.bincount(fit)[mine] for fit, mine in zip(ranks, own, strict=True)])
    first_place = (own - tie_size - 1) // 2  # Counted from 0.
    # A subject gets 1 / size of each place in its tie: a step up, and later a step down.
    steps = np.zeros((len(subjects), ranks.shape[1] + 1))
    subject = np.arange(len(subjects))
    np.add.at(steps, (subject, first_place), 1 / tie_size)
    np.add.at(steps, (subject, first_place + tie_size), -1 / tie_size)
    counts = steps.cumsum(axis=1)[:, :-1]
    return counts.round(10) + 0.0  # Without rounding error or negative zeros.


def rank_correlations(ranks: Array, reference: Array) -> Array:
    """Return Spearman's rho of each fit with the reference: Pearson's r of the midranks."""
    mean_rank = len(reference) + 1.0  # Doubled, and the same with or without ties.
    x, y = ranks - mean_rank, reference - mean_rank
    sums_of_squares = np.vecdot(x, x) * (y @ y)
    return x @ y / np.sqrt(np.where(sums_of_squares > 0, sums_of_squares, np.nan))


class RankInterval:
    """Equal-tailed quantiles of each subject's ranks, from blocks of fits.

    The quantile q of m ranks lies between the order statistics on either side of (m - 1) q. Only
    that many are kept from each end, so memory does not grow with all the fits.
    """

    def __init__(self, n_fits: int, n_subjects: int, tail: float) -> None:
        self._position = (n_fits - 1) * tail
        self._n_kept = int(self._position) + 2
        self._extremes = np.empty((n_subjects, 0), dtype=np.int32)

    def add(self, ranks: Array) -> None:
        merged = np.ascontiguousarray(np.hstack([self._extremes, ranks.T]))
        merged.sort(axis=1)
        self._extremes = np.delete(merged, np.s_[self._n_kept : -self._n_kept], axis=1)

    def limits(self) -> tuple[Array, Array]:
        """Return the lower and upper quantiles, as ordinary ranks."""
        return self._quantile(self._extremes) / 2, self._quantile(self._extremes[:, ::-1]) / 2

    def _quantile(self, ordered: Array) -> Array:
        below, fraction = int(self._position), self._position % 1
        return ordered[:, below] * (1 - fraction) + ordered[:, below + 1] * fraction
