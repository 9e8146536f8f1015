from playwright.sync_api import expect

from tests.benchmarks.soak import picture_is_current, shake


def test_the_last_picture_matches_the_last_settings(notebook):
    nb = notebook("import factorscope as fs\nwb = fs.explore(n_splits=20)\nwb")
    nb.bench().settle()
    shake(nb, "Hierarchy", 150)
    assert picture_is_current(nb)


def test_an_interrupt_leaves_the_workbench_usable(notebook):
    long = (
        "try:\n    wb.n_splits = 100_000\n    print('waiting', flush=True)\n    wb.comparability\n"
    )
    nb = notebook(
        "import factorscope as fs\nwb = fs.explore(k_range=(1, 7))\nwb", "", size=(1400, 1400)
    )
    bench = nb.bench().settle()
    code = long + "except KeyboardInterrupt:\n    wb.n_splits = 20\n    print('stopped')"
    nb.page.evaluate(
        "code => { const book = jupyterapp.shell.currentWidget.content; book.activeCellIndex = 1;"
        " book.activeCell.model.sharedModel.source = code;"
        " jupyterapp.commands.execute('notebook:run-cell') }",
        code,
    )
    output = nb.page.locator(".jp-OutputArea-output pre")
    expect(output).to_contain_text("waiting")
    nb.command("notebook:interrupt-kernel")
    expect(output).to_contain_text("stopped")
    bench.drag("k_range", 2 / 9)
    bench.expect_marks("hierarchy", "node", 6)


def test_a_page_catches_up_on_an_update_that_it_missed(notebook):
    nb = notebook(
        "import ipywidgets as ui\nfrom factorscope.workbench.widgets.catch_up import CatchUp\n"
        "text = ui.HTML('Computing')\nbox = ui.Box([ui.Box([text])])\n"
        "text._trait_values['value'] = 'Finished'\ndisplay(box, CatchUp(box))"
    )
    expect(nb.page.locator(".widget-html-content")).to_have_text("Finished")
