"""Run each lesson, then check in its kernel what its text and its answers claim."""

from importlib.util import find_spec

import nbformat
import pytest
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
}


@pytest.mark.parametrize("number", CLAIMS)
def test_a_lesson_runs_and_is_true(number, tmp_path):
    if number == 7 and not find_spec("sentence_transformers"):
        unavailable("needs the embed extra")
    main(["lessons", str(tmp_path)])
    [path] = tmp_path.glob(f"lesson-{number}-*")
    notebook = nbformat.read(path, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(CLAIMS[number]))
    NotebookClient(notebook, store_widget_state=False).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    assert any(WIDGET in output.get("data", {}) for output in outputs)


def test_a_student_s_work_is_never_overwritten(tmp_path):
    main(["lessons", str(tmp_path)])
    mine = next(tmp_path.iterdir())
    mine.write_text("mine")
    main(["lessons", str(tmp_path)])
    assert mine.read_text() == "mine"
