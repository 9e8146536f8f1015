"""Correlation tables as papers print them."""

import re
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from factorscope.data.correlations import Correlations
from factorscope.errors import DataError
from factorscope.reading.delimited import split_rows
from factorscope.reading.formats import file_text, opening

_VALUE = re.compile(
    r"[(\[]?([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)[)\]]?[*†‡⁎∗\s]*(?:ns)?|[-—_.]*|NA", re.I
)
_STATISTIC = re.compile(
    r"m|means?|sds?|n|α|ω|(cronbach's )?(alpha|α)|omega|range|min|max|skew\w*|kurt\w*|reliability",
    re.I,
)
_NUMBERING = re.compile(r"^\(?\d+[.)]?\s+(?=\D)")


def read_correlations(path: str | PathLike[str], n_obs: int | None = None) -> Correlations:
    """Read a full or triangular correlation table from text, CSV or a workbook.

    Titles, notes, significance stars, and rows or columns of means and SDs are passed over.
    Reliabilities on the diagonal become 1. Without `n_obs`, a single "N = ..." in the file is used.
    """
    file = Path(path).expanduser()
    with opening(file):
        text = re.sub("[−–‐]", "-", file_text(file)[0])
    header, names, rows = _find_table(text)
    p, notes = len(rows), []
    if p < 2:
        raise DataError(f"Found no correlation table in {file.name}. For responses, use fs.read.")
    values = _square(header, rows)
    order = [names.index(name) for name in header if name in names]
    if sorted(order) == list(range(p)):
        values[:, order] = values.copy()
    diagonal = values.diagonal()
    if (diagonal < 1).any() and not (diagonal > 1).any():
        if not np.isnan(values).any() and np.allclose(values, values.T) and "(" not in text:
            raise DataError(
                "The diagonal is not 1. If it holds reliabilities, put them in parentheses; scale"
                " covariances to correlations."
            )
        notes.append("Replaced the reliabilities on the diagonal by 1.")
    np.fill_diagonal(values, np.where(diagonal > 1, diagonal, 1))
    sizes = set(re.findall(r"\b[Nn]\s*=\s*(\d{1,3}(?:,\d{3})+|\d+)(?!\d|\s*(?:-|to)\s*\d)", text))
    if n_obs is None and len(sizes) == 1:
        n_obs = int(sizes.pop().replace(",", ""))
        notes.append(f"Took N = {n_obs:,} from the file.")
    return Correlations(pd.DataFrame(values, names, names), n_obs, notes=notes, name=file.stem)


def _cells(text: str) -> list[list[str]]:
    """Split lines into cells, the first of which is the row's name or is empty."""
    separator, lines = split_rows(text, None)
    if separator != " ":
        return [[cell.strip() for cell in line] for line in lines]
    result = []
    for line in text.splitlines():
        words = _NUMBERING.sub("", line.strip()).split()
        cut = max((i + 1 for i, word in enumerate(words) if not _VALUE.fullmatch(word)), default=0)
        result.append([" ".join(words[:cut]), *words[cut:]])
    return result


def _find_table(text: str) -> tuple[list[str], list[str], list[list[str]]]:
    """Return the column headings, the row names and the rows' cells."""
    lines = [line for line in _cells(text) if any(line)]

    def is_data(line: list[str]) -> bool:
        counted = [cell.strip("().") for cell in line[1:] if cell]
        is_heading = len(counted) > 1 and counted == [str(i + 1) for i in range(len(counted))]
        # One bad cell among correlations still makes a row of data, so that it can be named.
        allowed = sum(bool(re.fullmatch(r"-?0?[.,]\d+", cell)) for cell in line[1:]) > 1
        bad = sum(not _VALUE.fullmatch(cell) for cell in line[1:])
        return bool(counted) and not is_heading and bad <= allowed

    data = [
        i
        for i, line in enumerate(lines)
        if is_data(line) and not re.match(r"(table|notes?)\b", line[0], re.I)
    ]
    if not data:
        return [], [], []
    start = data[0]
    # A lower triangle without its diagonal begins with a row that has only a name.
    if (
        start
        and not any(lines[start - 1][1:])
        and (
            _NUMBERING.match(lines[start - 1][0])
            or (start > 1 and any(lines[start - 2][1:]))
            or lines[start - 1][0] == "1"
        )
    ):
        start -= 1
    body = [line for line in lines[start : data[-1] + 1] if not _STATISTIC.fullmatch(line[0])]
    above = lines[start - 1] if start else []
    header = [
        *(above[0].split()[1:] if above and _STATISTIC.fullmatch(above[0].split(" ")[-1]) else []),
        *above[1:],
    ]
    if all(_VALUE.fullmatch(line[0]) for line in body) and not all(
        line[0].rstrip(".") == str(i) for i, line in enumerate(body, 1)
    ):
        names = (
            [name for name in above if name]
            if len(above) == len(body)
            else [f"V{i + 1}" for i in range(len(body))]
        )
        return [], names, [line if body[0][0] else line[1:] for line in body]
    return header, [_NUMBERING.sub("", line[0]) for line in body], [line[1:] for line in body]


def _square(header: list[str], rows: list[list[str]]) -> np.ndarray:
    statistics = {j for j, name in enumerate(header) if _STATISTIC.fullmatch(name)}
    kept = [[cell for j, cell in enumerate(row) if j not in statistics] for row in rows]
    p = len(rows)
    shrinking = len(kept[0]) > len(kept[-1])  # An upper triangle whose blanks were only spaces.
    values = np.full((p, p), np.nan)
    for i, row in enumerate(kept):
        if any(row[p:]):
            raise DataError(
                f"Row {i + 1} has more values than the table has rows ({p}). Head other columns M,"
                " SD or α."
            )
        for j, cell in enumerate(row[:p], p - len(row[:p]) if shrinking else 0):
            match = _VALUE.fullmatch(cell)
            if match is None:
                raise DataError(f"Row {i + 1} holds {cell!r}, which is not a correlation.")
            if i != j and cell.startswith(("(", "[")):
                raise DataError(
                    f"Row {i + 1} holds {cell!r} off the diagonal. If it is negative, write a minus"
                    " sign."
                )
            values[i, j] = float(match[1].replace(",", ".")) if match[1] else np.nan
    return values
