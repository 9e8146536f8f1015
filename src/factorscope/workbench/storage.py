"""The workbench's settings as versioned JSON. No respondent's data or id is stored."""

import json
from collections.abc import Callable
from typing import Any

from factorscope.analyses.scales import N_BOOT
from factorscope.errors import DataError, listing
from factorscope.models.measurement import marked_factors
from factorscope.models.syntax import quoted, read
from factorscope.workbench.part import Part, Values
from factorscope.workbench.parts.catalogue import PANELS
from factorscope.workbench.parts.factors import Factors
from factorscope.workbench.parts.outcomes import Outcomes
from factorscope.workbench.parts.shared import Shared
from factorscope.workbench.settings import check_factor, check_factors

FORMAT, VERSION = "factorscope-settings", 2
_PARTS: list[type[Part]] = [Shared, Factors, Outcomes, *PANELS.values()]
_STORED = {
    name: setting for part in _PARTS for name, setting in part.settings().items() if setting.stored
}
_MAX_BYTES = 32 * 2**20


def dump(values: Values, items: list[str]) -> bytes:
    """Return the settings that are stored, with the item names that they were made for."""
    settings = {
        name: None if values[name] is None else _STORED[name].to_json(values[name])
        for name in sorted(_STORED)
    }
    stored = {"format": FORMAT, "version": VERSION, "items": items, "settings": settings}
    return json.dumps(stored, ensure_ascii=False, indent=1).encode()


def parse(content: bytes, columns: list[str]) -> Values:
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
        values = dict(stored["settings"])
        for older in range(int(stored["version"]), VERSION):
            values = _MIGRATIONS[older](values)
        if absent := [item for item in stored["items"] if item not in columns]:
            raise DataError(
                f"The settings are for data with the items {listing(absent)}. Open those data"
                " first."
            )
        return {name: _checked(name, value) for name, value in values.items()}
    except DataError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise DataError(f"The settings file is damaged: {error!r}.") from None


def _checked(name: str, value: Any) -> object:
    # Version 1 has no loadings: its ids mean the factors under the file's own settings.
    if name == "names":
        return {check_factor(name, factor): text for factor, text in dict(value).items()}
    if name == "manual":
        return check_factors(name, value)
    if name not in _STORED:
        raise DataError(f"The file has the unknown setting {name!r}.")
    setting = _STORED[name]
    return setting.checked(None if value is None else setting.from_json(value))


def _from_version_1(values: Values) -> Values:
    """Write out what version 1 implies.

    Options that it could not store had fixed values. And a factor's variance is 1 even beside a
    fixed loading. Its `k_range`, `method`, `cor` and `retention_k` are never null, so none of
    them becomes automatic. Pinned models were fitted by ML, robust or not, whatever the items'
    categories.
    """
    implied: Values = {
        "id": None,
        "marks": [],
        "own_order": False,
        "scale": None,
        "sample_size": None,
        "rest_is_real": None,
        "k_max": None,
        "profile_design": None,
        "stability_rotation": None,
        "min_congruence": 0.85,
        "margin": 0.1,
        "sweep_range": None,
        "tuning": {},
        "efa_method": None,
        "group_by": None,
        "group_model": None,
        "group_equal": None,
        "freed": [],
        "own_key": None,
        "full_key": None,
        "key_level": None,
        "ordinal_omega": None,
        "omega_boot": N_BOOT,
        "predictors": "hierarchy",
        "outcomes": [],
        "outcome": None,
        "n_folds": 10,
        "fold_seed": None,
    }
    values = implied | values
    robust = values.pop("robust", False)
    if robust not in (True, False):
        raise DataError(f"robust must be True or False; got {robust!r}.")
    values["estimator"] = "mlm" if robust else "ml"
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
_MIGRATIONS: dict[int, Callable[[Values], Values]] = {1: _from_version_1}
