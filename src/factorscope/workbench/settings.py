"""Every setting of the workbench, as a validated trait."""

import re
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
import traitlets

from factorscope.analyses import retention
from factorscope.analyses.hierarchy import MAX_LEVELS, ROTATIONS
from factorscope.analyses.pruning import CRITERIA
from factorscope.analyses.sample import CORRELATIONS, METHODS, MISSING
from factorscope.characters import printable
from factorscope.core.exploratory.rotation import ROTATE
from factorscope.data.dataset import numeric_codes
from factorscope.data.source import as_source
from factorscope.errors import DataError, check_choice, check_share, check_whole, suggestion
from factorscope.execution.replicates import MAX_REPLICATES
from factorscope.models.designs import as_design

CHOSEN = "chosen_"  # Marks the user's own value of a setting that is otherwise automatic.
STRUCTURES = ("oblique", "orthogonal", "bifactor")


class Codes(NamedTuple):
    """A table of Q codes in a form that can be hashed and stored."""

    items: tuple[str, ...]
    columns: tuple[str, ...]
    cells: tuple[tuple[int, ...], ...]

    @classmethod
    def of(cls, given: Any) -> "Codes":
        if not isinstance(given, pd.DataFrame):
            items, columns, cells = given
            given = pd.DataFrame(list(cells), list(items), list(columns))
        table = as_design(given, None)
        return cls(
            tuple(table.index), tuple(table.columns), tuple(map(tuple, table.to_numpy().tolist()))
        )

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(list(self.cells), pd.Index(self.items, name="item"), list(self.columns))


class Setting(traitlets.TraitType[Any, Any]):
    """A trait whose `check(name, value)` returns the value to keep or raises `DataError`."""

    def __init__(self, default: Any, check: Callable[[str, Any], Any], help: str) -> None:
        super().__init__(default, allow_none=default is None, help=help)
        self._check = check

    def validate(self, obj: Any, value: Any) -> Any:
        return self._check(str(self.name).removeprefix(CHOSEN), value)


def _choice(default: Any, choices: Collection[Any], help: str) -> Setting:
    def check(name: str, value: Any) -> Any:
        check_choice(name, value, choices)
        return value

    return Setting(default, check, help)


def count_setting(
    default: int | None, help: str, low: int = 1, high: int = MAX_REPLICATES
) -> Setting:
    return Setting(default, lambda name, value: check_whole(name, value, low, high), help)


def share_setting(default: float, help: str) -> Setting:
    return Setting(default, check_share, help)


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise DataError(f"{name} must be text; got {value!r}.")
    return value


def _texts(name: str, value: Any) -> tuple[str, ...]:
    return tuple(_text(name, text) for text in ([value] if isinstance(value, str) else value))


def _levels(name: str, value: Any) -> tuple[int, int]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise DataError(f"{name} must be a pair such as (1, 6); got {value!r}.")
    deepest = check_whole(f"The end of {name}", value[1], 1, MAX_LEVELS)
    return check_whole(f"The start of {name}", value[0], 1, deepest), deepest


def level_of(factor: Any) -> int:
    """Return the level in a factor id."""
    match = re.fullmatch(r"m([1-9]\d*)f([1-9]\d*)", str(factor))
    if not match or int(match[2]) > int(match[1]):
        raise DataError(f"{factor!r} is not a factor id such as 'm3f2'.")
    return int(match[1])


def _factor(name: str, value: Any) -> str:
    level_of(value)
    return str(value)


def _factors(name: str, value: Any) -> tuple[str, ...]:
    return tuple(_factor(name, f) for f in ([value] if isinstance(value, str) else value))


def _names(name: str, value: Any) -> dict[str, str]:
    return {
        _factor(name, factor): printable(str(text)) for factor, text in dict(value).items() if text
    }


def _models(name: str, value: Any) -> dict[str, str | int]:
    return {
        str(key): model if isinstance(model, str) else check_whole(f"{name}[{key!r}]", model, 1)
        for key, model in dict(value).items()
    }


class Settings(traitlets.HasTraits):
    """The help texts are also the controls' tooltips."""

    data = Setting(None, lambda _, value: as_source(value), "The responses or the matrix.")
    items = Setting(None, _texts, "The columns to analyse; None keeps those of the data.")
    reverse = Setting(None, _texts, "Items to reverse.")
    missing_codes = Setting(
        None, lambda _, codes: numeric_codes(codes), "Values that mean no answer."
    )
    chosen_k_range = Setting(
        None, _levels, "The numbers of factors to show, shallowest to deepest."
    )
    chosen_method = _choice(None, METHODS, "Automatic: a tree of components, loadings by minres.")
    rotation = _choice("varimax", ROTATIONS, "How each level is rotated.")
    chosen_cor = _choice(None, CORRELATIONS, "Automatic: polychoric for up to four categories.")
    missing = _choice(
        "pairwise", MISSING, "Use all rows that hold a pair, complete rows only, or FIML."
    )
    n_splits = count_setting(200, "How many times the rows are split into random halves.")
    seed = count_setting(0, "The same seed gives the same random draws.", 0, 2**32 - 1)
    by = Setting(None, _text, "Compare the two groups of a column instead of random halves.")
    replication_threshold = share_setting(
        0.9, "A factor replicates if its halves correlate this much."
    )
    edge_cut = share_setting(0.3, "Hide edges weaker than this. It changes only the picture.")
    redundancy = share_setting(
        0.9, "Factors at different levels that correlate this much are redundant."
    )
    criterion = _choice("direct", CRITERIA, "Compare with the chain's bottom or with the parent.")
    hide_pruned = traitlets.Bool(False, help="Show only the factors that are kept.")
    manual = Setting((), _factors, "Factors pruned by hand.")
    bootstrap = traitlets.Bool(False, help="Resample the rows to put an interval on each edge.")
    n_boot = count_setting(500, "How many times the rows are resampled.")
    conf = Setting(0.95, partial(check_share, ends=False), "The confidence level of each interval.")
    criteria = Setting(
        tuple(retention.CRITERIA), retention.check_criteria, "Compute this criterion."
    )
    chosen_retention_k = count_setting(
        None, "The most factors that the criteria consider.", high=MAX_LEVELS
    )
    n_iter = count_setting(500, "How many random data sets parallel analysis compares with.")
    efa_rotation = _choice("oblimin", ROTATE, "How this level's loadings are rotated.")
    loading_cut = share_setting(
        0.3, "Loadings from this size on are bold. It changes only the picture."
    )
    top_share = share_setting(
        0.1, "The share of subjects that counts as the top. Nothing is refitted."
    )
    cluster = Setting(None, _text, "Resample the groups of this column whole.")
    strata = Setting(None, _text, "Resample within the groups of this column.")
    subjects = Setting((), lambda _, ids: tuple(ids), "The subjects shown in detail.")
    structure = _choice(
        "oblique", STRUCTURES, "Correlated, uncorrelated, or beside a general factor."
    )
    ld = traitlets.Bool(False, help="Let items' residuals depend on each other.")
    sweep = traitlets.Bool(False, help="Also fit this design with up to three more factors.")
    pip_threshold = share_setting(
        0.5, "Keep a loading whose inclusion probability is at least this."
    )
    soft_anchor = share_setting(
        0.8, "Refill the grid: free the cells with at least this membership."
    )
    soft_exclude = share_setting(
        0.2, "Refill the grid: fix the cells with less membership at zero."
    )
    q_scores = traitlets.Any(None, help="Graded membership; by default, from the selected level.")
    q_codes = Setting(
        None, lambda _, value: Codes.of(value), "The Q matrix; None follows the level."
    )
    qe_codes = Setting(None, lambda _, value: Codes.of(value), "The codes of the residual pairs.")
    models = Setting({}, _models, "Pinned models by name: syntax, or an EFA's number of factors.")
    selected_model = Setting(None, _text, "The model whose paths and residuals are shown.")
    robust = traitlets.Bool(False, help="Satorra-Bentler scaling, on complete rows only.")
    selected = Setting(None, _factor, "The factor whose details are shown.")
    names = Setting({}, _names, "Factor names by id. Assign a new dict to change them.")

    def __setattr__(self, name: str, value: Any) -> None:
        if not (name.startswith("_") or hasattr(type(self), name)):
            raise AttributeError(f"There is no setting {name!r}.{suggestion(name, self.traits())}")
        super().__setattr__(name, value)
