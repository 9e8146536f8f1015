"""Correlations and exploratory analyses against R's values for the bundled data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import factorscope as fs
from tests.reference.values import PSYCH, tables

EXACT = 1e-6  # Closed forms: the files keep eight digits.
ITERATED = 1e-4  # R's optimisers and rotations stop about here.
# psych stops its search for the uniquenesses early, at optim's default precision.
TOLERANCE = {"pca": ITERATED, "minres": 5e-4, "ml": 5e-4}


def signed_order(ours, theirs):
    """Return the matrix that gives our factors R's order and signs."""
    ours, theirs = (np.asarray(x) / np.linalg.norm(x, axis=0) for x in (ours, theirs))
    cosines = ours.T @ theirs
    return np.sign(cosines) * (np.abs(cosines) == np.abs(cosines).max(axis=0))


@pytest.mark.parametrize("name", PSYCH["correlations"])
def test_correlations(name):
    case = PSYCH["correlations"][name]
    matrix = fs.correlations(tables()[case["data"]], **case["options"]).matrix.to_numpy()
    tolerance = EXACT if name in ("pearson", "listwise", "spearman") else ITERATED
    assert_allclose(matrix[np.triu_indices(len(matrix), 1)], case["r"], atol=tolerance)


def test_kmo_and_bartlett():
    check, expected = fs.check_items(tables()["complete"]), PSYCH["adequacy"]
    assert check.kmo == pytest.approx(expected["kmo"], abs=EXACT)
    assert_allclose(check.items["kmo"], expected["items"], atol=EXACT)
    for key in ("chisq", "df"):
        assert check.bartlett[key] == pytest.approx(expected["bartlett"][key], rel=EXACT)


@pytest.mark.parametrize("name", PSYCH["efa"])
def test_exploratory_fits(name):
    case = PSYCH["efa"][name]
    fit = fs.efa(tables()[case["data"]], **case["options"])
    order, tolerance = signed_order(fit.loadings, case["loadings"]), TOLERANCE[fit.spec.method]
    assert_allclose(fit.loadings @ order, case["loadings"], atol=tolerance)
    assert_allclose(order.T @ fit.phi.to_numpy() @ order, case["phi"], atol=tolerance)
    assert_allclose(fit.weights @ order, case["weights"], atol=tolerance)
    # A score adds up the errors of its weights.
    assert_allclose(fit.scores.iloc[:3] @ order, case["scores"], atol=3 * tolerance)
    expected = dict(case["fit"] or {})
    if expected:  # psych's RMSEA divides chi-square by n, and ours by n - 1.
        n = fit.n_obs
        expected["rmsea"] = np.sqrt(expected["rmsea"] ** 2 * n / (n - 1) + 1 / (n - 1) ** 2)
    for key, value in expected.items():
        assert fit.fit[key] == pytest.approx(value, rel=ITERATED, abs=ITERATED), key


@pytest.mark.parametrize("method", PSYCH["hierarchy"])
def test_a_hierarchy_s_edges_are_its_score_correlations(method):
    case, ours = PSYCH["hierarchy"][method], fs.ackwards(tables()["complete"], 4, method=method)
    loadings, order = np.array(case["loadings"]), np.zeros((10, 10))
    for level in np.split(np.arange(10), [1, 3, 6]):
        order[np.ix_(level, level)] = signed_order(ours.loadings.iloc[:, level], loadings[:, level])
    assert_allclose(ours.loadings @ order, loadings, atol=TOLERANCE[method])
    source, target = (ours.edges[end].map(ours.factors.index) for end in ("source", "target"))
    expected = (order @ case["r"] @ order.T)[source, target]
    assert_allclose(ours.edges["r"], expected, atol=TOLERANCE[method])


def test_retention_criteria():
    criteria = ["pa_pc", "pa_fa", "map", "vss"]
    table = fs.suggest_k(tables()["complete"], 6, criteria=criteria, n_iter=20).table
    for column, expected in PSYCH["retention"].items():
        tolerance = EXACT if column in ("eigenvalue", "map") else ITERATED
        assert_allclose(table[column], expected, atol=tolerance, err_msg=column)
