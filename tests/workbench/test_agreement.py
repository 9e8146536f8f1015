"""The screen, the exports, the stored settings and `.explore()` all give the same numbers."""

import re
import runpy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import factorscope as fs
from factorscope.analyses.result import Result
from factorscope.export.catalogue import figure_of
from factorscope.export.documents import render_tables
from factorscope.export.findings import Finding
from factorscope.export.script import script
from factorscope.workbench.session import Session

pytestmark = pytest.mark.filterwarnings("ignore::factorscope.FactorscopeWarning")

PUPILS = fs.datasets.holzinger()
LIKERT = fs.recode(fs.datasets.bfi(), items=["A1:A5", "C1:C5"])
TRAITS = "A =~ A2 + A1 + A3 + A4 + A5; C =~ C1 + C2 + C3 + C4 + C5"
MODEL = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
Q = fs.q_from_anchors(PUPILS, {"A": ["x1", "x2"], "B": ["x4", "x5"]})
TARGET = Q.copy()
TARGET.loc[["x4", "x5"], "A"] = TARGET.loc[["x1", "x2"], "B"] = 0
OPTIONS = {
    "k_range": [(2, 3), (1, 2), None],
    "method": ["minres", None, "ml"],
    "cor": ["spearman", None],
    "missing": ["listwise", "pairwise"],
    "reverse": [["x7"], None],
    "seed": [7, 0],
    "names": [{"m2f1": "Verbal"}, {}],
    "flipped": [["m2f1"], ["m1f1", "m2f2"]],
    "criteria": [["pa_pc", "vss"], ["map"]],
    "by": [None, "school"],
    "replication_threshold": [0.8, 0.97],
    "edge_cut": [0.6, 0.1],
    "redundancy": [0.8, 0.95],
    "hide_pruned": [True, False],
    "conf": [0.8, 0.9],
    "efa_rotation": ["geomin", "varimax", "target"],
    "loading_cut": [0.75, 0.2],
    "top_share": [0.25, 0.1],
    "stability_rotation": [None, "oblimin"],
    "structure": ["orthogonal", "oblique"],
    "pip_threshold": [0.95, 0.05],
    "tuning": [{"v0": 0.05}, {}],
    "estimator": ["mlm", None, "mlr"],
    "efa_method": [None, "ml"],
    "freed": [["x3~1"], []],
    "scale_keys": [{"a": ["x1", "x2", "-x3"], "b": ["x7", "x8", "x9"]}, None],
    "predictors": ["scales", "hierarchy", "efa", "pruning"],
    "outcome": ["school", None],
}


def numbers(result):
    if isinstance(result, fs.Stability):
        return result.summary(result.factors[-1])
    if isinstance(result, fs.Cfa):
        return result.parameters
    return result._table()


def assert_same(ours, theirs):
    assert type(ours) is type(theirs)
    pd.testing.assert_frame_equal(numbers(ours), numbers(theirs), rtol=1e-6, atol=1e-6)


def rerun(text, folder):
    """Return the first result of each type that a script leaves behind."""
    (folder / "analysis.py").write_text(text, "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        variables = runpy.run_path("analysis.py")
    results = [value for value in variables.values() if isinstance(value, Result)]
    return {type(result): result for result in reversed(results)}


@settings(max_examples=5, deadline=None, derandomize=True, database=None, phases=[Phase.generate])
@given(st.fixed_dictionaries({name: st.sampled_from(some) for name, some in OPTIONS.items()}))
def test_screen_tables_script_and_settings_agree(tmp_path_factory, chosen):
    small = {"n_splits": 10, "n_iter": 20, "n_boot": 20, "sweep_range": (2, 3)}
    small |= {"omega_boot": 20, "n_folds": 3}
    switched_on = {"bootstrap": True, "sweep": True, "q": TARGET, "models": {"m": MODEL, "e": 2}}
    switched_on |= {"group_by": "school", "group_model": "m", "outcomes": ["school"]}
    wb = fs.explore(PUPILS, **chosen, **small, **switched_on)
    findings = wb.findings("Scales", "Subjects")
    found = {type(finding.result): finding for finding in findings.found}
    has_edges = wb.k_range[1] > 1
    assert (len(found), findings.omitted) == (13 if has_edges else 12, ())

    # What the panels read, under the view options that were chosen.
    tree = {"cut": wb.edge_cut, "k_min": wb.k_range[0]}
    weak = wb.comparability.weak(wb.replication_threshold)
    screen = [
        Finding(wb.item_check),
        Finding(wb.retention),
        Finding(wb.comparability, {"threshold": wb.replication_threshold, "k_min": wb.k_range[0]}),
        Finding(wb.pruning, tree | {"hide_pruned": wb.hide_pruned, "weak": weak}),
        Finding(wb.edge_intervals, tree),
        Finding(wb.efa, {"cut": wb.loading_cut}),
        Finding(wb.vbfa, {"tau": wb.pip_threshold}),
        Finding(wb.pefa),
        Finding(wb.comparison),
        Finding(wb.invariance),
        Finding(wb.scales),
        Finding(wb.validation),
        Finding(wb.stability, {"top": wb.top_share, "factor": wb.subject_factor}),
    ]
    if not has_edges:
        screen = [one for one in screen if not isinstance(one.result, fs.EdgeIntervals)]
    drawn = {"Replication": fs.Comparability, "Loadings": fs.Efa, "Design": fs.Vbfa}
    for wb.panel, kind in drawn.items():
        assert wb._figure() == figure_of(found[kind].result, **found[kind].view).unselected()
    tables = render_tables(findings.found, "tex").decode()
    assert tables == render_tables(screen, "tex").decode()
    lead = wb._panels["Design"].draw(wb.session.waiting)
    assert re.findall(r"χ²\(\d+\) = ([\d,.]+\d)", lead)[0] in tables

    again = rerun(script(findings), tmp_path_factory.mktemp("script"))
    for kind, finding in found.items():
        assert_same(again[kind], finding.result)
    rerun_findings = [replace(finding, result=again[kind]) for kind, finding in found.items()]
    assert render_tables(rerun_findings, "tex").decode() == tables

    reloaded = Session(PUPILS)
    reloaded.load_settings(wb.settings_json())
    assert render_tables(reloaded.findings("Scales", "Subjects").found, "tex").decode() == tables
    wb.close()


def tree():
    return fs.ackwards(PUPILS, 3, method="ml", cor="spearman").with_labels({"m2f1": "Verbal"})


def comparison_with_an_efa():
    two = fs.recode(PUPILS, items=["x1:x6"])
    model = MODEL.rpartition(";")[0]
    return fs.compare(cfa=fs.cfa(PUPILS, model), efa=fs.efa(two, 2, method="ml"))


RESULTS = {
    "item_check": [lambda: fs.check_items(PUPILS, cor="spearman")],
    "retention": [lambda: fs.suggest_k(PUPILS, 4, criteria=["pa_fa", "vss"], n_iter=30, seed=2)],
    "comparison_data": [
        lambda: fs.comparison_data(PUPILS, 2, n_samples=20, n_pop=500, alpha=0.2, seed=4)
    ],
    "comparability": [
        lambda: fs.comparability(PUPILS, 2, n_splits=7, method="minres", seed=3),
        lambda: fs.comparability(PUPILS, 2, by=np.arange(301) % 2),
    ],
    "hierarchy": [
        tree,
        lambda: tree().with_flipped("m2f2"),
        lambda: fs.ackwards(PUPILS, 3, rotation="oblimin"),
    ],
    "pruning": [lambda: tree().prune(0.8, criterion="adjacent", manual="m2f2")],
    "edge_intervals": [lambda: tree().boot_edges(20, conf=0.8, threshold=0.7, seed=5)],
    "efa": [
        lambda: fs.efa(PUPILS, 3, method="pa", rotation="promax"),
        lambda: fs.efa(PUPILS.responses.corr(), 2, n_obs=301),
        lambda: fs.efa(PUPILS, 2, method="ml", rotation="target", target=TARGET),
        lambda: fs.efa(LIKERT, 2, method="wlsmv"),
    ],
    "stability": [
        lambda: fs.score_stability(PUPILS, 2, rotation="oblimin", n_boot=20, strata="school"),
        lambda: fs.score_stability(PUPILS, 2, n_boot=20, anchors=PUPILS.responses.index[:30]),
        lambda: fs.score_stability(PUPILS, 2, n_boot=20, anchors=PUPILS.responses.iloc[:9] + 1),
        lambda: tree().score_stability(2, n_boot=20, min_congruence=0.95, margin=0.2, seed=1),
    ],
    "vbfa": [
        lambda: fs.vbfa(PUPILS, Q, v0=0.05, tol=1e-4, missing="listwise"),
        lambda: fs.vbfa(PUPILS, Q, bifactor=True, ld=True, x1=0.02),
    ],
    "pefa": [
        lambda: fs.pefa(PUPILS, Q, 3, 4, orthogonal=True),
        lambda: fs.pefa(PUPILS, None, 2, 3),
    ],
    "comparison": [
        lambda: fs.cfa(PUPILS.responses.cov(), MODEL.replace("x2 + x3", "a*x2 + a*x3"), n_obs=301),
        lambda: fs.cfa(PUPILS, MODEL, variant="higher-order", robust=True),
        lambda: fs.cfa(LIKERT, TRAITS, estimator="mlr"),
        lambda: fs.cfa(LIKERT, TRAITS, estimator="wlsmv"),
        lambda: fs.cfa(LIKERT, f"{TRAITS}; A + C ~ age"),
        lambda: fs.compare(
            cfa=fs.cfa(LIKERT, TRAITS, estimator="wlsmv"), efa=fs.efa(LIKERT, 2, method="wlsmv")
        ),
        comparison_with_an_efa,
        lambda: fs.compare(a=fs.vbfa(PUPILS, Q, v0=0.05), b=fs.vbfa(PUPILS, Q, orthogonal=True)),
    ],
    "invariance": [
        lambda: fs.invariance(PUPILS, MODEL, by="school", free=["x3~1", "visual=~x2"]),
        lambda: fs.invariance(PUPILS, MODEL, by=np.arange(301) % 2, estimator="mlr"),
        lambda: fs.invariance(LIKERT, TRAITS, by="gender", estimator="wlsmv"),
    ],
    "scales": [
        lambda: fs.scales(LIKERT, {"A": ["-A1", "A2", "A3"]}, n_boot=0, ordinal=True),
        lambda: fs.scales(fs.recode(PUPILS, reverse=["x1"]), tree(), n_boot=30, seed=3),
    ],
    "validation": [
        lambda: fs.validate(tree().with_flipped("m2f2"), "school", n_folds=3, seed=2),
        lambda: fs.validate(tree().prune(0.8, manual="m2f2"), "school", n_folds=3),
        lambda: fs.validate(fs.efa(LIKERT, 2), ["gender", "age"], n_folds=3),
        lambda: fs.validate(fs.scales(PUPILS, tree(), n_boot=20, seed=1), "school", seed=2),
    ],
    "group_fit": [
        lambda: fs.cfa(PUPILS, MODEL, by="school"),
        lambda: fs.cfa(PUPILS, MODEL, by="school", equal=["loadings", "intercepts"], free=["x3~1"]),
    ],
}


@pytest.mark.parametrize(
    ("name", "make"), [(name, make) for name, makers in RESULTS.items() for make in makers]
)
def test_explore_shows_exactly_its_result(name, make, tmp_path):
    result = make()
    wb = result.explore()
    shown = getattr(wb, name)
    is_pinned = name == "comparison" and isinstance(result, fs.Cfa)
    assert_same(shown.fits["model"] if is_pinned else shown, result)
    if name != "comparison":
        assert shown.spec == result.spec
    wb.chart()
    wb.redraw()
    assert "fs-error" not in wb._panels[wb.panel]._lead.value + wb._header._title.value
    assert wb.save_tables(tmp_path / "a.tex").stat().st_size

    text = wb.save_script(tmp_path / "a.py").read_text("utf-8")
    compile(text, "a.py", "exec")
    # Without an origin, a script asks for the data.
    if getattr(wb.data, "origin", None) and not isinstance(wb.anchors, fs.Dataset):
        assert_same(rerun(text, tmp_path)[type(shown)], shown)

    reloaded = Session(wb.data)
    reloaded.load_settings(wb.settings_json())
    reloaded.set("anchors", wb.anchors)
    assert_same(reloaded.get(name), shown)
    wb.close()
