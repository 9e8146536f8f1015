"""Shades for the tree's factors, from their correlations with an outcome."""

from collections.abc import Mapping
from math import ceil

from factorscope.charts.figure import Records
from factorscope.charts.theme import CHARACTER_WIDTH
from factorscope.text import coefficient, shorten, text_width

# Shades never stretch over less than this, so that noise stays pale.
_LEAST_REACH = 0.3
_STEP = 66  # Pixels from one shade of the legend to the next.


def reach(largest: float) -> float:
    """Return the absolute correlation that gets the deepest shade."""
    return max(ceil(round(10 * largest, 6)) / 10, _LEAST_REACH)


def shades(values: Mapping[str, float]) -> dict[str, float]:
    """Return each factor's shade, from -1 to 1."""
    full = reach(max(map(abs, values.values()), default=0))
    return {factor: round(value / full, 3) for factor, value in values.items()}


def colour_key(values: Mapping[str, float], title: str, y: float, width: float) -> Records:
    """Return the legend's title, and five shades beside it or, without room there, below it."""
    full = reach(max(map(abs, values.values())))
    title = title or "Correlation"
    room = int(width / CHARACTER_WIDTH * len(title) / text_width(title))
    key: Records = [{"text": shorten(title, room), "right": -5, "y": y}]
    left = CHARACTER_WIDTH * text_width(title) + 12
    if left + 5 * _STEP > width:
        left, y = 0, y + 17
    for i, shade in enumerate([-1, -0.5, 0, 0.5, 1]):
        x = left + _STEP * i
        box = {"left": x, "right": x + 24, "top": y - 6, "bottom": y + 6}
        text = coefficient(shade * full)
        key.append({"text": text, "shade": shade, "y": y, **box})
    return key
