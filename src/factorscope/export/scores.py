"""Scores as CSV, joined to their ids."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from factorscope.errors import DataError, check_choice
from factorscope.export.cells import to_csv
from factorscope.export.files import save_as
from factorscope.reading.selection import is_identifier


def scores_csv(result: Any, kind: str = "csv") -> bytes:
    """Return the scores with the index and any id columns; other columns stay out."""
    check_choice("The file type of scores", kind, ("csv",))
    fit = getattr(result, "hierarchy", result)
    if not hasattr(type(fit), "scores"):
        raise DataError("This result has no scores. Save those of a hierarchy, efa, vbfa or cfa.")
    names = {key: f"{key} {name}" for key, name in getattr(fit, "names", {}).items()}
    scores = fit.scores[getattr(result, "kept", fit.scores.columns)].rename(columns=names)
    extra = fit.sample.source.extra
    ids = [
        name for name in extra.columns if is_identifier(str(name)) and name not in extra.index.names
    ]
    table = pd.concat([extra[ids], scores.round(6)], axis=1)
    return to_csv(table.rename_axis([name or "row" for name in table.index.names]))


def save_scores(result: Any, path: str | PathLike[str]) -> Path:
    return save_as(path, lambda kind: scores_csv(result, kind))
