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
    from chardet import EncodingEra, detect

    # A survey is nearly all digits, which would drown the few words that show the encoding.
    words = re.sub(rb"[-\d,;.\s]{8,}", b" ", content)
    found = detect(words, encoding_era=EncodingEra.MODERN_WEB, max_bytes=len(words) + 1)["encoding"]
    if found is None:
        raise DataError("This is not a text file. Save the table as CSV.")
    return content.decode(found)


def read_delimited(text: str) -> tuple[list[list[str]], list[list[str]], pd.DataFrame]:
    """Return the title rows, the header rows, and the data indexed by line number."""
    separator, head = split_rows(text, HEAD_ROWS)
    header, start = header_rows(head)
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
    return head[:header], head[header:start], body.set_axis(body.index + start + 1)


def header_rows(head: list[list[str]]) -> tuple[int, int]:
    """Return the first row of the header, below any titles, and the first row of the data."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in head]
    widest = max(map(len, filled), default=0)
    if not widest:
        raise DataError("The file is empty.")
    header = next(i for i, cells in enumerate(filled) if len(cells) > widest / 2)
    cells = filled[header]
    numbered = cells in ([str(i + first) for i in range(len(cells))] for first in (0, 1))
    is_data = all(_NUMBER.fullmatch(cell) or cell in EMPTY for cell in cells) and not numbered
    start = header + (not is_data)
    while not is_data and start < min(header + 3, len(head)) and _is_wording(head[start:]):
        start += 1
    return header, start


def _is_wording(rows: list[list[str]]) -> bool:
    """Tell a further header row, such as Qualtrics' questions and import ids, from answers."""
    cells = [cell for cell in rows[0] if cell.strip()]
    if any(_NUMBER.fullmatch(cell.strip()) for cell in cells) or len(rows) < 3:
        return False
    later = {cell for row in rows[1:] for cell in row}
    return sum(len(cell) > 5 and cell not in later for cell in cells) > len(rows[0]) / 2


def split_rows(text: str, count: int | None) -> tuple[str, list[list[str]]]:
    """Choose the separator that gives the most rows of one width, and split `count` rows."""

    def rows(separator: str, count: int | None = HEAD_ROWS) -> list[list[str]]:
        lines = io.StringIO(text[: count and 2**23], newline="")
        return list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), count))

    def agreement(separator: str) -> float:
        widths = Counter(len(row) for row in rows(separator) if len(row) > 1)
        # Spaces also occur in text, so they win only where nothing else divides the rows.
        return max(widths.values(), default=0) / (4 if separator == " " else 1)

    try:
        best = max("\t;,| ", key=agreement)
        return best, rows(best, count)
    except csv.Error as error:
        raise DataError(f"The rows do not form a table: {error}. Look for a stray quote.") from None


def _padded_ids(rows: list[list[str]]) -> dict[int, Any]:
    """Keep columns such as 007 as text."""
    return {j: str for row in rows for j, cell in enumerate(row) if re.fullmatch(r"0\d{2,}", cell)}
