"""Score tests of the equalities across groups."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from factorscope.analyses.cfa_parameters import names_of
from factorscope.core.sem.fitted import Fitted
from factorscope.core.sem.ml import MlFit, evaluate
from factorscope.core.sem.wls import WlsFit
from factorscope.core.sem.wls_objective import WeightedSquares
from factorscope.models.group_scales import fixed_equalities
from factorscope.models.measurement import Measurement
from factorscope.models.numbering import parameter_numbers, structure_of
from factorscope.models.syntax import Parameter


def equality_tests(model: Measurement, fitted: Fitted, equal: Collection[str]) -> pd.DataFrame:
    """Test each equality by releasing it alone. Those that only identify the model are left out."""
    if fixed := fixed_equalities(model, equal):
        model, fitted = _as_parameters(model, fitted, fixed)
    rows: dict[int, list[Parameter]] = defaultdict(list)
    for p, number in zip(model.parameters, parameter_numbers(model).tolist(), strict=True):
        if number >= 0 and fitted.converged:
            rows[number].append(p)
    shared = {number: own[0] for number, own in rows.items() if own[0].group != own[-1].group}
    places = [own.tolist() for own in fitted.structure.places]
    entries = [tuple(own.index(number) for own in places) for number in shared]
    chisq = fitted.release_tests(entries) if entries else np.empty(0)
    table = pd.DataFrame(names_of(list(shared.values())), dtype=str)
    table = table.assign(chisq=chisq, p=chdtrc(model.n_groups - 1, chisq))
    return table.dropna().sort_values("chisq", ascending=False, ignore_index=True)


def _as_parameters(
    model: Measurement, fitted: Fitted, cells: set[tuple[str, ...]]
) -> tuple[Measurement, Fitted]:
    """Restate a fit with these fixed cells as parameters that the groups share.

    They only set scales, so the model implies the same, and each can be released like any other.
    """
    rows = [
        p._replace(fixed=None, label=str(p)) if p.cell in cells else p for p in model.parameters
    ]
    wider = replace(model, parameters=tuple(rows))
    structure, old, new = structure_of(wider), parameter_numbers(model), parameter_numbers(wider)
    values = np.where(old < 0, [p.fixed or 0 for p in model.parameters], fitted.theta[old])
    theta = np.empty(structure.n_parameters)
    theta[new[new >= 0]] = values[new >= 0]
    if isinstance(fitted, MlFit):
        return wider, replace(fitted, state=evaluate(structure, fitted.data, theta))
    assert isinstance(fitted, WlsFit)
    groups = zip(structure.groups, fitted.parts, structure.places, strict=True)
    parts = tuple(WeightedSquares(group, part.data, theta[own]) for group, part, own in groups)
    return wider, WlsFit(structure, theta, fitted.converged, parts)
