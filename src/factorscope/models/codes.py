"""A table of Q codes in a form that can be hashed and stored."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Codes(NamedTuple):
    items: tuple[str, ...]
    columns: tuple[str, ...]
    cells: tuple[tuple[int, ...], ...]

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Codes":
        """Freeze a table that `as_design` has checked."""
        cells = tuple(map(tuple, table.to_numpy().tolist()))
        return cls(tuple(table.index.tolist()), tuple(table.columns.tolist()), cells)

    def table(self) -> pd.DataFrame:
        cells = np.array(self.cells, dtype=int).reshape(len(self.items), len(self.columns))
        return pd.DataFrame(cells, pd.Index(self.items, name="item"), list(self.columns))
