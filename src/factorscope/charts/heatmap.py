"""Tables of coefficients as shaded cells, side by side under shared row labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from factorscope.charts.figure import Figure, Rows, plain, rows
from factorscope.charts.grammar import Spec, at, derive, expr, marks, tooltip, where
from factorscope.charts.theme import BLUE, CHARACTER_WIDTH, GREY, RED
from factorscope.text import shorten, text_width

_GAP = 16


@dataclass(frozen=True)
class Block:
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


def worded(labels: Mapping[str, str], items: Sequence[str], width: int = 46) -> list[str]:
    """Return row labels: each item's name, with its wording if it has any."""
    return [
        shorten(item if labels[item] == item else f"{item}  {labels[item]}", width)
        for item in items
    ]


def heatmap(
    labels: Sequence[str],
    blocks: Sequence[Block],
    *,
    cut: float = 2.0,
    caption: str = "",
    cell: tuple[float, float] | None = None,
) -> Figure:
    """Draw blocks that share their rows. Cells too small for a number get a key instead."""
    width, height = cell or (40, 17 if len(labels) <= 60 else 13)
    numbers = width >= 26 and height >= 11
    every = int(np.ceil(9 / height))  # Label only as many rows as stay legible.
    left = _longest(labels) + 8
    names = [shorten(str(name), 22) for block in blocks for name in block.values.columns]
    slant = _longest(names) > width - 5
    top = 16 * any(block.title for block in blocks) + (_longest(names) + 8 if slant else 16)
    y = top + height * (np.arange(len(labels)) + 0.5)
    texts = rows(x=[left - 6] * len(y), y=y, text=labels, align=["right"] * len(y))[::every]
    cells: Rows = []
    x = left
    for block in blocks:
        values = block.values.to_numpy(dtype=float)
        strong = None if block.strong is None else block.strong.to_numpy()
        if block.title:
            texts.append({"x": x, "y": 6, "text": block.title, "align": "left", "bold": True})
        for j, name in enumerate(map(str, block.values.columns)):
            centre = round(x + width * (j + 0.5), 2)
            if j % int(np.ceil(9 / width)) == 0:
                look = {"align": "left", "angle": 270, "y": top - 4} if slant else {"y": top - 8}
                texts.append({"x": centre, "text": shorten(name, 22), **look})
            # A column per row of data, unfolded in the browser, keeps the message small.
            cells.append(
                {"x": centre, "column": name, "full": block.full, "format": block.format}
                | {
                    "value": plain(values[:, j]),
                    "strong": [] if strong is None else strong[:, j].tolist(),
                }
            )
        x += width * values.shape[1] + _GAP
    bottom = top + height * len(labels) + 14
    if not numbers:
        cells += _key(blocks[0], left, bottom, texts)
        bottom += 22
    if caption:
        texts.append(
            {
                "x": left if not numbers else 0,
                "y": bottom,
                "text": caption,
                "align": "left",
                "faint": True,
            }
        )
    params = {"cut": cut, "wide": width, "high": height, "top": top, "rowNames": list(labels)}
    size = (x - _GAP, bottom + (6 if caption else -10))
    many = len(cells) * len(labels) > 700
    return Figure(
        _template, {"cells": cells, "texts": texts}, params, size, (numbers,), canvas=many
    )


def _longest(texts: Sequence[str]) -> float:
    return round(max(map(text_width, texts), default=0) * CHARACTER_WIDTH * 0.93)


def _key(block: Block, left: float, y: float, texts: Rows) -> Rows:
    signed = (block.values.to_numpy(dtype=float) < 0).any()
    steps = np.array([-1, -0.5, 0.5, 1] if signed else [0.1, 0.25, 0.5, 1]) * block.full
    key = []
    for i, value in enumerate(steps.tolist()):
        x = left + 7 + 62 * i
        key.append(
            {
                "x": x,
                "keyY": y,
                "column": "key",
                "full": block.full,
                "format": block.format,
                "value": [value],
                "strong": [],
            }
        )
        text = f"{value:{block.format}}".replace("0.", ".").replace("-", "−")
        texts.append({"x": x + 11, "y": y, "text": text, "align": "left"})
    return key


def _template(numbers: bool) -> Spec:
    unfold: list[Spec] = [
        {"flatten": ["value", "strong"]},
        {"window": [{"op": "row_number", "as": "place"}], "groupby": ["x", "keyY"]},
        where("isValid(datum.value)"),
        derive("y", "datum.keyY || top + high * (datum.place - 0.5)"),
        derive("row", "datum.keyY ? '' : rowNames[datum.place - 1]"),
        derive("text", r"replace(format(datum.value, datum.format), regexp('^(\\D?)0\\.'), '$1.')"),
    ]
    about = tooltip(row="Row", column="Column", text="Value")
    shade = "(datum.full ? min(abs(datum.value) / datum.full, 1) : 0)"
    cell: Spec = {
        "width": expr("datum.keyY ? 14 : wide > 6 ? wide - 1 : wide"),
        "height": expr("datum.keyY ? 14 : high > 6 ? high - 1 : high"),
        "fill": expr(f"datum.full == 0 ? '{GREY}' : datum.value < 0 ? '{RED}' : '{BLUE}'"),
        "fillOpacity": expr(f"0.03 + {0.72 if numbers else 0.97} * {shade}"),
    }
    strong = "(isValid(datum.strong) ? datum.strong : datum.full && abs(datum.value) >= cut)"
    figures: Spec = {
        "fontSize": expr("min(11, high - 3)"),
        "fontWeight": expr(f"{strong} ? 'bold' : 'normal'"),
        "opacity": expr(
            f"{strong} || !datum.full || (cut > 1 && !isValid(datum.strong)) ? 1 : 0.55"
        ),
    }
    # Without numbers, a dash keeps the sign readable in greyscale.
    dash = where(f"datum.value < 0 && {shade} >= 0.2")
    dash_look: Spec = {
        "width": expr("(datum.keyY ? 14 : wide) * 0.6"),
        "height": 1,
        "fill": expr("ink"),
    }
    text: Spec = {
        "align": expr("datum.align || 'center'"),
        "angle": expr("datum.angle || 0"),
        "fontWeight": expr("datum.bold ? 'bold' : 'normal'"),
        "fontSize": expr("datum.bold || datum.faint ? 11 : clamp(min(high, wide) - 2, 9, 11)"),
        "opacity": expr("datum.faint ? 0.75 : 1"),
    }
    over = marks(None, "text", at(text="text") | about, aria=False, dy=0.5, **figures)
    body = [
        marks(None, "rect", at() | about, name="cell", aria=False, **cell),
        over if numbers else marks(None, "rect", at(), dash, aria=False, **dash_look),
    ]
    cells = {"data": {"name": "cells"}, "transform": unfold, "layer": body}
    return {"layer": [cells, marks("texts", "text", at(text="text"), name="caption", **text)]}


def matrix_heatmap(matrix: pd.DataFrame, *, full: float = 1.0, caption: str = "") -> Figure:
    """Draw a square table, with numbers while they fit."""
    p = len(matrix)
    side = float(np.clip(max(400 // p, min(520 // p, 9)), 3, 16))
    labels = [shorten(str(name), 22) for name in matrix.index]
    return heatmap(
        labels,
        [Block(matrix, full=full)],
        caption=caption,
        cell=(36, 20) if p <= 12 else (side, side),
    )
