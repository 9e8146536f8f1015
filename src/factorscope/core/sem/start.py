"""Starting values for a covariance structure, which follow the units of the items."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from factorscope.core.linalg import Array, signs, to_correlation
from factorscope.core.sem.objective import fit_to_matrix
from factorscope.core.sem.ram import Cells, Implied
from factorscope.core.sem.structure import Structure


def starting_values(cells: Cells, covariance: Array) -> Array:
    """Guess a standardised solution, and put it in the units of the items and fixed values."""
    p, sd = cells.n_items, np.sqrt(covariance.diagonal())
    standardised = _standardised_guess(cells, to_correlation(covariance))
    units = cells.units(_scales(cells, standardised, sd))
    theta = cells.pooled(standardised * units, weights=units**-2)
    # Fixed values can make this start impossible; larger residual variances always mend that.
    variances = (cells.is_variance @ cells.constraint_matrix) > 0
    for _ in range(20):
        if np.linalg.eigvalsh(Implied(cells, theta).sigma / np.outer(sd[:p], sd[:p]))[0] > 0.01:
            break
        theta[variances] *= 2
    return theta


def group_starts(structure: Structure, covariances: Sequence[Array], sizes: Sequence[int]) -> Array:
    """Return starting values for the cells of all groups; other parameters are left at 0.

    Groups that share parameters start from their pooled covariances, so that their factors point
    the same way.
    """
    own_cells = [
        places[: group.cells.n_parameters]
        for group, places in zip(structure.groups, structure.places, strict=True)
    ]
    counts = np.bincount(np.concatenate(own_cells), minlength=structure.n_parameters)
    pooled = np.average(covariances, axis=0, weights=sizes)
    total = np.zeros(structure.n_parameters)
    for group, places, own in zip(structure.groups, own_cells, covariances, strict=True):
        covariance = pooled if counts.max(initial=0) > 1 else own
        cells = group.cells.given(covariance, group.n_covariates)
        np.add.at(
            total, places, past_markers(cells, covariance, starting_values(cells, covariance))
        )
    return total / np.maximum(counts, 1)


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
    """Return a value per cell, with each factor near its indicators' first principal component."""
    p = cells.n_items
    loadings, composites, communalities = _guess_loadings(cells, correlations)
    among_composites = composites @ correlations @ composites.T
    sds = np.sqrt(np.maximum(among_composites.diagonal(), 1e-9))
    composite_correlations = among_composites / np.outer(sds, sds)
    return np.select(
        [cells.is_path, cells.is_variance, (cells.row >= p) & (cells.column >= p)],
        [
            loadings,
            np.maximum(1 - communalities[cells.row], 0.2),
            0.7 * composite_correlations[cells.row, cells.column],
        ],
    )


def _guess_loadings(cells: Cells, correlations: Array) -> tuple[Array, Array, Array]:
    """Return loadings (cells,), each variable's weights on the items, and its communality."""
    p = cells.n_items
    values, communalities = np.zeros(len(cells.row)), np.zeros(cells.n_variables)
    composites = np.eye(cells.n_variables, p)
    by_factor = [_indicators(cells, factor) for factor in cells.factors_upwards]
    first_order = [own for own in by_factor if own.size and (cells.row[own] < p).all()]
    higher_order = [own for own in by_factor if (cells.row[own] >= p).any()]

    residual = correlations
    for own in sorted(first_order, key=len, reverse=True):
        items, factor = cells.row[own], cells.column[own[0]]
        values[own] = loadings = _principal_axis(residual[np.ix_(items, items)])
        communalities[items] += loadings**2
        composites[factor, items] = loadings
        if len(own) == p and len(by_factor) > 1:  # The narrower factors start on what is left.
            residual = residual - 0.8 * np.outer(loadings, loadings) + 0.5 * np.diag(loadings**2)
    for own in higher_order:
        indicators, factor = composites[cells.row[own]], cells.column[own[0]]
        values[own] = 0.7 * signs(indicators @ correlations @ indicators[0])
        composites[factor] = values[own] @ indicators
    return values, composites, communalities


def _indicators(cells: Cells, factor: int) -> Array:
    """Return the cells that measure a factor. Given two items, its other paths start at 0."""
    paths = np.flatnonzero(cells.loadings_of(factor))
    onto_items = paths[cells.row[paths] < cells.n_items]
    return onto_items if len(onto_items) > 1 else paths


def _principal_axis(correlations: Array) -> Array:
    """Return one factor's loadings at uniquenesses of .5, with the first loading positive."""
    values, vectors = np.linalg.eigh(correlations - 0.5 * np.eye(len(correlations)))
    return vectors[:, -1] * np.sqrt(max(values[-1], 0.1)) * np.copysign(1, vectors[0, -1])


def _scales(cells: Cells, standardised: Array, sd: Array) -> Array:
    """Return each variable's SD, negative for a factor that must point against the guess."""
    scales = np.append(sd, np.ones(cells.n_variables - cells.n_items))
    fixed_variances = np.zeros(cells.n_variables)
    fixed_variances[cells.row[cells.is_variance]] = np.nan_to_num(cells.fixed[cells.is_variance])
    known, waiting = cells.fixed.copy(), list(cells.factors_upwards)

    def known_loadings(factor: int) -> Array:
        return cells.loadings_of(factor) & ~np.isnan(known)

    def can_be_scaled(factor: int) -> bool:
        return bool(fixed_variances[factor] > 0 or known_loadings(factor).any())

    while (factor := next(filter(can_be_scaled, waiting), None)) is not None:
        waiting.remove(factor)
        # A standardised loading is the raw one times the factor's SD over the indicator's.
        given = known_loadings(factor)
        wanted, guessed = known[given] / scales[cells.row[given]], standardised[given]
        if fixed_variances[factor] > 0:
            size = np.sqrt(fixed_variances[factor])
        else:
            size = max(float(np.linalg.norm(guessed)), 0.1) / np.linalg.norm(wanted)
        scales[factor] = size * signs(wanted @ guessed)
        # Loadings that are held equal pass the scale on to other factors.
        shared = cells.loadings_of(factor) & cells.is_tied & np.isnan(known)
        for cell in np.flatnonzero(shared & (standardised != 0)):
            value = standardised[cell] * scales[cells.row[cell]] / scales[factor]
            known[cells.parameter == cells.parameter[cell]] = value
    return scales
