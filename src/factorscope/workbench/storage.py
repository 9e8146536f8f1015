"""The workbench's settings as versioned JSON. No respondent's data or id is stored."""

import json
from collections.abc import Callable
from typing import Any

import pandas as pd
from traitlets import TraitError

from factorscope.errors import DataError, listing
from factorscope.models.measurement import marked_factors
from factorscope.models.syntax import quoted, read
from factorscope.workbench.settings import CHOSEN, Settings

FORMAT, VERSION = "factorscope-settings", 2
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
    version = stored.get("version")
    if version not in range(1, VERSION + 1):
        raise DataError(
            f"These settings have format version {version!r}, and this release reads 1 to"
            f" {VERSION}. Upgrade factorscope."
        )
    try:
        values, trial = dict(stored["settings"]), Settings()
        for older in range(int(stored["version"]), VERSION):
            values = _MIGRATIONS[older](values)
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


def _from_version_1(values: dict[str, Any]) -> dict[str, Any]:
    """Write out what version 1 implies.

    None of its settings is automatic, so each stored value is the user's choice. And a factor's
    variance is 1 even beside a fixed loading.
    """
    choices = ("k_range", "method", "cor", "retention_k")
    values = {CHOSEN + name if name in choices else name: value for name, value in values.items()}
    if "models" in values:
        values["models"] = {
            name: _with_unit_variances(model) if isinstance(model, str) else model
            for name, model in dict(values["models"]).items()
        }
    return values


def _with_unit_variances(model: str) -> str:
    try:
        named = [parameter for _, parameter in read(model)]
    except DataError:  # It stays as it was written, and the Compare panel says what is wrong.
        return model
    stated = {p.lhs for p in named if p.op == "~~" and p.lhs == p.rhs}
    unstated = [quoted(factor) for factor in marked_factors(named) if factor not in stated]
    return "\n".join([model, *(f"{factor} ~~ 1*{factor}" for factor in unstated)])


# Each step takes the settings of its version to those of the next.
_MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {1: _from_version_1}
