"""Find the table in a CSV or TSV file."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

import pandas as pd

from factorscope.errors import DataError, plural

# Not pandas' own list, which would swallow the answer "None".
EMPTY = ("", "NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "null", ".", "-", "#N/A", "#NULL!")
HEAD_ROWS = 60
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Only one single-byte encoding: among a survey's digits, a few letters cannot tell them apart.
_ENCODINGS = (*_UNICODE, "cp1252", "gb18030", "cp932")
_SINGLE_ANSWER = ("Response", "Open-Ended Response")  # SurveyMonkey's second header row.


def encoding_of(content: bytes) -> str:
    """Return the encoding of a text file."""
    from chardet import detect

    found = detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)["encoding"]
    if found is None:
        raise DataError("This is not a text file. Save the table as CSV, or set encoding=.")
    return found


def decode(content: bytes, encoding: str | None = None) -> str:
    """Return the text of a file."""
    encoding = encoding or encoding_of(content)
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise DataError(f"There is no encoding {encoding!r}. Try 'utf-8' or 'cp1252'.") from None
    except UnicodeError:
        raise DataError(
            f"The text is not {encoding}. Save it as UTF-8, or name its encoding with encoding=."
        ) from None


def read_delimited(text: str) -> tuple[list[list[str]], pd.DataFrame, list[str]]:
    """Return the header rows, the records indexed by line number, and notes."""
    text = _with_doubled_quotes(text)
    separator, head = split_rows(text, HEAD_ROWS)
    header, start = header_rows(head)
    above, notes = head[header:start], []
    if count := sum(map(any, head[:header])):
        notes.append(f"Skipped {plural(count, 'title row')}.")
    body = _parse(text, separator, head, start, [])
    if repeats := _repeated_headers(body, above):
        body = _parse(text, separator, head, start, repeats)  # So that numbers are numbers.
        notes.append(f"Skipped {plural(len(repeats), 'repeated header row')}.")
    if above and _is_split_header(head[header:]):
        above = _joined_header(above[0], above[1])
    return above, _without_blank_lines(body, text, separator), notes


def _with_doubled_quotes(text: str) -> str:
    r"""Turn the \" that R's write.table puts inside text into the standard pair of quotes."""
    if '\\"' in text and (re.search(r'\\"[^",;|\t\r\n]', text) or text.count('"') % 2):
        return text.replace('\\"', '""')
    return text


def _parse(
    text: str, separator: str, head: list[list[str]], start: int, left_out: list[int]
) -> pd.DataFrame:
    try:
        body = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=separator,
            header=None,
            names=range(max(map(len, head))),
            index_col=False,
            skiprows=[*range(start), *(line - 1 for line in left_out)],
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=EMPTY,
            decimal=_decimal_mark(head[start:], separator),
            dtype=_padded_ids(head[start:]),
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise DataError(
            f"The rows do not form a table: {str(error).split('error: ')[-1]}"
        ) from None
    lines = pd.RangeIndex(start + 1, start + 1 + len(body) + len(left_out))
    return body.set_axis(lines.drop(left_out) if left_out else lines)


def _decimal_mark(rows: list[list[str]], separator: str) -> str:
    """Choose the comma only if cells such as 0,25 show that it does not group thousands."""
    columns = {
        j
        for row in rows
        for j, cell in enumerate(map(str.strip, row))
        if "," in cell and _NUMBER.fullmatch(cell) and not _THOUSANDS.fullmatch(cell)
    }
    if not columns or separator == ",":
        return "."
    # Semicolons go with decimal commas. Elsewhere a lone "1,2" may list the boxes ticked.
    return "," if separator == ";" or len(columns) > max(map(len, rows)) / 2 else "."


def _repeated_headers(body: pd.DataFrame, above: list[list[str]]) -> list[int]:
    """Return the lines that repeat a header row, as where two exports were joined."""
    lines = []
    for row in above:
        same = body
        for j, cell in enumerate(row):
            if cell and len(same):
                same = same[same[j] == cell]
        lines += same.index.tolist()
    return sorted(set(lines))


def _without_blank_lines(body: pd.DataFrame, text: str, separator: str) -> pd.DataFrame:
    """Drop blank lines and the padding below the table; a record without answers keeps its row."""
    empty = body.index[body.isna().all(axis=1)]
    if empty.empty:
        return body
    lines = text.splitlines()
    if len(lines) != body.index[-1]:  # Some cell holds a line break.
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        lines = [separator.join(row) for row in rows]
    end = len(lines)
    while end and not lines[end - 1].strip(f'{separator}" '):
        end -= 1
    return body.drop(index=[n for n in empty if n > end or not lines[n - 1].strip(" ")])


def header_rows(head: list[list[str]]) -> tuple[int, int]:
    """Return the first row of the header, below any titles, and the first row of the data."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in head]
    widest = max(map(len, filled), default=0)
    if not widest:
        raise DataError("The file is empty.")
    header = next(i for i, cells in enumerate(filled) if len(cells) > widest / 2)
    for first in range(header + 1):
        if _is_split_header(head[first:]):
            return first, first + 2
    is_numeric = all(_NUMBER.fullmatch(cell) or cell in EMPTY for cell in filled[header])
    if is_numeric and not _numbers_the_columns(head[header:]):
        return header, header
    start = header + 1
    while start < min(header + 3, len(head)) and _is_wording(head[start:]):
        start += 1
    return header, start


def _numbers_the_columns(rows: list[list[str]]) -> bool:
    """Tell a header of numbers, as pandas writes it, from a first row of answers."""
    cells = [cell.strip() for cell in rows[0] if cell.strip()]
    if cells in ([str(i + first) for i in range(len(cells))] for first in (0, 1)):
        return True
    numbers = [float(cell.replace(",", ".")) for cell in cells if cell not in EMPTY]
    if not all(map(float.is_integer, numbers)) or len(set(numbers)) < max(2, len(numbers)):
        return False
    # In any other order, it takes a corner left empty above a column of row names.
    corners = [j for j, cell in enumerate(rows[0]) if not cell.strip()]
    below = [row for row in rows[1:] if len(row) == len(rows[0]) and any(row)]
    return any(
        all(row[j] and not _NUMBER.fullmatch(row[j]) for row in below) for j in corners
    ) and bool(below)


def _is_split_header(rows: list[list[str]]) -> bool:
    """Recognize questions written once above their items, as SurveyMonkey does."""
    if len(rows) < 3 or len(rows[0]) != len(rows[1]):
        return False
    upper, lower = rows[:2]
    own = [(j, cell) for j, cell in enumerate(lower) if cell]
    if not any(upper) or len(own) < 2 or all(_NUMBER.fullmatch(cell) for _, cell in own):
        return False
    recurring = sum(any(row[j : j + 1] == [cell] for row in rows[2:]) for j, cell in own)
    if recurring > len(own) / 2 or not upper[0]:
        return False
    has_grid = sum(map(bool, upper)) > 1 and not lower[0] and any(not upper[j] for j, _ in own)
    return has_grid or any(cell in _SINGLE_ANSWER and upper[j] for j, cell in own)


def _joined_header(upper: list[str], lower: list[str]) -> list[list[str]]:
    """Return a row of names and a row of wording."""
    names, wording, question = [], [], ""
    for above, item in zip(upper, lower, strict=True):
        question = above or question
        if item and item not in _SINGLE_ANSWER:
            names.append(item)
            wording.append(f"{question} - {item}")
        else:
            names.append(above)
            wording.append("")
    return [names, wording]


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
