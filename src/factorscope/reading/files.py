"""Open a file of responses as a `Dataset`."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from factorscope.data.dataset import Dataset
from factorscope.data.items import Block, Column, Item
from factorscope.errors import DataError, listing
from factorscope.reading.answers import interpret
from factorscope.reading.blocks import UNLIKE_RANGES, find_blocks
from factorscope.reading.formats import RawTable, open_table
from factorscope.reading.headers import item_wording
from factorscope.reading.identifiers import default_id
from factorscope.reading.naming import named_columns
from factorscope.reading.recoding import (
    IdLike,
    ScaleLike,
    block_of_column,
    indexed,
    item_of,
    reversed_items,
)
from factorscope.text import call


def read(
    path: str | PathLike[str],
    *,
    items: Iterable[str] | str | None = None,
    id: IdLike | None = None,
    missing_codes: Iterable[float | str] | float | str | None = None,
    reverse: Iterable[str] | str | None = None,
    scale: ScaleLike | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read a CSV, TSV, Excel, SPSS, SAS, Stata or Parquet file with one row per case.

    Blocks of columns that share a response scale and correlate become the items, and the rest goes
    to `.extra`. `.blocks` and `.notes` say what was decided.

    Parameters
    ----------
    path
        A file of up to 2 GB.
    items
        The item columns: names, a pattern such as "Q1_*" or a range such as "A1:O5".
    id
        The column that says who each row is, or False for row numbers. By default, the first that
        looks like an id.
    missing_codes
        Numbers or texts that mean "no answer".
    reverse
        Items to reverse between the limits of their scale, given like `items`.
    scale
        Answer words, lowest first, if they are not on a known scale; or such a list per block.
    sheet
        A workbook's sheet, by name or from 0. By default, the largest that is not hidden.
    encoding
        A text file's encoding, such as "cp1252", if the one detected is wrong.

    Returns
    -------
    Dataset
        The items' `responses`, the other columns in `extra`, and what the reader decided in
        `notes`.
    """
    file = Path(path).expanduser()
    items, reverse, codes = _listed(items), _listed(reverse), _listed(missing_codes)
    options = {"items": items, "id": id, "missing_codes": codes, "reverse": reverse, "scale": scale}
    origin = call("fs.read", repr(str(file.resolve())), **options, sheet=sheet, encoding=encoding)
    table = open_table(file, sheet, encoding)
    if _is_matrix(table.frame):
        return Dataset(table.frame.set_index(table.frame.columns[0]), name=file.stem, origin=origin)
    table = without_summary_row(table)
    columns, notes = interpret(table, scale, codes)
    blocks = find_blocks(columns, table.labels)
    if items is None:
        in_blocks = {name for block in blocks if block.role == "items" for name in block.columns}
        chosen = [name for name in columns if name in in_blocks and name != id]
        if len(chosen) < 2:
            raise DataError(
                f"{file.name} has no block of columns that looks like a questionnaire."
                f" {' '.join(_set_aside_notes(blocks))} Name the items with items=."
            )
        notes = [*notes, *_doubts(blocks), *_set_aside_notes(blocks)]
    else:
        chosen = named_columns("items", items, list(columns))
    data = _dataset(table, columns, blocks, chosen, notes, file.stem, codes)
    if key := default_id(data.extra) if id is None else id:
        data = indexed(data, str(key))
    if reverse is not None:
        data = reversed_items(data, reverse)
    vars(data).update(origin=origin)  # Nobody else holds it yet, and a copy would take time.
    return data


def _dataset(
    table: RawTable,
    columns: dict[str, Column],
    blocks: list[Block],
    chosen: list[str],
    notes: list[str],
    name: str,
    codes: list[float | str] | None,
) -> Dataset:
    wording = item_wording(chosen, table.labels)
    homes = block_of_column(blocks)
    items = [item_of(columns[item], wording[item], homes.get(item, "")) for item in chosen]
    others = [other for other in columns if other not in wording]
    extra = table.frame[others].reset_index(drop=True)
    coding = [note for item in chosen for note in columns[item].notes]
    return Dataset(
        pd.DataFrame({item: columns[item].values for item in chosen}, copy=False),
        extra=extra,
        notes=dict.fromkeys([*table.notes, *coding, *notes]),
        name=name,
        missing_codes=_numeric_codes(codes),
        known_items=[*items, *(Item(other, table.labels.get(other, other)) for other in others)],
        column_blocks=blocks,
        spare=[columns[other] for other in others],
    )


def _numeric_codes(codes: list[float | str] | None) -> list[float] | None:
    """Return the codes that are numbers. After texts alone, a stray 99 is still sought."""
    if codes is None:
        return None
    numbers = pd.to_numeric(pd.Series(codes, dtype=object), errors="coerce").dropna().tolist()
    return numbers if numbers or not codes else None


def _listed(given: object) -> list[Any] | None:
    """Return one value or several as a list, which recording the call cannot use up."""
    if given is None:
        return None
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _doubts(blocks: list[Block]) -> list[str]:
    return [
        f"Took {listing(block.columns)} as {block.reason}. Check that each is an item."
        for block in blocks
        if block.reason == UNLIKE_RANGES
    ]


def _set_aside_notes(blocks: list[Block]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for block in blocks:
        if block.role == "extra":
            by_reason.setdefault(block.reason, []).append(block.name)
    return [f"Set aside {listing(names)}: {reason}." for reason, names in by_reason.items()]


def without_summary_row(table: RawTable) -> RawTable:
    """Leave out a last row that holds the columns' totals or means."""
    frame = table.frame
    if len(frame) <= 3 or not _is_summary_row(frame.select_dtypes("number")):
        return table
    note = f"Left out line {frame.index[-1]}, which holds totals or means."
    return replace(table, frame=frame.iloc[:-1], notes=[*table.notes, note])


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
