"""Tables of coefficients as shaded cells, side by side under shared row labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from factorscope.charts.figure import Figure, Records, plain, rows
from factorscope.charts.grammar import VegaLite, at, derive, expr, marks, tooltip, where
from factorscope.charts.theme import BLUE, CHARACTER_WIDTH, GREY, RED
from factorscope.text import shorten, text_width

_GAP = 16


@dataclass(frozen=True)
class CellGroup:
    """One table of a heatmap.

    Attributes
    ----------
    full
        The absolute value that gets the deepest shade; 0 leaves the cells unshaded.
    format
        A d3 format for the numbers.
    strong
        Which cells to print in bold. By default, those that reach the figure's `cut`.
    """

    values: pd.DataFrame
    title: str = ""
    full: float = 1.0
    format: str = ".2f"
    strong: pd.DataFrame | None = None
    width: float = 40  # Of one cell, in pixels.


def worded(labels: Mapping[str, str], items: Sequence[str], width: int = 46) -> list[str]:
    """Return row labels: each item's name, with its wording if it has any."""
    return [
        shorten(labels[item] if labels[item] in item else f"{item}  {labels[item]}", width)
        for item in items
    ]


def heatmap(
    labels: Sequence[str],
    blocks: Sequence[CellGroup],
    *,
    cut: float = 1e9,
    caption: str = "",
    height: float | None = None,
) -> Figure:
    """Draw blocks that share their rows. Cells too small for a number get a key instead."""
    height = height or (17 if len(labels) <= 60 else 13)
    left = _longest(labels) + 8
    names = [[shorten(str(name), 22) for name in block.values.columns] for block in blocks]
    slanted = [_longest(own) > block.width - 5 for own, block in zip(names, blocks, strict=True)]
    heads = [_longest(own) + 8 if slant else 16 for own, slant in zip(names, slanted, strict=True)]
    top = 16 * any(block.title for block in blocks) + max(heads)
    y = top + height * (np.arange(len(labels)) + 0.5)
    bottom = top + height * len(labels) + 14
    every, size = int(np.ceil(9 / height)), float(np.clip(height - 2, 9, 11))
    texts = [
        row | {"x": left - 6, "align": "right", "size": size}
        for row in rows(y=y, text=labels)[::every]
    ]
    cells: Records = []
    x, keyed = left, False
    for block, own, slant in zip(blocks, names, slanted, strict=True):
        values, width = block.values.to_numpy(dtype=float), block.width
        strong = np.empty((0, len(own))) if block.strong is None else block.strong.to_numpy()
        look = {"full": block.full, "format": block.format, "wide": width}
        look["numbers"] = width >= 26 and height >= 11
        if block.title:
            texts.append({"x": x, "y": 6, "text": block.title, "align": "left", "bold": True})
        for j, name in enumerate(own):
            centre = round(x + width * (j + 0.5), 2)
            if j % int(np.ceil(9 / width)) == 0:
                place = {"align": "left", "angle": 270, "y": top - 4} if slant else {"y": top - 8}
                texts.append(
                    {"x": centre, "text": name, "size": min(11, max(width - 2, 9))} | place
                )
            # A column per row of data, unfolded in the browser, keeps the message small.
            column = {"value": plain(values[:, j]), "strong": strong[:, j].tolist()}
            cells.append({"x": centre, "column": name} | look | column)
        if not look["numbers"]:
            cells += [entry | look | {"wide": 15} for entry in _key(block, x, bottom, texts)]
            keyed = True
        x += width * len(own) + _GAP
    bottom += 22 * keyed
    if caption:
        texts.append(
            {"x": left * keyed, "y": bottom, "text": caption, "align": "left", "faint": True}
        )
    params = {"cut": cut, "high": height, "top": top, "rowNames": list(labels)}
    extent = (x - _GAP, bottom + (6 if caption else -10))
    return Figure(
        _template,
        {"cells": cells, "texts": texts},
        params,
        extent,
        canvas=len(cells) * len(labels) > 700,
    )


def _longest(texts: Sequence[str]) -> float:
    return round(max(map(text_width, texts), default=0) * CHARACTER_WIDTH * 0.93)


def _key(block: CellGroup, left: float, y: float, texts: Records) -> Records:
    signed = (block.values.to_numpy(dtype=float) < 0).any()
    steps = np.array([-1, -0.5, 0.5, 1] if signed else [0.1, 0.25, 0.5, 1]) * block.full
    key = []
    for i, value in enumerate(steps.tolist()):
        x = left + 7 + 62 * i
        key.append({"x": x, "keyY": y, "column": "key", "value": [value], "strong": []})
        text = f"{value:{block.format}}".replace("0.", ".").replace("-", "−")
        texts.append({"x": x + 11, "y": y, "text": text, "align": "left"})
    return key


def _template() -> VegaLite:
    unfold: list[VegaLite] = [
        {"flatten": ["value", "strong"]},
        {"window": [{"op": "row_number", "as": "place"}], "groupby": ["x", "keyY"]},
        where("isValid(datum.value)"),
        derive("y", "datum.keyY || top + high * (datum.place - 0.5)"),
        derive("row", "datum.keyY ? '' : rowNames[datum.place - 1]"),
        derive("text", r"replace(format(datum.value, datum.format), regexp('^(\\D?)0\\.'), '$1.')"),
    ]
    about = tooltip(row="Row", column="Column", text="Value")
    shade = "(datum.full ? min(abs(datum.value) / datum.full, 1) : 0)"
    cell: VegaLite = {
        "width": expr("datum.wide > 6 ? datum.wide - 1 : datum.wide"),
        "height": expr("datum.keyY ? 14 : high > 6 ? high - 1 : high"),
        "fill": expr(f"datum.full == 0 ? '{GREY}' : datum.value < 0 ? '{RED}' : '{BLUE}'"),
        "fillOpacity": expr(f"0.03 + (datum.numbers ? 0.72 : 0.97) * {shade}"),
    }
    strong = "(isValid(datum.strong) ? datum.strong : datum.full && abs(datum.value) >= cut)"
    figures: VegaLite = {
        "fontSize": expr("min(11, high - 3)"),
        "fontWeight": expr(f"{strong} ? 'bold' : 'normal'"),
        "opacity": expr(
            f"{strong} || !datum.full || (cut > 1 && !isValid(datum.strong)) ? 1 : 0.55"
        ),
    }
    # Without numbers, a dash keeps the sign readable in greyscale.
    dash = where(f"!datum.numbers && datum.value < 0 && {shade} >= 0.2")
    dash_look: VegaLite = {
        "width": expr("datum.wide * 0.6"),
        "height": 1,
        "fill": expr("ink"),
    }
    text: VegaLite = {
        "align": expr("datum.align || 'center'"),
        "angle": expr("datum.angle || 0"),
        "fontWeight": expr("datum.bold ? 'bold' : 'normal'"),
        "fontSize": expr("datum.size || 11"),
        "opacity": expr("datum.faint ? 0.75 : 1"),
    }
    body = [
        marks(None, "rect", at() | about, name="cell", aria=False, **cell),
        marks(
            None,
            "text",
            at(text="text") | about,
            where("datum.numbers"),
            aria=False,
            dy=0.5,
            **figures,
        ),
        marks(None, "rect", at(), dash, aria=False, **dash_look),
    ]
    cells = {"data": {"name": "cells"}, "transform": unfold, "layer": body}
    return {"layer": [cells, marks("texts", "text", at(text="text"), name="caption", **text)]}


def matrix_heatmap(matrix: pd.DataFrame, *, full: float = 1.0, caption: str = "") -> Figure:
    """Draw a square table, with numbers while they fit."""
    p = len(matrix)
    side = float(np.clip(max(400 // p, min(520 // p, 9)), 3, 16))
    labels = [shorten(str(name), 22) for name in matrix.index]
    block = CellGroup(matrix, full=full, width=36 if p <= 12 else side)
    return heatmap(labels, [block], caption=caption, height=20 if p <= 12 else side)
