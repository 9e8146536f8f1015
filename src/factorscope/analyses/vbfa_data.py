"""A sample as a variational fit sees it: cross-products, counts and a likelihood."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from factorscope.analyses.sample import Cases, Sample
from factorscope.core.abandoning import rounds
from factorscope.core.correlation.fiml import Fiml
from factorscope.core.fit_indices import normal_loglik
from factorscope.core.linalg import Array, dependent_columns, to_correlation
from factorscope.core.sem.likelihood import Likelihood
from factorscope.core.variational.updates import Moments

_ROWS_PER_ITEM = 2.5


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

    means: Array
    sds: Array  # With the divisor n.
    answered: Array
    observed_sds: Array
    likelihood: Likelihood
    regularised: bool  # The saturated fit had no maximum, and needed a ridge.

    def loglik(self, implied: Array) -> float:
        """Return the log-likelihood of the observed answers, on the scale of complete data."""
        raw = self.likelihood.at(implied * np.outer(self.sds, self.sds), self.means).loglik
        return self._standardised(raw)

    @cached_property
    def saturated(self) -> float:
        return np.nan if self.regularised else self.loglik(self.correlations)

    @cached_property
    def independent(self) -> float:
        by_answer = -(np.log(2 * np.pi * self.observed_sds**2) + 1) / 2
        return self._standardised(self.answered.diagonal() @ by_answer)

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
    fiml = rows.estimator if isinstance(rows.estimator, Fiml) else Fiml(rows.values)
    likelihood = fiml.likelihood()
    # More complete rows than items ensure a maximum. With fewer, EM finds a local one only if the
    # pairs are well observed, and is very slow to fail.
    has_maximum = likelihood.n_whole > p or rows.pair_counts.mean() > _ROWS_PER_ITEM * p
    if has_maximum:
        means, covariance = fiml.full_moments
        finite = bool(np.isfinite(covariance).all())
        has_maximum = finite and np.linalg.eigvalsh(to_correlation(covariance))[0] > 1e-6
    if not has_maximum:
        means, covariance = _ridge_moments(
            likelihood, np.nanmean(rows.values, 0), fiml.observed_sds
        )
    answered = np.zeros((p, p))
    answered[np.triu_indices(p, 1)] = rows.pair_counts
    answered += answered.T + np.diag(n - fiml.holes.lacking)
    return IncompleteData(
        n=n,
        correlations=to_correlation(covariance),
        means=means,
        sds=np.sqrt(covariance.diagonal()),
        answered=answered,
        observed_sds=fiml.observed_sds,
        likelihood=likelihood,
        regularised=not has_maximum,
    )


def _ridge_moments(data: Likelihood, means: Array, sds: Array) -> tuple[Array, Array]:
    """Return the expected means and covariances under a ridge prior (Schafer 1997, 5.2.3).

    With few rows for their items, EM runs towards a singular matrix. The prior adds p / 10
    uncorrelated rows to the matrix that predicts the holes, and leaves the answers as they are.
    """
    assert data.holes
    prior = covariance = np.diag(sds**2)
    prior_rows = len(sds) / 10
    for _ in rounds(500):
        predictor = (data.n * covariance + prior_rows * prior) / (data.n + prior_rows)
        expected = data.holes.expect(means[None], np.linalg.inv(predictor)[None])
        offset = data.mean - means
        shift = (expected.sums[0] + data.n_whole * offset) / data.n
        products = data.n_whole * (data.covariance + np.outer(offset, offset))
        products += expected.products[0] + expected.unsure[0]
        before, covariance = covariance, products / data.n - np.outer(shift, shift)
        means = means + shift
        if np.abs((covariance - before) / np.outer(sds, sds)).max() < 1e-6:
            break
    return means, covariance
