import pandas as pd
from playwright.sync_api import expect

from tests.browser.lab import eventually

OPEN = """import factorscope as fs
wb = fs.explore(fs.datasets.bfi(), k_range=(1, 5), names={"m5f2": "Second"}, panel="Scales")
wb"""


def test_clicks_shorten_a_scale_and_colour_the_tree(notebook):
    nb = notebook(OPEN)
    bench = nb.bench().settle()
    bench.press(eventually(lambda: bench.root.get_by_role("button", name="Second").all())[0])
    chosen = bench.find(".fs-key-editor tr.fs-chosen td")
    expect(chosen.first).to_have_text("Second")
    assert bench.find(".fs-scales").bounding_box()["height"] <= 470
    full = nb.python("wb.scales.keys['Second']")
    *short, dropped = full

    bench.press(bench.root.get_by_label(f"Use {dropped.lstrip('-')}"))
    expect(chosen.nth(1)).to_have_text(f"{len(short)} of {len(full)}")
    alpha, r = nb.python(
        "[s.summary.loc['short', 'alpha'], s.scores['short'].corr(s.scores['full'])]",
        f"s = fs.scales(wb.data, {{'short': {short}, 'full': {full}}})",
    )
    expect(chosen.nth(2)).to_have_text(f"{alpha:.2f}"[1:])
    expect(chosen.nth(4)).to_have_text(f"{r:.2f}"[1:])

    with nb.page.expect_download() as download:
        bench.press(bench.root.get_by_role("button", name="Save scores"))
    saved = pd.read_csv(download.value.path())["Second"].head(5).tolist()
    assert saved == nb.python("s.scores['short'].head(5).round(6).tolist()")

    bench.press(bench.root.get_by_label(f"Reverse {short[0].lstrip('-')}"))
    expect(bench.find(".fs-key-items tbody tr").first).to_have_class("fs-opposed")
    bench.press(bench.root.get_by_role("button", name="Use proposed key"))
    expect(chosen.nth(1)).to_have_text(str(len(full)))

    bench.press(bench.root.get_by_role("button", name="Outcomes", exact=True))
    expect(age := bench.root.get_by_label("age", exact=True)).to_be_visible()
    expect(bench.find(".fs-predicted")).to_contain_text("Tick the outcomes")
    bench.press(age)
    bench.click("outcomes", "cell", "age")
    eventually(lambda: nb.python("wb.outcome") == "age")
    bench.tab("Hierarchy")
    expect(bench.chart("hierarchy")).to_contain_text("age")
