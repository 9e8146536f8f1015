"""Find the table in a CSV or TSV file."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

import pandas as pd

from factorscope.errors import DataError

# Not pandas' own list, which would swallow the answer "None".
EMPTY = ("", "NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "null", ".", "-", "#N/A", "#NULL!")
HEAD_ROWS = 60
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


def decode(content: bytes) -> str:
    """Return the text of a file in any usual encoding."""
    from charset_normalizer import from_bytes

    best = from_bytes(content).best()
    if best is None:
        raise DataError("This is not a text file. Save the table as CSV.")
    return str(best)


def read_delimited(content: bytes) -> tuple[list[list[str]], pd.DataFrame]:
    """Return the rows above the data, and the data indexed by line number."""
    text = decode(content)
    separator, head = _separator(text)
    start = first_data_row(head)
    cells = [cell.strip() for row in head[start:] for cell in row]
    commas = sum("," in cell and bool(_NUMBER.fullmatch(cell)) for cell in cells)
    try:
        body = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            header=None,
            names=range(max(map(len, head))),
            index_col=False,
            skiprows=start,
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=EMPTY,
            decimal="," if commas and separator != "," else ".",
            dtype=_padded_ids(head[start:]),
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise DataError(
            f"The rows do not form a table: {str(error).split('error: ')[-1]}"
        ) from None
    return head[:start], body.set_axis(body.index + start + 1)


def first_data_row(head: list[list[str]]) -> int:
    """Return how many rows come before the data: titles, blank rows and the header."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in head]
    widest = max(map(len, filled), default=0)
    if not widest:
        raise DataError("The file is empty.")
    header = next(i for i, cells in enumerate(filled) if len(cells) > widest / 2)
    cells = filled[header]
    numbered = cells in ([str(i + first) for i in range(len(cells))] for first in (0, 1))
    is_data = all(_NUMBER.fullmatch(cell) or cell in EMPTY for cell in cells) and not numbered
    return header if is_data else header + 1


def _separator(text: str) -> tuple[str, list[list[str]]]:
    """Choose the separator that gives the most rows of one width, and return the first rows."""

    def rows(separator: str) -> list[list[str]]:
        lines = io.StringIO(text[: 2**23], newline="")
        return list(
            islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), HEAD_ROWS)
        )

    def agreement(separator: str) -> float:
        widths = Counter(len(row) for row in rows(separator) if len(row) > 1)
        # Spaces also occur in text, so they win only where nothing else divides the rows.
        return max(widths.values(), default=0) / (4 if separator == " " else 1)

    try:
        best = max("\t;,| ", key=agreement)
        return best, rows(best)
    except csv.Error as error:
        raise DataError(f"The rows do not form a table: {error}. Look for a stray quote.") from None


def _padded_ids(rows: list[list[str]]) -> dict[int, Any]:
    """Keep columns such as 007 as text."""
    return {j: str for row in rows for j, cell in enumerate(row) if re.fullmatch(r"0\d{2,}", cell)}
