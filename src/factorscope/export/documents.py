"""Tables in APA style: as Excel, and the choice of format."""

import re
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from factorscope.characters import printable
from factorscope.errors import DataError, check_choice
from factorscope.export.catalogue import tables_of
from factorscope.export.files import content_of, save_as
from factorscope.export.findings import Finding
from factorscope.export.latex import latex
from factorscope.export.paged import word
from factorscope.export.tables import ApaTable

_NOT_IN_SHEET_NAMES = re.compile(r"[\\*?:/\[\]']")


def _excel(tables: list[ApaTable]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Border, Font, Side
    from openpyxl.utils import get_column_letter

    book, rule = Workbook(), Side("thin")
    book.remove(book.active)
    for number, table in enumerate(tables, 1):
        sheet = book.create_sheet(_NOT_IN_SHEET_NAMES.sub(" ", f"{number} {table.title}")[:31])
        sheet.sheet_view.showGridLines = False
        last = 3 + len(table.columns[0].values)
        _put(sheet, 1, 1, f"Table {number}").font = Font(bold=True)
        _put(sheet, 2, 1, table.title).font = Font(italic=True)
        _put(sheet, last + 1, 1, table.note and f"Note. {table.note}")
        for j, column in enumerate(table.columns, 1):
            for i, value in enumerate([column.heading, *column.values], 3):
                cell = _put(sheet, i, j, column.text(value) if isinstance(value, bool) else value)
                cell.alignment = Alignment("left" if column.is_text else "right")
                cell.border = Border(
                    top=rule if i == 3 else None, bottom=rule if i in (3, last) else None
                )
                cell.font = Font(bold=column.is_bold(value))
                if column.digits:
                    whole = "#,##0" if column.leading_zero else ""
                    cell.number_format = f"{whole}.{'0' * column.digits}"
            longest = max(len(column.text(value)) for value in [column.heading, *column.values])
            sheet.column_dimensions[get_column_letter(j)].width = min(longest + 3, 60)
    return content_of(book)


def _put(sheet: Any, row: int, column: int, value: Any) -> Any:
    is_text = isinstance(value, str)
    cell = sheet.cell(
        row, column, printable(value) if is_text else None if pd.isna(value) else value
    )
    if is_text:
        cell.data_type = "s"  # Never a formula, whatever it starts with.
    return cell


_WRITERS: dict[str, Callable[[list[ApaTable]], bytes]] = {
    "xlsx": _excel,
    "docx": word,
    "tex": latex,
}


def render_tables(found: Iterable[Finding], kind: str) -> bytes:
    """Return the content of a file with these findings' tables."""
    check_choice("The tables' file type", kind, _WRITERS)
    tables = tables_of(found)
    if not tables:
        raise DataError("There is nothing to tabulate: a hierarchy of one level has no edges.")
    return _WRITERS[kind](tables)


def save_tables(found: Iterable[Finding], path: str | PathLike[str]) -> Path:
    return save_as(path, lambda kind: render_tables(found, kind))
