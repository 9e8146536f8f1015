"""Work out the answer scale of items whose file does not give it."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from factorscope.core.correlation.contingency import MAX_CATEGORIES
from factorscope.core.linalg import Array
from factorscope.data.codes import USUAL_CODES
from factorscope.data.items import Item

_FIRST_ROWS = 200
_UNREACHED = 2  # How many categories at one end of its scale an item's answers may leave out.


def stem(name: str) -> str:
    """Return what the items of one questionnaire share: Q1 for Q1_3, A for A2."""
    return re.sub(r"[\W_]*\d+[a-zA-Z]?$|\s*\[.*\]$", "", name)


def with_scales(items: list[Item], values: Array) -> list[Item]:
    """Give categories and limits to the items that lack them, from (rows, items) answers.

    An item need not reach the ends of its scale, so those are taken from the items beside it: of
    its block, or else of its name's stem. An item on another scale changes nothing.
    """
    answers = {
        item.name: _answers(column)
        for item, column in zip(items, values.T, strict=True)
        if item.limits is None and not item.categories and not np.isnan(column).all()
    }
    families = defaultdict(list)
    stems = Counter(stem(item.name) for item in items)
    for item in items:
        if item.name in answers:
            own_stem = stem(item.name) if stems[stem(item.name)] >= 3 else ""
            families[item.block or own_stem].append(item.name)
    limits: dict[str, tuple[float, float]] = {}
    for names in families.values():
        limits |= _shared_limits({name: answers[name] for name in names})
    return [_completed(item, answers.get(item.name), limits.get(item.name)) for item in items]


def _answers(column: Array) -> Array:
    """Return an item's distinct answers or, if there are many, its lowest and highest with NaN."""
    if len(pd.unique(column[:_FIRST_ROWS])) <= MAX_CATEGORIES + 4:
        distinct = np.sort(pd.unique(column[~np.isnan(column)]))
        is_code = np.isin(distinct, USUAL_CODES) & (np.abs(distinct) > 9)
        if 1 < (~is_code).sum() <= MAX_CATEGORIES and _is_rating(distinct[~is_code]):
            return distinct[~is_code]
        if len(distinct) <= MAX_CATEGORIES:
            return distinct
    return np.array([np.nanmin(column), np.nan, np.nanmax(column)])


def _is_rating(answers: Array) -> bool:
    return bool((answers % 1 == 0).all() and answers[-1] - answers[0] < MAX_CATEGORIES)


def _shared_limits(answers: dict[str, Array]) -> dict[str, tuple[float, float]]:
    limits = {name: (float(own[0]), float(own[-1])) for name, own in answers.items()}
    ratings = [name for name, own in answers.items() if _is_rating(own)]
    if ratings:
        low, high = _usual([limits[name] for name in ratings])
        near = [
            name
            for name in ratings
            if low - 1 <= limits[name][0] <= low + _UNREACHED
            and high - _UNREACHED <= limits[name][1] <= high + 1
        ]
        if near:
            ends = min(limits[name][0] for name in near), max(limits[name][1] for name in near)
            limits |= dict.fromkeys(near, ends)
    if others := [name for name in answers if name not in ratings]:
        # Sliders from 0 to 100 show their scale by the ends that most of them reach.
        low, high = ends = _usual([limits[name] for name in others])
        if 2 * sum(limits[name] == ends for name in others) > len(others):
            inside = [name for name in others if low <= limits[name][0] <= limits[name][1] <= high]
            limits |= dict.fromkeys(inside, ends)
    return limits


def _usual(limits: list[tuple[float, float]]) -> tuple[float, float]:
    lows, highs = (Counter(ends) for ends in zip(*limits, strict=True))
    return max(lows, key=lambda v: (lows[v], -v)), max(highs, key=lambda v: (highs[v], v))


def _completed(item: Item, answers: Array | None, limits: tuple[float, float] | None) -> Item:
    if answers is None or limits is None:
        if item.limits is None and item.categories:
            return replace(item, limits=(item.categories[0], item.categories[-1]))
        return item
    if np.isnan(answers).any():
        return replace(item, limits=limits)
    if _is_rating(answers):
        answers = np.arange(limits[0], limits[1] + 1)
    return replace(item, categories=tuple(answers.tolist()), limits=limits)
