"""Read the files of SPSS, Stata and SAS, which label their variables and values."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from factorscope.errors import listing
from factorscope.reading.raw_table import RawTable, check_cells

READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
_DATE_FORMAT = re.compile(r"DATE|YMD|YYMM|DDYY|MMYY|TIME|^%-?[td]")


def read_labelled(file: Path, encoding: str | None = None) -> RawTable:
    """Return the codes, with the values that the file declares missing left empty."""
    import pyreadstat

    reader = READERS[file.suffix.lower()]
    read: Any = partial(getattr(pyreadstat, reader), file)
    if encoding is not None:
        read = partial(read, encoding=encoding)
    declared = {"user_missing": True} if reader == "read_sav" else {}
    about = read(metadataonly=True, **declared)[1]
    check_cells(file.name, about.number_rows, about.number_columns)
    notes = []
    try:
        frame = read()[0]
    except (OverflowError, ValueError):
        frame = read(disable_datetime_conversion=True)[0]
        formats = about.original_variable_types
        dates = [name for name in frame if _DATE_FORMAT.search(formats.get(name) or "")]
        for name in dates:
            frame[name] = frame[name].map("stored as {:.15g}".format, na_action="ignore")
        notes.append(f"A date is out of range, so {listing(dates)} could not be read as dates.")
    return RawTable(
        frame.set_axis(pd.RangeIndex(1, len(frame) + 1)),
        {name: text for name, text in about.column_names_to_labels.items() if text},
        notes,
        {
            name: _answer_labels(labels, about.missing_ranges.get(name, []))
            for name, labels in about.variable_value_labels.items()
        },
    )


def _answer_labels(labels: dict[Any, str], missing: list[dict[str, float]]) -> dict[float, str]:
    """Keep the labels of numeric codes that are not declared missing."""
    return {
        float(code): text
        for code, text in labels.items()
        if not isinstance(code, str) and not any(m["lo"] <= code <= m["hi"] for m in missing)
    }
