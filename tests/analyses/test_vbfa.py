import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import factorscope as fs
from factorscope.core.variational import fixed_point, glasso
from tests.shared import frame, reference, table

DATA = fs.simulate(800, cross_loading=0.3, phi=0.4)
Q = fs.q_from_anchors(
    DATA, {"F1": ["y1", "y2"], "F2": ["y7", "y8"], "F3": ["y13", "y14"]}, design="anchor-zero"
)
CASES = [
    "anchor_zero",
    "anchor_only",
    "orthogonal",
    "fixed_spike",
    "local_dependence",
    "bifactor",
]
KEYS = {"n_params": "t", "n_params_soft": "t_S", "aic": "AIC", "bic": "BIC", "bic_soft": "BIC_S"}


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_vbpm(case):
    expected = reference("vbfa")[case]
    fit = fs.vbfa(
        table(expected["data"][:-4]), frame(expected["q"]), **(expected["settings"] or {})
    )
    assert fit.converged
    for name in ("loadings", "pip", "phi"):
        assert_allclose(getattr(fit, name), frame(expected[name]), atol=1e-3)
    assert_allclose(np.diag(fit.residual_covariance), expected["residual_variances"], atol=1e-3)
    assert_allclose(fit.scores.iloc[:5], expected["first_scores"], atol=1e-3)
    assert_allclose(
        [fit.fit[key] for key in KEYS], [expected["fit"][key] for key in KEYS.values()], atol=0.1
    )
    for key in ("rmsea", "srmr", "cfi", "tli"):
        assert fit.fit[key] == pytest.approx(expected["fit"][key.upper()], abs=1e-4)
    assert fit.elbo == pytest.approx(expected["fit"]["ELBO"], abs=0.1)
    if case == "local_dependence":
        assert_allclose(fit.residual_precision, frame(expected["residual_precision"]), atol=1e-3)
        planted = {(1, 14), (2, 7), (3, 4), (8, 13), (9, 10), (15, 16)}
        assert {
            (int(e.first[1:]), int(e.second[1:])) for e in fit.residual_edges()[:3].itertuples()
        } <= planted


def test_the_sweep_agrees_with_vbpm():
    result = fs.pefa(table("sim18"), table("sim18_q", index_col=0)[["F1", "F2"]], 2, 5)
    expected = pd.DataFrame(reference("pefa_sim18")["sweep"])
    assert_allclose(result.table["elbo"], expected["ELBO"], atol=0.2)
    assert_allclose(result.table["bic"], expected["BIC"], atol=1)
    assert_allclose(result.transitions["elbo_gain"], expected["ELBO"].diff()[1:], atol=0.4)


def test_recovers_the_true_structure():
    fit = fs.vbfa(DATA, Q)
    assert (fit.to_q() == (DATA.truth.loadings != 0)).all(axis=None)
    assert fit.recovery["rmse"].max() < 0.04
    sweep = fs.pefa(DATA, Q, 3, 4)
    assert sweep.table["elbo"].idxmax() == 3
    assert sweep.transitions.loc[0, "congruence_min"] > 0.99
    assert_allclose(
        fs.vbfa(DATA.responses.corr(), Q.iloc[::-1], n_obs=800).loadings, fit.loadings, atol=1e-5
    )


@given(st.integers(0, 10**6), st.integers(2, 3))
def test_extrapolation_ends_where_the_plain_iteration_does(seed, k):
    data = fs.simulate(200, cross_loading=0.3, phi=0.3, seed=seed)
    fast = fs.vbfa(data, Q.iloc[:, :k])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fixed_point, "_NEAR", 0)
        assert_allclose(fast.loadings, fs.vbfa(data, Q.iloc[:, :k]).loadings, atol=1e-3)


def test_two_anchors_hold_a_factor_of_many_items():
    for seed in range(3):
        data = fs.simulate(300, n_factors=8, items_per_factor=35, loading=0.8, phi=0, seed=seed)
        fit = fs.vbfa(data, fs.q_from_loadings(data.truth.loadings, design="anchor-only"))
        assert_allclose(fit.loadings, data.truth.loadings, atol=0.2)


def test_residual_edges_with_holes_and_exact_zeros():
    pairs = {("y3", "y9"): 0.3, ("y4", "y15"): 0.3}
    data = fs.simulate(800, residual_pairs=pairs, missing=0.1, mechanism="mar")
    qe = pd.DataFrame(-1, Q.index, Q.index)
    qe.loc["y4", "y15"] = qe.loc["y15", "y4"] = 0
    fit = fs.vbfa(data, Q, ld=True, qe=qe.iloc[::-1])
    assert fit.residual_edges().loc[0, ["first", "second"]].tolist() == ["y3", "y9"]
    assert fit.residual_precision.loc["y4", "y15"] == 0


@pytest.mark.parametrize(("n", "k", "length", "missing"), [(3000, 5, 24, 0), (3000, 5, 6, 0.15)])
def test_residual_edges_do_not_swallow_long_scales(n, k, length, missing):
    design = {"n_factors": k, "items_per_factor": length, "loading": 0.6, "phi": 0.3}
    data = fs.simulate(n, residual_pairs={("y3", "y4"): 0.25}, missing=missing, **design)
    fit = fs.vbfa(data, fs.q_from_loadings(data.truth.loadings), ld=True)
    assert_allclose(fit.loadings, data.truth.loadings, atol=0.12)
    assert fit.residual_edges().loc[0, ["first", "second"]].tolist() == ["y3", "y4"]
    assert len(fit.residual_edges()) < 10


def test_more_edges_than_items_get_a_warning(bfi):
    with pytest.warns(fs.FactorscopeWarning, match="can stand in for a factor"):
        fs.vbfa(bfi, fs.ackwards(bfi, 3).to_q(3), ld=True)


@pytest.mark.parametrize("direct", [0, 400])
def test_glasso_meets_its_optimality_conditions(direct, monkeypatch):
    monkeypatch.setattr(glasso, "_DIRECT", direct)
    matrix, penalty = DATA.responses.corr().to_numpy(), np.full((18, 18), 0.05)
    precision = glasso.glasso(matrix, penalty, np.eye(18), 1e-9)
    slope = np.linalg.inv(precision) - matrix
    assert_allclose(slope[precision != 0], 0.05 * np.sign(precision[precision != 0]), atol=1e-7)
    assert np.abs(slope).max() <= 0.05 + 1e-7 and (precision == 0).any()


def test_counts():
    fit = fs.vbfa(DATA, Q)
    assert (
        fit.fit_stats(0)["n_params"]
        > fit.fit["n_params"]
        == fit.fit_stats(rank_adjust=True)["n_params"]
    )
    with pytest.warns(fs.FactorscopeWarning, match="not identified"):
        free = fs.vbfa(DATA, np.tril(np.ones((18, 3))))
    assert free.fit["n_params"] - free.fit_stats(rank_adjust=True)["n_params"] == 3


@pytest.mark.parametrize(
    ("q", "options"),
    [
        (np.ones((6, 6)), {}),
        (np.ones((18, 2)), {}),
        (np.ones((18, 2)), {"orthogonal": True}),
        (np.tril(np.ones((18, 3))), {}),
        (np.ones((2, 1)), {}),
    ],
)
def test_an_unidentified_design_shows_no_fit(q, options):
    with pytest.warns(fs.FactorscopeWarning) as caught:
        fit = fs.vbfa(DATA.responses.iloc[:, : len(q)], q, **options)
    assert fit.status == "not identified" and "not identified" in str(caught[0].message)
    assert np.isnan([fit.fit[key] for key in ("chisq", "df", "rmsea", "cfi", "bic")]).all()
    assert "χ²" not in repr(fit) and "RMSEA" not in repr(fit)


def test_an_echelon_design_is_identified_if_orthogonal():
    fit = fs.vbfa(DATA, np.tril(np.ones((18, 3))), orthogonal=True)
    assert fit.status == "ok" and fit.fit["df"] == fs.efa(DATA, 3, method="ml").fit["df"]


def test_a_singular_matrix_has_no_chi_square():
    data = fs.simulate(40, items_per_factor=20)
    fit = fs.vbfa(data, fs.q_from_loadings(data.truth.loadings))
    assert np.isnan(fit.fit["chisq"]) and "nan" not in repr(fit)


def test_an_empty_row_gets_no_scores():
    scores = fs.vbfa(DATA.responses.mask(np.arange(800)[:, None] == [5] * 18), Q).scores
    assert scores.isna().any(axis=1).tolist() == [i == 5 for i in range(800)]


@pytest.mark.parametrize(
    ("q", "options", "message"),
    [
        (Q.to_numpy()[1:], {}, "17 rows for 18 items"),
        (Q.iloc[1:], {}, "no row for y1"),
        (Q.rename(index={"y1": "Y1"}), {}, "Did you mean 'y1'"),
        (Q.replace(0, 2), {}, "unknown code 2 at y1, F2"),
        (Q.assign(F2=0), {}, "F2 of q is all zero"),
        (Q, {"ld": True, "qe": -np.tri(18)}, "asymmetric: y1 with y2"),
        (Q, {"v0": 0}, "v0"),
    ],
)
def test_bad_designs_say_which(q, options, message):
    with pytest.raises(fs.DataError, match=message):
        fs.vbfa(DATA, q, **options)
