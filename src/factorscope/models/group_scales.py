"""The model of several groups, identified by what they hold equal.

The first group sets every scale and origin. A later group's are freed wherever an equality carries
them over. Ordinal items follow Wu and Estabrook (2016), in the theta parameterisation.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from factorscope.errors import DataError
from factorscope.models.groups import kind_of, over_groups
from factorscope.models.measurement import Measurement, marked_factors
from factorscope.models.syntax import Parameter, read
from factorscope.text import shorten

Cell = tuple[str, ...]


def group_model(
    model: Measurement,
    n_groups: int,
    equal: Collection[str],
    free: Iterable[str],
    thresholds: Mapping[str, int] | None = None,
) -> Measurement:
    """Return every group's rows. `thresholds` has the number of each ordinal item's."""
    one = _with_locations(model, thresholds)
    exempt = named_rows(one, free)
    cells = {p.cell for p in exempt}
    held = [p for p in one.parameters if kind_of(one, p) in equal and p.cell not in cells]
    freed = _freed_later(one, held, is_ordinal=thresholds is not None)
    # A fixed value, such as a marker's loading, is released by freeing it in the later groups.
    freed |= {p.cell for p in exempt if p.op == "=~" and "loadings" in equal}
    every = over_groups(one, n_groups, equal, exempt)
    rows = [
        p._replace(fixed=None) if p.group and p.fixed is not None and p.cell in freed else p
        for p in every.parameters
    ]
    return replace(every, parameters=tuple(rows))


def named_rows(model: Measurement, texts: Iterable[str]) -> list[Parameter]:
    """Return the first group's rows that texts such as "x3~1" name."""
    named = []
    for text in texts:
        try:
            named += [p for _, p in read(text)]
        except DataError:
            raise DataError(
                f"free has {shorten(text, 80)!r}, which names no parameter. Write, for example,"
                ' "x3~1", "visual=~x2", "x1~~x1" or "x1|t1". Put a name with a space or a sign in'
                " backticks."
            ) from None
    if not named:
        return []
    rows = {p.cell: p for p in model.parameters if p.group == 0}
    for p in named:
        if p.cell not in rows:
            raise DataError(f"free has {shorten(str(p), 80)}, which is no parameter of the model.")
    return [rows[p.cell] for p in named]


def fixed_equalities(model: Measurement, equal: Collection[str]) -> set[Cell]:
    """Return the cells that are equal across groups because one value sets all their scales.

    These are markers' loadings, and ordinal items' intercepts and residual variances.
    """
    first = [p for p in model.parameters if p.group == 0]
    estimated = {p.cell for p in model.parameters if p.fixed is None}
    markers = Counter(p.lhs for p in first if p.op == "=~" and p.fixed)
    ordinal = {p.lhs for p in first if p.op == "|"} - {
        p.lhs for p in first if p.op == "|" and p.fixed is not None
    }

    def sets_scale(p: Parameter) -> bool:
        if p.op == "=~":
            return bool(p.fixed) and markers[p.lhs] == 1 and _variance(p.lhs) in estimated
        return p.lhs in ordinal and p.cell in (_variance(p.lhs), _intercept(p.lhs))

    fixed = [p for p in first if p.fixed is not None and p.cell not in estimated]
    return {p.cell for p in fixed if kind_of(model, p) in equal and sets_scale(p)}


def _with_locations(model: Measurement, thresholds: Mapping[str, int] | None) -> Measurement:
    """Write out one group's intercepts, means and any thresholds."""
    if thresholds is None:
        model = model.with_intercepts()
        rows = list(model.parameters)
    else:
        model = model.with_thresholds(thresholds)
        residuals = set(map(_variance, model.items))
        rows = [p._replace(fixed=1.0) if p.cell in residuals else p for p in model.parameters]
        rows += [Parameter(item, "~1", "", 0.0) for item in model.items]
    located = {p.lhs for p in rows if p.op == "~1"}
    rows += [Parameter(f, "~1", "", 0.0) for f in model.factors if f not in located]
    return replace(model, parameters=tuple(rows))


def _freed_later(model: Measurement, held: list[Parameter], is_ordinal: bool) -> set[Cell]:
    """Return the variances and intercepts that the rows held equal identify in later groups."""
    cells = {p.cell for p in held}
    loadings = [p for p in held if p.op == "=~" and p.fixed != 0]
    located = {item for item in model.items if _intercept(item) in cells}
    scaled = set(model.items)  # The variables whose unit is the same in all groups.
    freed = set()
    if is_ordinal:
        # One equal threshold carries over an item's origin, and a second its unit.
        n_equal = Counter(p.lhs for p in held if p.op == "|")
        located = {item for item in located if n_equal[item]}
        scaled = {i for i in model.items if n_equal[i] > 1 or i in located or _variance(i) in cells}
        freed |= {_intercept(item) for item in n_equal}
    while reached := {p.lhs for p in loadings if p.rhs in scaled} - scaled:
        scaled |= reached
    # Where nothing else does, as for a binary item, the equal loading itself carries the unit.
    scaled |= {p.rhs for p in loadings if p.fixed is None}

    # A variance that is fixed at zero, or beside a marker, is a restriction and sets no scale.
    unit = {p.lhs for p in model.rows("~~") if p.lhs == p.rhs and p.fixed}
    latent = {*model.factors, *(model.items if is_ordinal else ())}
    freed |= set(map(_variance, (scaled & unit & latent) - set(marked_factors(model.parameters))))
    # A higher-order factor's mean stays 0, since its factors' intercepts take up any difference.
    freed |= {_intercept(p.lhs) for p in model.rows("=~") if p.fixed != 0 and p.rhs in located}
    return freed - cells


def _variance(name: str) -> Cell:
    return "~~", name, name


def _intercept(name: str) -> Cell:
    return "~1", name, ""
