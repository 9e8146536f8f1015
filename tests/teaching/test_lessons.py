"""Run each lesson and study, then check in its kernel what its text and its answers claim."""

from importlib.util import find_spec

import nbformat
import pytest
from docx import Document
from nbclient import NotebookClient

from factorscope.cli import main
from tests.shared import unavailable

WIDGET = "application/vnd.jupyter.widget-view+json"
CLAIMS = {
    1: """
def found(*names):
    return [play.retention.suggested[name] for name in names]
assert found("pa_pc", "pa_fa", "map") == [3, 3, 3] and play.recommendation.n_factors == 3
play.factor_cor = 0.8
assert found("pa_pc", "map") == [1, 1] and play.recommendation.n_factors == 1
play.factor_cor, play.loading = 0.3, 0.4
assert found("pa_pc", "map") == [3, 1] and play.recommendation.n_factors == 3
play.n_obs = 100
assert len({play.draw_another() or found("pa_pc")[0] for _ in range(5)}) > 1
""",
    2: """
assert wb.comparability.floor() == 6 and small.floor() < 6
import numpy
shares = numpy.linalg.eigvalsh(wb.hierarchy.sample.matrix)[::-1].cumsum() / 25
numpy.testing.assert_allclose(wb.hierarchy.variance["cumulative"], shares[: wb.hierarchy.k_max])
minima = fs.comparability(fs.simulate(1500, n_factors=4), 5).level_minima
assert minima[2] < 0.9 <= minima[4]
wb.k_range = None
assert wb.hierarchy.k_max == wb.recommendation.n_factors == 5
""",
    3: """
assert len(wb.pruning.flagged) == 6 and "m2f1" in wb.pruning.kept
edges = wb.edge_intervals.edges.set_index(["source", "target"]).round(2)
assert edges.loc[("m2f1", "m3f1"), ["r", "straddles"]].tolist() == [0.87, True]
assert edges.loc[("m1f1", "m2f1"), "r"] == 0.85
wb.redundancy = 0.8
assert wb.pruning.chains["factor"][:2].tolist() == ["m1f1", "m2f1"] and "m2f1" in wb.pruning.flagged
""",
    4: """
before = rotation.srmr, rotation.criterion
rotation.find_varimax()
assert abs(rotation.srmr - before[0]) < 1e-12 and rotation.criterion > before[1]
assert (wb.vbfa.to_q().to_numpy() == (data.truth.loadings != 0)).all(axis=None)
assert wb.vbfa.to_q().sum(axis=None) == 24
def cost(item):
    changed = q.copy()
    changed.loc[item, "B"] = 0
    return fs.vbfa(data, changed).fit["bic"] - wb.vbfa.fit["bic"]
assert cost("y5") > 10 and abs(cost("y3")) < 1
""",
    5: """
for kind in ("one-factor", "bifactor"):
    wb.selected_model = "oblique"
    wb.pin_variant(kind)
table = wb.comparison.table
assert table["chisq"].idxmin() == "bifactor" and "negative variance" in table.status["bifactor"]
assert round(table.chisq["orthogonal"] - table.chisq["oblique"], 1) == 68.2
assert (table.loc["orthogonal", ["aic", "bic"]] < table.loc["one-factor", ["aic", "bic"]]).all()
relation = wb.comparison.tests.set_index(["restricted", "general"])["relation"]
assert relation["oblique", "higher-order"] == "equivalent"
assert relation["orthogonal", "one-factor"] == "not nested"
wb.pin("efa")
numbers = wb.comparison.table[["aic", "bic", "n_params"]]
gap = numbers.loc["EFA 3"] - numbers.loc["oblique"]
assert gap.aic < 0 < gap.bic and gap.n_params == 12
""",
    6: """
assert top.between(0, 1, inclusive="neither").sum() > 100 and wb.stability.rho("m5f1").min() > 0.99
assert small.summary("F1")["sd"].median() > 2 * wb.stability.summary("m5f1")["sd"].median()
""",
    7: """
assert wording.loc["E4", "E2"] > 0 > answers.loc["E4", "E2"] and vectors.vectors.shape[1] == 384
assert wb.efa.loadings.loc[["N1", "N2"]].abs().idxmax(axis=1).nunique() == 1
assert wb.efa.factoring.method == "minres" and wb.efa.loadings.shape[1] == 5
wb.method = "ml"
assert "p" not in wb.efa.fit
""",
    8: """
x3 = data.responses["x3"].groupby(data.extra["school"]).mean()
assert x3["Pasteur"] > x3["Grant-White"]
p, sizes = wb.invariance.table["p"], wb.invariance.effects["d_macs"].round(2)
assert round(p["metric"], 2) == 0.22 and p["scalar"] < 0.001 and wb.invariance.means.empty
assert sizes[["x3", "x7"]].tolist() == [0.5, 0.42] and sizes.drop(["x3", "x7"]).max() < 0.25
wb.toggle_freed("x3~1")
assert round(wb.invariance.table["p"]["scalar"], 3) == 0.001
assert wb.invariance.score_tests["parameter"][0] == "x7~1"
wb.toggle_freed("x7~1")
assert round(wb.invariance.table["p"]["scalar"], 2) == 0.25
means = wb.invariance.means.set_index("factor").round(2)
assert means["d"][["visual", "textual"]].tolist() == [0.06, 0.62]
assert (means["group"] == "Grant-White").all()
assert (means["lo"] * means["hi"] > 0).tolist() == [False, True, False]
wb.freed, wb.group_by = [], "sex"
assert round(wb.invariance.table["p"]["metric"], 3) == 0.002
""",
}
STUDIES = {
    1: """
assert check.items["missing"].max() < 0.02 and not check.items["suspect_codes"].map(len).any()
assert round(check.kmo, 2) == 0.8
assert check.items.query("likely_reversed").index.tolist() == ["C4", "C5"]
assert exploring.recommendation.n_factors == 2
sizes = exploring.efa.loadings.abs()
assert sizes.max(axis=1).min() > 0.5 and sizes.min(axis=1).max() < 0.3
largest = fs.cfa(first, simple, estimator="wlsmv").modification_indices.iloc[0]
assert largest[["lhs", "op", "rhs"]].tolist() == ["N1", "~~", "N2"]
keys = {"Neuroticism": items[5:], "Conscientiousness": ["C1", "C2", "C3", "-C4", "-C5"]}
assert wb.scales.keys == keys
for half in (exploring, wb):
    assert half.hierarchy.loadings.loc["N1", "m2f1"] > 0.5
    assert half.hierarchy.loadings.loc["C1", "m2f2"] > 0.5
fit = wb.comparison.table.round(2)
assert fit["cfi_scaled"].tolist() == [0.93, 0.94] and fit["rmsea_scaled"].tolist() == [0.12, 0.11]
steps, effects = wb.invariance.table, wb.invariance.effects.nlargest(2, "d_macs").round(2)
assert steps["holds"].tolist() == [True, True, True, False] and steps["p"]["scalar"] < 0.001
assert "fits poorly" in wb.invariance.verdict
assert effects["d_macs"].to_dict() == {"N5": 0.3, "N4": 0.26}
assert effects["signed"]["N5"] > 0 > effects["signed"]["N4"]
assert (effects["group"].astype(str) == "2").all()
wb.freed = ["N5~1", "N4~1"]
assert round(wb.invariance.table["p"]["scalar"], 2) == 0.01
assert wb.scales.summary["omega"].round(2).tolist() == [0.82, 0.73]
assert len(everybody.scores) == 2800
""",
    2: """
assert wb.comparability.floor() == 6 and wb.recommendation.n_factors == wb.hierarchy.k_max == 5
loadings = wb.hierarchy.loadings
markers = {"m5f1": "N", "m5f2": "E", "m5f3": "C", "m5f4": "A", "m5f5": "O"}
assert {factor: loadings[factor].abs().idxmax()[0] for factor in markers} == markers
assert loadings.loc["N1", "m5f1"] < 0
assert all(loadings.loc[f"{markers[factor]}3", factor] > 0 for factor in list(markers)[1:])
r = wb.hierarchy.edges.query("is_primary").set_index(["source", "target"])["r"]
assert min(r["m2f2", "m3f2"], r["m3f2", "m4f2"], r["m4f2", "m5f1"]) >= 0.98
assert r["m3f3"].index.tolist() == ["m4f3", "m4f4"]
assert r["m4f1"].round(2).to_dict() == {"m5f2": 0.8, "m5f4": 0.6}
assert wb.pruning.flagged == [factor for factor, name in wb.names.items() if "(" in name]
assert len(wb.pruning.kept) == 9 and (wb.validation.best_level == 5).all()
explained = wb.validation.r_squared["gender"]
assert explained[1] < 0.01 and round(explained[5], 2) == 0.07
assert wb.validation.correlations["gender"][["m5f4", "m5f1"]].round(2).tolist() == [0.21, -0.12]
""",
}


def run(pattern, claims, folder):
    main(["lessons", str(folder)])
    [path] = folder.glob(pattern)
    notebook = nbformat.read(path, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(claims))
    NotebookClient(notebook, store_widget_state=False).execute(cwd=folder)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert any(WIDGET in output.get("data", {}) for output in outputs)
    # A bare Altair chart fetches its scripts, and a classroom may have no network.
    assert not any("vega-embed@" in out.get("data", {}).get("text/html", "") for out in outputs)


@pytest.mark.parametrize("number", CLAIMS)
def test_a_lesson_runs_and_is_true(number, tmp_path):
    if number == 7 and not find_spec("sentence_transformers"):
        unavailable("needs the embed extra")
    run(f"lesson-{number}-*", CLAIMS[number], tmp_path)


@pytest.mark.parametrize("number", STUDIES)
def test_a_study_is_true_and_ends_in_a_manuscript(number, tmp_path):
    run(f"study-{number}-*", STUDIES[number], tmp_path)
    assert len([path for path in tmp_path.iterdir() if path.suffix != ".ipynb"]) == 4
    reports = [Document(path) for path in tmp_path.glob("*.docx")]
    assert reports
    for report in reports:
        assert report.inline_shapes
        cells = [cell.text for table in report.tables for row in table.rows for cell in row.cells]
        assert any("Conscientiousness" in text for text in cells)


def test_a_student_s_work_is_never_overwritten(tmp_path):
    main(["lessons", str(tmp_path)])
    mine = next(tmp_path.iterdir())
    mine.write_text("mine")
    main(["lessons", str(tmp_path)])
    assert mine.read_text() == "mine"
