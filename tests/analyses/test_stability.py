import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats

import factorscope as fs
from factorscope.analyses import stability
from factorscope.analyses.sample import Sample
from factorscope.core.ranks import doubled_ranks, place_counts, rank_correlations, times_within
from tests.synthetic import draw, implied, ordinal, simple_structure, with_holes

TRUTH = implied(simple_structure([5, 4]), np.array([[1, 0.3], [0.3, 1]]))
DATA = draw(TRUTH, 150).rename(index=lambda i: f"p{i}")
TWINS = pd.concat([ordinal(DATA), ordinal(DATA).iloc[:1].rename(index={"p0": "twin"})])


@given(st.integers(0, 10**6), st.integers(1, 12))
def test_ranks_with_ties_match_scipy(seed, places):
    scores = np.random.default_rng(seed).integers(0, 6, (4, 12)).astype(float)
    ranks = doubled_ranks(scores)
    assert_allclose(ranks / 2, stats.rankdata(-scores, axis=1))
    assert_allclose(
        rank_correlations(ranks, ranks[0]), stats.spearmanr(scores, axis=1)[0][0], atol=1e-12
    )
    counts = place_counts(ranks, np.arange(12))
    assert_allclose([counts.sum(axis=0), counts.sum(axis=1)], 4)
    assert_allclose(times_within(ranks, places), counts[:, :places].sum(axis=1), atol=1e-9)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (TWINS, {"method": "pca", "rotation": "varimax"}),
        (DATA, {"method": "ml", "rotation": "oblimin"}),
        (draw(implied(simple_structure([40, 20])), 45), {"method": "pca", "rotation": "varimax"}),
    ],
    ids=["ties", "oblique", "wide"],
)
@pytest.mark.parametrize("kept", [0, 10**7])
def test_a_plain_loop_gives_the_same_tables(data, options, kept, monkeypatch):
    monkeypatch.setattr(stability, "_KEPT_CELLS", kept)
    result = fs.score_stability(data, 2, n_boot=30, **options)
    reference = fs.efa(data, 2, **options)
    a, scores = reference.loadings.to_numpy(), []
    for counts in result.study.case_weights(range(30)).astype(int):
        rows = data.iloc[np.repeat(np.arange(len(data)), counts)]
        fit = fs.efa(fs.Correlations(rows.corr(), len(rows)), 2, **options)
        b = fit.loadings.to_numpy()
        match = a.T @ b / np.outer(np.linalg.norm(a, axis=0), np.linalg.norm(b, axis=0))
        j = optimize.linear_sum_assignment(-np.abs(match))[1][1]
        raw = ((data - rows.mean()) / rows.std() * fit.weights.iloc[:, j]).sum(axis=1)
        scores.append(stats.zscore(raw * np.sign(match[1, j]), ddof=1).round(11))
    used = result.fits.query("factor == 'F2'")["used"].to_numpy()
    scores = np.array(scores)[used]
    ranks, summary = stats.rankdata(-scores, axis=1), result.summary("F2", top=0.2)
    assert_allclose(summary["score"], reference.scores["F2"], atol=1e-9)
    assert_allclose(summary[["mean", "sd"]].T, [scores.mean(0), scores.std(0, ddof=1)], atol=1e-5)
    assert_allclose(summary[["rank_lo", "rank_hi"]].T, np.quantile(ranks, [0.025, 0.975], axis=0))
    best, worst = (stats.rankdata(-scores, method, axis=1) for method in ("min", "max"))
    inside = np.clip((np.ceil(0.2 * len(data)) - best + 1) / (worst - best + 1), 0, 1)
    assert_allclose(summary["top_freq"], inside.mean(axis=0), atol=1e-12)
    rho = [stats.spearmanr(fit, summary["rank"])[0] for fit in ranks]
    assert_allclose(result.rho("F2")[used], rho)
    above = np.sign(scores[:, :9, None] - scores[:, None, :9]).mean(axis=0) / 2 + 0.5
    assert_allclose(result.ordering("F2", data.index[:9]), above)


def test_identical_rows_tie_and_first_places_add_up():
    result = fs.score_stability(TWINS, 2, n_boot=40)
    assert result.ordering("F1", ["p0", "twin"]).to_numpy().tolist() == [[0.5, 0.5]] * 2
    assert result.summary("F1")["first_freq"].sum() == pytest.approx(1)
    assert_allclose(result.rank_frequencies("F1")[1], result.summary("F1")["first_freq"])


def test_the_order_and_signs_of_a_replicate_do_not_matter(monkeypatch):
    expected, refit = fs.score_stability(DATA, 2, n_boot=20).draws, Sample.refit

    def scrambled(*arguments):
        fit, turn = refit(*arguments), np.array([[0, -1], [1, 0]])
        return replace(fit, loadings=fit.loadings @ turn, weights=fit.weights @ turn)

    monkeypatch.setattr(Sample, "refit", scrambled)
    assert_allclose(fs.score_stability(DATA, 2, n_boot=20).draws, expected)


def test_duplicated_rows_as_clusters_double_the_sd():
    data = pd.concat([DATA] * 4).reset_index(names="person")
    clustered = fs.score_stability(data, 2, cluster="person").summary("F1")["sd"].mean()
    naive = fs.score_stability(data.drop(columns="person"), 2).summary("F1")["sd"].mean()
    assert clustered / naive == pytest.approx(2, abs=0.2)


def test_clusters_are_drawn_whole_within_their_strata():
    cluster = np.random.default_rng(0).permutation(150) // 3
    weights = fs.score_stability(
        DATA, 1, n_boot=2, cluster=cluster, strata=cluster % 4
    ).study.case_weights(range(9))
    by_cluster = pd.DataFrame(weights.T).groupby(cluster)
    assert (by_cluster.nunique() == 1).all(axis=None)
    assert (by_cluster.first().groupby(lambda c: c % 4).sum().T == [13, 13, 12, 12]).all(axis=None)
    with pytest.raises(fs.DataError, match="one stratum"):
        fs.score_stability(DATA, 1, cluster=cluster, strata=np.arange(150) % 2)


def test_ids_stay_with_their_rows():
    data = with_holes(DATA, 0.1).sample(frac=1, random_state=0)
    data.loc["p7", "x2":] = np.nan
    everyone = fs.score_stability(data, 2, n_boot=20).summary("F1")
    assert everyone.index.tolist() == data.index.tolist()
    assert everyone.loc["p7"].isna().all()
    for anchors in (["p9", "p3"], data.loc[["p9", "p3"]].iloc[:, ::-1]):
        some = fs.score_stability(data, 2, n_boot=20, anchors=anchors).summary("F1")
        assert_allclose(some[["score", "sd"]], everyone.loc[["p9", "p3"], ["score", "sd"]])


def test_a_factor_of_noise_cannot_be_followed():
    with pytest.warns(fs.FactorscopeWarning, match="cannot be followed"):
        result = fs.score_stability(draw(np.eye(20), 100), 3, n_boot=40)
    assert result.summary("F3")["top_freq"].isna().all()
    assert (result.counts.sum(axis=1) == 40).all()


def test_from_a_hierarchy_level(bfi):
    h = fs.ackwards(bfi, 4).with_labels({"m3f2": "Calm"})
    result = h.score_stability(3, n_boot=10, strata="gender")
    assert result.factors == ["m3f1", "m3f2", "m3f3"]
    assert result.summary("Calm")["score"].corr(h.predict(bfi)["m3f2"]) == pytest.approx(1)


def test_wide_data_need_no_item_by_item_matrix():
    rng = np.random.default_rng(0)
    data = rng.standard_normal((60, 2)).repeat([3000, 2000], axis=1) + rng.standard_normal(
        (60, 5000)
    )
    tracemalloc.start()
    result = fs.score_stability(data, 2, n_boot=4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert all(result.followed.values())
    assert peak < 5000**2 * 8 / 4
