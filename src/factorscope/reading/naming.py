"""Let users name columns by patterns and ranges."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from factorscope.errors import DataError, suggestion


def named_columns(argument: str, wanted: Iterable[str] | str, columns: list[str]) -> list[str]:
    """Expand names, patterns such as "Q1_*" and ranges such as "A1:O5" into column names."""
    chosen: list[str] = []
    for entry in map(str, [wanted] if isinstance(wanted, str) else wanted):
        first, _, last = (part.strip() for part in entry.partition(":"))
        if entry in columns:
            found = [entry]
        elif first in columns and last in columns:
            found = columns[columns.index(first) : columns.index(last) + 1]
        else:
            found = [name for name in columns if fnmatchcase(name, entry)]
        if not found:
            unknown = last if first in columns else first
            raise DataError(
                f"{argument}: no column matches {entry!r}.{suggestion(unknown, columns)}"
            )
        chosen += found
    return list(dict.fromkeys(chosen))
