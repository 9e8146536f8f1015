from playwright.sync_api import expect

from tests.browser.lab import eventually
from tests.export.test_outputs import ODD
from tests.shared import shared


def test_from_an_upload_to_a_download(notebook):
    nb = notebook("import factorscope as fs\nwb = fs.explore(panel='Data')\nwb")
    bench = nb.bench().settle()
    upload = bench.root.locator(".fs-picker input[type=file]")
    upload.set_input_files(shared("files/undeclared_99.csv"))
    expect(bench.find(".fs-strip")).to_contain_text("hold 99")
    bench.find(".fs-missing_codes input").fill("99")
    nb.page.keyboard.press("Enter")
    expect(bench.find(".fs-panel")).not_to_contain_text("hold 99")

    upload.set_input_files(shared("files/qualtrics_text.csv"))
    expect(bench.find(".fs-picker")).to_contain_text("I enjoy a busy café")
    bench.root.get_by_label("Analyse Q1_8").uncheck()
    bench.settle().root.get_by_label("Reverse Q1_1").check()
    eventually(
        lambda: (
            nb.python("wb.data.responses.iloc[1].tolist()") == [3, 4, 3, 3, 2, 1, 2]
            and nb.python("wb.reverse")
        )
    )
    bench.tab("Hierarchy")
    bench.root.get_by_text("Export", exact=True).click()
    bench.root.get_by_label("Figure width").select_option("single")
    for name, start in {
        "PDF": b"%PDF",
        "Excel": b"PK",
        "HTML": b"<!doctype",
        "Python": b'"""',
    }.items():
        with nb.page.expect_download() as download:
            bench.find(".fs-menu").get_by_role("button", name=name, exact=True).click()
        assert download.value.path().read_bytes().startswith(start)
    assert "fs.read('qualtrics_text.csv')" in download.value.path().read_text()
    with nb.page.expect_download() as download:
        bench.find(".fs-menu").get_by_role("button", name="Word").last.click()
    assert download.value.suggested_filename == "report.docx"
    assert b"word/media/image1.png" in download.value.path().read_bytes()


def test_odd_names_are_text_in_every_panel(notebook):
    data = (
        "fs.simulate(n_factors=2,"
        f" items_per_factor=3).responses.set_axis({[*ODD, 'constructor']!r}, axis=1)"
    )
    nb = notebook(
        f"import factorscope as fs\nwb = fs.explore({data}, k_range=(1, 2),"
        " selected='m1f1')\nwb.pin('level')\nwb"
    )
    bench = nb.bench().settle()
    for title in ("Data", "Replication", "Hierarchy", "Loadings", "Design", "Compare"):
        bench.tab(title)
        for name in ODD if title not in ("Replication", "Hierarchy") else ODD[:1]:
            expect(bench.find(".fs-panel")).to_contain_text(name)
        expect(bench.root.locator("img, .fs-error")).to_have_count(0)
