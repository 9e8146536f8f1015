"""The Scales panel's key: how it is edited, and what it survives."""

import numpy as np
import pandas as pd
import pytest

import factorscope as fs
from factorscope.export.catalogue import figure_of
from factorscope.workbench.session import Session

pytestmark = pytest.mark.filterwarnings("ignore::factorscope.FactorscopeWarning")

DATA = fs.recode(fs.datasets.bfi(), items=["A1:A5", "C1:C5"])
A = ["-A1", "A2", "A3", "A4", "A5"]


@pytest.fixture
def wb():
    bench = fs.explore(DATA, k_range=(1, 2), omega_boot=10, n_splits=5, n_folds=3, panel="Scales")
    bench.names = {bench.hierarchy.level_loadings().loc["A3"].idxmax(): "A"}
    yield bench
    bench.close()


def factor(wb):
    return next(iter(wb.names))


def test_an_edit_is_one_step_and_the_proposed_key_comes_back(wb):
    assert wb.scale_keys["A"] == A
    wb.use_item("A", "A1", False)
    wb.reverse_item("A", "A2")
    wb.level = 1
    assert wb.scales.keys["A"] == ["-A2", "A3", "A4", "A5"]
    wb.use_item("A", "A1")
    assert wb.scale_keys["A"] == ["-A1", "-A2", "A3", "A4", "A5"]
    wb.undo()
    assert "-A1" not in wb.scale_keys["A"]
    wb.scale_keys = None
    assert list(wb.scale_keys) == ["m1f1"]


def test_an_edited_scale_follows_its_factor(wb):
    wb.use_item("A", "A4", False)
    wb.flipped, wb.names = [factor(wb)], {factor(wb): "Cold"}
    assert wb.scale_keys["Cold"] == ["A1", "-A2", "-A3", "-A5"]


def test_changes_in_data_neither_break_nor_lose_a_key(wb):
    wb.scale_keys = {"A": A}
    before = wb.scales.scores
    wb.reverse = ["A1", "A2"]
    pd.testing.assert_frame_equal(wb.scales.scores, before)
    wb.items = ["A1:A4", "C1:C5"]
    assert "Scored without A5 (unticked in Data)." in wb.scales.notes
    wb.use_item("A", "A4", False)
    wb.items = None
    assert wb.scale_keys == {"A": ["A1", "-A2", "A3", "A5"]}
    wb.data = fs.datasets.holzinger()
    assert wb.own_key is None


def test_bad_edits_change_nothing(wb):
    wb.scale_keys = {"A": ["A1"]}
    with pytest.raises(fs.DataError, match="last item"):
        wb.use_item("A", "A1", False)
    with pytest.raises(fs.DataError, match="lack these items"):
        wb.scale_keys = {"A": ["Z"]}
    with pytest.raises(fs.DataError, match=r"^The key is not a CSV"):
        wb._panels["Scales"]._open_key(b"\xff\xfe\xff")
    assert wb.scale_keys == {"A": ["A1"]}


def test_a_downloaded_key_opens_and_stored_settings_keep_the_full_key(wb):
    wb.use_item("A", "A4", False)
    keys, panel = wb.scale_keys, wb._panels["Scales"]
    reloaded = Session(DATA)
    reloaded.load_settings(wb.settings_json())
    assert (reloaded.get("scale_keys"), reloaded.get("full_key")) == (keys, wb.full_key)
    content = panel._file("key")
    wb.scale_keys = None
    panel._open_key(content)
    assert wb.scale_keys == keys


def test_an_outcome_colours_the_tree_on_screen_and_in_exports(wb, tmp_path):
    wb.outcome, wb.panel = "age", "Hierarchy"
    (tree,) = [one for one in wb.findings().found if isinstance(one.result, fs.Pruning)]
    expected = wb.hierarchy.scores.corrwith(DATA.extra["age"])
    np.testing.assert_allclose(list(tree.view["colour_by"].values()), expected, atol=1e-4)
    assert wb._figure() == figure_of(tree.result, **tree.view).unselected()
    assert wb.save_page(tmp_path / "a.html").stat().st_size
    wb.outcome = "A1"
    assert any("cannot be coloured by A1" in note for note in wb.findings().choices)
