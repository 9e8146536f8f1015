"""Keep users' text from being run as a formula when a CSV file is opened in a spreadsheet."""

import re
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"[=+\-@\t\r](?!\d+$)")


def to_csv(table: pd.DataFrame) -> bytes:
    """Return a table and its index as CSV, with the mark that makes Excel read it as UTF-8."""
    table = table.rename(index=_encodable, columns=_encodable)
    flat = table.reset_index(allow_duplicates=True).rename(columns=_quoted)
    for j, dtype in enumerate(flat.dtypes):
        if dtype.kind not in "biufM":
            flat.isetitem(j, flat.iloc[:, j].map(lambda value: _quoted(_encodable(value))))
    return flat.to_csv(index=False).encode("utf-8-sig")


def unquoted(text: str) -> str:
    """Undo the protection of `to_csv`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text[1:]) else text


def _encodable(value: Any) -> Any:
    """Spell out half a surrogate pair. Other characters stay, so that ids still match."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


def _quoted(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
