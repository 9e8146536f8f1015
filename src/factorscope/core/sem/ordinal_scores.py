"""Factor scores and reliability of ordinal items."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_ndtr, ndtr

from factorscope.core.abandoning import rounds
from factorscope.core.blocks import each, row_blocks
from factorscope.core.correlation.bivariate import bivariate_cdf
from factorscope.core.linalg import Array, to_correlation
from factorscope.core.sem.ordinal import OrdinalData
from factorscope.core.sem.structure import GroupEstimate

_FAR = 40.0  # Stands in for an infinite threshold.
_LEAST_RESIDUAL = 1e-3  # The residual variance given to an item whose estimate is improper.


def ordinal_scores(
    values: Array, data: OrdinalData, estimate: GroupEstimate, thresholds: Array | None = None
) -> tuple[Array, Array]:
    """Return the (rows, factors) posterior modes, and each factor's determinacy in these rows.

    Holes are skipped, and a row with no answer gets NaN. An answer that the fit never saw counts as
    the nearest one that it did. Determinacy is sqrt(1 - mean posterior variance / prior variance).
    `thresholds` are the model's standardised ones, if they differ from the data's.
    """
    implied, p = estimate.implied, len(data.matrix)
    sd = np.sqrt(implied.sigma.diagonal())
    factor_root = _root(implied.c[p:, p:])
    unique_sd, shared = _split_residuals(implied.s[:p, :p] / np.outer(sd, sd))
    # A latent response is slopes @ u + e, in units of its own e, for standard normal u.
    slopes = np.hstack([implied.a[:p, p:] @ factor_root / sd[:, None], shared]) / unique_sd[:, None]
    to_factors = np.pad(factor_root, [(0, 0), (0, shared.shape[1])])
    cuts = data.moments[: data.n_thresholds] if thresholds is None else thresholds

    def of_rows(rows: slice) -> tuple[Array, Array]:
        modes, information = _modes(_bounds(values[rows], data, cuts) / unique_sd, slopes)
        variances = np.vecdot(to_factors @ np.linalg.inv(information), to_factors)
        return estimate.means[p:] + modes @ to_factors.T, variances

    answered = ~np.isnan(values).all(axis=1)
    if not answered.any():
        return np.full((len(values), len(to_factors)), np.nan), np.full(len(to_factors), np.nan)
    parts = each(of_rows, row_blocks(len(values), 4 * p + slopes.shape[1] ** 2))
    scores, variances = (np.concatenate(part) for part in zip(*parts, strict=True))
    scores[~answered] = np.nan
    prior = np.vecdot(factor_root, factor_root)
    unexplained = variances[answered].mean(axis=0) / np.where(prior > 0, prior, np.nan)
    return scores, np.sqrt(np.maximum(1 - unexplained, 0))


def _root(covariance: Array) -> Array:
    """Return R with R R' equal to the matrix, less any part of it that is not positive."""
    values, vectors = np.linalg.eigh(covariance)
    return vectors * np.sqrt(np.maximum(values, 0))


def _split_residuals(residuals: Array) -> tuple[Array, Array]:
    """Write the residuals as independent parts (their SDs) and loadings on further factors."""
    variances = np.maximum(residuals.diagonal(), _LEAST_RESIDUAL)
    covariances = residuals - np.diag(residuals.diagonal())
    linked = np.flatnonzero(covariances.any(axis=1))
    shared = np.zeros((len(residuals), len(linked)))
    if linked.size:
        block = (covariances + np.diag(variances))[np.ix_(linked, linked)]
        variances[linked] *= max(np.linalg.eigvalsh(to_correlation(block))[0], _LEAST_RESIDUAL)
        shared[linked] = _root(block - np.diag(variances[linked]))
    return np.sqrt(variances), shared


def _bounds(values: Array, data: OrdinalData, thresholds: Array) -> Array:
    """Return (2, rows, items): the interval in which each standardised latent response lies."""
    bounds = np.empty((2, *values.shape))
    for item, (answers, column) in enumerate(zip(data.categories, values.T, strict=True)):
        edges = np.concatenate([[-_FAR], thresholds[data.threshold_items == item], [_FAR]])
        code = np.searchsorted((answers[1:] + answers[:-1]) / 2, column)
        bounds[:, :, item] = np.where(np.isnan(column), [[-_FAR], [_FAR]], edges[[code, code + 1]])
    # A category that nobody chose has no width, or lies at infinity.
    lower, upper = np.minimum(bounds[0], 6), np.maximum(bounds[1], -6)
    return np.stack([lower, np.maximum(upper, lower + 1e-4)])


def _modes(bounds: Array, slopes: Array) -> tuple[Array, Array]:
    """Climb each row's log posterior, which is concave, by Newton steps that halve if they fail."""
    n, k = bounds.shape[1], slopes.shape[1]
    products = (slopes[:, :, None] * slopes[:, None]).reshape(len(slopes), k * k)
    modes, step = np.zeros((2, n, k))
    information, best, active = np.empty((n, k, k)), np.full(n, -np.inf), np.arange(n)
    for _ in rounds(100):
        trial = modes[active] + step[active]
        log_chance, score, curvature = _interval_terms(bounds[:, active] - trial @ slopes.T)
        value = log_chance.sum(axis=1) - np.vecdot(trial, trial) / 2
        rose = value >= best[active] - 1e-9
        moved = active[rose]
        modes[moved], best[moved] = trial[rose], value[rose]
        information[moved] = np.eye(k) + (curvature[rose] @ products).reshape(-1, k, k)
        gradient = score[rose] @ slopes - trial[rose]
        step[moved] = np.linalg.solve(information[moved], gradient[..., None])[..., 0]
        step[active[~rose]] /= 2
        active = active[np.abs(step[active]).max(axis=1) > 1e-4]
        if not active.size:
            break
    return modes + step, information


def _interval_terms(bounds: Array) -> tuple[Array, Array, Array]:
    """Return a normal interval's log probability, with its slope and curvature in the mean."""
    is_above = bounds.sum(axis=0) > 0  # Take differences in the nearer tail.
    low, high = log_ndtr(np.where(is_above, -bounds[::-1], bounds))
    log_chance = high + np.log1p(-np.exp(low - high))
    ratios = np.exp(-(bounds**2) / 2 - log_chance) / np.sqrt(2 * np.pi)
    score = ratios[0] - ratios[1]
    curvature = score**2 + bounds[1] * ratios[1] - bounds[0] * ratios[0]
    return log_chance, score, np.clip(curvature, 0, 1)


def categorical_omega(
    common: Array,
    thresholds: Sequence[Array],
    correlations: Array,
    keys: Array,
    categories: Sequence[Array] | None = None,
) -> float:
    """Return the reliability of the keyed sum of ordinal items (Green and Yang 2009).

    It is the covariance of that sum with a parallel form's, whose latent responses share only the
    standardised `common` part, over the sum's variance under the implied `correlations`. Keys
    are 1, -1, or 0 to leave an item out. Without `categories`, answers are one point apart.
    """
    sizes = [len(own) for own in thresholds]
    items, cuts = np.repeat(np.arange(len(sizes)), sizes), np.concatenate(thresholds)
    gains = np.asarray(keys, dtype=float)[items]  # What passing each threshold adds to the sum.
    if categories is not None:
        gains *= np.concatenate([np.diff(answers) for answers in categories])
    items, cuts, gains = (part[gains != 0] for part in (items, cuts, gains))
    h, k, grid = cuts[:, None], cuts[None], np.ix_(items, items)

    def covariance_of_sums(rho: Array) -> float:
        is_inside = np.abs(rho) < 1
        at_limit = np.where(rho > 0, ndtr(np.minimum(h, k)), np.maximum(ndtr(h) - ndtr(-k), 0))
        both = np.where(is_inside, bivariate_cdf(h, k, np.where(is_inside, rho, 0)), at_limit)
        return float(gains @ (both - ndtr(h) * ndtr(k)) @ gains)

    total = covariance_of_sums(correlations[grid])
    return covariance_of_sums(common[grid]) / total if total > 0 else np.nan
