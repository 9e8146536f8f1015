"""Repeat a model over groups."""

from collections.abc import Collection
from dataclasses import replace

from factorscope.errors import check_choice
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


def over_groups(
    model: Measurement,
    n_groups: int,
    equal: Collection[str] = (),
    free: Collection[Parameter] = (),
) -> Measurement:
    """Repeat one group's table, holding the kinds in `equal` equal but for the rows in `free`.

    Add any intercepts or thresholds first. A label holds across the groups, as in lavaan. Fixed
    values stay fixed in every group: freeing later groups' scales and means is the caller's choice.
    """
    for kind in equal:
        check_choice("equal", kind, KINDS)
    exempt = {p.cell for p in free}

    def tied(p: Parameter) -> Parameter:
        if p.is_restricted or p.cell in exempt or kind_of(model, p) not in equal:
            return p
        return p._replace(label=str(p))

    rows = [tied(p)._replace(group=group) for group in range(n_groups) for p in model.parameters]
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
