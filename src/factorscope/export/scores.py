"""Scores as CSV, joined to their ids."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from factorscope.errors import DataError, check_choice
from factorscope.export.cells import to_csv
from factorscope.export.files import save_as
from factorscope.reading.identifiers import identifier_columns


def scores_csv(result: Any, kind: str = "csv") -> bytes:
    """Return the scores with the index and any id columns; other columns stay out."""
    check_choice("The file type of scores", kind, ("csv",))
    fit = getattr(result, "hierarchy", result)
    if not hasattr(type(fit), "scores"):
        raise DataError("This result has no scores. Save those of a hierarchy, efa, vbfa or cfa.")
    names = {key: f"{key} {name}" for key, name in getattr(fit, "names", {}).items()}
    scores = fit.scores[getattr(result, "kept", fit.scores.columns)].rename(columns=names)
    extra = fit.sample.source.extra
    # An index with row labels for blank or repeated ids does not stand in for its column.
    is_exact = extra.index.name in extra and extra[extra.index.name].nunique() == len(extra)
    if extra.index.name in extra and not is_exact:
        extra, scores = extra.reset_index(drop=True), scores.reset_index(drop=True)
    ids = [name for name in identifier_columns(extra) if name not in extra.index.names]
    if (key := fit.scores.index.name) in extra and not is_exact and key not in ids:
        ids.insert(0, key)
    table = pd.concat([extra[ids], scores.round(6)], axis=1)
    return to_csv(table.rename_axis([name or "row" for name in table.index.names]))


def save_scores(result: Any, path: str | PathLike[str]) -> Path:
    return save_as(path, lambda kind: scores_csv(result, kind))
