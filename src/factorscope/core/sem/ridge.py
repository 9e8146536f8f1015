"""The saturated model's moments where its likelihood has no maximum."""

import numpy as np

from factorscope.core.abandoning import rounds
from factorscope.core.linalg import Array
from factorscope.core.sem.likelihood import Likelihood


def ridge_moments(data: Likelihood, means: Array, sds: Array) -> tuple[Array, Array]:
    """Return the expected means and covariances under a ridge prior (Schafer 1997, 5.2.3).

    With few rows for their items, EM runs towards a singular matrix. The prior adds p / 10
    uncorrelated rows to the matrix that predicts the holes, and leaves the answers as they are.
    """
    prior = covariance = np.diag(sds**2)
    prior_rows = len(sds) / 10
    for _ in rounds(500):
        predictor = (data.n * covariance + prior_rows * prior) / (data.n + prior_rows)
        expected = data.expect(means, np.linalg.inv(predictor))
        shift = expected.sums / data.n
        about_old_means = (expected.products + expected.conditional_covariance) / data.n
        before, covariance = covariance, about_old_means - np.outer(shift, shift)
        means = means + shift
        if np.abs((covariance - before) / np.outer(sds, sds)).max() < 1e-6:
            break
    return means, covariance
