import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import factorscope as fs
from tests.shared import reference, table

PUPILS = fs.datasets.holzinger()
THREE = "visual =~ x1 + x2 + x3\ntextual =~ x4 + x5 + x6\nspeed =~ x7 + x8 + x9"
KEYS = {
    "chisq": "chisq",
    "aic": "aic",
    "bic": "bic",
    "loglik": "logl",
    "df": "df",
    "n_params": "npar",
}
INDICES = {
    "cfi": "cfi",
    "tli": "tli",
    "srmr": "srmr",
    "rmsea": "rmsea",
    "rmsea_lo": "rmsea.ci.lower",
    "rmsea_hi": "rmsea.ci.upper",
}


def simple_q(data):
    return (data.truth.loadings.drop(columns="general", errors="ignore") > 0.35).astype(int)


def rejection_rate(n_studies):
    def p(seed):
        data = fs.simulate(400, n_factors=2, items_per_factor=4, seed=seed)
        fits = {str(o): fs.cfa(data, simple_q(data), orthogonal=o) for o in (True, False)}
        return fs.compare(**fits).tests["p"].item()

    return np.mean([p(seed) < 0.05 for seed in range(n_studies)])


@pytest.mark.parametrize(
    "case",
    [
        "one",
        "oblique",
        "orthogonal",
        "equal_loadings",
        "residual_pair",
        "higher_order",
        "robust",
        "big5",
        "big5_fiml",
        "bifactor",
    ],
)
def test_agrees_with_lavaan(case):
    expected = reference("cfa")[case]
    settings = expected["settings"]
    options = {"orthogonal": "orthogonal" in settings, "robust": "estimator" in settings}
    missing = "listwise" if settings.get("missing") == "listwise" else None
    data = table(expected["data"][:-4])
    fit = fs.cfa(data, expected["syntax"], missing=missing, **options)
    for keys, tolerance in ((KEYS, 0.02), (INDICES, 1e-4)):
        assert_allclose(
            [fit.fit[k] for k in keys], [expected["fit"][k] for k in keys.values()], atol=tolerance
        )
    assert fit.fit.get("chisq_scaled") == pytest.approx(
        expected["fit"].get("chisq.scaled"), abs=0.02
    )
    theirs = (
        pd.DataFrame(expected["parameters"])
        .query("se > 0 or op != '~1'")
        .set_index(["lhs", "op", "rhs"])
    )
    ours = fit.parameters.set_index(["lhs", "op", "rhs"]).loc[theirs.index]
    assert_allclose(ours[["est", "se", "std"]], theirs[["est", "se", "std.all"]], atol=1e-3)
    top = pd.DataFrame(expected["top_modification_indices"])
    assert_allclose(fit.modification_indices["mi"][:5], top["mi"], atol=0.02)
    assert fs.cfa(data, fit.syntax, missing=missing).fit["aic"] == pytest.approx(fit.fit["aic"])


def test_published_figures_and_relations():
    fits = {
        kind: fs.cfa(PUPILS, THREE, variant=kind)
        for kind in ("orthogonal", "one-factor", "higher-order")
    }
    fits |= {"oblique": fs.cfa(PUPILS, THREE), "efa": fs.efa(PUPILS, 3, method="ml")}
    fits["pair"] = fs.cfa(PUPILS, THREE + "; x1 ~~ x9")
    result = fs.compare(**fits)
    assert result.table.loc["oblique", ["chisq", "df", "aic"]].tolist() == pytest.approx(
        [85.306, 24, 7517.49], abs=5e-3
    )
    assert result.table.loc["efa", ["chisq", "df"]].tolist() == pytest.approx(
        [22.897, 12], abs=1e-3
    )
    assert fits["efa"].fit["bic"] == pytest.approx(result.table.loc["efa", "bic"], abs=1e-5)
    tests = result.tests.set_index(["restricted", "general"])
    assert tests.loc[("orthogonal", "oblique"), "chisq"] == pytest.approx(
        153.527 - 85.306, abs=1e-3
    )
    assert tests.loc[("higher-order", "oblique"), "relation"] == "equivalent"
    assert tests.loc[[("oblique", "efa"), ("one-factor", "oblique")], "boundary"].tolist() == [
        False,
        True,
    ]
    assert (
        tests.loc[[("orthogonal", "one-factor"), ("pair", "efa")], "relation"]
        .eq("not nested")
        .all()
    )
    assert tests["p"].notna().equals(tests["relation"] == "nested")


def test_the_scaled_difference_test():
    free, tied = (fs.cfa(PUPILS, THREE, orthogonal=o, robust=True) for o in (False, True))
    lavaan = 55.8996  # lavTestLRT, as in tests/reference.
    assert fs.compare(a=free, b=tied).tests["chisq"].item() == pytest.approx(lavaan, abs=1e-3)


def test_the_difference_test_holds_its_level():
    assert 0.02 <= rejection_rate(300) <= 0.085


@given(st.integers(0, 10**6))
def test_the_fit_ignores_units_and_the_form_of_the_data(seed):
    data = fs.simulate(300, phi=0.3, items_per_factor=4, seed=seed)
    rescaled = data.responses * 10.0 ** np.random.default_rng(seed).integers(-2, 3, 12)
    fit, other = fs.cfa(data, simple_q(data)), fs.cfa(rescaled.cov(), simple_q(data), n_obs=300)
    assert_allclose(other.loadings, fit.loadings, atol=1e-5)
    assert other.fit["loglik"] == pytest.approx(fs.cfa(rescaled, simple_q(data)).fit["loglik"])


def test_criteria_prefer_the_true_model_and_a_variational_fit_carries_over():
    data = fs.simulate(600, phi=0.3, missing=0.05)
    found = fs.vbfa(data, fs.efa(data, 3).to_q())
    three = fs.cfa(data, found)
    result = fs.compare(one=fs.cfa(data, simple_q(data), variant="one-factor"), three=three)
    assert result.table.loc["three", ["delta_aic", "delta_bic"]].tolist() == [0, 0]
    assert (three.recovery["congruence"] > 0.99).all()
    assert np.abs(np.corrcoef(three.scores.T, data.truth.scores.T)[:3, 3:]).max(axis=0).min() > 0.88
    assert (
        fs.compare(three=found, two=fs.vbfa(data, found.q.iloc[:, :2])).table["bic"].idxmin()
        == "three"
    )
    with pytest.raises(fs.DataError, match="only with each other"):
        fs.compare(a=found, b=three)


def test_bifactor_indices_have_their_closed_form_in_any_column_order():
    data = fs.simulate(loading=0.4, general=0.6, items_per_factor=4)
    q = (data.truth.loadings != 0).astype(int)
    first, last = (
        fs.cfa(data.truth.matrix, x, orthogonal=True, n_obs=500).reliability
        for x in (q, q.iloc[:, ::-1])
    )
    assert_allclose(first, last.loc[first.index], atol=1e-4)
    total = 7.2**2 + 3 * 1.6**2 + 12 * 0.48
    expected = [1 - 12 * 0.48 / total, 7.2**2 / total, 0.36 / 0.52, 48 / 66]
    assert_allclose(first.loc["total", ["omega", "omega_h", "ecv", "puc"]], expected, atol=1e-4)
    assert_allclose(
        first.loc["F1", ["omega_h", "h"]], [2.56 / 10.24, 1 / (1 + 0.84 / 0.64)], atol=1e-4
    )
    assert first.loc["F1", "alpha"] == pytest.approx(4 * 0.52 / (1 + 3 * 0.52))


def test_higher_order_is_nested_in_bifactor():
    data = fs.simulate(1500, loading=0.45, general=[0.7, 0.5, 0.3] * 6)
    fits = {
        kind: fs.cfa(data, simple_q(data), variant=kind) for kind in ("higher-order", "bifactor")
    }
    assert fs.compare(**fits).tests[["relation", "df"]].to_numpy().tolist() == [["nested", 15]]


def test_an_inadmissible_fit_is_marked_everywhere():
    matrix = [[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]]
    with pytest.warns(fs.HeywoodWarning, match="negative variance of V1"):
        bad = fs.cfa(matrix, "f =~ V1 + V2 + V3", n_obs=200)
    with pytest.warns(fs.FactorscopeWarning, match="left out of the ranking"):
        result = fs.compare(bad=bad, equal=fs.cfa(matrix, "f =~ a*V1 + a*V2 + a*V3", n_obs=200))
    assert "inadmissible" in repr(bad).splitlines()[0]
    assert "inadmissible" in str(bad.chart().to_dict()["datasets"])
    assert np.isnan(result.table.loc["bad", "bic_weight"]) and result.tests["p"].isna().all()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("f =~ x1 + x2 + x3\n\ng =~ x4 + X55", "Line 3: 'X55'.*Did you mean 'x5'"),
        ("f =~ x1 + x2 + x3\nf ~ x4; x4 ~ f", "circle"),
        ("f =~ x1 + lower(1)*x2", "Line 1"),
        ("f =~ x1 x2", "Line 1: expected names"),
        ("f =~ x1 + x2 +", "found nothing"),
        ("f =~ x1 + x2 + x2", "twice"),
        ("f =~ x1 + g; g =~ x2 + f", "circle"),
        ("f =~ x1 + x2 + x3; g =~ x4 + x5; f ~~ 0*g", "not identified.*g =~ x4, g =~ x5"),
        (-np.ones((9, 1)), 'design="simple"'),
    ],
)
def test_bad_models_say_where(model, message):
    with pytest.raises(fs.DataError, match=message):
        fs.cfa(PUPILS, model)


def test_odd_names_survive_the_syntax():
    data = PUPILS.responses.iloc[:, :4].set_axis(["it's 50%", "=1+1", "a.b[0] # ~", "焦虑"], axis=1)
    fit = fs.cfa(data, np.ones((4, 1)))
    pd.testing.assert_frame_equal(fs.cfa(data, fit.syntax).parameters, fit.parameters)


@pytest.mark.parametrize(
    ("data", "model", "message"),
    [
        (PUPILS, THREE.replace(" + x3", ""), "only a has the items x3"),
        (PUPILS.responses.iloc[2:], THREE, r"different rows \(301 and 299; not in both: 1, 2"),
        (PUPILS.responses.assign(x2=lambda d: 10 - d.x2), THREE, "different answers on x2"),
    ],
)
def test_different_data_are_refused(data, model, message):
    with pytest.raises(fs.DataError, match=message):
        fs.compare(a=fs.cfa(PUPILS, THREE), b=fs.cfa(data, model))
