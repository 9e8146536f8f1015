"""How a heatmap is drawn: from a column per record on screen, and from tidy rows in Altair."""

from factorscope.charts.figure import Figure, Records
from factorscope.charts.grammar import VegaLite, at, derive, expr, marks, tooltip, where
from factorscope.charts.theme import BLUE, GREY, RED

_SHADE = "(datum.full ? min(abs(datum.value) / datum.full, 1) : 0)"
_STRONG = "(isValid(datum.strong) ? datum.strong : datum.full && abs(datum.value) >= cut)"
_CELL_WIDTH = "(datum.wide > 6 ? datum.wide - 1 : datum.wide)"
_CELL_HEIGHT = "(datum.keyY ? 14 : high > 6 ? high - 1 : high)"
_ABOUT = tooltip(row="Row", column="Column", text="Value")
_TEXT = derive("text", r"replace(format(datum.value, datum.format), regexp('^(\\D?)0\\.'), '$1.')")
_FILL = {
    "fill": expr(f"datum.full == 0 ? '{GREY}' : datum.value < 0 ? '{RED}' : '{BLUE}'"),
    "fillOpacity": expr(f"0.03 + (datum.numbers ? 0.72 : 0.97) * {_SHADE}"),
}
_FIXED_CELL: VegaLite = {"width": expr(_CELL_WIDTH), "height": expr(_CELL_HEIGHT), **_FILL}
_OFFSETS: VegaLite = {"xOffset": expr("datum.dx"), "yOffset": expr("datum.dy")}


def compact_template() -> VegaLite:
    """Unfold each record's column of values in the browser, which keeps the message small."""
    unfold: list[VegaLite] = [
        {"flatten": ["value", "strong"]},
        {"window": [{"op": "row_number", "as": "place"}], "groupby": ["x", "keyY"]},
        where("isValid(datum.value)"),
        derive("y", "datum.keyY || top + high * (datum.place - 0.5)"),
        derive("row", "datum.keyY ? '' : rowNames[datum.place - 1]"),
        _TEXT,
    ]
    cell = marks(None, "rect", at() | _ABOUT, name="cell", aria=False, **_FIXED_CELL)
    cells = {"data": {"name": "cells"}, "transform": unfold, "layer": [cell, _numbers(), _dashes()]}
    return {"layer": [cells, _texts()]}


def tidy_heatmap(compact: Figure) -> Figure:
    """Return the heatmap with a record for each cell, and only the cells in the plotting area.

    Labels and the key hang outside that area, at distances that stay when it is resized.
    """
    columns = [record for record in compact.data["cells"] if "keyY" not in record]
    names, row_height, top = (compact.params[name] for name in ("rowNames", "high", "top"))
    left = columns[0]["x"] - columns[0]["wide"] / 2
    width = columns[-1]["x"] + columns[-1]["wide"] / 2 - left
    height = row_height * len(names)
    cells: Records = []
    for column in columns:
        shared = column | {"x": round(column["x"] - left, 2)}
        strong = column["strong"] or [None] * len(names)
        for i, (name, value) in enumerate(zip(names, column["value"], strict=True)):
            if value is not None:
                cell = {"value": value, "strong": strong[i], "y": row_height * (i + 0.5)}
                cells.append({"row": name} | shared | cell)

    def anchored(x: float, y: float) -> dict[str, float]:
        x, y = x - left, y - top
        inside_x = 0 if y > height else max(x, 0)
        inside_y = min(max(y, 0), height)
        return {"x": inside_x, "dx": x - inside_x, "y": inside_y, "dy": y - inside_y}

    key = [
        entry | {"value": entry["value"][0]} | anchored(entry["x"], entry["keyY"])
        for entry in compact.data["cells"]
        if "keyY" in entry
    ]
    texts = [text | anchored(text["x"], text["y"]) for text in compact.data["texts"]]
    params = {"cut": compact.params["cut"], "high": row_height}
    data = {"cells": cells, "key": key, "texts": texts}
    return Figure(_tidy_template, data, params, (width, height))


def _tidy_template() -> VegaLite:
    corners = [
        derive("left", f"datum.x - {_CELL_WIDTH} / 2"),
        derive("right", f"datum.x + {_CELL_WIDTH} / 2"),
        derive("upper", f"datum.y - {_CELL_HEIGHT} / 2"),
        derive("lower", f"datum.y + {_CELL_HEIGHT} / 2"),
    ]
    box = at("left", "upper", "right", "lower")
    cell: VegaLite = {"aria": False, **_FILL}
    layers = [
        marks(None, "rect", box | _ABOUT, _TEXT, *corners, **cell),
        _numbers(_TEXT),
        _dashes(),
        marks("key", "rect", at(), aria=False, **_FIXED_CELL, **_OFFSETS),
        _dashes("key", **_OFFSETS),
        _texts(**_OFFSETS),
    ]
    return {"data": {"name": "cells"}, "layer": layers}


def _numbers(*steps: VegaLite) -> VegaLite:
    stands_out = f"{_STRONG} || !datum.full || (cut > 1 && !isValid(datum.strong))"
    look: VegaLite = {
        "fontSize": expr("min(11, high - 3)"),
        "fontWeight": expr(f"{_STRONG} ? 'bold' : 'normal'"),
        "opacity": expr(f"{stands_out} ? 1 : 0.55"),
    }
    encoding, fits = at(text="text") | _ABOUT, where("datum.numbers")
    return marks(None, "text", encoding, fits, *steps, aria=False, dy=0.5, **look)


def _dashes(dataset: str | None = None, **offsets: object) -> VegaLite:
    """Without numbers, a dash keeps the sign readable in greyscale."""
    negative = where(f"!datum.numbers && datum.value < 0 && {_SHADE} >= 0.2")
    look: VegaLite = {"width": expr("datum.wide * 0.6"), "height": 1, "fill": expr("ink")}
    look |= offsets
    return marks(dataset, "rect", at(), negative, aria=False, **look)


def _texts(**offsets: object) -> VegaLite:
    look: VegaLite = {
        "align": expr("datum.align || 'center'"),
        "angle": expr("datum.angle || 0"),
        "fontWeight": expr("datum.bold ? 'bold' : 'normal'"),
        "fontSize": expr("datum.size || 11"),
        "opacity": expr("datum.faint ? 0.75 : 1"),
    }
    return marks("texts", "text", at(text="text"), name="caption", **look | offsets)
