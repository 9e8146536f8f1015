"""Scores against outcomes: correlations, held-out predictions and the level that is enough."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from factorscope.core.correlation.pearson import Pearson
from factorscope.core.linalg import Array


def cross_correlations(first: Array, second: Array) -> tuple[Array, Array]:
    """Return r and n for each column of `first` with each of `second`, on the rows with both."""
    p = first.shape[1]
    n = (~np.isnan(first)).T.astype(float) @ ~np.isnan(second)
    r = Pearson(np.hstack([first, second]))(np.ones((1, len(first))))[0, :p, p:]
    return np.where(n >= 3, r, np.nan), n.astype(int)


def fisher_interval(r: Array, n: Array, conf: float = 0.95) -> tuple[Array, Array]:
    """Return the limits tanh(atanh(r) ± z / sqrt(n - 3))."""
    half_width = NormalDist().inv_cdf((1 + conf) / 2) / np.sqrt(np.where(n > 3, n - 3, np.nan))
    with np.errstate(divide="ignore"):
        centre = np.arctanh(r)
    return np.tanh(centre - half_width), np.tanh(centre + half_width)


def assign_folds(n_rows: int, n_folds: int, seed: int) -> Array:
    """Return each row's fold. Their sizes differ by at most one."""
    return np.random.default_rng(seed).permutation(n_rows) % n_folds


def held_out_predictions(
    scores: Array, outcomes: Array, held_out: Array, levels: Sequence[slice]
) -> Array:
    """Regress each outcome on each level's scores in the other rows, and predict the held-out.

    Returns (held-out rows, 1 + levels, outcomes). The first prediction is the mean alone.
    """
    predictions = np.empty((held_out.sum(), 1 + len(levels), outcomes.shape[1]))
    for j, outcome in enumerate(outcomes.T):
        training = ~held_out & ~np.isnan(outcome)
        x, y = scores[training], outcome[training]
        x_mean, y_mean = x.mean(axis=0), y.mean()
        x -= x_mean
        xx, xy, new = x.T @ x, x.T @ (y - y_mean), scores[held_out] - x_mean
        predictions[:, 0, j] = y_mean
        for i, own in enumerate(levels, 1):
            # The pseudo-inverse lets one scale be the sum of others.
            slopes = np.linalg.pinv(xx[own, own], 1e-10, hermitian=True) @ xy[own]
            predictions[:, i, j] = y_mean + new[:, own] @ slopes
    return predictions


def r_squared(squared_errors: Array, outcomes: Array) -> Array:
    """Return 1 - MSE / variance, from (rows, levels, outcomes) errors with NaN for holes."""
    return 1 - np.nanmean(squared_errors, axis=0) / np.nanvar(outcomes, axis=0)


def first_good_level(squared_errors: Array) -> int:
    """Return the first column of (rows, levels) errors within one standard error of the best.

    The standard error is that of the row-by-row difference, since all levels predict the same rows.
    """
    best = squared_errors.mean(axis=0).argmin()
    excess = squared_errors - squared_errors[:, [best]]
    standard_error = excess.std(axis=0, ddof=1) / np.sqrt(len(excess))
    rounding = 1e-12 * squared_errors[:, 0].mean()
    return int(np.argmax(excess.mean(axis=0) <= standard_error + rounding))
