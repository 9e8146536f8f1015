"""Repeat a model over groups."""

from collections.abc import Collection
from dataclasses import replace

from factorscope.errors import DataError, check_choice
from factorscope.models.measurement import Measurement
from factorscope.models.syntax import Parameter

KINDS = (
    "loadings",
    "regressions",
    "intercepts",
    "means",
    "thresholds",
    "residuals",
    "residual.covariances",
    "lv.variances",
    "lv.covariances",
)


def checked_equal(equal: Collection[str], is_ordinal: bool) -> tuple[str, ...]:
    """Return the kinds in a fixed order, or say why these items cannot hold them equal."""
    for kind in equal:
        check_choice("equal", kind, KINDS)
    if "thresholds" in equal and not is_ordinal:
        raise DataError(
            'Continuous items have no thresholds. Use estimator="wlsmv", or "intercepts".'
        )
    if (
        is_ordinal
        and "thresholds" not in equal
        and {"loadings", "intercepts", "residuals"} & {*equal}
    ):
        raise DataError(
            "Ordinal items have a common scale in the groups only if their thresholds are equal."
            ' Add "thresholds" to equal.'
        )
    return tuple(kind for kind in KINDS if kind in equal)


def over_groups(
    model: Measurement,
    n_groups: int,
    equal: Collection[str] = (),
    free: Collection[Parameter] = (),
) -> Measurement:
    """Repeat one group's table, holding the kinds in `equal` equal but for the rows in `free`.

    Add any intercepts or thresholds first. A label holds within each group, and across them only
    if `equal` says so. Fixed values stay fixed in every group; `group_model` frees the scales.
    """
    for kind in equal:
        check_choice("equal", kind, KINDS)
    exempt = {p.cell for p in free}

    held = [kind_of(model, p) in equal and p.cell not in exempt for p in model.parameters]
    apart = {p.label for p, is_held in zip(model.parameters, held, strict=True) if not is_held}

    def label(p: Parameter, is_held: bool, group: int) -> str | None:
        if p.label:
            return f"{p.label} in group {group}" if p.label in apart else p.label
        return str(p) if is_held and p.fixed is None else None

    rows = [
        Parameter(p.lhs, p.op, p.rhs, p.fixed, label(p, is_held, group), group)
        for group in range(n_groups)
        for p, is_held in zip(model.parameters, held, strict=True)
    ]
    return replace(model, parameters=tuple(rows))


def kind_of(model: Measurement, p: Parameter) -> str:
    """Name a parameter's kind as lavaan's `group.equal` does."""
    of_factor = p.lhs in model.factors
    if p.op == "~1":
        return "means" if of_factor else "intercepts"
    if p.op != "~~":
        return {"=~": "loadings", "~": "regressions", "|": "thresholds"}[p.op]
    if p.lhs == p.rhs:
        return "lv.variances" if of_factor else "residuals"
    return "lv.covariances" if of_factor else "residual.covariances"
