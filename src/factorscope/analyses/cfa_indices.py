"""The fit statistics of a confirmatory model, by lavaan's conventions."""

from typing import NamedTuple

import numpy as np

from factorscope.analyses.observed import Observed
from factorscope.core.fit_indices import (
    chi_square_indices,
    likelihood_indices,
    rmsea_interval,
    scaled_indices,
    srmr,
)
from factorscope.core.sem.objective import Optimum


class Scalings(NamedTuple):
    """The Satorra-Bentler scaling factors of a model and of the independence model."""

    model: float
    null: float


def degrees_of_freedom(fit: Optimum) -> int:
    p = len(fit.implied.sigma)
    return p * (p + 1) // 2 - len(fit.implied.theta)


def fit_statistics(data: Observed, fit: Optimum, scalings: Scalings | None) -> dict[str, float]:
    """Return the test against the saturated model and its indices; NaN without convergence."""
    p, n, loglik = len(data.mean), fit.n, fit.value
    chisq, df = max(2 * (data.saturated - loglik), 0), degrees_of_freedom(fit)
    null, null_df = 2 * (data.saturated - data.independent), p * (p - 1) // 2
    n_params = len(fit.implied.theta)
    if data.has_holes:  # The means are then part of the model.
        n_params += p

    stats = chi_square_indices(chisq, df, null, null_df, n)
    stats |= rmsea_interval(chisq, df, n)
    stats["srmr"] = _srmr(data, fit)
    stats |= likelihood_indices(loglik, n_params, n)
    stats["deviance"] = -2 * loglik
    if scalings:
        stats |= scaled_indices(chisq, df, scalings.model, null, null_df, scalings.null, n)
    if not fit.converged:
        return dict.fromkeys(stats, np.nan) | {"df": df, "n_params": n_params}
    return stats


def _srmr(data: Observed, fit: Optimum) -> float:
    """Return the SRMR, which with holes also counts the p residuals of the means."""
    of_covariances = srmr(data.covariance, fit.implied.sigma)
    if not data.has_holes:
        return of_covariances
    p = len(data.mean)
    n_covariances = p * (p + 1) / 2
    mean_squares = ((data.mean - fit.point.mean) ** 2 / data.covariance.diagonal()).sum()
    return float(np.sqrt((n_covariances * of_covariances**2 + mean_squares) / (n_covariances + p)))
