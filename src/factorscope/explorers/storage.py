"""The workbench's settings as versioned JSON. No respondent's data or id is stored."""

import json
from typing import Any

import pandas as pd
from traitlets import TraitError

from factorscope.errors import DataError, listing
from factorscope.explorers.settings import Settings

FORMAT, VERSION = "factorscope-settings", 1
_NOT_STORED = ("data", "subjects")
_MAX_BYTES = 32 * 2**20


def dump(state: Settings) -> bytes:
    """Return every setting, with the item names that they were made for."""
    values = {
        name: getattr(state, name) for name in Settings.class_traits() if name not in _NOT_STORED
    }
    if values["q_scores"] is not None:
        values["q_scores"] = json.loads(
            pd.DataFrame(values["q_scores"]).to_json(orient="split", double_precision=15)
        )
    stored = {
        "format": FORMAT,
        "version": VERSION,
        "items": list(state.data.labels),
        "settings": values,
    }
    return json.dumps(stored, ensure_ascii=False, indent=1).encode()


def parse(content: bytes, columns: list[str]) -> dict[str, Any]:
    """Return stored settings, all checked, for data that have these columns."""
    try:
        stored = json.loads(content) if len(content) <= _MAX_BYTES else None
    except (ValueError, RecursionError) as error:
        raise DataError(f"This is not a factorscope settings file: {error}.") from None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise DataError("This is not a factorscope settings file.")
    if stored.get("version") != VERSION:
        raise DataError(
            f"These settings have format version {stored.get('version')!r}, and this release reads"
            f" {VERSION}. Upgrade factorscope."
        )
    try:
        values, trial = dict(stored["settings"]), Settings()
        if absent := [item for item in stored["items"] if item not in columns]:
            raise DataError(
                f"The settings are for data with the items {listing(absent)}. Open those data"
                " first."
            )
        if values.get("q_scores") is not None:
            values["q_scores"] = pd.DataFrame(**values["q_scores"])
        for name, value in values.items():
            if name in _NOT_STORED or not trial.has_trait(name):
                raise DataError(f"The file has the unknown setting {name!r}.")
            setattr(trial, name, value)
    except DataError:
        raise
    except (KeyError, TypeError, ValueError, TraitError) as error:
        raise DataError(f"The settings file is damaged: {error!r}.") from None
    return {name: getattr(trial, name) for name in values}
