"""Read a sheet of an Excel or OpenDocument workbook."""

from pathlib import Path

import pandas as pd

from factorscope.errors import DataError, listing
from factorscope.reading.headers import text_table
from factorscope.reading.raw_table import RawTable

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")


def read_workbook(file: Path, sheet: str | int | None) -> RawTable:
    """Return the sheet asked for or the largest visible one, with wording from a codebook sheet."""
    text, others, names = sheet_text(file, sheet)
    table = text_table(text)
    table.sheets = names
    for name, cells in others.items():
        if cells.shape[1] > 1 and cells.iloc[:, 0].isin(table.frame.columns).sum() > 1:
            table.labels |= dict(cells.iloc[:, :2].dropna().astype(str).to_numpy().tolist())
            table.notes.append(f"Took the wording from the sheet {name}.")
        else:
            table.notes.append(f"Did not read the sheet {name}; choose it with sheet=.")
    return table


def sheet_text(
    file: Path, sheet: str | int | None = None
) -> tuple[str, dict[str, pd.DataFrame], tuple[str, ...]]:
    """Return one sheet as delimited text, the other visible sheets, and every sheet's name."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    with pd.ExcelFile(file, engine="calamine") as book:
        about = [s for s in book.book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        names = tuple(s.name for s in about)
        visible = [s.name for s in about if s.visible == SheetVisibleEnum.Visible]
        if sheet is not None and sheet not in (*names, *range(len(names))):
            raise DataError(f"{file.name} has no sheet {sheet!r}; it has {listing(names)}.")
        sheets = pd.read_excel(
            book,
            visible if sheet is None else [sheet],
            header=None,
            dtype=object,
            keep_default_na=False,
            na_values=[""],
        )
    largest = sheets.pop(max(sheets, key=lambda name: sheets[name].count().sum()))
    if largest.empty and sheet is None and len(visible) < len(names):
        hidden = listing(name for name in names if name not in visible)
        raise DataError(f"{file.name} has data only in hidden sheets ({hidden}). Use sheet=.")
    others = {name: cells for name, cells in sheets.items() if cells.size}
    return largest.to_csv(sep="\t", header=False, index=False), others, names
