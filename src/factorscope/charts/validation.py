"""How factors or scales relate to outcomes, and how well each level predicts them."""

from itertools import pairwise
from math import ceil, floor, isfinite

import numpy as np

from factorscope.analyses.scales import ScalesSpec
from factorscope.analyses.validation_result import Validation
from factorscope.charts.figure import Figure, Records
from factorscope.charts.grammar import VegaLite, at, expr, marks, tooltip, where
from factorscope.charts.placed_text import room_for, text_at
from factorscope.charts.theme import BLUE, GREY, INK, RED
from factorscope.charts.tree_colours import reach
from factorscope.errors import check_choice
from factorscope.text import coefficient, distinct_labels, in_a_row

_CHOSEN = "datum.pick === selected"
_ROW, _CELL = 17, 38  # Of the heatmap, in pixels.


def validation_figure(
    result: Validation, *, view: str = "correlations", selected: str | None = None
) -> Figure:
    """Draw the correlations with the outcomes, or the out-of-sample R² of each level."""
    check_choice("view", view, ("correlations", "r_squared"))
    params = {"selected": selected or ""}
    if view == "correlations":
        return _correlations(result, params)
    if len(result.r_squared) == 1:
        return _bars(result, params)
    return _curves(result, params)


def factor_titles(result: Validation) -> dict[str, str]:
    """Return each factor's id, with its name if it has one."""
    names = result.names
    return {key: f"{key} {names[key]}" if key in names else key for key in result.factors}


def _top_item_titles(result: Validation) -> dict[str, str]:
    """Follow the id of each unnamed factor of a hierarchy with its two largest items."""
    hierarchy = result.hierarchy
    if hierarchy is None:
        return {}
    items = distinct_labels(hierarchy.sample.items, 10)
    unnamed = [factor for factor in result.factors if factor not in hierarchy.names]
    titles = {}
    for factor, j in zip(unnamed, hierarchy.positions(unnamed), strict=True):
        loadings = hierarchy.tree.loadings[:, j]
        top = np.argsort(-np.abs(loadings), kind="stable")[:2]
        signed = [f"−{items[i]}" if loadings[i] < 0 else items[i] for i in top]
        titles[factor] = f"{factor} ({in_a_row(signed)})"
    return titles


def _texts() -> VegaLite:
    return marks(
        "texts",
        "text",
        at(text="text"),
        align=expr("datum.align"),
        angle=expr("datum.angle || 0"),
        fontWeight=expr(f"{_CHOSEN} ? 'bold' : 'normal'"),
        cursor=expr("datum.pick ? 'pointer' : 'default'"),
    )


def _lines() -> VegaLite:
    return marks("lines", "rule", at("x", "y", "x2", "y2"), color=GREY, opacity=0.35)


def _correlations(result: Validation, params: dict[str, str]) -> Figure:
    table = result.correlations
    titles = factor_titles(result) | _top_item_titles(result)
    names = distinct_labels(titles.values(), 30)
    headings = distinct_labels(table.columns, 20)
    is_flat = room_for(headings) <= 70 and len(headings) <= 6
    wide = max(_CELL, room_for(headings)) if is_flat else _CELL
    left, top = room_for(names), 18 if is_flat else room_for(headings)
    # A gap sets each level off from the one before.
    levels = np.zeros(len(table))
    if hierarchy := result.hierarchy:
        depths = hierarchy.tree.level[hierarchy.positions(table.index)]
        levels += np.unique(depths, return_inverse=True)[1]
    ys = (top + _ROW * (np.arange(len(table)) + 0.5) + 5 * levels).tolist()
    bottom = ys[-1] + _ROW / 2
    full = reach(np.fmax.reduce(table.abs().to_numpy(float).ravel(), initial=0))
    texts: Records = []
    columns: Records = []
    for y, name in zip(ys, names, strict=True):
        texts += text_at(0, y, name)
    xs = {outcome: left + wide * (j + 0.5) for j, outcome in enumerate(table.columns)}
    for (outcome, x), heading in zip(xs.items(), headings, strict=True):
        if is_flat:
            texts += text_at(x, top - 9, heading, "center", pick=outcome)
        else:
            texts += text_at(x, top - 5, heading, angle=270, pick=outcome)
        columns.append({"pick": outcome, **_box(x, (top + bottom) / 2, wide, bottom - top + 1)})
    row = dict(zip(table.index, ys, strict=True))
    cells: Records = []
    for cell in result.intervals.to_dict("records"):
        r, lo, hi = cell["r"], cell["lo"], cell["hi"]
        cells.append(
            {
                "pick": cell["outcome"],
                "factor": titles[cell["factor"]],
                "text": coefficient(r),
                "interval": f"{coefficient(lo)} to {coefficient(hi)}",
                "n": f"{cell['n']:,}",
                "shade": round(r / full, 3) if isfinite(r) else 0,
                "clear": bool(lo > 0 or hi < 0),
                **_box(xs[cell["outcome"]], row[cell["factor"]], wide - 1, _ROW - 1),
            }
        )
    scores = "keyed scale scores" if isinstance(result.spec.fit, ScalesSpec) else "factor scores"
    texts += text_at(0, bottom + 13, f"Correlations of {scores} with each outcome.")
    texts += text_at(0, bottom + 27, "Faint: the 95% interval includes zero.")
    data = {"cells": cells, "columns": columns, "texts": texts}
    size = (max(left + wide * len(xs), 240), bottom + 35)
    return Figure(_correlations_template, data, params, size, canvas=len(cells) > 700)


def _box(x: float, y: float, width: float, height: float) -> dict[str, float]:
    sides = {"left": x - width / 2, "right": x + width / 2}
    return {"x": x, "y": y, **sides, "top": y - height / 2, "bottom": y + height / 2}


def _correlations_template() -> VegaLite:
    corners = at("left", "top", "right", "bottom")
    about = tooltip(factor="Score", pick="Outcome", text="r", interval="95% interval", n="People")
    fill: VegaLite = {
        "fill": expr(f"datum.shade < 0 ? '{RED}' : '{BLUE}'"),
        "fillOpacity": expr("0.03 + 0.6 * abs(datum.shade)"),
    }
    opacity = expr("datum.clear ? 1 : 0.55")
    layers = [
        marks("cells", "rect", corners | about, name="cell", cursor="pointer", **fill),
        marks("cells", "text", at(text="text") | about, cursor="pointer", opacity=opacity, dy=0.5),
        marks("columns", "rect", corners, where(_CHOSEN), fill=None, stroke=INK, strokeWidth=1.5),
        _texts(),
    ]
    return {"layer": layers}


def _ticks(values: np.ndarray) -> list[float]:
    """Return round values that span zero and every R²."""
    low, high = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0.1)
    steps = (0.02, 0.05, 0.1, 0.2, 0.5)
    step = next((s for s in steps if high - low <= 7 * s), ceil((high - low) / 6))
    first = floor(low / step + 0.05)  # A hair below a tick is not worth another.
    return [step * i for i in range(first, ceil(high / step) + 1)]


def _spread(wanted: list[float], gap: float, bottom: float) -> list[float]:
    """Move labels apart, keeping their order, and none below `bottom`."""
    order = np.argsort(wanted, kind="stable")
    steps = gap * np.arange(len(wanted))
    packed = np.minimum(np.maximum.accumulate(np.array(wanted)[order] - steps), bottom - steps[-1])
    return (packed + steps)[np.argsort(order)].tolist()


def _curves(result: Validation, params: dict[str, str]) -> Figure:
    table, best = result.r_squared, result.best_level
    names = distinct_labels(table.columns, 20)
    ticks = _ticks(table.to_numpy(float).ravel())
    left, top = 34, 28
    right = left + max(220, 17 * len(table))
    bottom = top + max(230, 13 * len(names))

    def down(value: float) -> float:
        return round(bottom - (bottom - top) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    xs = np.linspace(left + 8, right - 8, len(table)).round(1).tolist()
    texts = text_at(0, 8, "Variance predicted in new people (R²)")
    texts += text_at((left + right) / 2, bottom + 26, "Number of factors", "center")
    texts += text_at(0, bottom + 44, "Large dot: the fewest factors that do about as well as any.")
    if (best == 0).any():
        texts += text_at(0, bottom + 58, "No large dot: not clearly predicted at any level.")
    lines: Records = []
    for tick in ticks:
        lines.append({"x": left, "x2": right, "y": down(tick), "y2": down(tick)})
        texts += text_at(left - 5, down(tick), coefficient(tick), "right")
    for x, level in zip(xs, table.index, strict=True):
        texts += text_at(x, bottom + 11, str(level), "center")
    points: Records = []
    pieces: Records = []
    ends: Records = []
    for outcome, name in zip(table.columns, names, strict=True):
        curve: Records = [
            {"pick": outcome, "level": str(level), "text": coefficient(value, 3)}
            | {"x": x, "y": down(value), "best": bool(level == best[outcome])}
            for x, (level, value) in zip(xs, table[outcome].items(), strict=True)
            if isfinite(value)
        ]
        points += curve
        pieces += [a | {"x2": b["x"], "y2": b["y"]} for a, b in pairwise(curve)]
        ends += [point | {"name": name} for point in curve[-1:]]
    if ends:
        for end, y in zip(ends, _spread([end["y"] for end in ends], 13, bottom), strict=True):
            lines.append({"x": end["x"], "y": end["y"], "x2": right + 14, "y2": y})
            texts += text_at(right + 17, y, end["name"], pick=end["pick"])
    data = {"points": points, "pieces": pieces, "lines": lines, "texts": texts}
    return Figure(
        _curves_template, data, params, (max(right + 17 + room_for(names), 300), bottom + 66)
    )


def _curves_template() -> VegaLite:
    colour = expr(f"!selected || {_CHOSEN} ? '{BLUE}' : '{GREY}'")
    about = tooltip(pick="Outcome", level="Factors", text="R²")
    look: VegaLite = {"stroke": colour, "cursor": "pointer"}
    dot: VegaLite = {"fill": colour, "size": expr("datum.best ? 70 : 10"), "opacity": 1}
    width = expr(f"{_CHOSEN} ? 2.5 : 1.2")
    layers = [
        _lines(),
        marks("pieces", "rule", at("x", "y", "x2", "y2"), strokeWidth=width, **look),
        marks("points", "point", at() | about, name="point", strokeWidth=0.5, **look, **dot),
        _texts(),
    ]
    return {"layer": layers}


def _bars(result: Validation, params: dict[str, str]) -> Figure:
    """Draw the R² of a single set of scores, which has no curve."""
    values = result.r_squared.iloc[0]
    names = distinct_labels(values.index, 24)
    ticks = _ticks(values.to_numpy(float))
    left = room_for(names) + 44
    unit = 200 / (ticks[-1] - ticks[0])
    zero = left - unit * ticks[0]
    texts = text_at(0, 8, "Variance predicted in new people (R²)")
    bars: Records = []
    for i, (name, (outcome, value)) in enumerate(zip(names, values.items(), strict=True)):
        y = 32 + 20 * i
        texts += text_at(0, y, name, pick=outcome) + text_at(
            left - 8, y, coefficient(value), "right"
        )
        if isfinite(value):
            corners = {"x": zero, "x2": zero + unit * value, "y": y - 6, "y2": y + 6}
            bars.append({"pick": outcome, **corners})
    bottom = 22 + 20 * len(names)
    data = {"bars": bars, "texts": texts, "lines": [{"x": zero, "x2": zero, "y": 22, "y2": bottom}]}
    return Figure(_bars_template, data, params, (left + 200, bottom))


def _bars_template() -> VegaLite:
    colour = expr(f"!selected || {_CHOSEN} ? '{BLUE}' : '{GREY}'")
    bars = marks("bars", "rect", at("x", "y", "x2", "y2"), fill=colour, cursor="pointer")
    return {"layer": [_lines(), bars, _texts()]}
