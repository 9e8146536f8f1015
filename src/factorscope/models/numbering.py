"""From the parameter table to the numbers that the estimators work with."""

from collections.abc import Sequence

import numpy as np

from factorscope.core.linalg import Array
from factorscope.core.sem.ram import Cells
from factorscope.core.sem.structure import GroupStructure, Locations, Structure
from factorscope.models.measurement import Measurement, ends
from factorscope.models.syntax import Parameter

IN_CELLS = ("=~", "~", "~~")


def structure_of(model: Measurement, unit_variances: bool = False) -> Structure:
    """Return the model in numbers. With `unit_variances`, it is in the delta parameterisation."""
    rows = _rows(model, unit_variances)
    number = dict(zip(rows, _numbers(rows), strict=True))
    groups, places = [], []
    for group in range(model.n_groups):
        cells, intercepts, thresholds = parts = [
            [p for p in rows if p.group == group and p.op in ops]
            for ops in (IN_CELLS, ("~1",), ("|",))
        ]
        groups.append(
            GroupStructure(
                cells_of(model, cells),
                _locations(model, intercepts),
                _locations(model, thresholds),
                len(model.covariates),
                unit_variances,
            )
        )
        own = [dict.fromkeys(number[p] for p in part if p.fixed is None) for part in parts]
        places.append(np.array([n for part in own for n in part], dtype=int))
    return Structure(tuple(groups), tuple(places))


def parameter_numbers(model: Measurement, unit_variances: bool = False) -> Array:
    """Return each row's place among the free parameters, or -1."""
    return _numbers(_rows(model, unit_variances))


def cells_of(model: Measurement, rows: Sequence[Parameter]) -> Cells:
    """Return some loadings, regressions and covariances of one group as cells of A and S."""
    place = {name: i for i, name in enumerate(model.variables)}
    pairs = [ends(p) for p in rows]
    return Cells(
        n_items=len(model.observed),
        n_variables=len(place),
        is_path=np.array([p.op != "~~" for p in rows], dtype=bool),
        row=np.array([place[row] for row, _ in pairs], dtype=int),
        column=np.array([place[column] for _, column in pairs], dtype=int),
        fixed=fixed_values(rows),
        parameter=_numbers(rows),
    )


def fixed_values(rows: Sequence[Parameter]) -> Array:
    """Return each row's fixed value, or NaN."""
    return np.array([np.nan if p.fixed is None else p.fixed for p in rows])


def _locations(model: Measurement, rows: Sequence[Parameter]) -> Locations:
    variables = np.array([model.variables.index(p.lhs) for p in rows], dtype=int)
    return Locations(variables, fixed_values(rows), _numbers(rows))


def _rows(model: Measurement, unit_variances: bool) -> Sequence[Parameter]:
    if not unit_variances:
        return model.parameters
    residuals = {("~~", item, item) for item in model.items}
    return [p._replace(fixed=0.0) if p.cell in residuals else p for p in model.parameters]


def _numbers(rows: Sequence[Parameter]) -> Array:
    """Count the free rows from 0, those that share a label as one."""
    seen: dict[object, int] = {}
    return np.array(
        [
            seen.setdefault(p.label or (p.group, p.cell), len(seen)) if p.fixed is None else -1
            for p in rows
        ],
        dtype=int,
    )
