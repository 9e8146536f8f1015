"""A scoring key as a table or CSV file, with one row for each item of each scale."""

from collections.abc import Iterator
from io import StringIO
from os import PathLike
from pathlib import Path

import pandas as pd

from factorscope.errors import DataError, check_choice, listing
from factorscope.reading.delimited import decode, split_rows

COLUMNS = ["scale", "item", "key"]
REVERSED = "reversed_in_data"  # Whether the key is for an item that its data had reversed.


def write_key(table: pd.DataFrame, path: str | PathLike[str]) -> Path:
    """Save a key's table as CSV."""
    from factorscope.export.cells import to_csv
    from factorscope.export.files import save_as

    def content(kind: str) -> bytes:
        check_choice("The file type of a key", kind, ("csv",))
        return to_csv(table.set_index("scale"))

    return save_as(path, content)


def key_rows(
    key: pd.DataFrame | str | PathLike[str],
) -> Iterator[tuple[str, str, int, bool | None]]:
    """Yield each row's scale, item and sign, and whether the item was reversed, if that is told."""
    table = key if isinstance(key, pd.DataFrame) else _read(key)
    table = table.rename(columns=lambda name: str(name).strip().lower())
    if not set(COLUMNS) <= set(table.columns) or table.columns.has_duplicates:
        raise DataError(
            "A key needs the columns scale, item and key (1 or -1), once each; "
            f"found {listing(table.columns)}. For a table of loadings, use fs.propose_keys."
        )
    for number, row in enumerate(table.astype("string").fillna("").to_dict("records"), 1):
        scale, item, text = (row[name] for name in COLUMNS)
        if not (scale or item or text):
            continue
        if not (scale and item):
            raise DataError(f"Row {number} of the key lacks its scale or its item.")
        sign = pd.to_numeric(text, errors="coerce")
        if sign not in (1, -1):
            raise DataError(f"The key of {item} in {scale} must be 1 or -1; got {text!r}.")
        told = row.get(REVERSED, "").strip().lower()
        check_choice(f"{REVERSED} of {item}", told, ("yes", "no", ""))
        yield scale, item, int(sign), told == "yes" if told else None


def _read(path: str | PathLike[str]) -> pd.DataFrame:
    from factorscope.export.cells import unquoted

    try:
        text = decode(Path(path).read_bytes())
        separator, _ = split_rows(text, None)
        table = pd.read_csv(StringIO(text), sep=separator, dtype=str, keep_default_na=False)
    except ValueError:
        raise DataError(f"The key {path} is not a CSV file. Save it as CSV.") from None
    return table.fillna("").map(unquoted)
