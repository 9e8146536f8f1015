"""Tables of coefficients as shaded cells, side by side under shared row labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from textwrap import wrap

import numpy as np
import pandas as pd

from factorscope.charts.figure import Figure, Records, plain
from factorscope.charts.heatmap_marks import compact_template, tidy_heatmap
from factorscope.charts.theme import CHARACTER_WIDTH
from factorscope.text import distinct_labels, text_width

_GAP = 16
_LINE = 13  # From one line of text to the next.
_TIGHT_CELL = {".2f": 28, ".3f": 34}  # The least width that holds a number with its sign.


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
    apart = [item for item in items if labels[item] not in item]
    within = [item for item in items if labels[item] in item]
    names = distinct_labels(apart, width // 3)
    room = width - max(map(len, names), default=0) - 2
    wordings = distinct_labels([labels[item] for item in apart], room)
    row = {item: f"{name}  {text}" for item, name, text in zip(apart, names, wordings, strict=True)}
    row |= zip(within, distinct_labels([labels[item] for item in within], width), strict=True)
    return [row[item] for item in items]


def heatmap(
    labels: Sequence[str],
    blocks: Sequence[CellGroup],
    *,
    cut: float = 1e9,
    caption: str = "",
    height: float | None = None,
) -> Figure:
    """Draw blocks that share their rows. Cells too small for a number get a key instead."""
    figure = _drawn([[text] for text in labels], blocks, cut, [caption] if caption else [], height)
    return replace(figure, narrower=partial(_narrowed, labels, blocks, cut, caption, height))


def _narrowed(
    labels: Sequence[str],
    blocks: Sequence[CellGroup],
    cut: float,
    caption: str,
    height: float | None,
    room: float,
) -> Figure:
    """Tighten the cells, and break the labels over up to two lines."""
    blocks = [replace(g, width=min(g.width, _TIGHT_CELL.get(g.format, g.width))) for g in blocks]
    cells = sum(_room(group, is_last=False) + _GAP for group in blocks) - _GAP
    letters = max(int((room - cells - 8) / CHARACTER_WIDTH), 1)
    lines = [[text] for text in labels]
    if any(len(text) > max(letters, 22) for text in labels):
        while any(len(wrap(text, letters)) > 2 for text in labels):
            letters += 1
        lines, height = [wrap(text, letters) or [""] for text in labels], 2 * _LINE
    return _drawn(lines, blocks, cut, wrap(caption, int(room / CHARACTER_WIDTH)), height)


def _drawn(
    lines: list[list[str]],
    blocks: Sequence[CellGroup],
    cut: float,
    caption: list[str],
    height: float | None,
) -> Figure:
    labels = [" ".join(label) for label in lines]
    height = height or (17 if len(labels) <= 60 else 13)
    left = _longest([line for label in lines for line in label]) + 8
    top = max(_heading_height(group) for group in blocks)
    if any(group.title for group in blocks):
        top += 16
    bottom = top + height * len(labels) + 14
    texts = _row_labels(lines, left, top, height)
    cells: Records = []
    x, has_key = left, False
    for group in blocks:
        numbers_fit = group.width >= 26 and height >= 11
        look = {"group": group.title, "full": group.full, "format": group.format}
        look |= {"wide": group.width, "numbers": numbers_fit}
        texts += _headings(group, x, top)
        cells += [column | look for column in _columns(group, x)]
        if not numbers_fit:
            swatches, values = _key(group, x, bottom)
            cells += [swatch | look | {"wide": 15} for swatch in swatches]
            texts += values
            has_key = True
        x += _room(group, is_last=group is blocks[-1]) + _GAP
    if has_key:
        bottom += 22
    for i, line in enumerate(caption):
        spot = {"x": left if has_key else 0, "y": bottom + _LINE * i}
        texts.append(spot | {"text": line, "align": "left", "faint": True})
    return Figure(
        compact_template,
        {"cells": cells, "texts": texts},
        {"cut": cut, "high": height, "top": top, "rowNames": list(labels)},
        (x - _GAP, bottom + (6 + _LINE * (len(caption) - 1) if caption else -10)),
        canvas=len(cells) * len(labels) > 700,
        tidy=tidy_heatmap,
    )


def _room(group: CellGroup, *, is_last: bool) -> float:
    """Return a group's width. A title may be wider than its cells, if no group follows."""
    cells: float = group.width * group.values.shape[1]
    return cells if is_last else max(cells, _longest([group.title]))


def _row_labels(labels: list[list[str]], left: float, top: float, height: float) -> Records:
    """Label every row, or as many as stay legible."""
    y = top + height * (np.arange(len(labels)) + 0.5)
    every, size = int(np.ceil(9 / height)), float(np.clip(height - 2, 9, 11))
    look = {"x": left - 6, "align": "right", "size": size}
    return [
        {"y": round(middle + 11 * (i - (len(lines) - 1) / 2), 4), "text": line} | look
        for middle, lines in zip(y[::every].tolist(), labels[::every], strict=True)
        for i, line in enumerate(lines)
    ]


def _column_names(group: CellGroup) -> list[str]:
    return distinct_labels(group.values.columns, 22)


def _is_upright(group: CellGroup) -> bool:
    """Whether the column names are too long to lie flat."""
    return _longest(_column_names(group)) > group.width - 5


def _heading_height(group: CellGroup) -> float:
    return _longest(_column_names(group)) + 8 if _is_upright(group) else 16


def _centre(group: CellGroup, left: float, column: int) -> float:
    return round(left + group.width * (column + 0.5), 2)


def _headings(group: CellGroup, left: float, top: float) -> Records:
    """Return the group's title, and as many column names as stay legible."""
    headings: Records = []
    if group.title:
        headings.append({"x": left, "y": 6, "text": group.title, "align": "left", "bold": True})
    place = {"align": "left", "angle": 270, "y": top - 4} if _is_upright(group) else {"y": top - 8}
    every, size = int(np.ceil(9 / group.width)), min(11, max(group.width - 2, 9))
    for j, name in list(enumerate(_column_names(group)))[::every]:
        headings.append({"x": _centre(group, left, j), "text": name, "size": size} | place)
    return headings


def _columns(group: CellGroup, left: float) -> Records:
    values = group.values.to_numpy(dtype=float)
    strong = np.empty((0, values.shape[1])) if group.strong is None else group.strong.to_numpy()
    return [
        {
            "column": str(name),
            "value": plain(values[:, j]),
            "strong": strong[:, j].tolist(),
            "x": _centre(group, left, j),
        }
        for j, name in enumerate(group.values.columns)
    ]


def _longest(texts: Sequence[str]) -> float:
    return round(max(map(text_width, texts), default=0) * CHARACTER_WIDTH * 0.93)


def _key(group: CellGroup, left: float, y: float) -> tuple[Records, Records]:
    """Return four shades, and the texts that give their values."""
    signed = (group.values.to_numpy(dtype=float) < 0).any()
    steps = np.array([-1, -0.5, 0.5, 1] if signed else [0.1, 0.25, 0.5, 1]) * group.full
    swatches: Records = []
    texts: Records = []
    for i, value in enumerate(steps.tolist()):
        x = left + 7 + 62 * i
        swatches.append({"x": x, "keyY": y, "column": "key", "value": [value], "strong": []})
        text = f"{value:{group.format}}".replace("0.", ".").replace("-", "−")
        texts.append({"x": x + 11, "y": y, "text": text, "align": "left"})
    return swatches, texts


def matrix_heatmap(matrix: pd.DataFrame, *, full: float = 1.0, caption: str = "") -> Figure:
    """Draw a square table, with numbers while they fit."""
    p = len(matrix)
    side = float(np.clip(max(400 // p, min(520 // p, 9)), 3, 16))
    labels = distinct_labels(matrix.index, 22)
    block = CellGroup(matrix, full=full, width=36 if p <= 12 else side)
    return heatmap(labels, [block], caption=caption, height=20 if p <= 12 else side)
