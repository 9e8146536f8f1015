"""An editable grid of Q codes."""

import io
import re
from collections.abc import Mapping
from typing import Any

import anywidget
import pandas as pd
import traitlets

from factorscope.assets import asset, script
from factorscope.errors import DataError
from factorscope.export.cells import to_csv, unquoted
from factorscope.models.designs import as_design, checked_qe
from factorscope.reading.delimited import decode


class QGrid(anywidget.AnyWidget):
    """Click, drag or type to set codes. `value` is the table; observe `grid` for changes."""

    _esm = script("q_grid.js")
    _css = asset("widgets", "q_grid.css")
    grid = traitlets.Any().tag(sync=True)
    wording = traitlets.Any({}).tag(sync=True)
    symmetric = traitlets.Bool().tag(sync=True)
    message = traitlets.Unicode().tag(sync=True)

    def __init__(
        self, q: Any, *, symmetric: bool = False, labels: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(symmetric=symmetric, wording=dict(labels or {}))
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
        self.grid = {
            "items": table.index.tolist(),
            "factors": table.columns.tolist(),
            "cells": table.to_numpy().tolist(),
        }

    def paste(self, text: str, row: int = 0, column: int = 0) -> None:
        """Take a block of codes at a cell, or a whole table with its item and factor names."""
        first = text.strip("\r\n").partition("\n")[0]
        separator = next((mark for mark in "\t;," if mark in first), ",")
        try:
            cells = pd.read_csv(
                io.StringIO(text), sep=separator, header=None, dtype=str, keep_default_na=False
            )
        except ValueError as error:
            raise DataError(f"This is not a table: {error}") from None
        cells = cells.map(lambda cell: unquoted(cell.strip().replace("−", "-")))
        codes = cells.map(
            lambda cell: int(float(cell)) if re.fullmatch(r"-?\d(\.0*)?", cell) else cell
        )
        table = self.value
        if set(cells.iloc[1:, 0]) & set(table.index) and not isinstance(codes.iloc[0, 0], int):
            named = (
                codes.iloc[1:, 1:].set_axis(cells.iloc[1:, 0]).set_axis(cells.iloc[0, 1:], axis=1)
            )
            self.value = self._checked(named, table.index.tolist())
            return
        block = as_design(codes, None, "The pasted block").to_numpy()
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
            self.message = str(error)
