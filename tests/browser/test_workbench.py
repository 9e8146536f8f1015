import nbformat
import pytest
from playwright.sync_api import expect

import factorscope as fs
from tests.browser.lab import Notebook, eventually

OPEN = "import factorscope as fs\nwb = fs.explore(k_range=(1, 5))\nwb"


def test_the_command_brings_up_the_workbench(browser, server):
    tour = Notebook(browser, server, name="factorscope-tour.ipynb")
    expect(tour.bench().settle().find(".fs-summary")).to_contain_text("Keep 5 factors")
    tour.bench().expect_marks("hierarchy", "node", 15)
    assert tour.outside == []
    tour.close()


def test_gestures_reach_the_marks_and_python(notebook):
    nb = notebook(OPEN)
    bench = nb.bench().settle()
    bench.click("hierarchy", "node", "m3f2")
    expect(bench.find(".fs-items")).to_contain_text("Get angry easily")
    bench.find(".fs-name input").fill("<b>Calm</b>")
    nb.page.keyboard.press("Enter")

    bench.drag("k_range", 6 / 9)
    bench.expect_marks("hierarchy", "node", 28)
    bench.drag("n_splits", 0.5)
    bench.drag("redundancy", 0.9)
    bench.drag("edge_cut", 0.7)
    bench.settle()
    state = nb.python("[wb.k_range, wb.n_splits, wb.redundancy, wb.edge_cut, wb.selected]")
    assert state == [[1, 7], pytest.approx(255, abs=15), 0.97, pytest.approx(0.7, abs=0.02), "m3f2"]
    nodes = bench.marks("hierarchy", "node")
    assert [n["pick"] for n in nodes if n["status"] == "pruned"] == nb.python("wb.pruning.flagged")
    assert [(n["pick"], n["name"]) for n in nodes if n["strokeWidth"] > 1] == [
        ("m3f2", "<b>Calm</b>")
    ]
    assert [n["pick"] for n in bench.marks("hierarchy", "weak")] == nb.python(
        "wb.comparability.weak()"
    )
    strong = "target_level == source_level + 1 and abs(r) >= @wb.edge_cut"
    assert len(bench.marks("hierarchy", "edge")) == nb.python(
        f"len(wb.hierarchy.edges.query({strong!r}))"
    )
    bench.find(".fs-hide_pruned input").check()
    bench.expect_marks("hierarchy", "node", nb.python("len(wb.pruning.kept)"))

    bench.tab("Replication")
    expect(nb.page.locator("#vg-tooltip-element")).to_be_hidden()
    bench.expect_marks("replication", "split", 28 * state[1])
    bench.drag("replication_threshold", 0.96)
    expect(bench.find(".fs-summary")).to_contain_text("r ≥ .98")
    medians = nb.python("wb.comparability.summary.r_median.tolist()")
    assert [m["r"] for m in bench.marks("replication", "median")] == pytest.approx(
        medians, abs=1e-4
    )
    bench.click("replication", "median", "m7f5")
    eventually(lambda: nb.python("wb.selected") == "m7f5")


def test_partial_results_and_errors(notebook):
    nb = notebook(OPEN)
    bench = nb.bench().settle()
    nb.python("0", "wb.panel = 'Replication'; wb.n_splits = 50_000")
    expect(bench.find(".fs-lead")).to_contain_text("So far")
    nb.python("0", "wb.n_splits = 20; wb.data = wb.data.responses.iloc[:60].assign(A3=2)")
    expect(bench.find(".fs-error")).to_contain_text("constant in the rows used: A3")
    expect(bench.chart("replication")).to_be_hidden()
    nb.python("0", "wb.data = fs.datasets.bfi()")
    bench.drag("k_range", 2 / 9)
    bench.expect_marks("replication", "split", 6 * 20)


def test_two_workbenches_rerun_and_reload(notebook):
    second = "other = fs.ackwards(fs.datasets.bfi(), 2).explore()\nother"
    nb = notebook(OPEN, second, size=(1400, 1900))
    nb.bench(1).expect_marks("hierarchy", "node", 3)
    nb.run_all()
    nb.bench(0).settle().drag("k_range", 3 / 9)
    nb.bench(0).expect_marks("hierarchy", "node", 10)
    nb.command("docmanager:save")
    nb.page.reload()
    nb.wait_for_kernel()
    nb.bench(0).expect_marks("hierarchy", "node", 10)
    nb.bench(1).drag("k_range", 2 / 9)
    nb.bench(1).expect_marks("hierarchy", "node", 6)
    assert nb.python("[wb.k_range, other.k_range]") == [[1, 4], [1, 3]]


def test_a_saved_notebook_keeps_a_current_picture_and_no_rows(notebook, server):
    nb = notebook(OPEN)
    picture = nb.page.get_by_alt_text("A still picture")
    bench = nb.bench().settle()
    expect(picture).to_be_hidden()
    first = picture.get_attribute("src")
    bench.drag("k_range", 2 / 9)
    eventually(lambda: picture.get_attribute("src") != first)
    nb.command("docmanager:save")
    saved = nbformat.read(server.folder / nb.name, 4)
    assert "widgets" not in saved.metadata
    assert [sorted(output.data) for output in saved.cells[0].outputs] == [
        ["application/vnd.jupyter.widget-view+json", "text/plain"],
        ["image/png", "text/html"],
    ]
    nb.page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
    nb.page.reload()
    expect(picture).to_be_visible()


def test_buttons_save_figures(notebook):
    nb = notebook(OPEN)
    bench = nb.bench().settle()
    for kind, start in {"SVG": b"<svg", "PNG": b"\x89PNG", "PDF": b"%PDF"}.items():
        with nb.page.expect_download() as download:
            bench.chart("hierarchy").get_by_role("button", name=kind).click()
        assert download.value.suggested_filename == f"hierarchy.{kind.lower()}"
        assert download.value.path().read_bytes().startswith(start)


def test_an_html_figure_opens_offline_with_text_as_text(browser, bfi, tmp_path):
    path = (
        fs.ackwards(bfi, 2).with_labels({"m1f1": "</script><img>"}).save_figure(tmp_path / "x.html")
    )
    page = browser.new_page(offline=True)
    page.goto(path.as_uri())
    expect(page.locator("svg")).to_contain_text("</script><img>")
    page.close()


def test_from_retention_to_loadings_and_intervals(notebook):
    nb = notebook(OPEN)
    bench = nb.bench().settle()
    bench.tab("How many")
    bench.expect_marks("retention", "suggestion", 6)
    bench.find(".fs-cd input").uncheck()
    bench.expect_marks("retention", "suggestion", 5)
    ringed = sorted(mark["pick"] for mark in bench.settle().marks("retention", "suggestion"))
    assert ringed == nb.python("sorted(wb.retention.suggested.values())")
    bench.chart("retention").locator("[class*=strip_marks] path").nth(3).click()
    eventually(lambda: nb.python("wb.k_range") == [1, 4])

    bench.choose("method", "ML")
    bench.choose("cor", "polychoric")
    bench.tab("Loadings")
    bench.choose("efa_rotation", "geomin")
    bench.settle().choose("level", "3 factors")
    bench.expect_marks("loadings", "cell", 25 * 4)
    first = nb.python("dict(wb.efa.spec.labels).get('F1', 'F1')")
    sign = -1 if nb.python("'F1' in wb.efa.spec.flip") else 1
    drawn = [sign * m["value"] for m in bench.marks("loadings", "cell") if m["column"] == first]
    fit = "fs.efa(wb.data, 3, method='ml', cor='polychoric', rotation='geomin')"
    assert sorted(drawn) == pytest.approx(nb.python(f"sorted({fit}.loadings.F1)"), abs=1e-4)
    expect(bench.find(".fs-lead")).not_to_contain_text("p <")

    bench.choose("cor", "Pearson")
    bench.tab("Hierarchy")
    bench.find(".fs-bootstrap input").check()
    bench.settle()
    expect(bench.find(".fs-table tr")).to_have_count(
        1 + nb.python("int(wb.edge_intervals.straddles.sum())")
    )
    assert all(len(label["lines"]) == 2 for label in bench.marks("hierarchy", "label"))
