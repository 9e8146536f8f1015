"""The file behind the workbench's data, which can be read again with other options."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from factorscope.data.dataset import Dataset
from factorscope.data.source import DataLike
from factorscope.errors import DataError
from factorscope.reading.files import read
from factorscope.reading.formats import opening
from factorscope.reading.workbooks import WORKBOOKS


@dataclass(frozen=True)
class DataFile:
    """A path with options of `fs.read`. An upload is known to its user by its name alone."""

    path: Path
    options: Mapping[str, Any] = field(default_factory=dict)
    is_upload: bool = False

    def having(self, **options: Any) -> "DataFile":
        return replace(self, options={**self.options, **options})

    def read(self, more_codes: tuple[str, ...] = ()) -> Dataset:
        """Read the file, taking these texts as missing too."""
        options = dict(self.options)
        if more_codes:
            options["missing_codes"] = [*(options.get("missing_codes") or ()), *more_codes]
        data = read(self.path, **options)
        if more_codes and self.options.get("missing_codes") is None:
            data = replace(data, missing_codes=None)  # A text says nothing about a stray 99.
        if not self.is_upload:
            return data
        # The script must name the user's own copy.
        origin = str(data.origin).replace(repr(str(self.path.resolve())), repr(self.path.name))
        return replace(data, origin=origin)

    @cached_property
    def sheets(self) -> list[str]:
        """A workbook's sheets; none for any other file, or a broken one."""
        if self.path.suffix.lower() not in WORKBOOKS:
            return []
        try:
            with opening(self.path), pd.ExcelFile(self.path, engine="calamine") as book:
                return [str(name) for name in book.sheet_names]
        except DataError:
            return []

    @property
    def has_encoding(self) -> bool:
        """Whether the encoding is open to choice; some formats fix it."""
        return self.path.suffix.lower() not in (*WORKBOOKS, ".por", ".parquet", ".pq")


def file_behind(data: DataLike) -> DataFile | None:
    """Return the file and options of data that came straight from `fs.read`."""
    if not isinstance(data, Dataset) or not (data.origin or "").startswith("fs.read("):
        return None
    try:
        call = ast.parse(str(data.origin), mode="eval").body
        if not isinstance(call, ast.Call) or ast.unparse(call.func) != "fs.read":
            return None
        path = Path(ast.literal_eval(call.args[0]))
        options = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
    except (SyntaxError, ValueError):
        return None
    return DataFile(path, options) if path.is_absolute() else None
