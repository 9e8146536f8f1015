"""The header, the menus and the keyboard, by real clicks and keystrokes at 1280 x 720."""

from playwright.sync_api import expect

from tests.browser.lab import Bench, Server, eventually

IS_ON_TOP = """el => {
  const { left, right, top, bottom } = el.getBoundingClientRect();
  return [[left + 5, top + 5], [right - 5, bottom - 5]].every(
    ([x, y]) => el.contains(document.elementFromPoint(x, y)));
}"""


def open_menu(bench, name, sheet):
    bench.press(bench.root.get_by_role("button", name=name, exact=True))
    assert bench.find(sheet).evaluate(IS_ON_TOP)


def test_the_shell_keeps_its_keys_and_its_height(notebook):
    nb = notebook(
        "import factorscope as fs\n"
        "wb = fs.explore(panel='How many', n_splits=20, n_iter=50, k_range=(1, 3))\nwb",
        size=(1280, 720),
    )
    bench, keys = nb.bench().settle(), nb.page.keyboard
    nb.page.evaluate("jupyterapp.shell.expandLeft()")
    bench.settle().root.evaluate("el => el.scrollIntoView()")
    top = bench.settle().root.bounding_box()["y"]

    def shell_height():
        return bench.find(".fs-panel").bounding_box()["y"] - bench.root.bounding_box()["y"]

    height = shell_height()
    assert height <= 105
    assert bench.find(".fs-panel").bounding_box()["height"] <= 470

    bench.press(bench.chart("retention").locator("[aria-label^='X-axis'] text", has_text="4").first)
    eventually(lambda: nb.python("wb.k_range") == [1, 4])
    keys.press("m")  # With the focus on a chart.
    assert bench.settle().root.bounding_box()["y"] == top

    open_menu(bench, "Settings", ".fs-settings")
    keys.press("Tab")
    expect(bench.find(".fs-method select")).to_be_focused()
    keys.press("m")
    eventually(lambda: nb.python("wb.method") == "minres")
    keys.press("ArrowDown")
    eventually(lambda: nb.python("wb.method") == "ml")
    expect(bench.find(".fs-method select")).to_be_focused()

    bench.press(bench.find(".fs-seed .widget-label"))
    keys.press("Control+a")
    keys.type("1.5\n")
    expect(bench.find(".fs-seed input")).to_have_value("2")
    assert nb.python("wb.seed") == 2
    keys.press("Escape")
    expect(bench.find(".fs-settings")).to_have_count(0)

    bench.tab("Replication")
    bench.settle().choose("by", "groups of gender")
    expect(bench.find(".fs-summary")).to_contain_text("across gender")
    assert shell_height() == height
    assert bench.settle().find(".fs-panel").bounding_box()["height"] <= 470


def test_the_menus_open_in_the_app(browser, tmp_path):
    server = Server(tmp_path)
    with server.running("app", "--no-browser", f"--port={server.port}"):
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.route(
            lambda url: not url.startswith((server.url, "blob:")), lambda route: route.abort()
        )
        page.goto(server.printed_address())
        bench = Bench(page, page.locator(".fs-workbench")).settle()
        open_menu(bench, "Settings", ".fs-settings")
        open_menu(bench, "Export", ".fs-menu")
        with page.expect_download() as download:
            bench.press(bench.find(".fs-menu").get_by_role("button", name="SVG"))
        assert b"<svg" in download.value.path().read_bytes()
        page.close()
