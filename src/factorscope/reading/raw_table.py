"""What every file format is read into."""

from dataclasses import dataclass, field

import pandas as pd

from factorscope.errors import DataError

MAX_CELLS = 250_000_000


@dataclass
class RawTable:
    """A file's records, indexed by line number, before anything is decided about items."""

    frame: pd.DataFrame
    labels: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    value_labels: dict[str, dict[float, str]] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()


def check_cells(name: str, n_rows: int | None, n_columns: int) -> None:
    """Refuse a table that is too large, from the size that its file declares."""
    if (n_rows or 0) * n_columns > MAX_CELLS:
        raise DataError(
            f"{name} has {n_rows:,} rows of {n_columns:,} columns, and the limit is"
            f" {MAX_CELLS:,} cells."
        )
