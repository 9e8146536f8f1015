import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import mannwhitneyu

import factorscope as fs
from factorscope.core.correlation.nulls import wishart_nulls
from factorscope.core.exploratory.populations import ComparisonData
from tests.shared import reference, table, unavailable
from tests.synthetic import draw, implied, ordinal, simple_structure

THREE = draw(implied(simple_structure([5, 5, 5])), 500)


def test_agrees_with_the_peers(bfi25):
    expected, result = reference("retention_bfi25"), fs.suggest_k(bfi25, n_iter=1000)
    assert list(result.suggested.values())[:5] == [5, 6, 5, 4, 5]
    exact = {"eigenvalue": "eigenvalues", "fa_eigenvalue": "fa_eigenvalues"}
    for column in ("eigenvalue", "fa_eigenvalue", "map", "vss1", "vss2"):
        assert_allclose(result.table[column], expected[exact.get(column, column)], atol=1e-4)
    for column in ("pa_pc", "pa_fa"):
        assert_allclose(result.table[column], expected[f"{column}_95_of_1000_draws"], atol=0.02)
    rmsr = reference("comparison_data")["responses"]["median_rmsr"]
    assert_allclose(result.table["cd_rmsr"], rmsr[0], atol=0.015)


def test_embeddings_agree_with_the_peer():
    vectors = fs.Embeddings(table("ipip50_embeddings", index_col=0))
    result = fs.comparison_data(vectors, alpha=0.3)
    rmsr = reference("comparison_data")["embeddings"]["median_rmsr"]
    assert_allclose(result.table["median_rmsr"], rmsr[0], atol=0.015)
    assert "at least 10" in repr(result) and "dimensions" in result.notes[0]
    assert "p" not in fs.efa(vectors, 5).fit


@pytest.mark.parametrize("cor", ["pearson", "spearman", "polychoric"])
def test_finds_a_known_number(cor):
    found = fs.suggest_k(ordinal(THREE), 5, cor=cor, n_iter=50).suggested
    assert [found[name] for name in ("pa_pc", "pa_fa", "map", "cd")] == [3] * 4


def test_zero_is_an_answer_and_the_limit_is_a_lower_bound():
    assert fs.suggest_k(draw(np.eye(10), 300), criteria=["pa_pc", "map"]).range == (0, 0)
    assert "at least 2" in repr(fs.suggest_k(THREE, 2, criteria="pa_pc"))


def test_a_close_call_is_seeded_and_called_close():
    matrix = implied(simple_structure([5, 5, 2], np.array([0.7, 0.7, 0.48])))
    first, second = (fs.suggest_k(matrix, n_obs=300, criteria="pa_pc") for _ in range(2))
    assert first.table.equals(second.table)
    assert "factor 3 is a close call" in first.notes[0]


def test_a_matrix_says_what_it_leaves_out():
    result = fs.suggest_k(THREE.corr(), n_obs=500, n_iter=20)
    assert "cd" not in result.suggested
    assert "Comparison data left out" in repr(result)
    assert "pass n_obs" in repr(fs.suggest_k(THREE.corr()))


@pytest.mark.parametrize("n", [6, 50])
def test_null_correlations_have_their_known_variance(n):
    nulls = wishart_nulls(10, n, 0, range(2000))
    assert (nulls[:, *np.triu_indices(10, 1)] ** 2).mean() == pytest.approx(1 / (n - 1), rel=0.02)


def test_populations_keep_the_margins_and_reach_the_target():
    data = ordinal(THREE, (0, 1, 2))
    design = ComparisonData(data.to_numpy(), data.corr().to_numpy(), 1, 10_000, 0)
    population = design.population(3)
    shares = np.unique(population[0], return_counts=True)[1] / 10_000
    assert_allclose(shares, data.x1.value_counts(normalize=True).sort_index())
    assert_allclose(np.corrcoef(population), data.corr() - fs.efa(data, 3).residuals, atol=0.005)


def test_the_rule_is_mann_whitney_and_needs_alpha():
    result = fs.comparison_data(THREE, n_samples=100, n_pop=400, alpha=0.3)
    tests = [
        mannwhitneyu(result.rmsr[k + 1], result.rmsr[k], alternative="less") for k in range(1, 5)
    ]
    assert result.n_factors == 1 + np.cumprod([test.pvalue < 0.3 for test in tests]).sum()
    assert fs.comparison_data(THREE, 2, n_samples=5).n_factors is None


def test_embed_with_the_real_model(bfi):
    try:
        vectors = fs.embed(bfi)
    except ImportError as error:
        unavailable(str(error))
    assert vectors.vectors.shape == (25, 384)
    assert fs.correlations(vectors).matrix["N1"].drop("N1").idxmax() == "N2"
    assert "Get angry easily" in fs.ackwards(vectors, 3).top_items()["label"].tolist()
