"""The table of a fitted model's estimates, raw and standardised, with their standard errors."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from factorscope.core.linalg import Array
from factorscope.core.sem.fitted import Fitted
from factorscope.core.sem.ram import Implied
from factorscope.models.measurement import Measurement
from factorscope.models.numbering import IN_CELLS, cells_of, fixed_values, parameter_numbers
from factorscope.models.syntax import Parameter


def names_of(parameters: Sequence[Parameter]) -> dict[str, object]:
    return {part: [getattr(p, part) for p in parameters] for part in ("lhs", "op", "rhs")}


def estimates(model: Measurement, fitted: Fitted, group: int = 0) -> Array:
    """Return the value of each of one group's rows."""
    rows, numbers = _own_rows(model, fitted, group)
    values = np.where(numbers < 0, fixed_values(rows), np.append(fitted.theta, np.nan)[numbers])
    # Residual variances may follow from the other parameters.
    variances = [i for i, p in enumerate(rows) if p.op == "~~" and p.lhs == p.rhs]
    variables = [model.variables.index(rows[i].lhs) for i in variances]
    values[variances] = fitted.groups[group].implied.s.diagonal()[variables]
    return values


def parameter_table(model: Measurement, fitted: Fitted, group: int = 0) -> pd.DataFrame:
    """Tabulate one group's parameters. Those that are not estimated have SE 0 and no test."""
    rows, numbers = _own_rows(model, fitted, group)
    est = estimates(model, fitted, group)
    jacobian = (numbers[:, None] == np.arange(len(fitted.theta))).astype(float)
    se = np.where(numbers < 0, 0, _root(np.append(fitted.covariance.diagonal(), 0)[numbers]))
    with np.errstate(divide="ignore", invalid="ignore"):
        std, std_jacobian = _standardised(model, fitted, group, rows, est, jacobian)
        z = np.where(se > 0, est / se, np.nan)
        std_se = _root(np.vecdot(std_jacobian @ fitted.covariance, std_jacobian))
    margin = ndtri(0.975) * se
    tests = {"z": z, "p": 2 * ndtr(-np.abs(z)), "lo": est - margin, "hi": est + margin}
    return pd.DataFrame(
        names_of(rows) | {"est": est, "se": se} | tests | {"std": std, "std_se": std_se}
    )


def _own_rows(model: Measurement, fitted: Fitted, group: int) -> tuple[list[Parameter], Array]:
    numbers = parameter_numbers(model, fitted.structure.groups[group].unit_variances)
    own = [i for i, p in enumerate(model.parameters) if p.group == group]
    return [model.parameters[i] for i in own], numbers[own]


def _standardised(
    model: Measurement,
    fitted: Fitted,
    group: int,
    rows: list[Parameter],
    est: Array,
    jacobian: Array,
) -> tuple[Array, Array]:
    """Return the standardised values and their Jacobian, for the delta method.

    Each is std = est / unit, where the unit is a product or ratio of SDs. Therefore
    d std = d est / unit - std d log(unit).
    """
    implied = fitted.groups[group].implied
    in_cells = np.array([p.op in IN_CELLS for p in rows])
    cells = cells_of(model, [p for p in rows if p.op in IN_CELLS])
    d_cells = jacobian[in_cells]
    d_total = _variance_derivatives(implied, cells.is_path, cells.row, cells.column) @ d_cells
    if fitted.structure.groups[group].unit_variances:
        # An item's residual variance takes up any change in its common variance.
        of_item = cells.is_variance & (cells.row < len(model.items))
        d_cells[of_item] = -d_total[cells.row[of_item]]
        d_total[: len(model.items)] = 0
    d_residual = np.zeros_like(d_total)
    d_residual[cells.row[cells.is_variance]] = d_cells[cells.is_variance]

    sds, residual_sds = implied.sds, np.sqrt(np.abs(implied.s.diagonal()))
    d_log_sd = d_total / (2 * implied.c.diagonal()[:, None])
    d_log_residual_sd = d_residual / (2 * implied.s.diagonal()[:, None])
    i, j = cells.row, cells.column
    is_covariance = ~cells.is_path & ~cells.is_variance

    unit, d_log_unit, d_est = np.empty(len(rows)), np.empty_like(jacobian), jacobian.copy()
    d_est[in_cells] = d_cells
    unit[in_cells] = np.where(is_covariance, cells.units(residual_sds), cells.units(sds))
    d_log_unit[in_cells] = np.select(
        [cells.is_path[:, None], cells.is_variance[:, None]],
        [d_log_sd[i] - d_log_sd[j], 2 * d_log_sd[i]],
        d_log_residual_sd[i] + d_log_residual_sd[j],
    )
    located = [model.variables.index(p.lhs) for p in rows if p.op not in IN_CELLS]
    unit[~in_cells], d_log_unit[~in_cells] = sds[located], d_log_sd[located]
    std = est / unit
    return std, d_est / unit[:, None] - std[:, None] * d_log_unit


def _variance_derivatives(implied: Implied, is_path: Array, row: Array, column: Array) -> Array:
    """Return d diag(C) / d cell, (variables, cells), from dC = B dA C + C dA' B' + B dS B'."""
    times = np.where(~is_path & (row == column), 1, 2)
    return times * implied.b[:, row] * np.where(is_path, implied.c[:, column], implied.b[:, column])


def _root(variances: Array) -> Array:
    return np.sqrt(np.where(variances >= 0, variances, np.nan))
