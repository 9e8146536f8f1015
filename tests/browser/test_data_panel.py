from playwright.sync_api import expect

from tests.browser.lab import eventually
from tests.workbench.test_reading_controls import WORDS, survey


def test_order_codes_and_ticks_by_hand(notebook, tmp_path):
    survey(WORDS).to_csv(tmp_path / "words.csv", index=False)
    coded = survey().astype(object)
    coded.iloc[3:9, 1] = "mmx"
    coded.to_csv(tmp_path / "coded.csv", index=False)
    nb = notebook(
        f"import factorscope as fs\nwb = fs.explore(fs.read({str(tmp_path / 'words.csv')!r}))\nwb",
        size=(1280, 720),
    )
    bench = nb.bench().settle()
    words = bench.find(".fs-order li span")
    expect(words).to_have_count(5)
    if words.first.inner_text() != WORDS[0]:
        bench.root.get_by_role("button", name="Turn round").click()
    expect(words).to_have_text(WORDS)
    confirm = bench.root.get_by_role("button", name="Confirm")
    confirm.hover()
    place = confirm.bounding_box()
    confirm.click()
    expect(bench.find(".fs-lead")).to_contain_text("KMO = ")
    bench.settle()
    assert confirm.bounding_box() == place
    assert nb.python("list(wb.scale.values())") == [WORDS]

    bench.root.locator(".fs-picker input[type=file]").set_input_files(tmp_path / "coded.csv")
    expect(bench.find(".fs-retry")).to_contain_text("mmx")
    bench.find(".fs-missing_codes input").click()
    nb.page.keyboard.type("mmx\n")  # Outside a box, m and x would convert and cut the cell.
    expect(bench.find(".fs-title")).to_contain_text("coded")
    bench.root.get_by_label("Analyse block age").click()
    eventually(lambda: "age" in nb.python("list(wb.data.labels)"))
    assert nb.python("[wb.missing_codes, wb.scale]") == [["mmx"], None]
