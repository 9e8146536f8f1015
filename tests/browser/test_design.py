import pytest
from playwright.sync_api import expect

from tests.browser.lab import eventually

OPEN = """import factorscope as fs
data = fs.simulate(phi=0.3)
q = fs.q_from_anchors(data, {"A": ["y1"], "B": ["y7"], "C": ["y13"]})
wb = fs.explore(data, panel="Design", q=q)
wb"""


def test_the_grid_by_mouse_and_keyboard(notebook):
    nb = notebook(OPEN)
    bench, keys = nb.bench().settle(), nb.page.keyboard

    def cell(name):
        return bench.find(f"td[aria-label^='{name}:']").first

    def codes(expression, expected):
        eventually(lambda: nb.python(f"wb.{expression}.tolist()") == expected)

    def click(name, times=1):
        box = cell(name).bounding_box()
        nb.page.mouse.click(box["x"] + 45, box["y"] + 8, click_count=times)  # On the number.

    place = cell("y2, A").bounding_box()
    click("y3, B", times=2)
    expect(bench.find(".fs-lead")).to_contain_text("before this change: y3 on B from ? to 0")
    assert cell("y2, A").bounding_box() == place
    keys.press("Control+z")
    click("y2, A")
    expect(cell("y2, A")).to_have_attribute("aria-label", "y2, A: free")
    expect(bench.find(".fs-lead")).to_contain_text("before this change: y2 on A from ? to ●")
    cell("y1, A").hover()
    nb.page.mouse.down()
    cell("y4, A").hover()
    nb.page.mouse.up()
    codes("q.A[:5]", [0, 0, 0, 0, -1])
    keys.press("Control+z")
    codes("q.A[:5]", [1, 1, -1, -1, -1])
    for key in ("ArrowRight", "0", "ArrowRight", "Space"):
        keys.press(key)
    codes("q.loc['y4']", [-1, 0, 1])
    nb.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    nb.page.evaluate("navigator.clipboard.writeText('0\\n0\\n')")
    keys.press("Control+v")
    codes("q.C[2:6]", [-1, 0, 0, -1])

    nb.page.evaluate("navigator.clipboard.writeText('x')")
    keys.press("Control+v")
    expect(bench.find(".fs-grid-message")).to_be_in_viewport()

    bench.root.get_by_role("button", name="Add factor").click()
    codes("q.columns", ["A", "B", "C", "F4"])
    expect(bench.find(".fs-grid-message")).to_have_count(0)
    keys.press("Control+z")
    codes("q.columns", ["A", "B", "C"])
    bench.root.get_by_role("button", name="Add factor").click()
    keys.type("<i>D</i>")
    keys.press("Tab")
    expect(bench.find("td:focus")).to_have_count(1)
    codes("q.columns", ["A", "B", "C", "<i>D</i>"])
    with nb.page.expect_download() as download:
        bench.root.get_by_role("button", name="Save CSV").click()
    bench.root.get_by_role("button", name="Remove A").click()
    codes("q.columns", ["B", "C", "<i>D</i>"])
    bench.root.locator(".fs-grid input[type=file]").set_input_files(download.value.path())
    codes("q.columns", ["A", "B", "C", "<i>D</i>"])
    loadings = pytest.approx(nb.python("wb.vbfa.loadings.A.tolist()"), abs=0.0051)
    cells = bench.find("td[aria-label*=', A:']")
    eventually(
        lambda: [float(t.replace("−", "-") or 0) for t in cells.all_inner_texts()] == loadings
    )

    bench.find(".fs-ld input").check()
    cell("y2, y5").click()
    codes("qe.loc['y5', ['y2']]", [1])
    expect(bench.find(".fs-table")).to_contain_text("y5")
