"""The reliability of scales, what each item adds to it, and how the scales correlate."""

from math import floor, isfinite

import numpy as np
import pandas as pd

from factorscope.analyses.scales import Scales
from factorscope.charts.figure import Figure, Records
from factorscope.charts.grammar import VegaLite, at, expr, label, marks
from factorscope.charts.heatmap import CellGroup, heatmap, worded
from factorscope.charts.placed_text import room_for, text_at, text_marks
from factorscope.charts.theme import AMBER, BLUE, GREY, RED
from factorscope.errors import check_choice
from factorscope.text import coefficient, distinct_labels

_PLOT = 240  # The width of the plotting area between the columns of text, in pixels.
_COEFFICIENTS = {"alpha": (BLUE, "circle", -4), "omega": (AMBER, "square", 4)}


def scales_figure(result: Scales, *, view: str = "reliability") -> Figure:
    """Draw each scale's reliability, each item's part in it, or the scales' correlations."""
    figures = {"reliability": _reliability, "items": _items, "correlations": _correlations}
    check_choice("view", view, tuple(figures))
    return figures[view](result)


def _number(value: float) -> str:
    return coefficient(value) if isfinite(value) else ""


def _reliability(result: Scales) -> Figure:
    summary = result.summary
    names = distinct_labels(summary.index, 28)
    pitch = 26 if len(names) <= 14 else 20
    left = room_for([*names, "Scale"]) + 56
    right, bottom = left + _PLOT, 22 + pitch * len(names)
    values = summary.filter(regex="^(alpha|omega)").to_numpy(float)
    lowest = np.min(values, initial=0.5, where=np.isfinite(values))
    start = max(floor(10 * lowest) / 10, 0)

    def across(value: float) -> float:
        return round(left + _PLOT * (max(value, start) - start) / (1 - start), 1)

    texts = text_at(0, 10, "Scale", bold=True) + text_at(left - 16, 10, "Items", "right", bold=True)
    points: Records = []
    intervals: Records = []
    ys = [22 + pitch * (i + 0.5) for i in range(len(names))]
    for y, name, n_items in zip(ys, names, summary["n_items"], strict=True):
        texts += text_at(0, y, name) + text_at(left - 16, y, f"{n_items:.0f}", "right")
    for column, (key, (colour, shape, dy)) in enumerate(_COEFFICIENTS.items()):
        x, look = right + 18 + 112 * column, {"colour": colour, "shape": shape}
        texts += text_at(x + 12, 10, key.capitalize(), bold=True)
        points.append({"x": x + 4, "y": 10, **look})
        estimates = summary[[key, f"{key}_lo", f"{key}_hi"]].to_numpy(float).tolist()
        for y, (value, lo, hi) in zip(ys, estimates, strict=True):
            cell = _number(value) or "n/a"
            if isfinite(lo) and isfinite(hi):
                cell += f" [{_number(lo)}, {_number(hi)}]"
                intervals.append({"x": across(lo), "x2": across(hi), "y": y + dy, **look})
            if value >= start:
                points.append({"x": across(value), "y": y + dy, **look})
            texts += text_at(x, y, cell)
    lines = [{"x": 0, "x2": right + 230, "y": y, "y2": y} for y in (22, bottom)]
    for tick in np.arange(10, round(10 * start) - 1, -1 if start >= 0.4 else -2) / 10:
        lines.append({"x": across(tick), "x2": across(tick), "y": 22, "y2": bottom})
        texts += text_at(across(tick), bottom + 10, _number(tick), "center")
    caption = "Reliability of each scale's sum. Lines and brackets are 95% confidence intervals."
    texts += text_at(0, bottom + 28, caption)
    data = {"texts": texts, "lines": lines, "points": points, "intervals": intervals, "bars": []}
    return Figure(_template, data, size=(right + 230, bottom + 36))


def _items(result: Scales) -> Figure:
    items, summary = result.items, result.summary
    used = list(dict.fromkeys(items["item"]))
    wording = dict(zip(used, worded(result.data.labels, used), strict=True))
    names = dict(zip(summary.index, distinct_labels(summary.index, 34), strict=True))
    left = max(room_for(list(wording.values())) + 14, 1.1 * room_for(list(names.values()))) + 34
    lowest = np.fmin.reduce(items["item_rest_r"].to_numpy(float), initial=0)
    unit = _PLOT * 0.75 / (1 - lowest)
    zero, right = left + 8 - unit * lowest, left + _PLOT * 0.75
    columns = {"alpha": right + 60, "omega": right + 120}
    texts = text_at(left - 26, 22, "Correlation with the other items", bold=True)
    texts += text_at(right + 120, 8, "Without the item", "right", bold=True)
    for key, x in columns.items():
        texts += text_at(x, 22, key.capitalize(), "right", bold=True)
    bars: Records = []
    lines: Records = []
    y = 24.0
    for scale, members in items.groupby("scale", sort=False):
        lines.append({"x": 0, "x2": right + 120, "y": y + 10, "y2": y + 10})
        y += 21
        whole = summary.loc[[scale]].iloc[0]
        texts += text_at(0, y, names[scale], bold=True)
        texts += text_at(right + 20, y, "with all items:", "right")
        for key, x in columns.items():
            texts += text_at(x, y, _number(whole[key]), "right")
        for item in members.to_dict("records"):
            y += 15
            r = item["item_rest_r"]
            texts += text_at(12, y, wording[item["item"]]) + text_at(left, y, _number(r), "right")
            if item["key"] < 0:
                texts += text_at(2, y, "−")
            if isfinite(r):
                corners = {"x": zero, "x2": zero + unit * r, "y": y - 5, "y2": y + 5}
                bars.append(corners | {"colour": RED if r < 0 else BLUE})
            for key, x in columns.items():
                without = item[f"{key}_if_dropped"]
                is_higher = bool(round(without, 2) > round(whole[key], 2))
                texts += text_at(x, y, _number(without), "right", bold=is_higher)
    lines.append({"x": 0, "x2": right + 120, "y": y + 10, "y2": y + 10})
    caption = "− marks a reversed item. Bold: the scale is more reliable without the item."
    texts += text_at(0, y + 22, caption)
    data = {"texts": texts, "lines": lines, "points": [], "intervals": [], "bars": bars}
    return Figure(_template, data, size=(right + 120, y + 30), canvas=len(items) > 150)


def _template() -> VegaLite:
    colour = expr("datum.colour")
    point = at() | {"shape": label("shape", scale=None)}
    layers = [
        marks("lines", "rule", at("x", "y", "x2", "y2"), color=GREY, opacity=0.35),
        marks("bars", "rect", at("x", "y", "x2", "y2"), fill=colour),
        marks("intervals", "rule", at("x", "y", "x2"), stroke=colour, strokeWidth=1.5),
        marks("points", "point", point, fill=colour, stroke=None, size=42, opacity=1),
        text_marks(),
    ]
    return {"layer": layers}


def both_correlations(result: Scales) -> pd.DataFrame:
    """Return observed correlations below the diagonal, and corrected ones above it."""
    observed = result.correlations
    below = np.tri(len(observed), k=-1, dtype=bool)
    return observed.where(below, result.disattenuated.where(below.T))


def _correlations(result: Scales) -> Figure:
    both = both_correlations(result)
    caption = "Below the diagonal: observed. Above: corrected for unreliability."
    if result.items["item"].duplicated().any():
        caption += " Blank: shared items."
    if len(both) == 1:
        both, caption = result.correlations, "One scale has no others to correlate with."
    width = 40 if len(both) <= 12 else 28 if len(both) <= 36 else 12
    labels = distinct_labels(both.index, 22)
    height = 20 if len(both) <= 12 else min(17, width)
    return heatmap(labels, [CellGroup(both, width=width)], caption=caption, height=height)
