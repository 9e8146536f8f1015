"""The likelihood of the observed answers, with its saturated and independence fits."""

from dataclasses import dataclass

import numpy as np

from factorscope.analyses.sample import Cases, Sample
from factorscope.core.correlation.fiml import Fiml
from factorscope.core.linalg import Array, to_correlation
from factorscope.core.sem.likelihood import Likelihood
from factorscope.core.sem.ridge import ridge_moments
from factorscope.data.correlations import Correlations

_ROWS_PER_ITEM = 2.5


@dataclass(frozen=True, eq=False)
class Observed:
    """The data's likelihood, with the two models that every fit is measured against."""

    likelihood: Likelihood
    mean: Array  # (p,), of the saturated model.
    covariance: Array  # (p, p), of the saturated model; the divisor is n.
    answer_sds: Array  # (p,), of each item's answers, which are the independence model's.
    saturated: float  # The best log-likelihood of any matrix; NaN if there is no maximum.

    @classmethod
    def of(cls, data: Likelihood, mean: Array, covariance: Array, answer_sds: Array) -> "Observed":
        best = data.at(covariance, mean)
        return cls(data, best.mean, covariance, answer_sds, best.loglik)

    @property
    def independent(self) -> float:
        """The best log-likelihood of uncorrelated items."""
        return self.likelihood.independence_loglik(self.answer_sds**2)

    @property
    def has_holes(self) -> bool:
        return self.likelihood.holes is not None


def observe(sample: Sample, n: int) -> Observed:
    """Reduce a sample of n rows with Pearson correlations to its likelihood."""
    if sample.rows is not None and not sample.rows.is_complete:
        return observe_incomplete(sample.rows)
    mean, sds = np.zeros(len(sample.items)), np.ones(len(sample.items))
    if sample.rows is not None:
        mean, sds = sample.rows.moments
    elif isinstance(sample.source, Correlations) and sample.source.sds:
        sds = np.array(list(sample.source.sds.values()))
    covariance = sample.matrix * np.outer(sds, sds) * (n - 1) / n
    likelihood = Likelihood(n, mean, covariance)
    return Observed.of(likelihood, mean, covariance, np.sqrt(covariance.diagonal()))


def observe_incomplete(rows: Cases, allow_ridge: bool = False) -> Observed:
    """Fit the saturated model by EM; with `allow_ridge`, under a prior if it has no maximum."""
    fiml = rows.estimator if isinstance(rows.estimator, Fiml) else Fiml(rows.values)
    likelihood, sds = Likelihood.of_incomplete(fiml), fiml.observed_sds
    if allow_ridge and not _has_maximum(rows, fiml):
        mean, covariance = ridge_moments(likelihood, np.nanmean(rows.values, 0), sds)
        return Observed(likelihood, mean, covariance, sds, saturated=np.nan)
    return Observed.of(likelihood, *fiml.full_moments, sds)


def _has_maximum(rows: Cases, fiml: Fiml) -> bool:
    # More complete rows than items ensure a maximum. With fewer, EM finds a local one only if the
    # pairs are well observed, and is very slow to fail.
    p = rows.values.shape[1]
    if fiml.holes.complete.sum() <= p and rows.pair_counts.mean() <= _ROWS_PER_ITEM * p:
        return False
    covariance = fiml.full_moments[1]
    if not np.isfinite(covariance).all():
        return False
    return bool(np.linalg.eigvalsh(to_correlation(covariance))[0] > 1e-6)
