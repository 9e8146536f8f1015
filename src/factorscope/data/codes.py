"""Find missing-value codes that nobody declared, such as 99 among answers from 1 to 5."""

from dataclasses import dataclass

import numpy as np

from factorscope.core.linalg import Array
from factorscope.data.scale_ends import End, fills_only_blank_rows, is_plainly_real, is_real_end
from factorscope.errors import listing

_LARGE = [66, 77, 88, 97, 98, 99, 555, 666, 777, 888, 997, 998, 999, 7777, 8888, 9998, 9999, 99999]
USUAL_CODES = np.array([7, 8, 9, *_LARGE, *range(-9, 0), *(-code for code in _LARGE)])
_LONGEST_SCALE = 11
_FEWEST_ITEMS = 3

__all__ = ["USUAL_CODES", "StrayCodes", "is_real_end", "stray_codes"]


@dataclass(frozen=True)
class StrayCodes:
    """Suspect values by item, and the answer scale that they lie outside."""

    by_item: dict[str, list[int]]
    low: int
    high: int
    adjacent: tuple[int, ...] = ()  # The codes that only the related items give away.

    def __str__(self) -> str:
        codes = sorted({code for found in self.by_item.values() for code in found})
        where, evidence = "far outside", ""
        if self.adjacent:
            where = "outside"
            near = " or ".join(map(str, self.adjacent))
            evidence = f" The related items do not put people with {near} at that end of the scale."
        return (
            f"The value {' or '.join(map(str, codes))} in {listing(self.by_item)} lies {where}"
            f" the answers {self.low} to {self.high} and looks like a missing-value code.{evidence}"
            f" Pass missing_codes={codes} to fs.read or fs.Dataset, or enter it in the Data panel;"
            " if these are real answers, pass missing_codes=[]."
        )


def stray_codes(values: Array, items: list[str]) -> StrayCodes | None:
    """Return the codes far from the rating scale, and those beside it that act as no answer."""
    extremes = _extremes(values)
    far = _far_codes(values, items, extremes)
    if far:
        values = np.where(np.isin(values, np.concatenate([*far.by_item.values()])), np.nan, values)
        extremes = _extremes(values)
    by_item = dict(far.by_item) if far else {}
    adjacent: set[int] = set()
    for columns in _shared_scales(extremes):
        block = values if len(columns) == len(items) else values[:, columns]
        if not (found := _adjacent_codes(block, extremes[:, columns])):
            continue
        codes, scale = found
        for code in codes:
            for column in columns[(block == code).any(axis=0)]:
                by_item[items[column]] = sorted([*by_item.get(items[column], []), code])
                adjacent.add(code)
    if not adjacent:
        return far
    by_item = {item: by_item[item] for item in items if item in by_item}
    return StrayCodes(by_item, *scale, tuple(sorted(adjacent)))


def _extremes(values: Array) -> Array:
    return np.array([np.fmin.reduce(values), np.fmax.reduce(values)])


def _shared_scales(extremes: Array) -> list[Array]:
    """Group the rating items by their highest value, which a rare code below does not change."""
    lows, highs = extremes
    is_rating = (np.floor(extremes) == extremes).all(axis=0)
    is_rating &= (lows >= -3) & (highs >= 2) & (highs <= _LONGEST_SCALE)
    # Beside an item that reaches -5, one that runs from -1 to 5 is on a scale around 0.
    is_rating &= ~((lows < 0) & np.isin(highs, -lows))
    groups = (np.flatnonzero(is_rating & (highs == high)) for high in np.unique(highs[is_rating]))
    return [columns for columns in groups if len(columns) >= _FEWEST_ITEMS]


def _adjacent_codes(block: Array, extremes: Array) -> tuple[list[int], tuple[int, int]] | None:
    """Return the codes at the ends of one scale, and the lowest and highest real answers."""
    lowest, highest = int(extremes[0].min()), int(extremes[1].max())
    if lowest + highest < 2 or (block[:20] % 1 > 0).any():
        return None  # A scale around 0, or no rating scale.
    low, high = lowest, highest
    # One item alone may be on another scale. Whatever lies below a code is a code too.
    if (extremes[0] <= 0).sum() >= 2 and _zero_is_code(block):
        low = 1
    elif lowest < 0 and _minus_one_is_code(block, lowest, highest):
        low = 0 if (block == 0).any() else 1
    if low > lowest:
        block = np.where(block < low, np.nan, block)
    if highest - low >= 3 and _is_real(block, highest, "high") is False:
        high = highest - 1
    codes = [code for code in range(lowest, highest + 1) if not low <= code <= high]
    return (codes, (low, high)) if codes else None


def _zero_is_code(block: Array) -> bool:
    is_real = _is_real(block, 0, "low")
    return fills_only_blank_rows(block, 0) if is_real is None else not is_real


def _minus_one_is_code(block: Array, lowest: int, highest: int) -> bool:
    is_real = _is_real(block, -1, "low")
    # No scale runs from -1 to 4 or more, but one from -3 to 3 may be seen only from -1 up.
    return (lowest == -1 and highest >= 4) if is_real is None else not is_real


def _is_real(block: Array, code: int, end: End) -> bool | None:
    return is_plainly_real(block, code, end) or is_real_end(block, code, end)


def _far_codes(values: Array, items: list[str], extremes: Array) -> StrayCodes | None:
    """Return the usual codes that stand apart from the rating scale most answers are on."""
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
