"""Maximum likelihood against differences, invariants and known truth."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from factorscope.core.sem.identification import unidentified_parameters
from factorscope.core.sem.ml import NormalData, evaluate, fit_ml
from factorscope.core.sem.ram import Cells
from tests.core.sem.structures import STEPS, build, invariance_step, simple
from tests.core.sem.test_derivatives import differences, row_logliks

SCALES = {"F": list("abcd"), "G": list("efgh")}
ITEMS, FACTORS, ROWS = simple(SCALES)
PLAIN = build(ITEMS, FACTORS, [ROWS])[0]
TRUTH = np.repeat([0.7, 0.51, 0.3], [8, 8, 1])


def draw(seed, n=400, holes=0.0, tails=None):
    """Return rows from the true model; `tails` is the degrees of freedom of a multivariate t."""
    rng = np.random.default_rng(seed)
    factors = rng.multivariate_normal([0, 0], [[1, 0.3], [0.3, 1]], n)
    values = 0.7 * factors.repeat(4, axis=1) + 0.51**0.5 * rng.normal(size=(n, 8))
    if tails:
        values *= np.sqrt((tails - 2) / rng.chisquare(tails, (n, 1)))
    values[rng.random(values.shape) < holes] = np.nan
    return values


def heavy_tailed_rates(estimator, holes, repeats, n=1000):
    """Return the coverage of 95% intervals, and how often the true model is rejected at 5%."""
    covered, rejected = [], []
    for seed in range(repeats):
        fit = fit_ml(PLAIN, [NormalData.of_rows(draw(seed, n, holes, tails=7))], estimator, TRUTH)
        covered.append(np.abs(fit.theta - TRUTH) < 1.96 * np.sqrt(fit.covariance.diagonal()))
        rejected.append(fit.indices["p" if estimator == "ml" else "p_scaled"] < 0.05)
    return np.mean(covered), np.mean(rejected)


@pytest.mark.parametrize(("estimator", "holes"), [("mlm", 0), ("mlr", 0), ("mlr", 0.1)])
def test_robust_inference_holds_with_heavy_tails(estimator, holes):
    coverage, rejections = heavy_tailed_rates(estimator, holes, 100)
    assert 0.925 < coverage < 0.97
    assert rejections < 0.12  # Three standard errors above 5%.


def test_normal_inference_fails_with_heavy_tails():
    coverage, rejections = heavy_tailed_rates("ml", 0, 60)
    assert coverage < 0.92
    assert rejections > 0.3


def with_everything(holes, extra=()):
    """Two groups with a covariate, factor means, equalities, and paths from items and factors."""
    rows = {key: str(key) if key[1] == "=~" else value for key, value in ROWS.items()}
    rows["G", "~", "F"] = rows.pop(("F", "~~", "G"))
    rows |= {("F", "~", "x"): None, ("b", "~", "x"): None, ("h", "~", "a"): None}
    rows |= {(item, "~1", ""): item for item in ITEMS}
    later = (
        rows | {("F", "~1", ""): None, ("G", "~1", ""): None, ("F", "~~", "F"): None} | dict(extra)
    )
    structure, numbers = build([*ITEMS, "x"], FACTORS, [rows, later], n_covariates=1)
    x = np.random.default_rng(9).normal(2, 1, (2, 150, 1))
    data = [NormalData.of_rows(np.hstack([draw(g, 150, holes) + g, x[g]])) for g in range(2)]
    return structure, numbers, data


@pytest.mark.parametrize("holes", [0, 0.2])
def test_derivatives_with_means_and_groups(holes):
    structure, _, data = with_everything(holes)
    theta = np.random.default_rng(0).uniform(0.4, 0.9, structure.n_parameters)

    def at(theta):
        return evaluate(structure, data, theta)

    def logliks(theta):
        part = at(theta).parts[1]
        return row_logliks(data[1].rows[:8], part.point.mean, part.implied.sigma)

    assert_allclose(at(theta).gradient(), differences(lambda t: at(t).value, theta), atol=1e-5)
    hessian = differences(lambda t: at(t).gradient(), theta)
    assert_allclose(at(theta).observed_information(), -hessian, atol=1e-4)
    scores = differences(logliks, theta)[structure.places[1]].T
    assert_allclose(at(theta).parts[1].casewise_scores(data[1].rows[:8]), scores, atol=1e-6)


@pytest.mark.parametrize("holes", [0, 0.2])
def test_score_statistics_are_those_of_the_wider_model(holes):
    structure, numbers, data = with_everything(holes)
    fit = fit_ml(structure, data)

    def score_test(key):
        wider, wider_numbers, _ = with_everything(holes, {key: None})
        theta = np.zeros(wider.n_parameters)
        for g in range(2):
            for row, own in numbers[g].items():
                theta[wider.places[g][wider_numbers[g][row]]] = fit.theta[structure.places[g][own]]
        there = evaluate(wider, data, theta)
        information = wider.pooled_matrix([part.expected_information() for part in there.parts])
        return there.gradient() @ np.linalg.solve(information, there.gradient())

    cross_loading = Cells.all_free(9, 11, np.array([True]), np.array([5]), np.array([9]))
    assert_allclose(
        fit.modification_indices(1, cross_loading)[0], score_test(("F", "=~", "f")), 1e-3
    )
    for key in [("c", "~1", ""), ("G", "=~", "g")]:
        assert_allclose(
            fit.release_tests([tuple(own[key] for own in numbers)]), score_test(key), 1e-3
        )


def test_free_means_are_free_intercepts():
    data = [NormalData.of_rows(draw(0, holes=0.2, tails=7) + 3)]
    explicit = build(ITEMS, FACTORS, [ROWS | {(item, "~1", ""): None for item in ITEMS}])[0]
    for estimator in ("ml", "mlr"):
        free, written = (fit_ml(own, data, estimator) for own in (PLAIN, explicit))
        assert free.indices == pytest.approx(written.indices, rel=1e-4, abs=1e-6)
        assert_allclose(free.covariance, written.covariance[:17, :17], atol=1e-7)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([1e-4, -1, 1, -300, 1e5]), min_size=8, max_size=8),
    st.sampled_from(STEPS),
    st.sampled_from([("mlm", 0), ("mlr", 0), ("mlr", 0.1)]),
)
def test_units_origins_and_reversed_items_change_no_index(units, step, case):
    (estimator, holes), (_, structure, numbers) = case, invariance_step(SCALES, step, n_groups=3)
    groups = [draw(g, 200, holes, tails=7) * (1 + g / 4) + g / 3 for g in range(3)]
    plain = fit_ml(structure, [NormalData.of_rows(own) for own in groups], estimator)
    data = [NormalData.of_rows((own + 50) * units) for own in groups]
    fit = fit_ml(structure, data, estimator)
    assert not unidentified_parameters(structure, [own.covariance for own in data]).size
    for key in plain.indices.keys() - {"loglik", "aic", "bic", "deviance"}:
        assert fit.indices[key] == pytest.approx(plain.indices[key], rel=1e-3, abs=1e-4), key
    for own, places in zip(numbers, structure.places, strict=True):
        assert (fit.theta[places[[own["F", "=~", "a"], own["G", "=~", "e"]]]] > 0).all()


def test_a_factor_is_reversed_in_all_groups_at_once():
    _, structure, numbers = invariance_step(SCALES, "scalar")
    data = [NormalData.of_rows(draw(g) + g) for g in range(2)]
    fit = fit_ml(structure, data)
    start = fit.theta.copy()
    for own, places in zip(numbers, structure.places, strict=True):
        odd = places[[number for key, number in own.items() if key.count("F") == 1]]
        start[odd] = -fit.theta[odd]
    assert_allclose(fit_ml(structure, data, start=start).theta, fit.theta)


def test_items_that_are_never_observed_together():
    values = draw(0, 6000)
    values[::2, [0, 4]] = values[1::2, [1, 5]] = np.nan
    data = NormalData.of_rows(values)
    fit = fit_ml(PLAIN, [data], "mlr")
    assert fit.converged
    assert fit.indices["df"] == 19 - 4
    assert fit.indices["p_scaled"] > 0.01
    assert fit.indices["srmr"] < 0.02
    assert (np.abs(fit.theta - TRUTH) < 3.5 * np.sqrt(fit.covariance.diagonal())).all()
    assert not unidentified_parameters(PLAIN, [data.covariance], [data.together]).size
    wider = build(ITEMS, FACTORS, [ROWS | {("a", "~~", "b"): None}])[0]
    assert unidentified_parameters(wider, [data.covariance], [data.together]).tolist() == [17]


def test_a_factor_mean_is_not_identified_beside_free_intercepts():
    rows = ROWS | {(name, "~1", ""): None for name in [*ITEMS, "G"]}
    assert unidentified_parameters(build(ITEMS, FACTORS, [rows])[0]).tolist() == [
        21,
        22,
        23,
        24,
        25,
    ]


def test_ordinal_items_show_no_residual_variance():
    rows = ROWS | {(item, "|", t): None for item in ITEMS for t in ("t1", "t2")}
    fixed = rows | {(item, "~~", item): 1.0 for item in ITEMS}
    assert unidentified_parameters(build(ITEMS, FACTORS, [rows])[0]).size
    assert not unidentified_parameters(build(ITEMS, FACTORS, [fixed])[0]).size


def test_a_regression_of_observed_variables_is_least_squares():
    values = draw(3)[:, :3] * [1, 50, 0.01] + [5, 2000, 0]
    rows = {
        ("y", "~", "v"): None,
        ("y", "~", "x"): None,
        ("y", "~~", "y"): None,
        ("y", "~1", ""): None,
    }
    fit = fit_ml(build(list("yvx"), [], [rows], 2)[0], [NormalData.of_rows(values)], "mlr")
    design = np.column_stack([values[:, 1:], np.ones(400)])
    influence = np.linalg.pinv(design)
    slopes = influence @ values[:, 0]
    white = np.sqrt(influence**2 @ (values[:, 0] - design @ slopes) ** 2)
    assert_allclose(fit.theta[[0, 1, 3]], slopes, rtol=1e-4)
    assert_allclose(np.sqrt(fit.covariance.diagonal())[[0, 1, 3]], white, rtol=1e-4)


@pytest.mark.parametrize("estimator", ["ml", "mlr"])
def test_without_a_saturated_maximum_there_are_estimates_but_no_test(estimator):
    values = draw(0, 300)
    values[8:, 0] = np.nan  # A regression on seven items fits eight rows exactly.
    fit = fit_ml(PLAIN, [NormalData.of_rows(values)], estimator)
    assert (np.abs(fit.theta - TRUTH) < 3.5 * np.sqrt(fit.covariance.diagonal())).all()
    tests = [
        value for key, value in fit.indices.items() if key.startswith(("chisq", "cfi", "rmsea"))
    ]
    assert np.isnan(tests).all()
