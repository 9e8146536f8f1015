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


def read_correlations(
    path: str | PathLike[str], n_obs: int | None = None, *, encoding: str | None = None
) -> Correlations:
    """Read a full or triangular correlation table from text, CSV or a workbook.

    Titles, notes, significance stars, and rows or columns of means and SDs are passed over.
    Reliabilities on the diagonal become 1. Without `n_obs`, a single "N = ..." in the file is used.
    `encoding` names a text file's encoding if the one detected is wrong.

    Returns
    -------
    Correlations
        The full, symmetric `matrix`, to pass to an analysis in place of data.
    """
    file = Path(path).expanduser()
    with opening(file):
        text, notes = file_text(file, encoding)
    text = re.sub("[−–‐]", "-", text)
    header, names, rows = _find_table(text)
    p = len(rows)
    if p < 2:
        raise DataError(f"Found no correlation table in {file.name}. For responses, use fs.read.")
    header, rows = _without_other_columns(header, names, rows)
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
        return _names_first([[cell.strip() for cell in line] for line in lines])
    result = []
    printed = [line.split() for line in text.splitlines()]
    numeric = [words for words in printed if any(map(_is_decimal, words))]
    names_last = sum(not _VALUE.fullmatch(words[-1]) for words in numeric) > len(numeric) / 2
    for words in printed:
        if names_last and words and _VALUE.fullmatch(words[0]):
            cut = next(
                (i for i, word in enumerate(words) if not _VALUE.fullmatch(word)), len(words)
            )
            result.append([" ".join(words[cut:]), *words[:cut]])
            continue
        words = _NUMBERING.sub("", " ".join(words)).split()
        cut = max((i + 1 for i, word in enumerate(words) if not _VALUE.fullmatch(word)), default=0)
        result.append([" ".join(words[:cut]), *words[cut:]])
    return result


def _is_decimal(cell: str) -> bool:
    return bool(_VALUE.fullmatch(cell) and re.search(r"[.,]\d", cell))


def _names_first(lines: list[list[str]]) -> list[list[str]]:
    """Move the column of names to the front, and drop any other column of text."""
    numeric = [line for line in lines if any(map(_is_decimal, line))]
    width = max(map(len, numeric), default=0)
    columns = [[line[j] for line in numeric if any(line[j : j + 1])] for j in range(width)]
    texts = [
        j
        for j, cells in enumerate(columns)
        if not any(map(_is_decimal, cells)) and not all(map(_VALUE.fullmatch, cells))
    ]
    if texts in ([], [0]):
        return lines
    headings = {cell for line in lines[: lines.index(numeric[0])] for cell in line}
    names = max(texts, key=lambda j: (len(headings & set(columns[j])), len(set(columns[j]))))
    order = [names, *(j for j in range(width) if j not in texts)]
    padded = [line + [""] * (width - len(line)) for line in lines]
    moved = [[line[j] for j in order] for line in padded]
    # A title or note stays where it is.
    return [
        old if old[0] and not any(old[1:]) and not _VALUE.fullmatch(old[0]) else new
        for old, new in zip(padded, moved, strict=True)
    ]


def _without_other_columns(
    header: list[str], names: list[str], rows: list[list[str]]
) -> tuple[list[str], list[list[str]]]:
    """Where every variable heads a column, by name or number, keep only those columns."""
    for wanted in (names, [str(i + 1) for i in range(len(names))]):
        keep = [j for j, name in enumerate(header) if name in wanted]
        if len(keep) == len(names) < len(header) and all(len(row) == len(header) for row in rows):
            return [header[j] for j in keep], [[row[j] for j in keep] for row in rows]
    return header, rows


def _find_table(text: str) -> tuple[list[str], list[str], list[list[str]]]:
    """Return the column headings, the row names and the rows' cells."""
    lines = [line for line in _cells(text) if any(cell.strip("-") for cell in line)]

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
