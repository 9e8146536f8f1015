"""The choice of estimator, covariates, scores, and data that need a word of warning."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

import factorscope as fs
from tests.analyses.test_cfa import THREE

PUPILS = fs.datasets.holzinger()
TWO = "f =~ a + b + c + d; g =~ e + h + i + j"
LOADINGS = np.kron(np.eye(2), [[0.8], [0.7], [-0.6], [0.7]])
PHI = np.array([[1, 0.4], [0.4, 1]])


def simulate(n, cuts=None, seed=0):
    """Return answers, and the factors behind them."""
    rng = np.random.default_rng(seed)
    factors = rng.multivariate_normal([0, 0], PHI, n)
    values = factors @ LOADINGS.T + rng.normal(size=(n, 8)) * np.sqrt(1 - (LOADINGS**2).sum(1))
    if cuts is not None:
        values = np.digitize(values, cuts) + 1.0
    return pd.DataFrame(values, columns=list("abcdehij")), factors


ORDINAL = simulate(3000, [0, 0.7, 1.3])[0]


@pytest.mark.parametrize(
    ("options", "in_force"),
    [
        ({}, ("wlsmv", "pairwise")),
        ({"missing": "listwise"}, ("wlsmv", "listwise")),
        ({"missing": "fiml"}, ("ml", "fiml")),
        ({"estimator": "ml"}, ("ml", "fiml")),
        ({"robust": True}, ("mlm", "listwise")),
        ({"robust": True, "missing": "fiml"}, ("mlr", "fiml")),
    ],
)
def test_the_options_settle_the_estimator(options, in_force):
    fit = fs.cfa(ORDINAL, TWO, **options)
    assert (fit.estimator, fit.spec.missing) == in_force


def test_auto_takes_ml_for_five_categories_matrices_and_regressions():
    assert fs.cfa(simulate(300, [-1, -0.3, 0.3, 1])[0], TWO).estimator == "ml"
    assert fs.cfa(ORDINAL.corr(), TWO, n_obs=3000).estimator == "ml"
    fit = fs.cfa(ORDINAL, TWO + "; g ~ f")
    assert fit.estimator == "ml" and "treated as continuous" in fit.notes[-1]


@pytest.mark.parametrize(
    ("data", "model", "options", "message"),
    [
        (ORDINAL, TWO, {"estimator": "mlm", "missing": "fiml"}, 'MLM cannot.*"mlr"'),
        (ORDINAL, TWO, {"estimator": "wlsmv", "missing": "fiml"}, "WLSMV cannot"),
        (ORDINAL, TWO + "; g ~ f", {"estimator": "wlsmv"}, "regressions"),
        (ORDINAL, TWO + "; a ~~ 0.3*a", {"estimator": "wlsmv"}, "residual variance"),
        (ORDINAL, TWO + "; a | 0*t1", {"estimator": "ml"}, "no thresholds"),
        (ORDINAL, TWO + "; a | 0*t4", {}, "no threshold a"),
        (ORDINAL.corr(), TWO, {"estimator": "wlsmv", "n_obs": 99}, "needs respondents"),
        (PUPILS, THREE, {"estimator": "wlsmv"}, "categories"),
        (PUPILS, THREE, {"missing": "pairwise"}, '"wlsmv"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_fitted_says_why(data, model, options, message):
    with pytest.raises(fs.DataError, match=message):
        fs.cfa(data, model, **options)


def test_wlsmv_recovers_the_latent_responses():
    fit = fs.cfa(ORDINAL, TWO)
    assert_allclose(fit.loadings, LOADINGS, atol=0.05)
    assert_allclose(fit.parameters.query("op == '|'")["est"], [0, 0.7, 1.3] * 8, atol=0.09)
    assert fit.residuals.abs().max(axis=None) < 0.07 and "aic" not in fit.fit
    assert "scaled χ²" in repr(fit) and "WLSMV" in repr(fit)


def test_categorical_omega_is_the_correlation_of_parallel_sums():
    rng = np.random.default_rng(1)
    loadings = np.abs(LOADINGS[:4, 0])
    common = rng.normal(size=(50_000, 1)) * loadings
    first, second = common + rng.normal(size=(2, 50_000, 4)) * np.sqrt(1 - loadings**2) > 0.5
    fit = fs.cfa(pd.DataFrame(first, columns=list("abcd")), "f =~ a + b + c + d")
    retest = np.corrcoef(first.sum(axis=1), second.sum(axis=1))[0, 1]
    assert fit.reliability.loc["f", "omega"] == pytest.approx(retest, abs=0.01)


@pytest.mark.parametrize("cuts", [None, [0, 0.7, 1.3]])
def test_new_people_score_as_well_as_the_determinacy_says(cuts):
    data, (new, factors) = simulate(3000, cuts)[0], simulate(5000, cuts, seed=1)
    fit = fs.cfa(data, TWO)
    found = fit.predict(new.iloc[:, ::-1]).corrwith(pd.DataFrame(factors, columns=["f", "g"]))
    assert_allclose(found, fit.determinacy, atol=0.02)
    assert_allclose(fit.predict(data), fit.scores)
    new.iloc[0], new.iloc[1, 0] = np.nan, np.nan
    assert fit.predict(new[:2])["f"].isna().tolist() == [True, False]


@pytest.mark.parametrize("estimator", ["ml", "mlm", "mlr", "wlsmv"])
def test_a_planted_cross_loading_has_the_largest_modification_index(estimator):
    data, factors = simulate(2000)
    data["a"] += 0.5 * factors[:, 1]
    fit = fs.cfa(data.apply(np.digitize, bins=[-1, 0, 1]), TWO, estimator=estimator)
    assert fit.modification_indices.iloc[0, :3].tolist() == ["g", "=~", "a"]


def test_the_parameter_table_has_wald_tests_and_intervals():
    free = fs.cfa(PUPILS, THREE).parameters.query("se > 0")
    assert_allclose(free["p"], 2 * norm.sf(abs(free["est"] / free["se"])))
    assert_allclose(free["hi"] - free["lo"], 2 * 1.959964 * free["se"], rtol=1e-6)


def test_standardised_errors_do_not_depend_on_how_a_factor_is_scaled():
    marked = fs.cfa(PUPILS, THREE.replace("=~ ", "=~ 1*")).parameters
    columns = ["std", "std_se"]
    assert_allclose(marked[columns], fs.cfa(PUPILS, THREE).parameters[columns], atol=1e-5)


def test_a_text_covariate_is_coded_and_rows_without_it_are_counted():
    data, factors = simulate(500)
    arm = pd.Series(np.where(factors[:, 0] + data["j"] > 0, "treated", "control")).mask(
        data.index < 7
    )
    model = TWO + "; f + g ~ arm"
    fit = fs.cfa(fs.Dataset(data, extra=arm.to_frame("arm"), missing_codes=[0]), model)
    assert fit.notes == [
        "Left out 7 rows with a missing covariate.",
        "arm is coded 0 for control and 1 for treated.",
    ]
    coded = fs.cfa(data.assign(arm=arm == "treated")[7:], model)
    assert_allclose(fit.parameters["est"], coded.parameters["est"])
    assert_allclose(fit.predict(data.assign(arm=arm)), fit.scores)
    assert fit.scores["f"].isna().sum() == 7 and fit.loadings.shape == (8, 2)
    with pytest.raises(fs.DataError, match="arm is text with 3 values"):
        fs.cfa(data.assign(arm=arm.fillna("other")), model)


def test_a_regression_among_factors_changes_no_reliability():
    plain, paths = fs.cfa(PUPILS, THREE), fs.cfa(PUPILS, THREE + "; speed ~ visual + textual")
    assert_allclose(paths.reliability, plain.reliability, atol=1e-5)
    assert fs.compare(a=plain, b=paths).tests["relation"].item() == "equivalent"


def test_a_covariate_is_tested_by_fixing_its_effect():
    free, zero = (fs.cfa(PUPILS, f"{THREE}; visual ~ {term}") for term in ("ageyr", "0*ageyr"))
    [test] = fs.compare(zero=zero, free=free).tests.itertuples()
    assert (test.relation, test.df) == ("nested", 1)
    with pytest.raises(fs.DataError, match=r"0\*ageyr"):
        fs.compare(none=fs.cfa(PUPILS, THREE), free=free)


def test_ordinal_fits_compare_without_a_likelihood():
    fits = {
        "two": fs.cfa(ORDINAL, TWO),
        "orthogonal": fs.cfa(ORDINAL.iloc[:, ::-1], TWO, orthogonal=True),
        "other": fs.cfa(ORDINAL, "f =~ a + b + c + e; g =~ d + h + i + j; f ~~ 0*g; a ~~ d"),
        "efa": fs.efa(ORDINAL, 2, method="wlsmv"),
    }
    result = fs.compare(**fits)
    tests = result.tests.set_index(["restricted", "general"])
    assert tests.loc[("two", "efa"), "df"] == 6 and tests.loc[("two", "efa"), "p"] > 0.01
    same_order = fs.compare(a=fs.cfa(ORDINAL, TWO, orthogonal=True), b=fits["two"]).tests
    assert tests.loc[("orthogonal", "two"), "chisq"] == pytest.approx(same_order["chisq"][0], 1e-4)
    efa = result.table.loc["efa", "chisq_scaled"]
    assert efa == pytest.approx(fits["efa"].fit["chisq_scaled"], 1e-3)
    assert "aic" not in result.table and "no AIC or BIC" in repr(result)
    with pytest.raises(fs.DataError, match="different estimators"):
        fs.compare(a=fits["two"], b=fs.cfa(ORDINAL, TWO, estimator="ml"))


@pytest.mark.parametrize("estimator", ["ml", "mlr"])
def test_items_never_observed_together_are_fitted_by_fiml(estimator):
    data = simulate(4000)[0]
    data.loc[:1999, "a"], data.loc[2000:, "b"] = np.nan, np.nan
    fit = fs.cfa(data, TWO, estimator=estimator)
    assert_allclose(fit.loadings, LOADINGS, atol=0.04)
    assert fit.fit["df"] == 18 and fit.fit["p"] > 0.01
    assert np.isnan(fit.residuals.loc["a", "b"]) and "never observed together" in fit.notes[0]
    assert fit.reliability["omega"].notna().all() and fit.scores.notna().all(axis=None)
    with pytest.raises(fs.DataError, match=r"not identified.*never observed together"):
        fs.cfa(data, TWO + "; a ~~ b")


@pytest.mark.filterwarnings("ignore::factorscope.FactorscopeWarning")
def test_thin_ordinal_data_are_named():
    data = simulate(14, [0, 0.7, 1.3], seed=2)[0]
    data["a"] = data["a"].replace(2, 1)
    notes = " ".join(fs.cfa(data, TWO).notes)
    for words in ("Nobody answered 2 on a", "Fewer than 5", "few for the weights", "not positive"):
        assert words in notes
