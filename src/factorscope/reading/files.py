"""Open a file of responses as a `Dataset`."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from factorscope.data.dataset import Dataset, as_frame
from factorscope.data.embeddings import Embeddings
from factorscope.errors import DataError, listing
from factorscope.reading.answers import as_numbers
from factorscope.reading.formats import open_table, opening
from factorscope.reading.headers import item_wording
from factorscope.reading.recoding import reversed_items
from factorscope.reading.selection import (
    is_identifier,
    named_columns,
    reason_by_name,
    set_aside_reasons,
)
from factorscope.text import call


def read(
    path: str | PathLike[str],
    *,
    items: Iterable[str] | str | None = None,
    missing_codes: Iterable[float] | float | None = None,
    reverse: Iterable[str] | str | None = None,
    scale: Sequence[str] | None = None,
    sheet: str | int | None = None,
) -> Dataset:
    """Read a CSV, TSV, Excel, SPSS, Stata or Parquet file with one row per case.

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
    scale
        Answer words, lowest first, if they are not on a known scale.
    sheet
        A workbook's sheet, by name or from 0. By default, the largest.
    """
    file = Path(path).expanduser()
    opened = open_table(file, sheet)
    original, notes = opened.frame, opened.notes
    table, columns = original.copy(deep=False), original.columns.tolist()
    options = {"items": items, "missing_codes": missing_codes, "reverse": reverse}
    origin = call("fs.read", repr(str(file.resolve())), **options, scale=scale, sheet=sheet)
    chosen = None if items is None else named_columns("items", items, columns)
    candidates = chosen or [name for name in columns if not reason_by_name(name)]
    text = [name for name in candidates if table[name].dtype.kind not in "biufM"]
    converted, coding = as_numbers(
        table[text], scale, chosen is not None, len(candidates) - len(text)
    )
    for name, values in converted.items():
        table[name] = values
    notes += coding
    if _is_matrix(table):
        return Dataset(table.set_index(columns[0]), name=file.stem, origin=origin)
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
    for name in converted.keys() - set(chosen):  # A group keeps its words.
        table[name] = original[name]
    table = _indexed(table, chosen)
    data = Dataset(
        table[chosen],
        extra=table.drop(columns=chosen),
        labels=item_wording(chosen, opened.labels),
        origin=origin,
        notes=notes,
        name=file.stem,
        missing_codes=missing_codes,
    )
    return data if reverse is None else reversed_items(data, reverse)


def read_embeddings(path: str | PathLike[str]) -> Embeddings:
    """Read items by dimensions from CSV, .npy or .npz. Nothing is ever unpickled.

    A table's first text column names the items and its second gives their wording. An .npz
    file has the key `embeddings`, and may have `codes` (names) and `items` (wording).
    """
    file = Path(path).expanduser()
    if file.suffix.lower() in (".npy", ".npz"):
        with opening(file), file.open("rb") as stream:
            stored = np.load(stream, allow_pickle=False)
            arrays = {"embeddings": stored} if isinstance(stored, np.ndarray) else stored
            if "embeddings" not in arrays:
                raise DataError(f"{file.name} has no key 'embeddings'; it has {listing(arrays)}.")
            vectors = as_frame(arrays["embeddings"])
            texts = [
                arrays[key].astype(str).ravel().tolist()
                for key in ("codes", "items")
                if key in arrays
            ]
    else:
        table = open_table(file, None).frame
        text = table.select_dtypes(exclude="number")
        table = table.assign(**as_numbers(text, None, False, table.shape[1])[0])
        if len(table) > 2 and _is_summary_row(table.select_dtypes("number")):
            table = table.iloc[:-1]
        words = [
            name
            for name in table.columns
            if is_identifier(name) or table[name].dtype.kind not in "iuf"
        ]
        vectors = table.drop(columns=words).reset_index(drop=True)
        texts = [table[name].astype(str).tolist() for name in words[:2]]
    if any(len(column) != len(vectors) for column in texts):
        raise DataError(f"{file.name} has {len(vectors)} vectors, and another number of names.")
    labels = dict(zip(texts[0], texts[-1], strict=True)) if texts else None
    origin = call("fs.read_embeddings", repr(str(file.resolve())))
    return Embeddings(
        vectors.set_axis(texts[0]) if texts else vectors,
        labels=labels,
        name=file.stem,
        origin=origin,
    )


def _is_summary_row(numbers: pd.DataFrame) -> bool:
    last, rest = numbers.iloc[-1], numbers.iloc[:-1]
    total = np.isclose(last, rest.sum()) & ((last > rest.max()) | (rest.min() < 0) & (last % 1 > 0))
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
