"""One group's answers as a normal likelihood, with its saturated and independence fits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from factorscope.core.correlation.fiml import Fiml
from factorscope.core.linalg import Array, to_correlation
from factorscope.core.sem.likelihood import Likelihood
from factorscope.core.sem.ridge import ridge_moments


@dataclass(frozen=True, eq=False)
class NormalData:
    """The observed variables: items, then any covariates, which must have no holes."""

    likelihood: Likelihood
    mean: Array  # (p,), of the saturated model.
    covariance: Array  # (p, p), of the saturated model; the divisor is n.
    answer_sds: Array  # (p,), of each item's answers, which are the independence model's.
    saturated: float  # The best log-likelihood of any matrix; NaN if there is no maximum.
    values: Array | None = None  # (rows, p)

    @classmethod
    def of_moments(
        cls, n: int, mean: Array, covariance: Array, values: Array | None = None
    ) -> "NormalData":
        """Take complete data by their means and covariances (divisor n)."""
        likelihood, sds = Likelihood(n, mean, covariance), np.sqrt(covariance.diagonal())
        return cls(likelihood, mean, covariance, sds, likelihood.at(covariance).loglik, values)

    @classmethod
    def of_rows(cls, values: Array) -> "NormalData":
        """Take (rows, p) values, with NaN holes."""
        if np.isnan(values).any():
            fiml = Fiml(values, allow_gaps=True)
            return (cls.of_incomplete if has_maximum(fiml) else cls.under_ridge)(values, fiml)
        n, mean = len(values), values.mean(axis=0)
        deviations = values - mean
        return cls.of_moments(n, mean, deviations.T @ deviations / n, values)

    @classmethod
    def of_incomplete(cls, values: Array, fiml: Fiml) -> "NormalData":
        """Share the work of a saturated fit to these values."""
        likelihood, (mean, covariance) = Likelihood.of_incomplete(fiml), fiml.full_moments
        best = likelihood.at(covariance, mean)
        return cls(likelihood, best.mean, covariance, fiml.observed_sds, best.loglik, values)

    @classmethod
    def under_ridge(cls, values: Array, fiml: Fiml) -> "NormalData":
        """Take values whose saturated model has no maximum, so that no model can be tested."""
        likelihood, sds = Likelihood.of_incomplete(fiml), fiml.observed_sds
        mean, covariance = ridge_moments(likelihood, np.nanmean(values, axis=0), sds)
        return cls(likelihood, mean, covariance, sds, np.nan, values)

    @property
    def n(self) -> int:
        return self.likelihood.n

    @property
    def has_holes(self) -> bool:
        return self.likelihood.holes is not None

    @property
    def rows(self) -> Array:
        if self.values is None:
            raise ValueError("A robust estimator needs the rows, not only their covariances.")
        return self.values

    @cached_property
    def together(self) -> Array:
        """(p, p): whether a pair is ever observed together. If not, its covariance is arbitrary."""
        if self.likelihood.n_complete:
            return np.ones(self.covariance.shape, dtype=bool)
        is_answer = (~np.isnan(self.rows)).astype(float)
        return is_answer.T @ is_answer > 0

    @property
    def independent(self) -> float:
        """The best log-likelihood of uncorrelated variables."""
        return self.likelihood.independence_loglik(self.answer_sds**2)

    def covariates_loglik(self, n_covariates: int) -> float:
        """Return the covariates' own part of the log-likelihood."""
        own = slice(len(self.mean) - n_covariates, None)
        log_determinant = np.linalg.slogdet(self.covariance[own, own]).logabsdet
        return float(-self.n * (n_covariates * (np.log(2 * np.pi) + 1) + log_determinant) / 2)

    def baseline(self, n_covariates: int) -> float:
        """Return the best log-likelihood where only the covariates are correlated."""
        variances = self.answer_sds[len(self.mean) - n_covariates :] ** 2
        uncorrelated = -self.n * (np.log(2 * np.pi * variances) + 1).sum() / 2
        return float(self.independent - uncorrelated + self.covariates_loglik(n_covariates))


def has_maximum(fiml: Fiml) -> bool:
    """Say whether EM reached a covariance matrix that is not singular."""
    covariance = fiml.full_moments[1]
    if not np.isfinite(covariance).all():
        return False
    return bool(np.linalg.eigvalsh(to_correlation(covariance))[0] > 1e-6)
