import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal, norm

from factorscope.core.sem.effects import ItemCurve, answer_sd, d_macs

NONE = np.empty(0)


def test_continuous_d_macs_is_the_integral_that_defines_it():
    reference, focal = (
        ItemCurve(1, np.array([0.8]), NONE, 1),
        ItemCurve(1.3, np.array([0.5]), NONE, 1),
    )
    factor = norm(0.4, 1.2)
    squared = factor.expect(lambda x: (0.3 - 0.3 * x) ** 2)
    found = d_macs(reference, focal, np.array([0.4]), np.array([[1.44]]), 2)
    assert found == pytest.approx((np.sqrt(squared) / 2, 0.18 / 2))


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.floats(-1.5, 1.5), st.floats(0.3, 1.5), st.floats(0.1, 1))
def test_binary_d_macs_has_a_closed_form(first, second, shift):
    slopes, cuts, mean = np.array([first, second]), np.array([0.2, 0.2 + shift]), 0.5
    # The mean of a product of two probit curves is a bivariate normal probability.
    sds = np.sqrt(1 + slopes**2)
    z, r = (slopes * mean - cuts) / sds, np.outer(slopes / sds, slopes / sds)

    def product(i, j):
        return multivariate_normal.cdf(z[[i, j]], cov=[[1, r[i, j]], [r[i, j], 1]])

    curves = [ItemCurve(0, slopes[[g]], cuts[[g]], 1) for g in (0, 1)]
    size, signed = d_macs(*curves, np.array([mean]), np.eye(1), 1)
    assert size**2 == pytest.approx(product(0, 0) - 2 * product(0, 1) + product(1, 1), abs=1e-4)
    assert signed == pytest.approx(norm.cdf(z[1]) - norm.cdf(z[0]), abs=1e-6)


def test_the_sd_of_a_binary_answer():
    assert answer_sd(norm.ppf([0.2])) == pytest.approx(0.4)
