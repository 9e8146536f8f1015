import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import factorscope as fs
from factorscope.core.exploratory.matching import assign, congruence
from factorscope.core.exploratory.rotation import ROTATE
from tests.shared import frame, reference
from tests.synthetic import draw, implied, ordinal, simple_structure, with_holes

LOADINGS = simple_structure([5, 5, 5], np.array([0.70, 0.68, 0.72]))
PHI = np.array([[1, 0.6, 0.1], [0.6, 1, 0.35], [0.1, 0.35, 1]])
TRUTH = implied(LOADINGS, PHI)


def assert_same_factors(fit, loadings, phi, tolerance):
    order = assign(congruence(loadings, fit.loadings.to_numpy()[None]))[0]
    assert_allclose(fit.loadings.to_numpy() @ order, loadings, atol=tolerance)
    assert_allclose(order.T @ fit.phi.to_numpy() @ order, phi, atol=tolerance)


@pytest.mark.parametrize(
    "case", ["varimax", "quartimax", "oblimin", "geomin", "promax", "bifactor", "minres_oblimin"]
)
def test_agrees_with_psych(bfi25, case):
    expected = reference("efa_bfi25")[case]
    fit = fs.efa(bfi25, 5, **{key: expected["settings"][key] for key in ("method", "rotation")})
    assert_same_factors(fit, frame(expected["loadings"]).to_numpy(), expected["phi"], 3e-3)
    assert_allclose(fit.uniquenesses, expected["uniquenesses"], atol=3e-3)
    assert fit.fit["rmsea"] == pytest.approx(expected["fit"]["rmsea"], abs=5e-4)


@pytest.mark.parametrize("method", ["minres", "ml", "pa"])
def test_recovers_a_population_exactly(method):
    fit = fs.efa(TRUTH, 3, method=method, n_obs=500)
    assert_same_factors(fit, LOADINGS, PHI, 1e-5)
    assert fit.fit["chisq"] < 1e-6
    assert_allclose(
        fs.efa(implied(simple_structure([6])), 1, method=method).loadings, 0.7, atol=1e-6
    )


@given(
    st.integers(0, 10**6), st.sampled_from(list(ROTATE)), st.sampled_from(["pca", "minres", "ml"])
)
def test_rotation_changes_nothing_but_the_axes(seed, rotation, method):
    data = draw(TRUTH, 400, seed)
    plain, fit = (fs.efa(data, 3, method=method, rotation=r) for r in ("none", rotation))
    assert_allclose(fit.structure, fit.loadings @ fit.phi, atol=1e-10)
    assert_allclose(fit.residuals, plain.residuals, atol=1e-9)
    assert_allclose(fit.communalities, (plain.loadings**2).sum(axis=1), atol=1e-9)
    assert fit.fit == pytest.approx(plain.fit, abs=1e-6)
    assert_allclose(fit.scores.cov(), fit.phi, atol=1e-6)
    assert (fit.loadings.sum() > 0).all()
    assert fit.variance.iloc[int(rotation == "bifactor") :].is_monotonic_decreasing
    assert (np.diag(fit.structure.T.to_numpy() @ fit.weights.to_numpy()) > 0.5).all()


def test_principal_axes_equal_the_plain_iteration(bfi):
    matrix = bfi.responses.corr().to_numpy().copy()
    for _ in range(300):
        values, vectors = np.linalg.eigh(matrix)
        np.fill_diagonal(matrix, vectors[:, -5:] ** 2 @ values[-5:])
    assert_allclose(fs.efa(bfi, 5, method="pa").communalities, matrix.diagonal(), atol=1e-6)


@pytest.mark.parametrize("method", ["minres", "ml"])
def test_a_heywood_case_is_named(method):
    with pytest.warns(fs.HeywoodWarning, match="V1"):
        fit = fs.efa([[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]], 1, method=method, n_obs=100)
    assert fit.heywood == ["V1"]
    assert fit.communalities["V1"] == pytest.approx(0.995, abs=1e-6)
    assert_allclose(fit.communalities + fit.uniquenesses, 1)
    assert_allclose(fit.communalities, fit.loadings["F1"] ** 2)


@pytest.mark.parametrize("method", ["pca", "minres", "ml", "pa"])
@pytest.mark.parametrize(
    "options", [{"cor": "spearman"}, {"cor": "polychoric"}, {"missing": "fiml"}]
)
def test_every_method_takes_every_correlation_through_resampling(method, options):
    data = with_holes(ordinal(draw(TRUTH, 700)), 0.05)
    result = fs.comparability(data, 3, n_splits=6, method=method, **options)
    assert result.floor() == 3
    assert (result.hierarchy.boot_edges(6).edges["n_ok"] == 6).all()
    has_p = method != "pca" and options.get("cor") != "polychoric"
    assert ("p" in result.hierarchy.fit) == has_p
