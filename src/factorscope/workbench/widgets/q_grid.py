"""An editable grid of Q codes."""

import csv
import re
from collections.abc import Mapping
from typing import Any

import anywidget
import pandas as pd
import traitlets

from factorscope.assets import asset, script
from factorscope.errors import DataError
from factorscope.export.cells import to_csv, unquoted
from factorscope.models.designs import CODES, as_design, checked_qe
from factorscope.reading.delimited import decode
from factorscope.text import distinct_labels, shorten

_SYMBOLS = {"●": 1, "?": -1}
_NAME_WIDTH, _ROW_WIDTH = 22, 32  # In characters.


class QGrid(anywidget.AnyWidget):
    """Click, drag or type to set codes. `value` is the table; observe `grid` for changes."""

    _esm = script("q_grid.js")
    _css = asset("widgets", "q_grid.css")
    grid = traitlets.Any().tag(sync=True)
    continues = traitlets.Bool().tag(sync=True)  # The last edit only went on with the one before.
    rows = traitlets.Any([]).tag(sync=True)
    estimates = traitlets.Any({}).tag(sync=True)
    stale = traitlets.Bool().tag(sync=True)  # The estimates are those of an earlier design.
    symmetric = traitlets.Bool().tag(sync=True)
    message = traitlets.Unicode().tag(sync=True)

    def __init__(
        self, q: Any, *, symmetric: bool = False, labels: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(symmetric=symmetric)
        self._wording = dict(labels or {})
        self.value = q
        self.on_msg(self._receive)

    @property
    def value(self) -> pd.DataFrame:
        return pd.DataFrame(
            self.grid["cells"], pd.Index(self.grid["items"], name="item"), self.grid["factors"]
        )

    @value.setter
    def value(self, q: Any) -> None:
        table = self._checked(q, None)
        with self.hold_sync():
            self.continues, self.message = False, ""
            self.grid = {
                "items": table.index.tolist(),
                "factors": table.columns.tolist(),
                "cells": table.to_numpy().tolist(),
            }
            self.set_wording(self._wording)

    def set_wording(self, wording: Mapping[str, str]) -> None:
        """Label the rows with the items' names and, where there is room, their wording."""
        self._wording, items, rows = dict(wording), self.grid["items"], []
        for item, name in zip(items, distinct_labels(items, _NAME_WIDTH), strict=True):
            text, title = name, item
            if (words := wording.get(item, item)) not in item:
                title = f"{item}  {words}"
                if not self.symmetric:
                    text = shorten(f"{name}  {words}", _ROW_WIDTH)
            rows.append({"name": name, "text": text, "title": title})
        self.rows = rows

    def paste(self, text: str, row: int = 0, column: int = 0) -> None:
        """Take a block of codes at a cell, or a whole table with its item and factor names."""
        cells, table = _cells(text), self.value
        codes, items = cells.map(_code), table.index.tolist()
        has_heading = not codes.iloc[0, 1:].isin(CODES).any() or cells.iloc[0, 0] not in items
        if set(cells.iloc[1:, 0]) & set(items) and codes.iloc[0, 0] not in CODES:
            named = codes.iloc[:, 1:].set_axis(cells[0])
            if has_heading:
                named = named.iloc[1:].set_axis(cells.iloc[0, 1:], axis=1)
            elif named.shape[1] == table.shape[1]:
                named = named.set_axis(table.columns, axis=1)
            self.value = self._checked(named, items)
            return
        if len(unknown := cells.to_numpy()[~codes.isin(CODES).to_numpy()]):
            raise DataError(
                f"The table has the unknown code {shorten(unknown[0], 20)!r}. "
                "The codes are 1, 0 and ? (or -1); row names must be those of the items."
            )
        block = codes.to_numpy(dtype=int)
        values = table.to_numpy(copy=True)
        place = slice(row, row + block.shape[0]), slice(column, column + block.shape[1])
        if values[place].shape != block.shape:
            raise DataError(
                f"A block of {block.shape[0]} by {block.shape[1]} does not fit from this cell on."
            )
        values[place] = block
        if self.symmetric and not (row == column and block.shape[0] == block.shape[1]):
            values.T[place] = block
        self.value = pd.DataFrame(values, *table.axes)

    def _checked(self, q: Any, items: list[str] | None) -> pd.DataFrame:
        return checked_qe(q, items) if self.symmetric else as_design(q, items)

    def _receive(self, _widget: Any, message: dict[str, Any], buffers: list[Any]) -> None:
        self.message = ""
        try:
            if "save" in message:
                self.send(message, [to_csv(self.value)])
            else:
                text = decode(bytes(buffers[0])) if buffers else message["paste"]
                self.paste(text, *message.get("at", ()))
        except DataError as error:
            self.message = re.sub(r"^qe? ", "The table ", str(error))


def _cells(text: str) -> pd.DataFrame:
    """Split pasted text into cells. A heading without a corner cell gets an empty one."""
    lines = [line for line in text.splitlines() if line.strip()]
    if not lines:
        raise DataError("There is no table to paste.")
    separator = next((mark for mark in "\t;," if mark in lines[-1]), " ")
    if separator == " ":
        lines = [line.strip() for line in lines]
    try:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise DataError(f"This is not a table: {error}.") from None
    if len(rows[0]) == len(rows[-1]) - 1 and _code(rows[-1][0]) not in CODES:
        rows[0].insert(0, "")
    if len(set(map(len, rows))) > 1:
        raise DataError("The rows of the table differ in length.")
    return pd.DataFrame(rows).map(lambda cell: unquoted(cell.strip()))


def _code(cell: str) -> int | str:
    """Return the code that a cell stands for, or else its text."""
    number = cell.replace("−", "-")
    return int(float(number)) if re.fullmatch(r"-?\d(\.0*)?", number) else _SYMBOLS.get(cell, cell)
