"""Subjects' ranks across fits. Ranks are held doubled, so that midranks are whole numbers."""

import numpy as np

from factorscope.core.linalg import Array

# Identical rows can differ in their scores' last digits, and must still tie.
_TIE = 1e-11


def sort_rows(values: Array) -> Array:
    """Sort rows of 64-bit numbers in place, and return the column that each came from.

    That column rides in a number's last bits, because sorting is far faster than argsort.
    """
    mask = 2 ** values.shape[1].bit_length() - 1
    bits = values.view(np.int64)
    bits &= ~mask
    bits |= np.arange(values.shape[1])
    values.sort(axis=1)
    return bits & mask


def doubled_ranks(scores: Array) -> Array:
    """Return twice the midranks of (fits, subjects) scores; the highest score has rank 1."""
    n_fits, n = scores.shape
    # As whole numbers, the scores of a million subjects keep 12 digits through the sort.
    scale = 2.0**61 / max(scores.max(), -scores.min(), 1)
    keys = (scores * -scale).astype(np.int64)
    order = sort_rows(keys)
    order += np.arange(n_fits)[:, None] * n
    tied = np.zeros((n_fits, n), dtype=bool)
    tied[:, 1:] = np.diff(keys, axis=1) < int(_TIE * scale) + 4 * n
    places = np.tile(np.arange(2, 2 * n + 1, 2, dtype=np.int32), n_fits)
    followers = np.flatnonzero(tied)
    if followers.size:
        breaks = np.flatnonzero(np.diff(followers, prepend=-2) > 1)
        first, lengths = followers[breaks] - 1, np.diff(breaks, append=len(followers))
        places[first] += lengths.astype(np.int32)
        places[followers] = places[first].repeat(lengths)
    ranks = np.empty_like(places)
    ranks[order.ravel()] = places
    return ranks.reshape(n_fits, n)


def times_within(ranks: Array, places: int) -> Array:
    """Count the fits in which each subject takes one of the first places. Ties share them."""
    last = np.partition(ranks, places - 1, axis=1)[:, places - 1, None]
    above = ranks < last
    fits, subjects = np.divmod(np.flatnonzero(ranks == last), ranks.shape[1])
    share = (places - above.sum(axis=1, dtype=np.int32)) / np.bincount(fits)
    return above.sum(axis=0, dtype=np.int32) + np.bincount(subjects, share[fits], ranks.shape[1])


def place_counts(ranks: Array, subjects: Array) -> Array:
    """Return (subjects, places): in how many fits each takes each place. Ties share them."""
    own = ranks[:, subjects]
    sizes = np.array([np.bincount(row)[mine] for row, mine in zip(ranks, own, strict=True)])
    steps = np.zeros((len(subjects), ranks.shape[1] + 1))
    first, who = (own - sizes - 1) // 2, np.arange(len(subjects))
    np.add.at(steps, (who, first), 1 / sizes)
    np.add.at(steps, (who, first + sizes), -1 / sizes)
    return steps.cumsum(axis=1)[:, :-1].round(10) + 0.0


def rank_correlations(ranks: Array, reference: Array) -> Array:
    """Return Spearman's rho of each fit with the reference: Pearson's r of the midranks."""
    x, y = ranks - (len(reference) + 1.0), reference - (len(reference) + 1.0)
    spread = np.vecdot(x, x) * (y @ y)
    return x @ y / np.sqrt(np.where(spread > 0, spread, np.nan))


class RankInterval:
    """Equal-tailed quantiles of each subject's ranks, from blocks of fits.

    Only the most extreme ranks so far are kept, so memory does not grow with all the fits.
    """

    def __init__(self, n_fits: int, n_subjects: int, tail: float) -> None:
        self._place = (n_fits - 1) * tail
        self._keep = int(self._place) + 2
        self._extremes = np.empty((n_subjects, 0), dtype=np.int32)

    def add(self, ranks: Array) -> None:
        merged = np.ascontiguousarray(np.hstack([self._extremes, ranks.T]))
        merged.sort(axis=1)
        self._extremes = np.delete(merged, np.s_[self._keep : -self._keep], axis=1)

    def limits(self) -> tuple[Array, Array]:
        """Return the lower and upper quantiles, as ordinary ranks."""
        i, part = int(self._place), self._place % 1
        low, high = (
            x[:, i] * (1 - part) + x[:, i + 1] * part
            for x in (self._extremes, self._extremes[:, ::-1])
        )
        return low / 2, high / 2
