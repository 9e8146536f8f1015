"""Naming factors with real keys and a slow click."""

from playwright.sync_api import expect


def test_the_click_after_a_name_counts_and_each_name_reaches_its_factor(notebook):
    nb = notebook("import factorscope as fs\nwb = fs.explore(k_range=(1, 5))\nwb")
    bench = nb.bench().settle()
    name = bench.find(".fs-name input:visible")
    bench.click("hierarchy", "node", "m5f5")
    expect(name).to_have_attribute("placeholder", "Name m5f5")
    bench.press(name)
    nb.page.keyboard.type("Openness")
    box = bench.chart("hierarchy").locator("text", has_text="m5f1").first.bounding_box()
    # The name redraws the tree while the button is still down.
    nb.page.mouse.click(box["x"] + 5, box["y"] + 5, delay=400)
    expect(name).to_have_attribute("placeholder", "Name m5f1")
    bench.press(name)
    nb.page.keyboard.type("Worry\n")
    bench.press(bench.find(".fs-flipped input:visible"))
    expect(bench.find(".fs-items:visible .fs-negative")).to_have_count(0)
    assert nb.python("wb.names") == {"m5f5": "Openness", "m5f1": "Worry"}
    assert nb.python("wb.flipped") == ["m5f1"]
