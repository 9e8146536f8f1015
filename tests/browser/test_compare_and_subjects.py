from playwright.sync_api import expect

from tests.browser.lab import eventually


def click(bench, target):
    box = target.bounding_box()
    bench.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def press(bench, name):
    click(bench, bench.root.get_by_role("button", name=name, exact=True))


def test_pin_and_compare_models(notebook):
    nb = notebook(
        "import factorscope as fs\nwb = fs.explore(fs.datasets.holzinger(), k_range=(1, 3),"
        " panel='Compare')\nwb"
    )
    bench, keys = nb.bench().settle(), nb.page.keyboard
    press(bench, "Compare the usual variants")
    expect(bench.find(".fs-fits tbody tr")).to_have_count(6)
    expect(bench.find(".fs-sentences")).to_contain_text("Δχ²(3) = 68.2, p < .001")
    assert bench.settle().find(".fs-compare").bounding_box()["height"] <= 470

    press(bench, "Syntax")
    click(bench, bench.find(".fs-syntax textarea"))
    keys.type("f =~ x1 + x2 + x3 + y4")
    press(bench, "Pin syntax")
    expect(bench.find(".fs-refusal")).to_contain_text("Did you mean 'x4'")
    click(bench, bench.find(".fs-syntax textarea"))
    keys.press("Backspace")
    keys.press("Backspace")
    keys.type("x4")
    press(bench, "Pin syntax")
    expect(bench.find(".fs-fits .fs-chosen")).to_contain_text("Not compared with level 3")
    expect(bench.find(".fs-fits")).to_contain_text("85.3")

    click(bench, bench.find(".fs-selected_model .widget-label"))
    bench.find(".fs-selected_model select").press("Home")
    eventually(lambda: nb.python("wb.selected_model") == "level 3")
    bench.expect_marks("paths", "arrow", 18)
    press(bench, "Nesting")
    expect(bench.chart("nesting")).to_be_visible()
    bench.click("nesting", "model", "one-factor")
    eventually(lambda: nb.python("wb.selected_model") == "one-factor")
    assert nb.python("wb.syntax_draft") == "f =~ x1 + x2 + x3 + x4"


def test_subjects_follow_the_selection_the_brush_and_the_search(notebook):
    nb = notebook("import factorscope as fs\nwb = fs.explore(k_range=(1, 5))\nwb")
    bench = nb.bench().settle()
    bench.click("hierarchy", "node", "m3f2")
    bench.tab("Subjects")
    expect(bench.find(".fs-lead")).to_contain_text("m3f2: 500 of 500")
    assert len(bench.settle().marks("subjects", "interval")) == 200
    assert bench.find(".fs-subjects-panel").bounding_box()["height"] <= 470
    nb.python("0", "before = wb.stability")
    bench.drag("top_share", 0.49)
    expect(bench.find(".fs-lead")).to_contain_text("top 25%")
    assert nb.python("wb.stability is before")

    nb.page.mouse.move(*bench.point("subjects", {"px": 240, "py": 30}))
    nb.page.mouse.down()
    nb.page.mouse.move(*bench.point("subjects", {"px": 288, "py": 30}), steps=4)
    nb.page.mouse.up()
    ranks = eventually(
        lambda: nb.python("before.summary('m3f2').loc[list(wb.subjects), 'rank'].tolist()")
    )
    assert len(ranks) == 16 and 1350 < min(ranks) < max(ranks) < 1730

    click(bench, bench.find(".fs-search input"))
    nb.page.keyboard.type("61617, nobody\n")
    expect(bench.find(".fs-lead")).to_contain_text("61617 has rank")
    expect(bench.find(".fs-notes")).to_contain_text("nobody")
    bench.expect_marks("subjects", "found", 1)
    for view in ("Ranks", "Ordering"):
        press(bench, view)
        expect(bench.chart(view.lower())).to_contain_text("► 61617")


def test_estimator_parameters_and_a_freed_model(notebook):
    nb = notebook(
        "import factorscope as fs\nwb = fs.explore(fs.datasets.holzinger(), k_range=(1, 3),"
        " panel='Compare')\nwb"
    )
    bench, keys = nb.bench().settle(), nb.page.keyboard
    press(bench, "Pin level")
    expect(bench.find(".fs-estimator select")).to_have_value("automatic (ML)")
    click(bench, bench.find(".fs-estimator .widget-label"))
    bench.find(".fs-estimator select").press("ArrowDown")
    keys.press("ArrowDown")
    expect(bench.find(".fs-fits")).to_contain_text("Satorra-Bentler")
    expect(bench.find(".fs-fits")).to_contain_text("80.9")
    press(bench, "Parameters")
    expect(bench.find(".fs-estimates tbody tr")).to_have_count(24)
    press(bench, "Modify")
    expect(bench.find(".fs-modification")).to_have_count(10)
    assert bench.settle().find(".fs-compare").bounding_box()["height"] <= 470
    click(bench, bench.find(".fs-modification button").first)
    expect(bench.find(".fs-fits .fs-chosen")).to_contain_text("=~ x9")
    expect(bench.find(".fs-sentences")).to_contain_text("scaled Δχ²(1)")

    bench.tab("Loadings")
    expect(bench.find(".fs-efa_method select")).to_be_visible()
    bench.find(".fs-efa_method select").focus()
    keys.type("ML")
    press(bench, "SEs")
    expect(bench.find(".fs-estimates tbody tr")).to_have_count(12)
