from playwright.sync_api import expect

from tests.browser.lab import eventually

OPEN = """import factorscope as fs
model = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
wb = fs.explore(fs.datasets.holzinger(), k_range=(1, 3), models={"m": model}, group_model="m",
                group_by="school", panel="Groups")
wb"""


def test_a_click_frees_an_intercept_and_another_ties_it(notebook):
    nb = notebook(OPEN)
    bench = nb.bench().settle()
    scalar = bench.find(".fs-groups .fs-fits tbody tr").nth(2)
    expect(scalar).to_contain_text("164.1")
    assert bench.find(".fs-groups").bounding_box()["height"] <= 470

    first = bench.find(".fs-blamed button").first
    expect(first).to_have_text("Intercept of x3")
    bench.press(first)
    expect(scalar).to_contain_text("144.6")
    (freed,) = nb.python("wb.freed")
    bench.settle().press(first)
    expect(scalar).to_contain_text("164.1")

    bench.press(bench.root.get_by_role("button", name="Items", exact=True))
    bench.click("group-items", "estimate", freed)
    eventually(lambda: nb.python("wb.freed") == [freed])
