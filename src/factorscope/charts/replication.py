"""Every split's coefficient, each factor's median and each level's weakest factor."""

import numpy as np

from factorscope.analyses.replication import Comparability
from factorscope.charts.figure import Figure, Records, plain, rows
from factorscope.charts.grammar import (
    VegaLite,
    derive,
    expr,
    label,
    marks,
    number,
    to,
    tooltip,
    where,
)
from factorscope.charts.theme import AMBER, BLUE, COEFFICIENT, GREEN, GREY, INK
from factorscope.errors import check_whole
from factorscope.text import decimal

_HEIGHT = 265
_MOST_DOTS = 500  # Per factor; more would only paint over each other.
_LOOKS = [
    (GREY, "circle"),
    (BLUE, "circle"),
    (AMBER, "triangle-up"),
    (GREY, "M-1.6,-.3H1.6V.3H-1.6Z"),
]


def replication_figure(
    result: Comparability, *, threshold: float = 0.9, k_min: int = 1, selected: str | None = None
) -> Figure:
    """Draw levels `k_min` and deeper against `threshold`."""
    hierarchy, floor = result.hierarchy, result.floor(threshold)
    depths = np.arange(check_whole("k_min", k_min, 1, hierarchy.k_max), hierarchy.k_max + 1)
    shown = np.flatnonzero(hierarchy.tree.level >= k_min)
    level, ids = hierarchy.tree.level[shown], [hierarchy.factors[j] for j in shown]
    room = np.maximum(depths, 2) + 0.8
    ends = room.cumsum()
    centres = ends - room / 2
    place = shown - level * (level - 1) // 2 + 1
    x = centres[level - k_min] + place - (level + 1) / 2
    draws, medians = result.draws[:_MOST_DOTS, 0, shown], result.deciding[:, shown]
    minima = result.level_minima.to_numpy()[k_min - 1 :]
    lowest = np.fmin.reduce(draws, axis=None, initial=min(0.8, threshold - 0.05))
    pairs = {}
    if result.has_many_groups:
        pairs["pair"] = result.summary["weakest_pair"].iloc[shown]
    data: dict[str, Records] = {
        "splits": [{"x": float(a), "r": plain(r)} for a, r in zip(x, draws.T, strict=True)],
        "factors": rows(
            pick=ids,
            name=[hierarchy.name(factor) for factor in ids],
            place=place,
            x=x,
            r=medians[0],
            phi=medians[1],
            **pairs,
        ),
        "levels": rows(
            k=depths,
            x=centres,
            left=ends - room,
            right=ends,
            r=minima,
            text=list(map(decimal, minima)),
            is_floor=depths == floor,
        ),
        "line": [{}],
    }
    params = {
        "threshold": threshold,
        "selected": selected or "",
        "across": float(ends[-1]),
        "lowest": float(np.floor(lowest * 10) / 10),
    }
    size = (float(np.clip(20 * ends[-1], 440, 900)), _HEIGHT)
    return Figure(_template, data, params, size, (result.has_many_groups,), canvas=True, fluid=True)


def _below(line: int) -> VegaLite:
    """Place a text on one of the lines under the plotting area."""
    return {"y": "height", "dy": 12 + 15 * line}


def _template(has_many_groups: int) -> VegaLite:
    one, deciding, parts = "one split", "median", "halves"
    if has_many_groups:
        one, deciding, parts = "one pair of groups", "worst pair", "groups"
    key = [one, deciding, f"{deciding} below the threshold", "weakest of its level"]
    across = {"scale": {"domain": expr("[0, across]")}, "axis": None}
    x, span = {"x": number("x", **across)}, {"x": number("left", **across)} | to("right")
    # Nearly all that matters lies above .8, so the scale stretches towards 1.
    stretched = {"type": "pow", "exponent": 3, "domain": expr("[lowest, 1]"), "nice": False}
    ticks = {"values": [0, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 1], "labelExpr": COEFFICIENT}
    title = f"Correlation of the {parts}' scores (stretched)"
    y = {"y": number("r", scale=stretched | {"zero": False}, axis=ticks, title=title)}
    legend = {"orient": "top", "title": None, "offset": 20}
    kinds = {
        channel: label("kind", scale={"domain": key, "range": list(looks)}, legend=legend)
        for channel, looks in zip(("fill", "shape"), zip(*_LOOKS, strict=True), strict=True)
    }
    about = tooltip(
        name="Factor", r=("Median correlation", ".3f"), phi=("Median congruence", ".3f")
    )
    if has_many_groups:
        about = tooltip(
            name="Factor", pair="Worst pair", r=("Correlation", ".3f"), phi=("Congruence", ".3f")
        )
    scatter: list[VegaLite] = [
        {"flatten": ["r"]},
        {"window": [{"op": "row_number", "as": "order"}]},
        derive("x", "datum.x + 0.66 * (datum.order * 0.618034 % 1 - 0.5)"),
    ]
    median: VegaLite = {
        "opacity": 1,
        "cursor": "pointer",
        "size": expr("(datum.pick === selected ? 2.4 : 1) * (datum.r >= threshold ? 75 : 130)"),
        "stroke": expr("datum.pick === selected ? ink : paper"),
        "strokeWidth": 1.2,
    }
    kind = derive("kind", f"datum.r >= threshold ? '{key[1]}' : '{key[2]}'")
    floor, legible = where("datum.is_floor"), where("width / across >= 11 || datum.place % 2")
    layers = [
        marks("levels", "rect", span, floor, color=GREEN, opacity=0.12),
        marks("levels", "text", x, floor, text="floor", y=-9, fontWeight="bold"),
        marks("levels", "rule", {"x": number("right", **across)}, color=GREY, opacity=0.3),
        marks(
            "splits",
            "circle",
            x | y,
            *scatter,
            name="split",
            size=16 if has_many_groups else 7,
            color=GREY,
            opacity=0.4,
            aria=False,
        ),
        marks("line", "rule", y, derive("r", "threshold"), color=INK, strokeDash=[5, 3]),
        marks("levels", "rule", span | y, color=INK, strokeWidth=1.5, xOffset=4, x2Offset=-4),
        marks("factors", "point", x | y | kinds | about, kind, name="median", **median),
        marks("factors", "text", x | {"text": label("place")}, legible, fontSize=9, **_below(0)),
        marks("levels", "text", x | {"text": label("k")}, fontWeight="bold", **_below(1)),
        marks("levels", "text", x | {"text": label("text")}, **_below(2)),
        marks(
            "line",
            "text",
            {},
            text=["Factor", "Level", "Weakest"],
            x=-6,
            align="right",
            lineHeight=15,
            **_below(0),
        ),
    ]
    return {"layer": layers}
