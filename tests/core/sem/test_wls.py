"""WLSMV against finite differences, plain matrix forms and known truth."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from factorscope.core.correlation.bivariate import bivariate_cdf
from factorscope.core.sem.gamma import FactoredGamma, WholeGamma
from factorscope.core.sem.least_squares import wls_inference
from factorscope.core.sem.ordinal import OrdinalData
from factorscope.core.sem.ordinal_scores import categorical_omega, ordinal_scores
from factorscope.core.sem.ram import Cells
from factorscope.core.sem.wls import fit_wls
from factorscope.core.sem.wls_objective import WeightedSquares
from tests.core.sem.ordinal_models import LOADINGS, TWO, skewed, structure

EXTRA = Cells.all_free(8, 10, np.array([False, True]), np.array([1, 3]), np.array([5, 9]))


def sample(seed=0, n=500, **options):
    return OrdinalData.of_rows(skewed(np.random.default_rng(seed), n, **options)[0])


def fitted(*data, **options):
    return fit_wls(structure(TWO, data, **options), data)


@pytest.mark.parametrize("rho", [-0.999, -0.3, 0, 0.9])
@pytest.mark.parametrize("limits", [(0, 0), (0, -1), (1.2, 0), (-2, 0.5), (-1, -1)])
def test_bivariate_normal(limits, rho):
    expected = multivariate_normal.cdf(limits, cov=[[1, rho], [rho, 1]])
    assert bivariate_cdf(*np.array([*limits, rho], float)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("step", [None, "thresholds", "scalar"])
def test_derivatives_match_finite_differences(step):
    data = [sample(0), sample(1, holes=0.1)]
    model = structure(TWO, data, step, extra=[(False, 0, 5), (True, 9, 8)]).groups[1]
    point = WeightedSquares(
        model, data[1], np.random.default_rng(0).uniform(0.3, 0.8, model.n_parameters)
    )
    moves = [(point.moved(h), point.moved(-h)) for h in 1e-6 * np.eye(model.n_parameters)]

    def slope(of):
        return np.array([(of(up) - of(down)) / 2e-6 for up, down in moves])

    assert_allclose(point.gradient(), slope(lambda at: at.value), atol=1e-4)
    assert_allclose(point.jacobian(), -slope(lambda at: at.residuals).T, atol=1e-7)
    assert_allclose(point.observed_information(), -slope(lambda at: at.gradient()), atol=1e-4)


def test_gamma_is_the_covariance_over_samples():
    truth = sample(n=40_000, holes=0.15)
    moments = np.array([sample(seed, 1000, holes=0.15).moments for seed in range(1, 401)])
    scale = np.sqrt(np.outer(truth.weights, truth.weights))
    error = (1000 * np.cov(moments.T) - truth.gamma) * scale
    assert_allclose(truth.weights * truth.gamma.diagonal(), 1)
    assert np.sqrt((error**2).mean()) < 0.06  # Sampling error alone is about .05.
    assert abs(error.diagonal().mean()) < 0.05


def test_the_test_matches_its_plain_form():
    data = sample(holes=0.1)
    fit = fitted(data)
    d, w = fit.parts[0].jacobian(), np.diag(data.weights)
    projection = np.linalg.solve(d.T @ w @ d, d.T @ w)
    u_gamma = (w - w @ d @ projection) @ data.gamma
    a = np.sqrt(19 / np.trace(u_gamma @ u_gamma))
    assert fit.indices["df"] == 19
    assert_allclose(fit.indices["chisq_scaled"], a * (fit.indices["chisq"] - u_gamma.trace()) + 19)
    assert_allclose(fit.covariance, projection @ data.gamma @ projection.T / 499, atol=1e-12)


def test_both_forms_of_gamma_agree():
    whole, factored = sample(), sample()
    factored.sampling = FactoredGamma(whole.influence(slice(None)) * np.sqrt(whole.n))
    assert isinstance(whole.sampling, WholeGamma)
    a, b = fitted(whole), fitted(factored)
    assert a.indices == pytest.approx(b.indices)
    assert_allclose(a.covariance, b.covariance, atol=1e-12)
    assert_allclose(a.modification_indices(0, EXTRA), b.modification_indices(0, EXTRA))


def test_parameterisations_and_a_fit_to_correlations_agree():
    data = sample()
    delta, theta = fitted(data), fitted(data, step="configural")
    part = delta.parts[0]
    alone = wls_inference(data, part.correlations(), part.jacobian()[data.n_thresholds :, :9])
    assert theta.indices == pytest.approx(delta.indices, rel=1e-4)
    assert alone.indices == pytest.approx(delta.indices, rel=1e-4)
    assert_allclose(alone.covariance, delta.covariance[:9, :9], atol=1e-12)
    assert_allclose(*(fit.groups[0].implied.standardised() for fit in (delta, theta)), atol=1e-5)


def test_reversing_and_recoding_items_changes_only_signs():
    values, _ = skewed(np.random.default_rng(0), 500, holes=0.1)
    keys = np.array([1, -1, 1, 1, 1, 1, -1, 1])
    a, b = fitted(OrdinalData.of_rows(values)), fitted(OrdinalData.of_rows(0.3 * keys * 2**values))
    assert a.indices == pytest.approx(b.indices, rel=1e-5)
    assert_allclose(a.theta[:8], keys * b.theta[:8], atol=1e-6)


def test_intervals_cover_and_a_true_model_is_rarely_rejected():
    covered, rejected, flagged = [], [], []
    for seed in range(200):
        fit = fitted(sample(seed, 600))
        errors = np.abs(fit.theta[:9] - [*LOADINGS, 0.4])
        covered.append(errors < 1.96 * np.sqrt(fit.covariance.diagonal()[:9]))
        rejected.append(fit.indices["p_scaled"] < 0.05)
        flagged.append(fit.modification_indices(0, EXTRA)[0] > 3.84)
    assert 0.93 < np.mean(covered) < 0.97
    assert 0.02 <= np.mean(rejected) < 0.09
    assert 0.02 <= np.mean(flagged) < 0.09


def test_a_modification_index_foretells_the_difference_test():
    data = sample(3, 3000)
    fit, freed = fitted(data), fitted(data, extra=[(True, 3, 9)])
    statistics, changes = fit.modification_indices(0, EXTRA)
    assert statistics[1] == pytest.approx(fit.difference(freed), rel=0.1)
    assert changes[1] == pytest.approx(freed.theta[9], rel=0.1)
    present = Cells.all_free(8, 10, np.array([True, False]), np.array([0, 0]), np.array([8, 0]))
    assert np.isnan(fit.modification_indices(0, present)[0]).all()


def test_the_biased_item_has_the_largest_release_test():
    data = [sample(0, 1500), sample(1, 1500, shift=0.4 * (np.arange(8) == 5))]
    fit = fitted(*data, step="scalar")
    firsts = [group.n_parameters - 24 for group in fit.structure.groups]
    statistics = fit.release_tests([(firsts[0] + t, firsts[1] + t) for t in range(24)])
    assert data[0].threshold_items[statistics.argmax()] == 5
    assert fit.difference(fitted(*data, step="metric")) > 30


def test_scores_follow_the_factors_as_closely_as_stated():
    rng = np.random.default_rng(0)
    data = sample(n=3000)
    values, factors = skewed(rng, 5000, holes=0.2)
    values[0] = np.nan
    scores, determinacy = ordinal_scores(values, data, fitted(data).groups[0])
    assert np.isnan(scores[0]).all()
    actual = [np.corrcoef(scores[1:, f], factors[1:, f])[0, 1] for f in range(2)]
    assert_allclose(determinacy, actual, atol=0.02)
    assert_allclose(np.polyfit(scores[1:, 0], factors[1:, 0], 1), [1, 0], atol=0.08)


def test_omega_is_the_correlation_of_parallel_forms():
    rng, loadings, cuts = np.random.default_rng(0), LOADINGS[:4], np.array([0, 0.7, 1.3])
    answers, keys = np.array([1, 2, 3, 7]), np.sign(loadings)
    noise = rng.standard_normal((2, 200_000, 4)) * np.sqrt(1 - loadings**2)
    sums = (
        answers[np.searchsorted(cuts, rng.standard_normal((200_000, 1)) * loadings + noise)] @ keys
    )
    common = np.outer(loadings, loadings)
    implied = np.where(np.eye(4), 1, common)
    omega = categorical_omega(common, [cuts] * 4, implied, keys, [answers] * 4)
    assert omega == pytest.approx(np.corrcoef(sums)[0, 1], abs=0.005)


def test_awkward_data_are_flagged():
    values, _ = skewed(np.random.default_rng(0), 400)
    values[:200, 0] = values[200:, 4] = np.nan
    values[values[:, 1] == 3, 1] = 2
    values[0, 2] = 4
    categories = [np.arange(5 if item == 2 else 4) for item in range(8)]
    data = OrdinalData.of_rows(values, categories)
    assert data.undefined_pairs.tolist() == [[0, 4]]
    assert (data.empty_categories, data.sparse_categories) == ([(1, 3)], [(2, 4)])
    assert not data.is_definite
    assert not data.has_few_rows
    assert sample(n=50).has_few_rows
    fit = fitted(OrdinalData.of_rows(values))
    assert fit.indices["df"] == 18
    assert fit.indices["p_scaled"] > 0.01
    assert np.isnan(fit.indices["cfi_robust"])
    with pytest.raises(ValueError, match="not among its categories"):
        OrdinalData.of_rows(values, [np.arange(4)] * 8)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.integers(0, 999), st.integers(8, 80), st.sampled_from([0, 0.4]), st.booleans(), st.booleans()
)
def test_tiny_samples_never_crash(seed, n, holes, is_binary, has_copy):
    cuts = [1.0] if is_binary else [0, 0.7, 1.3]
    values, _ = skewed(np.random.default_rng(seed), n, holes, cuts=cuts)
    if has_copy:
        values[:, 1] = values[:, 0]
    data = OrdinalData.of_rows(values, [np.arange(len(cuts) + 1)] * 8)
    fit = fitted(data)
    assert np.isfinite(fit.theta).all()
    assert fit.converged == np.isfinite(fit.indices["chisq"])
    assert len(fit.modification_indices(0, EXTRA)[0]) == 2
    scores, _ = ordinal_scores(values, data, fit.groups[0])
    assert np.isfinite(scores[~np.isnan(values).all(axis=1)]).all()
