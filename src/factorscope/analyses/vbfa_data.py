"""A sample as a variational fit sees it: cross-products, counts and a likelihood."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from factorscope.analyses.observed import observe_incomplete
from factorscope.analyses.sample import Cases, Sample
from factorscope.core.fit_indices import normal_loglik
from factorscope.core.linalg import Array, dependent_columns, to_correlation
from factorscope.core.sem.normal_data import NormalData
from factorscope.core.variational.updates import Moments


@dataclass(frozen=True, eq=False)
class CompleteData:
    """Complete rows, or a correlation matrix. Likelihoods are of n - 1 standardised cases."""

    n: int
    correlations: Array

    @cached_property
    def moments(self) -> Moments:
        return Moments(self.n, (self.n - 1) * self.correlations, self._answered())

    def loglik(self, implied: Array) -> float:
        return normal_loglik(self.correlations, implied, self.n - 1)

    @cached_property
    def saturated(self) -> float:
        """The best log-likelihood of any matrix; NaN if there is no maximum."""
        return (
            np.nan if dependent_columns(self.correlations).size else self.loglik(self.correlations)
        )

    @cached_property
    def independent(self) -> float:
        """The best log-likelihood of uncorrelated items."""
        return self.loglik(np.eye(len(self.correlations)))

    def _answered(self) -> Array:
        return np.broadcast_to(float(self.n), self.correlations.shape)


@dataclass(frozen=True, eq=False)
class IncompleteData(CompleteData):
    """Rows with holes. The correlations, means and SDs are those expected given the answers."""

    observed: NormalData
    answered: Array  # (p, p): the rows that answer each item and each pair.

    @property
    def means(self) -> Array:
        return self.observed.mean

    @property
    def sds(self) -> Array:
        """With the divisor n."""
        return np.sqrt(self.observed.covariance.diagonal())

    @property
    def regularised(self) -> bool:
        """Whether the saturated fit had no maximum, and needed a ridge."""
        return bool(np.isnan(self.observed.saturated))

    def loglik(self, implied: Array) -> float:
        """Return the log-likelihood of the observed answers, on the scale of complete data."""
        covariance = implied * np.outer(self.sds, self.sds)
        return self._standardised(self.observed.likelihood.at(covariance, self.means).loglik)

    @cached_property
    def saturated(self) -> float:
        return self._standardised(self.observed.saturated)

    @cached_property
    def independent(self) -> float:
        return self._standardised(self.observed.independent)

    def _standardised(self, loglik: float) -> float:
        jacobian = self.answered.diagonal() @ np.log(self.sds)
        return float((loglik + jacobian) * (self.n - 1) / self.n)

    def _answered(self) -> Array:
        return self.answered


# A sweep or an edited design fits one sample many times, and EM need only run once.
_REDUCED: WeakKeyDictionary[Sample, CompleteData] = WeakKeyDictionary()


def reduce_sample(sample: Sample, n: int) -> CompleteData:
    """Return all that a variational fit and its statistics need of a sample of n rows."""
    if sample not in _REDUCED:
        if sample.rows is None or sample.rows.is_complete:
            _REDUCED[sample] = CompleteData(n, sample.matrix)
        else:
            _REDUCED[sample] = _reduce_incomplete(sample.rows)
    return _REDUCED[sample]


def _reduce_incomplete(rows: Cases) -> IncompleteData:
    n, p = rows.values.shape
    observed = observe_incomplete(rows, allow_ridge=True)
    answered = np.zeros((p, p))
    answered[np.triu_indices(p, 1)] = rows.pair_counts
    answered += answered.T + np.diag(observed.likelihood.answers_per_item)
    return IncompleteData(n, to_correlation(observed.covariance), observed, answered)
