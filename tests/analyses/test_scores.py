"""Scores after a fit to correlations that are not those of the answers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import factorscope as fs
from factorscope.core.correlation.polychoric import attenuation
from tests.shared import table
from tests.synthetic import draw, implied, ordinal, simple_structure, with_holes

TRUTH = implied(simple_structure([5, 5]), np.array([[1, 0.4], [0.4, 1]]))
pytestmark = pytest.mark.filterwarnings("ignore::factorscope.FactorscopeWarning")


@given(
    st.integers(0, 1000),
    st.sampled_from(["polychoric", "spearman"]),
    st.sampled_from(["pca", "minres", "ml"]),
    st.sampled_from([0, 0.1]),
)
def test_scores_correlate_as_phi(seed, cor, method, holes):
    data = with_holes(ordinal(draw(TRUTH, 300, seed), (0, 0.6, 1.2)), holes, seed)
    fit = fs.efa(data, 2, cor=cor, method=method)
    assert_allclose(fit.scores.cov(), fit.phi, atol=1e-8)
    assert_allclose(fit.predict(data.iloc[:3]), fit.scores.iloc[:3], atol=1e-10)
    whole = data.dropna()
    by_hand = (whole - data.mean()) / data.std() @ fit.weights
    assert_allclose(by_hand, fit.scores.loc[whole.index], atol=1e-10)


def test_scores_of_ability_items():
    data = table("ability16")
    fit = fs.efa(data, 4, cor="polychoric")
    assert_allclose(fit.scores.cov(), fit.phi, atol=1e-8)
    for method in ("pca", "minres"):
        scores = fs.ackwards(data, 4, cor="polychoric", method=method).scores
        for k in range(1, 5):
            assert_allclose(scores.filter(like=f"m{k}").cov(), np.eye(k), atol=1e-8)


@pytest.mark.parametrize("cor", ["polychoric", "pearson"])
def test_scores_from_a_smoothed_matrix_measure_the_factors(cor):
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((200, 2))
    data = factors @ simple_structure([8, 8], 0.8).T + 0.6 * rng.standard_normal((200, 16))
    if cor == "polychoric":
        data = 1.0 * (data > np.tile(np.linspace(-1.5, 1.5, 8), 2))
    else:
        data[12:, [0, 1, 9]] = np.nan
    fit = fs.efa(data, 2, cor=cor)
    assert any("smoothed" in note for note in fit.notes)
    assert np.abs(np.corrcoef(fit.scores.T, factors.T)[:2, 2:]).max(axis=1).min() > 0.85


def test_attenuation_of_a_binary_item_is_the_biserial_ratio():
    expected = stats.norm.pdf(stats.norm.ppf(0.2)) / np.sqrt(0.2 * 0.8)
    assert attenuation(np.array([3, 3, 3, 3, 7, np.nan]), np.ones(6)) == pytest.approx(expected)


@pytest.mark.parametrize("cor", ["spearman", "polychoric"])
@pytest.mark.parametrize("method", ["pca", "minres"])
def test_stability_scores_by_the_same_rule(cor, method):
    data = ordinal(draw(TRUTH, 400), (0, 0.6, 1.2))
    options = {"cor": cor, "method": method, "rotation": "oblimin"}
    result, reference = fs.score_stability(data, 2, n_boot=4, **options), fs.efa(data, 2, **options)
    scores = []
    for counts in result.study.case_weights(range(4)).astype(int):
        fit = fs.efa(data.iloc[np.repeat(np.arange(400), counts)], 2, **options)
        same = (fit.loadings.T @ reference.loadings["F1"]).idxmax()
        scores.append(stats.zscore(fit.predict(data)[same], ddof=1))
    summary = result.summary("F1")
    assert_allclose(summary["score"], reference.scores["F1"], atol=1e-9)
    assert_allclose(summary["mean"], pd.DataFrame(scores).mean(), atol=1e-5)
