"""Each item's loadings and intercepts or thresholds, with the groups side by side."""

from itertools import cycle, islice

import numpy as np
import pandas as pd

from factorscope.analyses.invariance import Invariance
from factorscope.charts.figure import Figure, Records, rows
from factorscope.charts.grammar import VegaLite, at, expr, label, marks, tooltip, where
from factorscope.charts.theme import AMBER, BLUE, CHARACTER_WIDTH, GREEN, GREY, INK, RED
from factorscope.core.linalg import Array
from factorscope.text import distinct_labels, text_width

_COLOURS = (BLUE, RED, GREEN, "#cc79a7", GREY, "#56b4e9", AMBER)
_SHAPES = ("circle", "triangle-up", "square", "diamond", "triangle-down", "cross")
_CONTINUOUS = {"loading": 100, "intercept": 140}  # The heights of the bands.
_ORDINAL = {"loading": 60, "intercept": 60, "threshold": 110}
_LEFT, _WIDTH, _HEADING = 34, 760, 24  # In pixels.
_MOST_BLAMED = 3


def group_names(result: Invariance) -> dict[str, str]:
    """Return each group's label for a legend."""
    short = distinct_labels(result.groups, 18)
    by = distinct_labels([result.spec.by], 14)[0]
    # A bare code such as 2 says nothing without its column.
    return {
        group: f"{by} {name}" if len(name) < 3 else name
        for group, name in zip(result.groups, short, strict=True)
    }


def group_looks(n_groups: int, first: int = 0) -> VegaLite:
    """Encode the groups from `first` on by colour and by shape, alike in every view."""
    legend = {"orient": "top", "title": None, "columns": 5, "offset": 6, "symbolStrokeWidth": 0}
    return {
        channel: label(
            "group", sort=None, scale={"range": list(islice(cycle(looks), first, n_groups))}
        )
        | {"legend": legend}
        for channel, looks in (("color", _COLOURS), ("shape", _SHAPES))
    }


def group_colours(result: Invariance, groups: pd.Series) -> list[str]:
    """Return the colours for the intervals; a second layer on the scale would split the legend."""
    return groups.map(dict(zip(result.groups, cycle(_COLOURS), strict=False))).tolist()


def items_figure(result: Invariance) -> Figure:
    """Draw a column for each item and a band for each kind of parameter."""
    names = group_names(result)
    table = result.by_group.dropna(subset="est").reset_index(drop=True)
    table["place"] = table["group"].map(list(names).index)
    table = table.sort_values("place", kind="stable")
    column, items = pd.factorize(table["item"])
    # An item's loadings on several factors stand side by side; its thresholds are stacked.
    same = table.groupby(["item", "group", "kind"])["est"]
    slot = (same.cumcount() - (same.transform("size") - 1) / 2).where(table["kind"] == "loading", 0)
    dodge = 9 if len(items) * len(names) <= 50 else 6
    cell = dodge * len(names) + 6
    widths = cell * (2 * slot.groupby(column).max().to_numpy() + 1) + 2
    widths = widths + np.clip((_WIDTH - widths.sum()) / len(items), 0, 60)
    centres = _LEFT + widths.cumsum() - widths / 2
    right = float(_LEFT + widths.sum())
    table["centre"] = centres[column] + cell * slot
    table["x"] = table["centre"] + dodge * (table["place"] - (len(names) - 1) / 2)

    ticks: Records = []
    texts: Records = []
    bottom = 0
    heights = _ORDINAL if table["kind"].eq("threshold").any() else _CONTINUOUS
    for kind, height in heights.items():
        band = table[table["kind"] == kind]
        texts.append({"x": _LEFT, "y": bottom + 13, "text": f"{kind.capitalize()}s"})
        bottom += _HEADING + height
        values = band[["est", "lo", "hi"]].to_numpy(float)
        low, high = np.nanmin(values), np.nanmax(values)
        margin = 0.07 * (high - low or 1)
        domain, pixels = (low - margin, high + margin), (bottom, bottom - height)
        table.loc[band.index, ["y", "y_lo", "y_hi"]] = np.interp(values, domain, pixels)
        for value in _round_values(*domain, most=min(5, height // 15)):
            y, text = float(np.interp(value, domain, pixels)), f"{value:z,g}".replace("-", "−")
            ticks.append({"x": _LEFT, "x2": right, "y": y, "text": text})

    boxes = _boxes(result, table, cell)
    short = distinct_labels(items, 18)
    longest = max(map(text_width, short)) * CHARACTER_WIDTH
    is_slanted = bool(longest > widths.min() - 3)
    under = bottom + (0.77 * longest if is_slanted else 0) + 34
    data = {
        "estimates": rows(
            pick=table["parameter"],
            colour=group_colours(result, table["group"]),
            group=[names[group] for group in table["group"]],
            **{key: table[key] for key in ("x", "y", "y_lo", "y_hi", "est", "lo", "hi")},
        ),
        "boxes": boxes,
        "ticks": ticks,
        "headings": texts,
        "items": rows(x=centres, y=[bottom + 10] * len(items), text=short),
        "borders": rows(
            x=centres + widths / 2, y=[_HEADING] * len(items), y2=[bottom] * len(items)
        ),
        "caption": [{"x": _LEFT, "y": under, "text": _caption(boxes)}],
    }
    return Figure(_template, data, size=(right, under + 8), shape=(len(names), is_slanted))


def _round_values(low: float, high: float, most: int) -> Array:
    """Return up to about `most` multiples of 1, 2 or 5 times a power of ten."""
    power = 10 ** np.floor(np.log10((high - low) / most))
    step = next(m * power for m in (1, 2, 5, 10) if (high - low) / (m * power) <= most)
    return step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)


def _boxes(result: Invariance, table: pd.DataFrame, width: float) -> Records:
    """Return a box round each parameter's estimates, to mark it and to take a click."""
    tests = result.score_tests
    blamed = set()
    if not result.table["holds"][result.blamed_step]:
        blamed = set(tests.loc[tests["p"] < 0.05, "parameter"].head(_MOST_BLAMED))
    boxes = []
    for parameter, part in table.groupby("parameter", sort=False):
        state = "to blame" if parameter in blamed else ""
        ys, centre = part[["y", "y_lo", "y_hi"]].to_numpy(float), float(part["centre"].iloc[0])
        boxes.append(
            {
                "pick": parameter,
                "state": "freed" if part["is_freed"].any() else state,
                "x": centre - width / 2,
                "x2": centre + width / 2,
                "y": float(np.nanmin(ys)) - 5,
                "y2": float(np.nanmax(ys)) + 5,
            }
        )
    return boxes


def _caption(boxes: Records) -> str:
    states = {box["state"] for box in boxes}
    sentences = ["Lines are 95% intervals."]
    if "to blame" in states:
        sentences.append("Shaded box: most to blame for the step that fails.")
    if "freed" in states:
        sentences.append("Dashed box: free to differ.")
    return " ".join(sentences)


def _template(n_groups: int, is_slanted: int) -> VegaLite:
    looks = group_looks(n_groups)
    about = tooltip(
        pick="Parameter",
        group="Group",
        est=("Estimate", ".3f"),
        lo=("Lower", ".3f"),
        hi=("Upper", ".3f"),
    )
    box: VegaLite = {
        "fill": AMBER,
        "fillOpacity": expr("datum.state == 'to blame' ? 0.3 : 0.001"),
        "stroke": expr(f"datum.state == 'freed' ? ink : '{AMBER}'"),
        "strokeOpacity": expr("datum.state ? 1 : 0"),
        "strokeDash": expr("datum.state == 'freed' ? [3, 2] : [1, 0]"),
        "cornerRadius": 3,
        "cursor": "pointer",
    }
    dot: VegaLite = {"filled": True, "size": 32, "opacity": 1, "cursor": "pointer"}
    slant: VegaLite = {"angle": 310, "align": "right"} if is_slanted else {}
    corners = at("x", "y", "x2", "y2") | tooltip(pick="Parameter")
    interval = at("x", "y_lo", "x", "y_hi") | {"stroke": label("colour", scale=None)}
    layers = [
        marks("ticks", "rule", at("x", "y", "x2"), color=GREY, opacity=0.18, aria=False),
        marks("borders", "rule", at("x", "y", "x", "y2"), color=GREY, opacity=0.18, aria=False),
        marks("boxes", "rect", corners, name="parameter", **box),
        marks("estimates", "point", at() | looks | about, name="estimate", **dot),
        marks("estimates", "rule", interval, where("isValid(datum.y_lo)"), cursor="pointer"),
        marks("ticks", "text", at(text="text"), align="right", dx=-5),
        marks("headings", "text", at(text="text"), align="left", fontWeight="bold", color=INK),
        marks("items", "text", at(text="text"), **slant),
        marks("caption", "text", at(text="text"), align="left", opacity=0.75),
    ]
    return {"layer": layers}
