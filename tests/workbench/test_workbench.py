import re
import subprocess
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import factorscope as fs


@pytest.fixture
def wb(bfi):
    workbench = fs.explore(bfi, k_range=(1, 5), n_splits=20)
    yield workbench
    workbench.close()


def test_results_follow_the_latest_settings(wb, bfi):
    for k in (7, 3, 6, 4):
        wb.k_range = (1, k)
    wb.seed, wb.n_splits, wb.redundancy = 3, 30, 0.99
    expected = fs.comparability(bfi, 4, n_splits=30, seed=3)
    assert_allclose(wb.comparability.summary, expected.summary, atol=1e-9)
    assert wb.pruning.flagged == expected.hierarchy.prune(0.99).flagged


def test_names_stay_on_their_factor_when_ids_shift(bfi):
    wb = fs.explore(bfi, k_range=(1, 5), names={"m5f1": "Calm"}, selected="m5f1")
    wb.data = bfi.responses.drop(columns=["N4", "N5"])
    top = wb.hierarchy.top_items(cut=0.7).query("item == 'N1'")
    assert top[["factor", "name"]].values.tolist() == [[wb.selected, "Calm"]]
    assert wb.selected != "m5f1"


def test_selection_outlasts_a_shallower_range(wb):
    wb.selected, wb.names, wb.manual = "m5f2", {"m5f2": "Bold"}, ["m5f2"]
    wb.k_range = (1, 2)
    assert wb.pruning.manual == ()
    wb.k_range = (1, 5)
    assert (wb.selected, wb.hierarchy.names) == ("m5f2", {"m5f2": "Bold"})


def test_bad_settings_are_refused_and_change_nothing(wb):
    with pytest.raises(AttributeError, match="n_splits"):
        wb.nsplits = 20
    with pytest.raises(TypeError, match="n_splits"):
        fs.explore(nsplits=20)
    with pytest.raises(fs.DataError, match="k_range"):
        wb.k_range = (4, 2)
    assert wb.k_range == (1, 5)


def test_values_beyond_a_slider_are_kept(wb):
    wb.k_range, wb.redundancy = (1, 12), 0.5
    assert (wb.hierarchy.k_max, wb.pruning.threshold) == (12, 0.5)


def test_a_matrix_has_a_hierarchy_and_no_replication(bfi):
    wb = fs.explore(bfi.responses.corr())
    assert "m2f2" in wb.chart().to_json()
    with pytest.raises(fs.DataError, match="matrix has none"):
        wb.comparability.floor()


def test_a_result_opens_its_own_panel(bfi):
    result = fs.comparability(bfi, 3, by=(bfi.extra["age"] > 25).to_numpy(), missing="listwise")
    wb = result.explore()
    assert wb.panel == "Replication"
    assert_allclose(wb.comparability.summary, result.summary)


def test_every_documented_name_is_listed(wb):
    page = (Path(__file__).parents[2] / "docs/workbench.md").read_text("utf-8")
    first_cells = re.findall(r"^\| (`.*?) \|", page.partition("## From Python")[2], re.MULTILINE)
    names = set(re.findall(r"`(\w+)`", " ".join(first_cells)))
    assert len(names) > 40 and names | {"pin", "pruning", "save_script"} <= set(dir(wb))
    with pytest.raises(AttributeError, match="hierarchy"):
        _ = wb.heirarchy


def test_a_snapshot_brings_back_data_settings_and_names(wb, bfi):
    wb.names, wb.reverse, wb.soft_anchor = {"m5f1": "Calm"}, ["A1"], 0.7
    wb.propose_q()
    before, stored, data = wb.session.snapshot(), wb.settings_json(), wb.data
    wb.soft_anchor, wb.data, wb.method = 0.9, bfi.responses.drop(columns=["N4", "N5"]), "ml"
    assert wb.hierarchy.names != {"m5f1": "Calm"}
    wb.session.restore(before)
    assert wb.settings_json() == stored and wb.data is data


def test_a_session_needs_no_widget_library():
    code = (
        "import sys, factorscope as fs; from factorscope.workbench.session import Session\n"
        "Session(fs.datasets.holzinger(), k_range=(1, 2)).get('pruning'); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "traitlets" in loaded and not loaded & {"ipywidgets", "anywidget"}


def test_the_playground_follows_its_truth():
    play = fs.playground(n_factors=2)
    play.n_factors = 4
    assert (play.k_range, play.truth.loadings.shape, play.efa.loadings.shape) == (
        (1, 4),
        (20, 4),
        (20, 4),
    )
    quiz = fs.playground(hide_truth=True, seed=3)
    answers = quiz.data.responses
    with pytest.raises(fs.DataError, match="hidden"):
        _ = quiz.truth
    quiz.reveal()
    assert len(quiz.truth.phi) == quiz.n_factors and quiz.data.responses.equals(answers)
