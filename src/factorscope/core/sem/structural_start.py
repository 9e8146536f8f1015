"""Starting values for a covariance structure, which follow the units of the items."""

from dataclasses import replace

import numpy as np

from factorscope.core.linalg import Array, signs, to_correlation
from factorscope.core.sem.structural import Cells, Implied, fit_to_matrix


def starting_values(cells: Cells, covariance: Array) -> Array:
    """Guess a standardised solution, and put it in the units of the items and fixed values."""
    p, sd = cells.n_items, np.sqrt(covariance.diagonal())
    standardised = _standardised_guess(cells, to_correlation(covariance))
    units = cells.units(_scales(cells, standardised, sd))
    theta = cells.pooled(standardised * units, weights=units**-2)
    # Fixed values can make this start impossible; larger residual variances always mend that.
    variances = (cells.is_variance @ cells.spread) > 0
    for _ in range(20):
        if np.linalg.eigvalsh(Implied(cells, theta).sigma / np.outer(sd[:p], sd[:p]))[0] > 0.01:
            break
        theta[variances] *= 2
    return theta


def past_markers(cells: Cells, covariance: Array, theta: Array) -> Array:
    """Improve on `theta` by fitting with unit variances in place of markers, then rescaling.

    If a weak marker starts with the wrong sign, its factor's other loadings would have to pass
    through infinity to reach the optimum. With a unit variance, the marker just passes zero.
    """
    markers = _markers(cells)
    if not markers:
        return theta
    fixed, parameter = cells.fixed.copy(), cells.parameter.copy()
    for loading, variance in markers.values():
        fixed[[loading, variance]] = np.nan, 1
        parameter[[loading, variance]] = parameter[variance], -1
    swapped = replace(cells, fixed=fixed, parameter=parameter)
    fit = fit_to_matrix(swapped, covariance, starting_values(swapped, covariance))
    values, scales = swapped.values(fit.implied.theta), np.ones(cells.n_variables)
    for factor, (loading, _) in markers.items():
        scales[factor] = values[loading] * scales[cells.row[loading]] / cells.fixed[loading]
    if not (fit.converged and scales.all()):
        return theta
    return cells.pooled(values * cells.units(scales))


def _markers(cells: Cells) -> dict[int, tuple[int, int]]:
    """Per factor whose fixed loading only sets its scale, the cells of that and of its variance."""
    found = {}
    for factor in cells.factors_upwards:
        fixed = np.flatnonzero(cells.loadings_of(factor) & (cells.parameter < 0))
        [variance] = np.flatnonzero(cells.is_variance & (cells.row == factor))
        if len(fixed) == 1 and cells.parameter[variance] >= 0:
            found[factor] = int(fixed[0]), int(variance)
    while True:
        others = cells.is_tied.copy()
        others[[loading for loading, _ in found.values()]] = False
        bound = found.keys() & {*cells.row[others], *cells.column[others]}
        if not bound:
            return found
        found = {factor: own for factor, own in found.items() if factor not in bound}


def _standardised_guess(cells: Cells, correlations: Array) -> Array:
    """Start each factor near the first principal component of its indicators."""
    p, size, left = cells.n_items, cells.n_variables, correlations
    values, shares = np.zeros(len(cells.row)), np.zeros(size)
    members = [np.flatnonzero(cells.loadings_of(factor)) for factor in cells.factors_upwards]
    first_order = [own for own in members if own.size and (cells.row[own] < p).all()]
    higher_order = [own for own in members if (cells.row[own] >= p).any()]
    composites = np.eye(size, p)
    for own in sorted(first_order, key=len, reverse=True):
        items = cells.row[own]
        roots, vectors = np.linalg.eigh(left[np.ix_(items, items)] - 0.5 * np.eye(len(own)))
        loadings = vectors[:, -1] * np.sqrt(max(roots[-1], 0.1)) * np.copysign(1, vectors[0, -1])
        values[own] = loadings
        shares[items] += loadings**2
        composites[cells.column[own[0]], items] = loadings
        if len(own) == p and len(members) > 1:  # Specific factors start on what the general leaves.
            left = left - 0.8 * np.outer(loadings, loadings) + 0.5 * np.diag(loadings**2)
    for own in higher_order:
        below = composites[cells.row[own]]
        values[own] = 0.7 * signs(below @ correlations @ below[0])
        composites[cells.column[own[0]]] = values[own] @ below
    values[cells.is_variance] = np.maximum(1 - shares[cells.row[cells.is_variance]], 0.2)
    together = composites @ correlations @ composites.T
    scale = np.sqrt(np.maximum(together.diagonal(), 1e-9))
    among = ~cells.is_path & ~cells.is_variance & (cells.row >= p) & (cells.column >= p)
    values[among] = 0.7 * (together / np.outer(scale, scale))[cells.row[among], cells.column[among]]
    return values


def _scales(cells: Cells, standardised: Array, sd: Array) -> Array:
    """Return each variable's SD, negative for a factor that must point against the guess."""
    scales = np.append(sd, np.ones(cells.n_variables - cells.n_items))
    variances = np.zeros(cells.n_variables)
    variances[cells.row[cells.is_variance]] = np.nan_to_num(cells.fixed[cells.is_variance])
    known, waiting = cells.fixed.copy(), list(cells.factors_upwards)
    while waiting:
        # A factor may take its scale from another, through loadings that are held equal.
        for factor in waiting:
            own = cells.loadings_of(factor)
            given = own & ~np.isnan(known)
            if variances[factor] > 0 or given.any():
                break
        else:
            break
        waiting.remove(factor)
        wanted, guessed = known[given] / scales[cells.row[given]], standardised[given]
        if variances[factor] > 0:
            size = np.sqrt(variances[factor])
        else:
            size = max(float(np.linalg.norm(guessed)), 0.1) / np.linalg.norm(wanted)
        scales[factor] = size * signs(wanted @ guessed)
        for cell in np.flatnonzero(own & cells.is_tied & np.isnan(known) & (standardised != 0)):
            value = standardised[cell] * scales[cells.row[cell]] / scales[factor]
            known[cells.parameter == cells.parameter[cell]] = value
    return scales
