"""The stacked treatment of holes, against the textbook's formulas one row at a time."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from factorscope.core import missing
from factorscope.core.correlation.fiml import Fiml
from factorscope.core.linalg import invert
from factorscope.core.missing import Holes, impute

P = 6


def covariances(rng, count, size=P):
    roots = rng.normal(size=(count, size, 2 * size))
    return roots @ roots.mT / size


def with_holes(rng, n, share):
    values = rng.multivariate_normal(np.arange(P), covariances(rng, 1)[0], n)
    return np.where(rng.random((n, P)) < share, np.nan, values)


def conditional(row, mean, sigma):
    """Return a row's expected deviations, and their covariance, by regression on its answers."""
    seen = ~np.isnan(row)
    slopes = sigma[:, seen] @ np.linalg.inv(sigma[np.ix_(seen, seen)])
    return slopes @ (row - mean)[seen], sigma - slopes @ sigma[seen]


@pytest.mark.parametrize("share", [0, 0.05, 0.6])
def test_imputing_is_regression_on_the_answers(share):
    rng = np.random.default_rng(0)
    values, mean, sigma = with_holes(rng, 200, share), rng.normal(size=P), covariances(rng, 1)[0]
    plain = [conditional(row, mean, sigma)[0] for row in values]
    assert_allclose(impute(values, mean, np.linalg.inv(sigma)), plain, atol=1e-10)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("block_size", [missing.CELLS, 1])
def test_the_e_step_sums_each_rows_conditional_moments(weighted, block_size, monkeypatch):
    monkeypatch.setattr(missing, "CELLS", block_size)
    rng = np.random.default_rng(1)
    values, means, sigmas = with_holes(rng, 200, 0.3), rng.normal(size=(2, P)), covariances(rng, 2)
    weights = rng.poisson(1, (2, 200)).astype(float) if weighted else np.ones((2, 200))
    found = Holes(values).expect(means, np.linalg.inv(sigmas), weights if weighted else None)
    for fit, (mean, sigma) in enumerate(zip(means, sigmas, strict=True)):
        plain = [0, 0, 0, 0]
        for row, weight in zip(values, weights[fit], strict=True):
            if (holes := np.isnan(row)).any():
                deviations, covariance = conditional(row, mean, sigma)
                plain[0] += weight * deviations
                plain[1] += weight * np.outer(deviations, deviations)
                plain[2] += weight * covariance
                plain[3] -= weight * np.log(np.linalg.det(covariance[np.ix_(holes, holes)]))
        for fast, slow in zip(found, plain, strict=True):
            assert_allclose(fast[fit], slow, atol=1e-9)


def test_em_ends_at_a_fixed_point_of_the_plain_step():
    rng = np.random.default_rng(2)
    values, weights = with_holes(rng, 200, 0.2), rng.poisson(1, (2, 200)).astype(float)
    for own, mean, sigma in zip(weights, *Fiml(values).moments(weights), strict=True):
        rows = [conditional(row, mean, sigma) for row in values]
        products = [np.outer(deviations, deviations) + rest for deviations, rest in rows]
        assert_allclose(np.average([row[0] for row in rows], 0, own), 0, atol=1e-6)
        assert_allclose(np.average(products, 0, own), sigma, atol=1e-6)


@pytest.mark.parametrize(("count", "size"), [(1, 1), (2, 4), (300, 2), (300, 7), (3, 25)])
def test_invert_agrees_with_lapack(count, size):
    matrices = covariances(np.random.default_rng(3), count, size)
    inverses, log_determinants = invert(matrices)
    assert_allclose(inverses, np.linalg.inv(matrices), atol=1e-10)
    assert_allclose(log_determinants, np.log(np.linalg.det(matrices)), atol=1e-10)
