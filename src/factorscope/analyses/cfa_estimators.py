"""Which estimator and treatment of missing answers suit a model and its data."""

from typing import get_args

from factorscope.analyses.options import Estimator, ModelMissing
from factorscope.data.dataset import Dataset
from factorscope.data.source import Source
from factorscope.errors import DataError, check_choice
from factorscope.models.measurement import Measurement

NAMES = {"ml": "ML", "mlm": "MLM", "mlr": "MLR", "wlsmv": "WLSMV"}
# What each estimator can do about missing answers; the first is its default.
MISSING: dict[str, tuple[ModelMissing, ...]] = {
    "ml": ("fiml", "listwise"),
    "mlm": ("listwise",),
    "mlr": ("fiml", "listwise"),
    "wlsmv": ("pairwise", "listwise"),
}
_FEW_CATEGORIES = 4  # Rhemtulla, Brosseau-Liard and Savalei (2012)


def settle(
    data: Source, model: Measurement, estimator: Estimator, missing: ModelMissing | None
) -> tuple[Estimator, ModelMissing]:
    """Return the estimator and the treatment in force, or say why they do not go together."""
    check_choice("estimator", estimator, get_args(Estimator))
    if missing is not None:
        check_choice("missing", missing, get_args(ModelMissing))
    if estimator == "auto":
        is_ordinal = missing != "fiml" and has_few_categories(data, model)
        estimator = "wlsmv" if is_ordinal and not wlsmv_obstacle(model) else "ml"
    if missing is not None and missing not in MISSING[estimator]:
        own = " or ".join(f'"{name}"' for name in MISSING[estimator])
        others = " or ".join(f'"{name}"' for name in MISSING if missing in MISSING[name])
        raise DataError(
            f'{NAMES[estimator]} cannot use missing="{missing}". Pass missing={own}, or'
            f" estimator={others}."
        )
    if estimator == "wlsmv" and (obstacle := wlsmv_obstacle(model)):
        raise DataError(f'WLSMV cannot fit {obstacle}. Change the model, or use estimator="mlr".')
    if estimator != "wlsmv" and model.rows("|"):
        raise DataError(f'{NAMES[estimator]} has no thresholds. Use estimator="wlsmv".')
    return estimator, missing or MISSING[estimator][0]


def robust_estimator(estimator: Estimator, missing: ModelMissing | None) -> Estimator:
    """Return the estimator that `robust=True` asks for."""
    if estimator not in ("auto", "ml"):  # The others are robust already.
        return estimator
    return "mlr" if missing == "fiml" else "mlm"


def has_few_categories(data: Source, model: Measurement) -> bool:
    """Say whether the data are responses, and no item of the model has over four categories."""
    if not isinstance(data, Dataset):
        return False
    # Most data show a fifth answer at once, which saves working out every item's scale.
    if data.responses[model.items[0]].iloc[:200].nunique() > _FEW_CATEGORIES:
        return False
    items = data.items
    return all(0 < len(items[name].categories) <= _FEW_CATEGORIES for name in model.items)


def wlsmv_obstacle(model: Measurement) -> str | None:
    """Name what the model has that one group's ordinal items cannot have."""
    if model.rows("~"):
        return "regressions"
    if model.rows("~1"):
        return "intercepts, whose place the thresholds take"
    for p in model.rows("~~"):
        if p.lhs == p.rhs and p.lhs in model.items and p.is_restricted:
            return f"a fixed or shared residual variance, as {p.lhs} has"
    return None
