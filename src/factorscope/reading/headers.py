"""Put a header on a table's columns, as survey platforms and spreadsheets write it."""

import re
from collections import Counter

import pandas as pd

from factorscope.errors import DataError, listing, plural
from factorscope.reading.delimited import read_delimited
from factorscope.reading.raw_table import RawTable

_ROW_NAMES = "row"
_CODE_AND_QUESTION = re.compile(r"([A-Za-z]\w*\d\w*(?:\[\w+\])?|\w+\[\w+\])\. (.+)")  # LimeSurvey


def text_table(text: str) -> RawTable:
    """Return the table in delimited text, with unique column names and their wording."""
    above, body, notes = read_delimited(text)
    header, wording = _names_and_wording(above)
    if not any(header):
        header = [f"V{j + 1}" for j in range(body.shape[1])]
        notes.append("The file has no header row, so the columns are V1, V2, ...")
    filled = body.notna()
    used = filled.any().to_numpy()
    if not used.any():
        raise DataError("The file has a header and no data rows.")
    if not above:
        header = header[: used.nonzero()[0][-1] + 1]  # Lines may end in a separator.
    if used[len(header) :].any():
        beyond = filled.iloc[:, len(header) :].any(axis=1)
        if used[len(header) + 1 :].any() or beyond.mean() < 0.5:
            raise DataError(f"Line {beyond.idxmax()} has more cells than the header. Correct it.")
        # R's write.table gives its row names no header cell.
        header, wording = ["", *header], ["", *wording]
    header += [""] * (body.shape[1] - len(header))
    keep = [j for j, name in enumerate(header) if name or used[j]]
    given = [header[j] or (f"column {j + 1}" if j != keep[0] else _ROW_NAMES) for j in keep]
    names = _unique(given)
    if renamed := [new for old, new in zip(given, names, strict=True) if new != old]:
        notes.append(f"The header repeats names, so the later columns are {listing(renamed)}.")
    labels = {
        name: wording[j] for j, name in zip(keep, names, strict=True) if any(wording[j : j + 1])
    }
    table = body[keep].set_axis(names, axis=1)
    if footnotes := _footnotes(table):
        notes.append(f"Skipped {plural(len(footnotes), 'line')} of text below the table.")
        records = table.loc[: footnotes[0] - 1]
        table = records.loc[: records.last_valid_index()]
    return RawTable(table, labels, notes)


def _names_and_wording(above: list[list[str]]) -> tuple[list[str], list[str]]:
    rows = [[" ".join(cell.split()) for cell in row] for row in above]
    names = rows[0] if rows else []
    wording = next((row for row in rows[1:] if "ImportId" not in row[0]), [])
    wording = wording + [""] * (len(names) - len(wording))
    for j, name in enumerate(names):
        if coded := _CODE_AND_QUESTION.fullmatch(name):
            names[j], wording[j] = coded.groups()
    return names, wording


def _unique(names: list[str]) -> list[str]:
    """Number the repeats of a name: Q1, Q1 (2)."""
    taken, result = set(names), []
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        if seen[name] == 1:
            result.append(name)
            continue
        while f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        result.append(f"{name} ({seen[name]})")
    return result


def _footnotes(table: pd.DataFrame) -> list[int]:
    """Return the last lines that hold only a first cell, unless it looks like the ids above it."""
    if table.shape[1] <= 2 or table.iloc[:, 0].dtype.kind in "biuf":
        return []
    is_bare = table.iloc[::-1, 1:].isna().all(axis=1).cummin().iloc[::-1]
    first = table.iloc[:, 0]
    usual = {_shape(cell) for cell in first[~is_bare].dropna().head(200)}
    if is_bare.all():
        return []
    bare = first[is_bare].dropna()
    last_record = max((n for n, cell in bare.items() if _shape(cell) in usual), default=0)
    return [line for line in bare.index if line > last_record]


def _shape(cell: object) -> str:
    text = str(cell).strip()
    return "number" if re.fullmatch(r"[-+\d.,]+", text) else re.sub(r"\w+", "w", text)


def item_wording(items: list[str], labels: dict[str, str]) -> dict[str, str]:
    """Drop the question that a grid repeats before each item: "Stem - Item" or "Stem [Item]"."""
    texts = {item: labels.get(item, item) for item in items}
    parts = {item: re.fullmatch(r"(.+) - (.+)|(.*) \[(.+)\]", text) for item, text in texts.items()}
    stems = Counter(found[1] or found[3] for found in parts.values() if found)
    own = {
        item: found[2] or found[4]
        for item, found in parts.items()
        if found and stems[found[1] or found[3]] > 1
    }
    return texts | own
