"""Open a file of responses as a `Dataset`."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from factorscope.data.codes import stray_codes
from factorscope.data.dataset import Dataset
from factorscope.data.delimited import EMPTY, read_delimited
from factorscope.data.selection import (
    answer_range,
    common_scale,
    is_identifier,
    named_columns,
    set_aside_reasons,
    stem,
)
from factorscope.errors import DataError, listing, plural

MAX_BYTES = 2 * 2**30
_ROW_NAMES = "row"


def read(
    path: str | PathLike[str],
    *,
    items: Iterable[str] | str | None = None,
    missing_codes: Iterable[float] | float | None = None,
    reverse: Iterable[str] | str | None = None,
) -> Dataset:
    """Read a CSV or TSV file with one row per case.

    Identifiers, text and columns off the common response scale go to `.extra`, and `.notes`
    says what was decided.

    Parameters
    ----------
    path
        A file of up to 2 GB.
    items
        The item columns: names, a pattern such as "Q1_*" or a range such as "A1:O5".
    missing_codes
        Values that mean "no answer".
    reverse
        Items to reverse between the limits of their scale, given like `items`.
    """
    file = Path(path).expanduser()
    above, body = read_delimited(file_content(file))
    table, notes = _named(above, body)
    columns = table.columns.tolist()
    chosen = None if items is None else named_columns("items", items, columns)
    for name in columns if chosen is None else chosen:
        if table[name].dtype.kind not in "biuf" and not is_identifier(name):
            table[name] = _numbers(table[name], required=chosen is not None)
    if _is_matrix(table):
        return Dataset(table.set_index(columns[0]), name=file.stem)
    if len(table) > 3 and _is_summary_row(table.select_dtypes("number")):
        notes.append(f"Left out line {table.index[-1]}, which holds totals or means.")
        table = table.iloc[:-1]
    if chosen is None:
        reasons = set_aside_reasons(table)
        chosen = [name for name in columns if name not in reasons]
        for why in dict.fromkeys(reasons.values()):
            notes.append(f"Set aside as {why}: {listing(n for n in reasons if reasons[n] == why)}.")
        if len(chosen) < 2:
            raise DataError(
                f"{file.name} has fewer than two numeric item columns. {' '.join(notes)} "
                "Name the items with items=."
            )
    table = _indexed(table, chosen)
    data = Dataset(
        table[chosen],
        extra=table.drop(columns=chosen),
        notes=notes,
        name=file.stem,
        missing_codes=missing_codes,
    )
    return data if reverse is None else reversed_items(data, reverse)


def file_content(file: Path) -> bytes:
    """Return a file's bytes, refusing one past the size limit before reading it."""
    try:
        if (size := file.stat().st_size) > MAX_BYTES:
            raise DataError(f"{file.name} is {size / 2**30:.1f} GB, and the limit is 2 GB.")
        return file.read_bytes()
    except OSError as error:
        raise DataError(f"Cannot open {file}: {error.strerror}.") from None


def reversed_items(data: Dataset, reverse: Iterable[str] | str) -> Dataset:
    """Reverse items between the limits of their scale, which an item need not reach itself."""
    responses, items = data.responses.copy(), data.responses.columns.tolist()
    names = named_columns("reverse", reverse, items)
    if not names:
        return data
    if data.missing_codes is None and (stray := stray_codes(responses.to_numpy(), items)):
        raise DataError(str(stray))
    lows, highs = responses.min(), responses.max()
    scale = common_scale(answer_range(responses[item]) for item in items)
    for name in names:
        family = [item for item in items if stem(item) == stem(name)]
        low, high = lows[family].min(), highs[family].max()
        if scale and scale[0] <= low <= scale[0] + 1 and scale[1] - 1 <= high <= scale[1]:
            low, high = scale
        responses[name] = low + high - responses[name]
    notes = (*data.notes, f"Reversed {listing(names)}.")
    return replace(data, responses=responses, notes=notes)


def _named(above: list[list[str]], body: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Put the header on the columns, and drop the rows and columns that hold nothing."""
    notes = []
    filled = body.notna()
    header = [" ".join(cell.split()) for cell in above[-1]] if above else []
    if not any(header):
        header = [f"V{j + 1}" for j in range(body.shape[1])]
        notes.append("The file has no header row, so the columns are V1, V2, ...")
    if titles := sum(any(row) for row in above[:-1]):
        notes.append(f"Skipped {plural(titles, 'title row')}.")
    used = filled.any().to_numpy()
    if used[len(header) :].any():
        beyond = filled.iloc[:, len(header) :].any(axis=1)
        if used[len(header) + 1 :].any() or beyond.mean() < 0.5:
            raise DataError(f"Line {beyond.idxmax()} has more cells than the header. Correct it.")
        header.insert(0, "")  # R's write.table gives its row names no header cell.
    header += [""] * (body.shape[1] - len(header))
    keep = [j for j, name in enumerate(header) if name or used[j]]
    names = pd.Index(
        [header[j] or (f"column {j + 1}" if j != keep[0] else _ROW_NAMES) for j in keep]
    )
    if names.has_duplicates:
        raise DataError(f"The header repeats {listing(names[names.duplicated()])}. Rename one.")
    table = body.loc[filled.any(axis=1), keep].set_axis(names, axis=1)
    if len(keep) > 2 and table.iloc[:, 0].dtype.kind not in "biuf":
        # Footnotes are lines at the end with text in the first cell and nothing else.
        bare = table.iloc[::-1, 1:].isna().all(axis=1).cummin()
        bare &= pd.to_numeric(table.iloc[-bare.sum() :, 0], errors="coerce").isna().all()
        if bare.any():
            notes.append(f"Skipped {plural(bare.sum(), 'line')} of text below the table.")
            table = table.iloc[: -bare.sum()]
    if table.empty:
        raise DataError("The file has a header and no data rows.")
    return table, notes


def _numbers(column: pd.Series, required: bool) -> pd.Series:
    """Return a text column as numbers if it mostly holds them; stray text is then an error."""
    codes, distinct = pd.factorize(column)
    text = pd.Series(distinct, dtype=str).str.strip().str.lstrip("'").str.replace("−", "-")
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce").to_numpy(dtype=float)
    values = np.append(numbers, np.nan)[codes]
    stray = np.append(np.isnan(numbers) & ~text.isin(EMPTY), False)[codes]
    if not required and stray.sum() >= np.isfinite(values).sum():
        return column
    if stray.any():
        line = column.index[stray.argmax()]
        raise DataError(
            f"Line {line}: {column.name} holds {column[line]!r}, which is not a number. "
            "Correct the cell, or leave the column out with items=."
        )
    return pd.Series(values, column.index)


def _is_summary_row(numbers: pd.DataFrame) -> bool:
    last, rest = numbers.iloc[-1], numbers.iloc[:-1]
    total = np.isclose(last, rest.sum()) & (last > rest.max())
    mean = (
        np.isclose(last, rest.mean(), atol=0.006) & (last % 1 > 0) & (rest.head(200) % 1 == 0).any()
    )
    return bool((total | mean).sum() > max(1, len(last) / 2))


def _is_matrix(table: pd.DataFrame) -> bool:
    names = table.columns[1:]
    return len(table) == len(names) and set(table.iloc[:, 0].astype(str).str.strip()) == set(names)


def _indexed(table: pd.DataFrame, items: list[str]) -> pd.DataFrame:
    """Index the rows by the first id column that tells them all apart, if there is one."""
    for name in table.columns:
        column = table[name]
        if name not in items and is_identifier(name) and column.is_unique and column.notna().all():
            whole = column.dtype.kind == "f" and not (column % 1).any()
            return table.set_axis(pd.Index(column.astype("int64") if whole else column))
    return table.reset_index(drop=True)
