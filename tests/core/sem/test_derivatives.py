"""Each derivative against central differences, and each fast form against the plain one.

Everything is checked away from the optimum, where no term vanishes. The tolerances allow for the
differences' own error, which is of the order of the squared step.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from factorscope.core import missing
from factorscope.core.correlation.fiml import Fiml
from factorscope.core.sem.information import trace_products
from factorscope.core.sem.likelihood import Likelihood
from factorscope.core.sem.ml import NormalData, fit_ml
from factorscope.core.sem.objective import Evaluation, fit_model
from factorscope.core.sem.ram import Cells, Implied
from factorscope.core.sem.robust import satorra_bentler
from factorscope.core.sem.score_tests import modification_indices
from tests.core.sem.structures import build

ITEMS = list("abcdefg")
# A marker, a cross-loading, equal loadings, a higher order, and both kinds of covariance.
LOADINGS = {
    "F": {"a": 1.0, "b": None, "c": None},
    "G": {"c": "k", "d": "k", "e": None},
    "H": {"e": None, "f": None, "g": None},
    "T": {"F": "t", "G": "t"},
}
ROWS = {(f, "=~", x): value for f, own in LOADINGS.items() for x, value in own.items()}
ROWS |= {(x, "~~", x): None for x in [*ITEMS, "F"]} | {(f, "~~", f): 1.0 for f in "GHT"}
ROWS |= {("H", "~~", "T"): None, ("a", "~~", "g"): None}
STRUCTURE = build(ITEMS, LOADINGS, [ROWS])[0]
CELLS = STRUCTURE.groups[0].cells
SIZES = CELLS.pooled(np.where(CELLS.is_path | CELLS.is_variance, 0.8, 0.2))
THETA = SIZES * np.random.default_rng(0).uniform(0.7, 1.3, len(SIZES))


def differences(function, at=THETA, step=1e-5):
    """Return the derivatives of any array, with the parameters along the first axis."""
    moves = step * np.eye(len(at))
    return np.array([(function(at + move) - function(at - move)) / (2 * step) for move in moves])


def sigma(theta):
    return Implied(CELLS, theta).sigma


def draw(share, n=120):
    rng = np.random.default_rng(1)
    values = rng.multivariate_normal(np.arange(7), sigma(SIZES), n)
    values[rng.random(values.shape) < share] = np.nan
    if share:
        return values, Likelihood.of_incomplete(Fiml(values))
    return values, Likelihood(n, values.mean(axis=0), np.cov(values.T, bias=True))


def row_logliks(values, mean, covariance):
    return np.array(
        [
            multivariate_normal.logpdf(row[seen], mean[seen], covariance[np.ix_(seen, seen)])
            for row, seen in zip(values, ~np.isnan(values), strict=True)
        ]
    )


def row_precisions(values, covariance):
    """Return the inverse for each row's answers, padded with zeros at its holes."""
    padded = np.zeros((len(values), *covariance.shape))
    for own, seen in zip(padded, ~np.isnan(values), strict=True):
        own[np.ix_(seen, seen)] = np.linalg.inv(covariance[np.ix_(seen, seen)])
    return padded


@pytest.fixture(params=[0, 0.05, 0.3], ids=["complete", "few holes", "many holes"])
def case(request, monkeypatch):
    monkeypatch.setattr(missing, "CELLS", 1)  # Several blocks, even of so few rows.
    values, data = draw(request.param)
    return values, lambda theta: Evaluation.at(CELLS, data, theta)


def test_the_implied_matrix_is_the_ram_formula():
    implied = Implied(CELLS, THETA)
    b = np.linalg.inv(np.eye(CELLS.n_variables) - implied.a)
    assert_allclose(implied.sigma, (b @ implied.s @ b.T)[:7, :7], atol=1e-12)


def test_first_derivative_of_the_implied_matrix():
    u, v = Implied(CELLS, THETA).directions(CELLS.free)
    half = np.einsum("ic,jc,ck->kij", u, v, CELLS.free.constraint_matrix)
    assert_allclose(half + half.mT, differences(sigma), atol=1e-8)


def test_second_derivative_of_the_implied_matrix():
    weights, k = np.cov(np.random.default_rng(2).normal(size=(7, 9))), CELLS.free.constraint_matrix

    def first(theta):
        return differences(lambda t: np.vdot(weights, sigma(t)) / 2, theta, 1e-4)

    found = k.T @ Implied(CELLS, THETA).second_derivative(CELLS.free, weights) @ k
    assert_allclose(found, differences(first, step=1e-4), atol=1e-6)


@pytest.mark.parametrize("two_matrices", [False, True])
def test_trace_products_are_traces(two_matrices):
    rng = np.random.default_rng(3)
    u, v = rng.normal(size=(2, 5, 4))
    left, right = (np.cov(x) for x in rng.normal(size=(2, 5, 9)))
    d = [np.outer(a, b) + np.outer(b, a) for a, b in zip(u.T, v.T, strict=True)]
    plain = np.einsum("ij,ajk,kl,bli->ab", left, d, right if two_matrices else left, d) / 2
    assert_allclose(trace_products(u, v, left, right if two_matrices else None), plain)


def test_the_likelihood_is_scipys_at_the_best_means(case):
    values, at = case
    point, precisions = at(THETA).point, row_precisions(values, sigma(THETA))
    weighted = np.einsum("nij,nj->i", precisions, np.nan_to_num(values))
    assert_allclose(point.mean_information, precisions.sum(axis=0), atol=1e-9)
    assert_allclose(point.mean, np.linalg.solve(precisions.sum(axis=0), weighted), atol=1e-10)
    assert_allclose(point.loglik, row_logliks(values, point.mean, sigma(THETA)).sum(), rtol=1e-12)


def test_an_indefinite_matrix_has_no_likelihood():
    assert draw(0)[1].at(-np.eye(7)).loglik == -np.inf


def test_gradient(case):
    _, at = case
    assert_allclose(at(THETA).gradient(), differences(lambda t: at(t).value), atol=1e-6)


def test_observed_information(case):
    _, at = case
    hessian = differences(lambda t: at(t).gradient())
    assert_allclose(at(THETA).observed_information(), -hessian, atol=1e-5)


def test_expected_information(case):
    values, at = case
    terms = row_precisions(values, sigma(THETA))[:, None] @ differences(sigma)
    plain = np.einsum("naij,nbji->ab", terms, terms) / 2
    assert_allclose(at(THETA).expected_information(), plain, atol=1e-6)


def test_approximate_information_is_that_of_the_average_precision(case):
    values, at = case
    terms = row_precisions(values, sigma(THETA)).mean(axis=0) @ differences(sigma)
    plain = len(values) * np.einsum("aij,bji->ab", terms, terms) / 2
    assert_allclose(at(THETA).approximate_information(), plain, atol=1e-6)


def test_casewise_scores(case):
    values, at = case
    values, here = values[:15], at(THETA)
    plain = differences(lambda t: row_logliks(values, here.point.mean, sigma(t))).T
    assert_allclose(here.casewise_scores(values), plain, atol=1e-7)


def test_satorra_bentler_agrees_with_the_matrix_of_fourth_moments():
    values, _ = draw(0, n=500)
    whole = fit_ml(STRUCTURE, [NormalData.of_rows(values)], "mlm", SIZES)
    [fit] = whole.state.parts
    y = values - values.mean(axis=0)
    gamma = np.cov(np.einsum("ni,nj->ijn", y, y).reshape(49, -1), bias=True)
    weight = np.kron(fit.point.precision, fit.point.precision) / 2
    delta = differences(sigma, fit.implied.theta).reshape(-1, 49).T
    influence = np.linalg.solve(delta.T @ weight @ delta, delta.T @ weight)
    found = satorra_bentler(whole.state, whole.data)
    assert_allclose(found.trace, np.trace((weight - weight @ delta @ influence) @ gamma), rtol=1e-7)
    assert_allclose(found.covariance, influence @ gamma @ influence.T / 500, atol=1e-8)


@pytest.mark.parametrize("share", [0, 0.1])
def test_a_modification_index_is_the_score_test_of_the_wider_model(share):
    data = draw(share, n=500)[1]
    fit = fit_model(CELLS, data, SIZES)
    wider = build(ITEMS, LOADINGS, [ROWS | {("b", "~~", "f"): None}])[0].groups[0].cells
    there = Evaluation.at(wider, data, np.append(fit.implied.theta, 0))
    score, variance = there.gradient()[-1], np.linalg.inv(there.expected_information())[-1, -1]
    extra = Cells.all_free(7, CELLS.n_variables, np.array([False]), np.array([1]), np.array([5]))
    found = modification_indices(fit, extra, np.linalg.inv(fit.expected_information()))
    assert_allclose(found, [[score**2 * variance], [score * variance]])
