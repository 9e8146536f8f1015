"""Open a file of any supported kind as one named table."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from factorscope.errors import DataError
from factorscope.reading.delimited import decode, encoding_of
from factorscope.reading.headers import text_table
from factorscope.reading.parquet import read_parquet
from factorscope.reading.previews import without_previews
from factorscope.reading.raw_table import RawTable as RawTable
from factorscope.reading.stats_packages import READERS, read_labelled
from factorscope.reading.workbooks import WORKBOOKS, read_workbook, sheet_text

MAX_BYTES = 2 * 2**30
_PARQUET = (".parquet", ".pq")
SUFFIXES = (".csv", ".tsv", ".txt", ".dat", *WORKBOOKS, *READERS, *_PARQUET)


@contextmanager
def opening(file: Path) -> Iterator[None]:
    """Refuse a file past the size limit, and turn a library's failure on it into a `DataError`."""
    try:
        size = file.stat().st_size
        if file.suffix.lower() in (*WORKBOOKS, ".npz") and zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                size = sum(entry.file_size for entry in archive.infolist())
        if size > MAX_BYTES:
            raise DataError(f"{file.name} holds {size / 2**30:.1f} GB, and the limit is 2 GB.")
        yield
    except DataError as error:
        if file.name in str(error):
            raise
        raise DataError(f"{file.name}: {error}") from None
    except Exception as error:  # Each format's library has errors of its own.
        reason = getattr(error, "strerror", None) or str(error).rstrip(".")
        for path in (file.resolve(), file):
            reason = reason.replace(str(path), file.name)
        raise DataError(f"Cannot open {file.name}: {reason}.") from error


def open_table(file: Path, sheet: str | int | None = None, encoding: str | None = None) -> RawTable:
    """Read a file by its ending; an unknown ending means delimited text."""
    kind = file.suffix.lower()
    if sheet is not None and kind not in WORKBOOKS:
        raise DataError(f"sheet applies to workbooks, and {file.name} is not one.")
    if encoding is not None and kind in (*WORKBOOKS, *_PARQUET, ".por"):
        raise DataError(f"encoding does not apply to {file.name}, whose format fixes it.")
    with opening(file):
        if kind in READERS:
            table = read_labelled(file, encoding)
        elif kind in _PARQUET:
            table = read_parquet(file)
        elif kind in WORKBOOKS:
            table = read_workbook(file, sheet)
        else:
            table = _read_text(file, encoding)
    return without_previews(table)


def file_text(file: Path, encoding: str | None = None) -> tuple[str, list[str]]:
    """Return a text file, or a workbook's largest visible sheet as text, and notes."""
    if file.suffix.lower() in WORKBOOKS:
        return sheet_text(file)[0], []
    content = file.read_bytes()
    encoding = encoding or encoding_of(content)
    notes = []
    if not encoding.lower().replace("-", "").startswith(("ascii", "utf8")):
        notes.append(f"Read the text as {encoding}. If letters look wrong, set encoding=.")
    return decode(content, encoding), notes


def _read_text(file: Path, encoding: str | None) -> RawTable:
    text, notes = file_text(file, encoding)
    table = text_table(text)
    table.notes += notes
    return table
