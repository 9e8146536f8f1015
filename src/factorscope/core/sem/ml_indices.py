"""The tests and fit indices of maximum likelihood, by lavaan's conventions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from factorscope.core.fit_indices import (
    chi_square_indices,
    discrepancy,
    likelihood_indices,
    rmsea_interval,
)
from factorscope.core.sem.fitted import Sum
from factorscope.core.sem.means import WithMeans
from factorscope.core.sem.normal_data import NormalData
from factorscope.core.sem.objective import Evaluation


class Tests(NamedTuple):
    """The model and the baseline, each against the saturated model."""

    chisq: float
    df: int
    null: float
    null_df: int
    n: float  # The RMSEA's: the mean size of a group (Steiger 1998).


def likelihood_ratio_tests(fit: Sum[Evaluation], data: Sequence[NormalData]) -> Tests:
    """Count only the moments that the data hold, and that are not the covariates' own."""
    moments, null_df, baseline = 0, 0, 0.0
    for part, own, group in zip(fit.parts, data, fit.structure.groups, strict=True):
        n_items = len(own.mean) - group.n_covariates
        pairs = int(np.triu(own.together, 1)[:n_items].sum())
        moments += pairs + (2 * n_items if isinstance(part, WithMeans) else n_items)
        null_df += pairs
        baseline += own.baseline(group.n_covariates)
    saturated = sum(own.saturated for own in data)
    chisq, df = max(2 * (saturated - fit.value), 0), moments - fit.structure.n_parameters
    return Tests(chisq, df, 2 * (saturated - baseline), null_df, fit.n / len(data))


def normal_indices(
    fit: Sum[Evaluation], data: Sequence[NormalData], tests: Tests
) -> dict[str, float]:
    """Return the unscaled indices. The likelihood is that of the items, given the covariates."""
    loglik, n_params, srmr = fit.value, fit.structure.n_parameters, 0.0
    for part, own, group in zip(fit.parts, data, fit.structure.groups, strict=True):
        loglik -= own.covariates_loglik(group.n_covariates)
        srmr += _srmr(part, own) * own.n / fit.n
        if own.has_holes and not isinstance(part, WithMeans):  # FIML has to estimate the means.
            n_params += len(own.mean) - group.n_covariates
    return {
        **chi_square_indices(*tests),
        **rmsea_interval(tests.chisq, tests.df, tests.n),
        "srmr": srmr,
        **likelihood_indices(loglik, n_params, fit.n),
        "deviance": -2 * loglik,
    }


def _srmr(fit: Evaluation, data: NormalData) -> float:
    """Return the SRMR, which counts the means' residuals where the model estimates means."""
    sds = np.sqrt(data.covariance.diagonal())
    residuals = ((data.covariance - fit.implied.sigma) / np.outer(sds, sds))[np.triu(data.together)]
    if data.has_holes or isinstance(fit, WithMeans):
        residuals = np.append(residuals, (data.mean - fit.point.mean) / sds)
    return float(np.sqrt((residuals**2).mean()))


def complete_data_statistic(fit: Sum[Evaluation], data: Sequence[NormalData]) -> float:
    """Return chi-square as if the saturated estimates were the moments of complete rows."""
    total = 0.0
    for part, own in zip(fit.parts, data, strict=True):
        offset = own.mean - part.point.mean
        of_means = offset @ part.point.precision @ offset
        total += own.n * (discrepancy(own.covariance, part.implied.sigma) + of_means)
    return float(total)
