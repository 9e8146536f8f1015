"""Put a header on a table's columns, as survey platforms and spreadsheets write it."""

import re
from collections import Counter

import pandas as pd

from factorscope.errors import DataError, listing, plural
from factorscope.reading.selection import is_metadata

_ROW_NAMES = "row"


def named_table(
    titles: list[list[str]], above: list[list[str]], body: pd.DataFrame
) -> tuple[pd.DataFrame, dict[str, str], list[str]]:
    """Return the table without empty rows and columns, its wording, and notes."""
    notes = []
    filled = body.notna()
    header = [" ".join(cell.split()) for cell in above[0]] if above else []
    questions = next((row for row in above[1:] if "ImportId" not in row[0]), [])
    labels = {
        name: " ".join(text.split()) for name, text in zip(header, questions, strict=False) if text
    }
    seen: Counter[str] = Counter()
    for j, name in enumerate(header):
        if coded := re.fullmatch(r"([A-Za-z]\w*\d\w*(?:\[\w+\])?|\w+\[\w+\])\. (.+)", name):
            header[j], labels[coded[1]] = coded.groups()  # LimeSurvey's "code. question".
        elif is_metadata(name) and seen[name]:  # REDCap ends every form with "Complete?".
            header[j] = f"{name} {seen[name] + 1}"
        seen[name] += 1
    if not any(header):
        header = [f"V{j + 1}" for j in range(body.shape[1])]
        notes.append("The file has no header row, so the columns are V1, V2, ...")
    if count := sum(map(any, titles)):
        notes.append(f"Skipped {plural(count, 'title row')}.")
    used = filled.any().to_numpy()
    if used[len(header) :].any():
        beyond = filled.iloc[:, len(header) :].any(axis=1)
        if used[len(header) + 1 :].any() or beyond.mean() < 0.5:
            raise DataError(f"Line {beyond.idxmax()} has more cells than the header. Correct it.")
        header.insert(0, "")  # R's write.table gives its row names no header cell.
    header += [""] * (body.shape[1] - len(header))
    keep = [j for j, name in enumerate(header) if name or used[j]]
    names = pd.Index(
        [header[j] or (f"column {j + 1}" if j != keep[0] else _ROW_NAMES) for j in keep]
    )
    if names.has_duplicates:
        raise DataError(f"The header repeats {listing(names[names.duplicated()])}. Rename one.")
    table = body.loc[filled.any(axis=1), keep].set_axis(names, axis=1)
    if len(keep) > 2 and table.iloc[:, 0].dtype.kind not in "biuf":
        # Footnotes are lines at the end with text in the first cell and nothing else.
        bare = table.iloc[::-1, 1:].isna().all(axis=1).cummin()
        bare &= pd.to_numeric(table.iloc[-bare.sum() :, 0], errors="coerce").isna().all()
        if bare.any():
            notes.append(f"Skipped {plural(bare.sum(), 'line')} of text below the table.")
            table = table.iloc[: -bare.sum()]
    if table.empty:
        raise DataError("The file has a header and no data rows.")
    return table, labels, notes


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
