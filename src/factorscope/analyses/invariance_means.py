"""Differences between the groups' factor means, and when a model supports them."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.special import ndtri

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.invariance_items import KINDS, item_of
from factorscope.core.linalg import Array
from factorscope.core.sem.ram import Implied
from factorscope.errors import listing
from factorscope.models.measurement import Measurement
from factorscope.models.syntax import Parameter

MEANS = ["factor", "group", "difference", "lo", "hi", "d", "d_lo", "d_hi", "direction"]
_MIN_ANCHORS = 2  # Byrne, Shavelson and Muthén (1989)
_STEP = 1e-5  # Of a standard error, for the numerical derivatives.


def _first_order(model: Measurement) -> list[str]:
    """Return the factors that items measure. The model does not estimate the others' means."""
    measured = {p.lhs for p in model.rows("=~") if p.fixed != 0 and p.rhs in model.items}
    return [factor for factor in model.factors if factor in measured]


def unanchored_factors(model: Measurement, freed: Collection[Parameter]) -> list[str]:
    """Return the factors that have fewer than two indicators with nothing set free."""
    released = {item_of(p) for p in freed if p.op in KINDS}
    anchors = Counter(p.lhs for p in model.rows("=~") if p.fixed != 0 and p.rhs not in released)
    return [factor for factor in _first_order(model) if anchors[factor] < _MIN_ANCHORS]


def mean_differences(scalar: Cfa) -> pd.DataFrame:
    """Tabulate each later group's means minus the first's, with delta-method 95% intervals."""
    theta, covariance = scalar.fitted.theta, scalar.fitted.covariance
    values = _differences(scalar, theta)
    steps = _STEP * np.sqrt(covariance.diagonal())
    moved = [_differences(scalar, theta + step) for step in np.diag(steps)]
    jacobian = (np.stack(moved, axis=-1) - values[..., None]) / steps
    margins = ndtri(0.975) * np.sqrt(np.vecdot(jacobian @ covariance, jacobian))
    intervals = np.stack([values, values - margins, values + margins], axis=-1)
    rows = [
        (factor, group, *intervals[g, :, j].ravel(), _direction(scalar, factor))
        for j, factor in enumerate(scalar.model.factors)
        if factor in _first_order(scalar.model)
        for g, group in enumerate(scalar.groups[1:])
    ]
    return pd.DataFrame(rows, columns=MEANS)


def _differences(fit: Cfa, theta: Array) -> Array:
    """Return (later groups, 2, factors): each difference, then that in pooled SDs."""
    structure, p = fit.fitted.structure, len(fit.model.observed)
    means, variances = [], []
    for group, places in zip(structure.groups, structure.places, strict=True):
        of_cells, of_intercepts, _ = group.split(theta[places])
        implied = Implied(group.cells, of_cells)
        means.append(
            implied.b[p:, group.intercepts.variable] @ group.intercepts.values(of_intercepts)
        )
        variances.append(implied.c.diagonal()[p:])
    df = np.array([[group.n - 1] for group in fit.fitted.groups])
    squares = df * variances
    pooled_sd = np.sqrt((squares[0] + squares[1:]) / (df[0] + df[1:]))
    difference = np.array(means[1:]) - means[0]
    return np.stack([difference, difference / pooled_sd], axis=1)


def _direction(fit: Cfa, factor: str) -> str:
    """Say which answers a high score on the factor stands for."""
    model = fit.model
    effects = fit.fitted.groups[0].implied.b[: len(model.items), model.variables.index(factor)]
    items = np.array(model.items)
    sides = {"higher": items[effects > 1e-10], "lower": items[effects < -1e-10]}
    parts = [f"{side} answers on {listing(own)}" for side, own in sides.items() if len(own)]
    return f"A high score on {factor} means {' and '.join(parts)}."
