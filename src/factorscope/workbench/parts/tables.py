"""Have the worker make a table that a result computes on first use."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from factorscope.analyses.spec import Computer, Spec


@dataclass(frozen=True)
class TableSpec(Spec[pd.DataFrame]):
    result: Spec[Any]
    name: str

    def compute(self, computer: Computer) -> pd.DataFrame:
        table: pd.DataFrame = getattr(computer(self.result), self.name)
        return table
