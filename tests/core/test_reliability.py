import numpy as np
import pytest

from factorscope.core import reliability
from factorscope.core.exploratory.extraction import CommonFactors


def population(loadings, sds):
    matrix = np.outer(loadings, loadings)
    np.fill_diagonal(matrix, 1)
    return matrix * np.outer(sds, sds)


def test_parallel_items_follow_spearman_brown():
    loadings, sds = np.full(6, 0.6), np.full(6, 2.0)
    covariance = population(loadings, sds)[None]
    expected = 6 * 0.36 / (1 + 5 * 0.36)
    assert reliability.alpha(covariance)[0] == pytest.approx(expected)
    assert reliability.omega(reliability.one_factor(covariance), sds)[0] == pytest.approx(expected)


def test_omega_is_the_true_share_of_the_sum_in_the_items_units():
    loadings, sds = np.array([0.9, 0.7, 0.4, -0.3]), np.array([1, 5, 2, 3.0])
    covariance = population(loadings, sds)
    found = reliability.omega(reliability.one_factor(covariance[None]), sds)[0]
    assert found == pytest.approx((loadings @ sds) ** 2 / covariance.sum(), abs=1e-6)


@pytest.mark.parametrize("k", [3, 5, 12])
def test_the_iteration_agrees_with_newtons_method(k):
    rng = np.random.default_rng(k)
    rows = rng.multivariate_normal(
        np.zeros(k), population(np.linspace(0.4, 0.9, k), np.ones(k)), (100, 80)
    )
    matrices = np.array([np.corrcoef(sample.T) for sample in rows])
    newton = CommonFactors(matrices, ml=True).fit(1)[0][..., 0]
    assert np.abs(reliability.one_factor(matrices)) == pytest.approx(np.abs(newton), abs=1e-4)
