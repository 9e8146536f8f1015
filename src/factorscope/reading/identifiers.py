"""Find the columns that say who each row is, and index the rows by one of them."""

import re
from collections.abc import Hashable

import pandas as pd

_ID_WORD = re.compile(
    r"id|ids|uid|uuid|pid|code|subject|subj|participant|respondent|case|person|serial|record|row|index"
)
_NUMBER_WORD = re.compile(r"number|num|no|nr|id|code")
_DISTINCT = 0.9  # The share of rows that an id must tell apart, allowing for slips.
_FIRST_ROWS = 5000


def is_identifier(name: str) -> bool:
    """Say whether a column's name marks it as an id."""
    words = re.findall(r"[^\W_]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower())
    if not words or len(words) > 4:
        return False
    if len(words) == 1:
        return bool(_ID_WORD.fullmatch(words[0])) and words[0] != "code"
    numbered = _ID_WORD.fullmatch(words[-2]) and _NUMBER_WORD.fullmatch(words[-1])
    return "id" in (words[0], words[-1]) or bool(numbered)


def identifier_columns(extra: pd.DataFrame) -> list[Hashable]:
    """Return the columns that are ids by their name or, in any language, by their values."""
    return [
        name
        for place, (name, column) in enumerate(extra.items())
        if is_identifier(str(name)) or _looks_like_id(column.iloc[:_FIRST_ROWS], place == 0)
    ]


def default_id(extra: pd.DataFrame) -> Hashable | None:
    """Return the first id column that tells nearly all rows apart."""
    candidates = sorted(identifier_columns(extra), key=lambda name: not is_identifier(str(name)))
    telling = [name for name in candidates if _tells_apart(extra[name])]
    # Row names and running numbers give way to an id that someone assigned.
    return min(telling, key=lambda name: name in ("row", "index"), default=None)


def as_index(ids: pd.Series) -> pd.Index:
    """Return ids as a unique index. A row with a blank or repeated one is labelled as a row."""
    filled = ids.dropna()
    if ids.dtype.kind == "f" and not (filled % 1).any():
        filled = filled.astype("int64")
    if len(filled) == len(ids) and filled.is_unique:
        return pd.Index(filled, name=ids.name)
    labels: list[Hashable] = []
    given, seen = iter(filled.tolist()), set()
    for row, is_blank in enumerate(ids.isna().tolist()):
        own = None if is_blank else next(given)
        if is_blank:
            labels.append(f"row {row}")
        else:
            labels.append(f"{own} (row {row})" if own in seen else own)
        seen.add(own)
    return pd.Index(labels, dtype=object, name=ids.name)


def shown_ids(index: pd.Index) -> list[str]:
    """Return each row's id for people. A bare row number would pass for an id, so it says so."""
    is_positional = index.name is None and index.dtype.kind in "iu"
    return [f"row {row}" if is_positional else str(row) for row in index.tolist()]


def _tells_apart(column: pd.Series) -> bool:
    if column.dtype == object and not column.iloc[:100].map(pd.api.types.is_scalar).all():
        return False
    return bool(column.nunique() >= _DISTINCT * len(column))


def _looks_like_id(column: pd.Series, is_first: bool) -> bool:
    filled = column.dropna()
    if len(filled) < 12 or column.dtype.kind in "bmM" or not _tells_apart(column):
        return False
    if column.dtype.kind in "iuf":
        # Durations and incomes are distinct too, but they neither count up nor lead the table.
        counts_up = (filled.diff() > 0).mean() >= _DISTINCT
        same_length = filled.max() < 10 * filled.min()
        return not (filled % 1).any() and bool(counts_up or (is_first and same_length))
    # Codes, and no sentences, dates, e-mail or network addresses.
    text = filled.astype(str)
    is_code = text.str.fullmatch(r"[\w-]{1,40}") & text.str.contains(r"\d")
    is_date = text.str.fullmatch(r"\d{1,4}-\w{1,3}-\d{1,4}")
    return bool((is_code & ~is_date).mean() >= _DISTINCT)
