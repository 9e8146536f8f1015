import pytest
from playwright.sync_api import expect

import factorscope as fs
from tests.browser.lab import Bench, Server, eventually

UNEXPLAINED = """root => [...root.querySelectorAll("select, button, input, textarea, .noUi-handle")]
  .filter((el) => el.offsetParent && !el.closest("[title]:not([title=''])") && !el.ariaLabel
    && !el.closest(".fs-control")?.querySelector("[title]:not([title=''])"))
  .map((el) => el.outerHTML.slice(0, 90))"""


def test_the_playground_hides_and_reveals(notebook):
    nb = notebook(
        "import factorscope as fs\nplay = fs.playground(hide_truth=True, seed=3)\nplay",
        size=(1280, 720),
    )
    bench = nb.bench().settle()
    expect(bench.root.get_by_role("button", name="Undo")).to_be_disabled()
    assert nb.python("[play.data.truth, play.data.origin]") == [None, None]
    nb.python("0", "hidden = play.data.responses")
    bench.root.get_by_role("button", name="Reveal the truth").click()
    expect(bench.find(".fs-truth")).to_contain_text("Truth: ")
    assert nb.python("play.data.responses.equals(hidden)")
    bench.drag("n_factors", 0)
    expect(bench.find(".fs-truth")).to_contain_text("Truth: 1 factor")
    for title in ("Data", "Replication", "Hierarchy", "Subjects", "Design", "Compare", "Loadings"):
        bench.tab(title)
        assert bench.settle().root.evaluate(UNEXPLAINED) == []
        assert bench.root.evaluate("el => el.scrollWidth <= el.clientWidth")
    expect(bench.chart("loadings")).to_contain_text("Truth")


def test_tabs_and_sliders_by_keyboard(notebook):
    nb = notebook("import factorscope as fs\nwb = fs.explore(k_range=(1, 3))\nwb")
    bench = nb.bench().settle()
    bench.find(".fs-k_range .noUi-handle").last.press("ArrowRight")
    bench.expect_marks("hierarchy", "node", 10)
    bench.find(".lm-TabBar-tab.lm-mod-current").focus()
    for key in ("ArrowRight", "Enter"):
        nb.page.keyboard.press(key)
    eventually(lambda: nb.python("wb.panel") == "Loadings", 10)


def test_dragging_an_axis(notebook):
    nb = notebook("import factorscope as fs\nturn = fs.rotation_explorer()\nturn")
    bench = nb.bench()
    bench.expect_marks("plane", "handle", 2)
    nb.page.mouse.move(*bench.point("plane", {"px": 320, "py": 160}))
    nb.page.mouse.down()
    for rise in (20, 50, 80):
        nb.page.mouse.move(*bench.point("plane", {"px": 160 + 138.6, "py": 160 - rise}))
        nb.page.wait_for_timeout(80)
    nb.page.mouse.up()
    eventually(lambda: nb.python("turn.angle") == pytest.approx(30, abs=1), 10)


def test_the_app_serves_the_workbench_without_code(browser, tmp_path, bfi):
    bfi.responses.iloc[:300, :10].to_csv(tmp_path / "mine.csv")
    server = Server(tmp_path)
    with server.running("app", "mine.csv", "--no-browser", f"--port={server.port}"):
        page = browser.new_page()
        page.route(
            lambda url: not url.startswith((server.url, "blob:")), lambda route: route.abort()
        )
        page.goto(server.printed_address())
        bench = Bench(page, page.locator(".fs-workbench"))
        bench.settle().drag("k_range", 2 / 9)
        bench.expect_marks("hierarchy", "node", 6)
        expect(page.locator("body")).not_to_contain_text("import factorscope")
        page.close()


def test_the_offline_page_keeps_its_sliders(browser, bfi, tmp_path):
    path = fs.explore(bfi, k_range=(1, 5), n_splits=30, criteria="map").save_page(
        tmp_path / "a.html"
    )
    page = browser.new_page(offline=True)
    page.goto(path.as_uri())
    bench = Bench(page, page.locator("body"))
    bench.expect_marks("hierarchy", "node", 15)
    for label, step in {"Factors": "3", "Redundancy": "10", "Replication": "49"}.items():
        page.get_by_role("slider", name=label).fill(step)
    bench.expect_marks("replication", "median", 10)
    expected = fs.comparability(bfi, 4, n_splits=30)
    expect(page.locator("#summary")).to_contain_text(expected.verdict(0.99))
    nodes = bench.marks("hierarchy", "node")
    assert [n["pick"] for n in nodes if n["status"] == "pruned"] == expected.hierarchy.prune(
        0.8
    ).flagged
    assert [n["pick"] for n in nodes if n["weak"]] == expected.weak(0.99)
    page.close()
