import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import factorscope as fs
from tests.shared import frame, reference, table
from tests.synthetic import draw, implied, simple_structure, with_holes

CASES = {
    "bfi25_pca": {},
    "bfi25_as_published": {"rotation": "varimax-r"},
    "bfi25_spearman": {"cor": "spearman"},
    "bfi25_pairwise": {},
    "bfi25_minres": {"method": "minres"},
    "bfi25_ml": {"method": "ml"},
    "forbes2023": {},
    "forbes2023_as_published": {"rotation": "varimax-r"},
}


@pytest.fixture(params=CASES)
def pair(request, bfi25, forbes):
    name = request.param
    data = forbes if "forbes" in name else table("bfi25") if "pairwise" in name else bfi25
    expected = reference(f"hierarchy_{name}")
    return fs.ackwards(data, expected["settings"]["k_max"], **CASES[name]), expected


def test_agrees_with_the_peer(pair):
    h, expected = pair
    tolerance = 1e-5 if h.spec.method == "pca" else 3e-3
    loadings = pd.concat(map(frame, expected["loadings"].values()), axis=1)
    assert h.loadings.columns.tolist() == loadings.columns.tolist()
    assert_allclose(h.loadings, loadings, atol=tolerance)
    weights = frame(expected["weights_deepest"])
    # The peer's Spearman weights are for ranks, as the tree's are; `h.weights` are for answers.
    own = (
        h.weights if h.sample.cor == "pearson" else pd.DataFrame(h.tree.weights, columns=h.factors)
    )
    assert_allclose(own[weights.columns], weights, atol=tolerance)
    assert_allclose(h.variance["cumulative"], expected["variance"], atol=tolerance)
    edges = pd.DataFrame(expected["edges"]).set_index(["from", "to"])
    ours = h.edges.set_index(["source", "target"])
    assert len(ours) == len(edges)
    assert_allclose(ours.loc[edges.index, "r"], edges["r"], atol=tolerance)
    assert ours.loc[edges.index, "is_primary"].tolist() == edges["is_primary"].tolist()
    if expected["fit"]:
        fit = pd.DataFrame(expected["fit"]).T
        assert_allclose(h.fit[["rmsea", "tli", "df"]], fit[["RMSEA", "TLI", "dof"]], atol=5e-4)
        assert_allclose(h.fit["chisq"], fit["chi"], rtol=1e-4)


@pytest.mark.parametrize("rule", ["direct_90", "direct_95", "adjacent_90"])
def test_pruning_agrees_with_the_peer(pair, rule):
    h, expected = pair
    criterion, percent = rule.split("_")
    pruned = h.prune(int(percent) / 100, criterion=criterion)
    assert set(pruned.flagged) == set(expected["prune"][rule]["flagged"])
    chains = pd.DataFrame(expected["prune"][rule]["chains"])
    assert pruned.chains[["chain", "factor"]].values.tolist() == (
        chains[["chain_id", "id"]].values.tolist()
    )
    assert_allclose(
        pruned.chains[["r", "phi", "endpoint_r"]],
        chains[["r_to_prev", "phi_to_prev", "endpoint_r"]],
        atol=1e-5 if h.spec.method == "pca" else 3e-3,
    )
    signals = pd.DataFrame(expected["artifact_signals"]).set_index("id")
    assert (pruned.signals[signals.columns] == signals).all(axis=None)


def test_published_figures(bfi25):
    h = fs.ackwards(bfi25, 5, rotation="varimax-r")
    assert (100 * h.variance["cumulative"]).round(1).tolist() == [20.9, 32.3, 40.7, 47.8, 53.8]
    adjacent = h.edges.query("target_level == source_level + 1")
    assert (len(adjacent), (adjacent["r"].abs() >= 0.3).sum()) == (40, 14)
    pruned = h.prune()
    assert (len(pruned.flagged), pruned.chains["chain"].nunique()) == (6, 4)
    first = pruned.chains.query("chain == 1")
    assert first["factor"].tolist() == ["m2f2", "m3f2", "m4f2", "m5f2"]
    assert first["endpoint_r"].iloc[0] == pytest.approx(0.9648941, abs=5e-8)


def test_predict_agrees_with_the_peer(bfi25):
    scores = fs.ackwards(bfi25.iloc[:600], 5).predict(bfi25.iloc[600:610])
    assert_allclose(scores, frame(reference("predict_bfi25")["scores"]), atol=1e-5)


@given(st.integers(0, 10**6), st.integers(1, 5))
def test_edges_are_the_correlations_of_the_scores(seed, k):
    data = draw(implied(simple_structure([3, 3, 2])), 80, seed)
    h = fs.ackwards(data, k)
    scores = h.predict(data)
    observed = scores.corr()
    assert_allclose([observed.loc[e.source, e.target] for e in h.edges.itertuples()], h.edges["r"])
    assert_allclose(scores.std(), 1)
    assert_allclose(observed.iloc[-k:, -k:], np.eye(k), atol=1e-9)
    assert (h.edges.query("is_primary")["r"] > 0).all()
    assert_allclose(fs.ackwards(data.corr(), k).loadings, h.loadings, atol=1e-6)


def test_one_component_has_its_closed_form():
    h = fs.ackwards(implied(simple_structure([6])), 1)
    assert_allclose(h.loadings, np.sqrt((1 + 5 * 0.49) / 6))
    assert h.edges.empty
    assert h.prune().flagged == []


def test_scores_stay_with_their_people(bfi):
    data = bfi.responses.iloc[:400].rename(index=lambda i: f"p{i}")
    h = fs.ackwards(data, 3)
    shuffled = data.sample(frac=1, random_state=0).iloc[:, ::-1].assign(comment="text")
    scores = h.predict(shuffled)
    assert scores.index.equals(shuffled.index)
    assert_allclose(scores.loc[data.index], h.predict(data), atol=1e-12)


def test_a_missing_answer_is_its_regression_on_the_others():
    data = draw(implied(simple_structure([3, 3])), 200)
    h, row = fs.ackwards(data, 2), data.iloc[:1].copy()
    design = np.column_stack([np.ones(200), data.iloc[:, 2:]])
    row.iloc[0, :2] = design[0] @ np.linalg.lstsq(design, data.iloc[:, :2])[0]
    assert_allclose(h.predict(row.assign(x1=np.nan, x2=np.nan)), h.predict(row), atol=1e-6)
    row.iloc[0, :4] = np.nan
    assert h.predict(row).isna().all(axis=None)


def test_holes_do_not_shrink_loadings():
    data = draw(implied(simple_structure([6])), 5000)
    holed = fs.ackwards(with_holes(data, 0.3), 1)
    assert_allclose(holed.loadings, fs.ackwards(data, 1).loadings, atol=0.02)
    assert "per pair" in repr(holed)


def test_listwise_uses_complete_rows(bfi):
    h = fs.ackwards(bfi, 2, missing="listwise")
    assert h.n_obs == 2436
    assert "Left out 364 rows" in repr(h)
    assert_allclose(h.loadings, fs.ackwards(bfi.responses.dropna(), 2).loadings)


def test_more_items_than_rows():
    data = draw(np.eye(40), 12)
    expected = np.linalg.eigvalsh(data.corr())[::-1][:3].cumsum() / 40
    assert_allclose(fs.ackwards(data, 3).variance["cumulative"], expected)


def test_names_and_wording(bfi):
    plain = fs.ackwards(bfi, 5)
    top = plain.with_labels({"m5f1": "Neuroticism"}).top_items(5, cut=0.7)
    assert top.iloc[0][["factor", "name", "label"]].tolist() == [
        "m5f1",
        "Neuroticism",
        "Get angry easily",
    ]
    assert plain.names == {}
    assert "not a fitted hierarchical model" in plain._repr_html_()
    with pytest.raises(fs.DataError, match="m6f1"):
        plain.with_labels({"m6f1": "x"})


def test_reduced_tree_and_manual_pruning(bfi):
    h = fs.ackwards(bfi, 5)
    pruned = h.prune(manual=["m1f1"])
    assert set(pruned.flagged) == {"m1f1", *h.prune().flagged}
    candidates = h.edges[h.edges["source"].isin(pruned.kept) & h.edges["target"].isin(pruned.kept)]
    best = candidates.loc[candidates["r"].abs().groupby(candidates["target"]).idxmax()]
    assert pruned.edges[["source", "target"]].values.tolist() == (
        best[["source", "target"]].values.tolist()
    )
    assert pruned.near_pairs["r"].abs().between(0.8, 0.9).all()
    assert pruned.signals.loc["m1f1", "near_redundant"]


def test_pruning_a_redundant_factor_by_hand_keeps_the_count(bfi):
    h = fs.ackwards(bfi, 5)
    plain = h.prune()
    for manual in (plain.flagged[0], "m1f1"):
        counted = f"{len(plain.flagged)} of 15 factors are redundant, 1 pruned by hand"
        assert h.prune(manual=manual).verdict.startswith(counted)
    assert h.prune(manual=h.factors).unmatched["closest"].isna().sum() == 15


def test_a_flagged_factor_without_a_kept_match_is_named():
    h = fs.ackwards(table("spi")[table("spi_keys")["item"].unique()], 7)
    pruned = h.prune()
    best = h.scores.corr().loc[pruned.flagged, pruned.kept].abs().max(axis=1)
    assert_allclose(pruned.unmatched["r"].abs(), best[best < 0.9])
    assert pruned.verdict.endswith("; m3f2, m5f1, m5f5 have no kept match")
    assert "m5f1 (closest m7f2, r = .84)" in pruned.notes[0]
    for hide in (False, True):
        footnote = pruned._figure(hide_pruned=hide).data["footnote"]
        assert "m5f1 (closest m7f2" in " ".join(line["text"] for line in footnote)
