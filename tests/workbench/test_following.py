"""Names, flips and hand prunes stay on their factors, with one sign everywhere."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import factorscope as fs
from factorscope.workbench.session import Session

pytestmark = pytest.mark.filterwarnings("ignore::factorscope.FactorscopeWarning")
BFI = fs.datasets.bfi()


def loading(session, item, name):
    return session.get("hierarchy").level_loadings()[name][item]


def factor_of(session, item):
    return session.get("hierarchy").level_loadings().loc[item].abs().idxmax()


def test_a_name_keeps_its_items_and_pole_or_waits_under_another_method():
    session = Session(BFI, k_range=(1, 6))
    before = session.get("hierarchy").level_loadings()
    names = {factor: f"was {factor}" for factor in before}
    session.update({"names": names, "manual": ["m6f6"]})
    session.set("method", "ml")
    changes = []
    session.listeners.append(lambda: changes.append(1))
    after = session.get("hierarchy").level_loadings()
    waiting = {mark.name for mark in session.get("waiting")}
    assert 0 < len(waiting) < 3
    for factor, name in names.items():
        assert (name in waiting) != (name in after)
        if name in after:
            assert np.corrcoef(before[factor], after[name])[0, 1] > 0.8
    assert changes == []
    session.set("method", None)
    assert (session.get("names"), session.get("flipped")) == (names, ())
    assert session.get("manual") == ("m6f6",)


def test_a_name_waits_while_its_items_are_gone():
    session = Session(BFI, k_range=(1, 5))
    session.set("names", {factor_of(session, "N1"): "Worry"})
    session.set("items", [item for item in BFI.labels if item[0] != "N"])
    assert session.get("names") == {}
    session.set("names", {factor_of(session, "C1"): "Order"})
    saved = session.settings_json()
    session = Session(BFI)
    session.load_settings(saved)
    session.set("items", None)
    assert (factor_of(session, "N1"), factor_of(session, "C1")) == ("Worry", "Order")


def test_a_pole_outlasts_reverse_keys():
    session = Session(BFI, k_range=(1, 5))
    session.set("names", {factor_of(session, "N1"): "Worry"})
    before = loading(session, "N1", "Worry")
    session.set("reverse", ["N1", "N2", "N3", "N4", "N5"])
    assert loading(session, "N1", "Worry") == pytest.approx(-before, abs=1e-4)
    session.set("reverse", None)
    assert session.get("data") is BFI


def test_settings_find_their_factors_in_a_second_sample():
    first, second = BFI.responses.iloc[:400], BFI.responses.iloc[400:800]
    session, other = Session(first, k_range=(1, 5)), Session(second)
    markers = ["A3", "C4", "E2", "N1", "O3"]
    names = {factor_of(session, item): item[0] for item in markers}
    session.update({"names": names, "flipped": ["m5f2"]})
    other.load_settings(session.settings_json())
    assert other.get("names") != names
    for item in markers:
        assert loading(session, item, item[0]) * loading(other, item, item[0]) > 0.25


def test_loadings_have_the_trees_names_order_and_signs():
    session = Session(BFI, k_range=(1, 5), names={"m5f1": "Calm"}, flipped=["m5f3"])
    tree, efa = session.get("hierarchy").level_loadings(), session.get("efa")
    assert efa.factors == ["Calm", "m5f2", "m5f3", "m5f4", "m5f5"]
    assert (tree.corrwith(efa.loadings) > 0.9).all()
    assert_allclose(efa.communalities, fs.efa(BFI, 5).communalities)
    assert (session.get("hierarchy").scores.iloc[:, -5:].corrwith(efa.scores).dropna() > 0.9).all()


@pytest.mark.parametrize("method", ["pca", "ml"])
def test_a_flip_changes_signs_and_nothing_else(method):
    plain = fs.ackwards(fs.datasets.holzinger(), 3, method=method)
    flipped = plain.with_flipped(["m2f1", "m3f2"])
    sign = pd.Series(flipped.signs, plain.factors)
    for table in ("loadings", "weights", "scores"):
        assert_allclose(getattr(flipped, table), getattr(plain, table) * sign, atol=1e-12)
    ours, theirs = flipped.boot_edges(20).edges, plain.boot_edges(20).edges
    turned = sign[ours["source"]].to_numpy() * sign[ours["target"]].to_numpy()
    assert_allclose(ours["r"], theirs["r"] * turned)
    assert_allclose(ours["lo"], np.where(turned > 0, theirs["lo"], -theirs["hi"]))
    assert flipped.prune().flagged == plain.prune().flagged
    assert (flipped.prune().parents == plain.prune().parents).all()
    pd.testing.assert_frame_equal(flipped.prune().signals, plain.prune().signals)
    ours, theirs = (h.score_stability(n_boot=10).study for h in (flipped, plain))
    assert_allclose(ours.reference_scores, theirs.reference_scores * [[1], [-1], [1]], atol=1e-12)
    assert flipped.with_flipped(["m2f1", "m3f2"]).spec == plain.spec


def test_a_lone_loadings_panel_opens_with_a_heywood_case():
    result = fs.efa(fs.datasets.holzinger(), 5, method="ml")
    wb = result.explore()
    assert result.heywood[0] in wb._panels["Loadings"].draw(wb.session.waiting)
    wb.close()
