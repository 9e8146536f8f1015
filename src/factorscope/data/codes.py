"""Find missing-value codes that nobody declared, such as 99 among answers from 1 to 5."""

from dataclasses import dataclass

import numpy as np

from factorscope.core.linalg import Array
from factorscope.errors import listing

_LARGE = [66, 77, 88, 97, 98, 99, 555, 666, 777, 888, 997, 998, 999, 7777, 8888, 9998, 9999, 99999]
USUAL_CODES = np.array([7, 8, 9, *_LARGE, *range(-9, 0), *(-code for code in _LARGE)])
_LONGEST_SCALE = 11


@dataclass(frozen=True)
class StrayCodes:
    """Suspect values by item, and the answer scale that they lie outside."""

    by_item: dict[str, list[int]]
    low: int
    high: int

    def __str__(self) -> str:
        codes = sorted({code for found in self.by_item.values() for code in found})
        return (
            f"The value {' or '.join(map(str, codes))} in {listing(self.by_item)} lies far outside"
            f" the answers {self.low} to {self.high} and looks like a missing-value code. Pass"
            f" missing_codes={codes} to fs.read or fs.Dataset, or enter it in the Data panel; if"
            " these are real answers, pass missing_codes=[]."
        )


def stray_codes(values: Array, items: list[str]) -> StrayCodes | None:
    """Return the usual codes that stand apart from the rating scale most answers are on."""
    extremes = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    if not np.isin(extremes, USUAL_CODES).any():
        return None
    ratings: dict[str, Array] = {}
    counts: dict[int, int] = {}
    for item, column in zip(items, values.T, strict=True):
        if (column[:100] % 1 > 0).any():
            continue
        distinct, times = np.unique(column[~np.isnan(column)], return_counts=True)
        if len(distinct) <= _LONGEST_SCALE + 4 and not (distinct % 1).any():
            ratings[item] = distinct.astype(int)
            for value, n in zip(ratings[item].tolist(), times.tolist(), strict=True):
                counts[value] = counts.get(value, 0) + n
    if not counts:
        return None
    seen = np.array(sorted(counts))
    runs = np.split(seen, np.flatnonzero(np.diff(seen) > 1) + 1)
    scale = max(runs, key=lambda run: (len(run) > 1, sum(counts[value] for value in run)))
    outside = np.setdiff1d(seen, scale)
    codes = outside[np.isin(outside, USUAL_CODES)]
    if len(codes) < len(outside):
        # Counts have a ragged tail, in which an 8 or a 9 is just another value.
        codes = codes[(codes < 0) | (codes > 9)]
    if scale[0] != 1:
        codes = codes[(codes < scale[0] - 2) | (codes > scale[-1] + 2)]
    if not codes.size or not 2 <= len(scale) <= _LONGEST_SCALE:
        return None
    found = {item: np.intersect1d(distinct, codes).tolist() for item, distinct in ratings.items()}
    return StrayCodes({item: hits for item, hits in found.items() if hits}, scale[0], scale[-1])
