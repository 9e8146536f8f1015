"""Open a file of any supported kind as one named table."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from factorscope.errors import DataError, listing
from factorscope.reading.delimited import decode, read_delimited
from factorscope.reading.headers import named_table

MAX_BYTES, MAX_CELLS = 2 * 2**30, 250_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".txt", ".dat", *WORKBOOKS, ".sav", ".zsav", ".dta", ".parquet", ".pq")


@dataclass
class RawTable:
    """A file's columns, before anything is decided about items."""

    frame: pd.DataFrame
    labels: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    value_labels: dict[str, dict[float, str]] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()


@contextmanager
def opening(file: Path) -> Iterator[None]:
    """Refuse a file past the size limit, and turn a library's failure on it into a `DataError`."""
    try:
        size = file.stat().st_size
        if file.suffix.lower() in (*WORKBOOKS, ".npz") and zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                size = sum(entry.file_size for entry in archive.infolist())
        if size > MAX_BYTES:
            raise DataError(f"{file.name} holds {size / 2**30:.1f} GB, and the limit is 2 GB.")
        yield
    except DataError:
        raise
    except Exception as error:  # Each format's library has errors of its own.
        reason = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise DataError(f"Cannot open {file}: {reason}.") from error


def open_table(file: Path, sheet: str | int | None = None, encoding: str | None = None) -> RawTable:
    """Read a file by its ending; an unknown ending means delimited text."""
    kind = file.suffix.lower()
    if sheet is not None and kind not in WORKBOOKS:
        raise DataError(f"sheet applies to workbooks, and {file.name} is not one.")
    with opening(file):
        if kind in (".sav", ".zsav", ".dta"):
            return _labelled(file, kind)
        if kind in (".parquet", ".pq"):
            return _parquet(file)
        text, others = file_text(file, sheet)
        table = RawTable(*named_table(*read_delimited(text)))
    for name, cells in others.items():
        if cells.shape[1] > 1 and cells.iloc[:, 0].isin(table.frame.columns).sum() > 1:
            table.labels |= dict(cells.iloc[:, :2].dropna().astype(str).to_numpy().tolist())
            table.notes.append(f"Took the wording from the sheet {name}.")
        else:
            table.notes.append(f"Did not read the smaller sheet {name}; choose it with sheet=.")
    return table


def file_text(file: Path, sheet: str | int | None = None) -> tuple[str, dict[str, pd.DataFrame]]:
    """Return a text file, or a workbook's sheet as text along with its other sheets."""
    if file.suffix.lower() not in WORKBOOKS:
        return decode(file.read_bytes()), {}
    with pd.ExcelFile(file, engine="calamine") as book:
        names = book.sheet_names
        if sheet is not None and sheet not in (*names, *range(len(names))):
            raise DataError(f"{file.name} has no sheet {sheet!r}; it has {listing(names)}.")
        sheets = pd.read_excel(
            book,
            None if sheet is None else [sheet],
            header=None,
            keep_default_na=False,
            na_values=[""],
        )
    largest = sheets.pop(max(sheets, key=lambda name: sheets[name].count().sum()))
    return largest.to_csv(sep="\t", header=False, index=False), {
        n: s for n, s in sheets.items() if s.size
    }


def _check_cells(file: Path, n_rows: int | None, n_columns: int) -> None:
    if (n_rows or 0) * n_columns > MAX_CELLS:
        raise DataError(
            f"{file.name} has {n_rows:,} rows of {n_columns:,} columns, and the limit is"
            f" {MAX_CELLS:,} cells."
        )


def _labelled(file: Path, kind: str) -> RawTable:
    import pyreadstat

    read: Any = pyreadstat.read_dta if kind == ".dta" else pyreadstat.read_sav
    about = read(file, metadataonly=True)[1]
    _check_cells(file, about.number_rows, about.number_columns)
    frame, about = read(file)
    return RawTable(
        frame.set_axis(frame.index + 1),
        {n: text for n, text in about.column_names_to_labels.items() if text},
        value_labels={
            name: {float(code): text for code, text in said.items() if not isinstance(code, str)}
            for name, said in about.variable_value_labels.items()
        },
    )


def _parquet(file: Path) -> RawTable:
    from pyarrow.parquet import read_metadata

    about = read_metadata(file)
    _check_cells(file, about.num_rows, about.num_columns)
    frame = pd.read_parquet(file)
    if not isinstance(frame.index, pd.RangeIndex):
        frame = frame.reset_index(names=[name or "row" for name in frame.index.names])
    value_labels = {}
    for name, column in frame.items():
        if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
            value_labels[str(name)] = {
                float(i): str(c) for i, c in enumerate(column.cat.categories, 1)
            }
            frame[name] = (column.cat.codes + 1).where(column.notna())
    return RawTable(
        frame.rename(columns=str).set_axis(pd.RangeIndex(1, len(frame) + 1)),
        value_labels=value_labels,
    )
