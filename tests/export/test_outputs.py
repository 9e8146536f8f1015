import json
import re
import runpy
import struct
from html import escape
from pathlib import Path

import docx
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import factorscope as fs
from factorscope.cli import main

ODD = ["<img src=x>", "=1+1", "a.b[0]", "it's 50%", "焦虑"]


@pytest.fixture(scope="module")
def wb(tmp_path_factory):
    table = fs.simulate(300, n_factors=2, items_per_factor=4, phi=0.3, categories=5).responses
    path = tmp_path_factory.mktemp("data") / "odd.csv"
    table.set_axis([*ODD, "y6", "y7", "y8"], axis=1).assign(
        id=[f"=p{i}x" for i in range(300)]
    ).to_csv(path, index=False)
    settings = {
        "k_range": (1, 2),
        "n_splits": 20,
        "n_iter": 50,
        "n_boot": 30,
        "bootstrap": True,
        "ld": True,
    }
    bench = fs.explore(fs.read(path), reverse=["y8"], names={"m2f1": "=A1"}, **settings)
    bench.panel, bench.q, bench.top_share = "Design", bench.q, 0.2
    bench.pin("level")
    bench.pin_variant("orthogonal")
    return bench


def test_the_script_gives_the_same_numbers(wb, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.warns(fs.FactorscopeWarning, match="already have y8 reversed"):
        again = runpy.run_path(wb.save_script("analysis.py"))
    pairs = [
        (again["retention"].table, wb.retention.table),
        (again["replication"].summary, wb.comparability.summary),
        (again["hierarchy"].loadings, wb.hierarchy.loadings),
        (again["intervals"].limits, wb.edge_intervals.limits),
        (again["loadings"].loadings, wb.efa.loadings),
        (again["stability"].summary("m2f1"), wb.stability.summary("m2f1")),
        (again["design"].loadings, wb.vbfa.loadings),
        (again["comparison"].table["bic"], wb.comparison.table["bic"]),
    ]
    for ours, theirs in pairs:
        assert_allclose(ours, theirs, atol=1e-7)


def test_the_report_keeps_text_as_text_and_subjects_out(wb, tmp_path):
    page = wb.save_report(tmp_path / "a.html").read_text("utf-8")
    assert all(escape(name) in page for name in ODD)
    assert not re.search(r"<img|<script|(src|href)=.http|=p7x", page)
    assert "20 random split-halves" in page and "Everett, J. E." in page and "Reversed y8" in page
    assert "=p7x" in wb.save_report(tmp_path / "a.html", subjects=True).read_text("utf-8")


@pytest.mark.parametrize("subjects", [False, True])
def test_the_word_report_keeps_text_and_has_subjects_on_request(wb, tmp_path, subjects):
    file = docx.Document(wb.save_report(tmp_path / "a.docx", subjects=subjects))
    text = "".join(file.element.xpath("//w:t/text()"))
    assert all(name in text for name in ODD) and "Everett, J. E." in text
    assert ("=p7x" in text) == subjects


def test_tables_keep_text_as_text(wb, tmp_path):
    cells = [
        c
        for sheet in openpyxl.load_workbook(wb.save_tables(tmp_path / "a.xlsx"))
        for row in sheet
        for c in row
    ]
    assert {*ODD, "=A1"} <= {cell.value for cell in cells if cell.data_type == "s"}
    assert not any(cell.data_type == "f" for cell in cells)
    document = docx.Document(wb.efa.save_tables(tmp_path / "a.docx"))
    assert set(ODD) <= {row.cells[0].text for row in document.tables[0].rows}
    latex = wb.efa.save_tables(tmp_path / "a.tex").read_text("utf-8")
    assert (
        r"it's 50\%" in latex
        and rf"\textbf{{{wb.efa.loadings.iloc[:, 0].max():.2f}}}".replace("{0.", "{.") in latex
    )


def test_a_wide_table_fits_the_page_and_gives_the_wording_most_room(bfi, tmp_path):
    document = docx.Document(fs.efa(bfi, 12).save_tables(tmp_path / "a.docx"))
    page, widths = document.sections[0], [column.width for column in document.tables[0].columns]
    assert sum(widths) <= page.page_width - page.left_margin - page.right_margin
    assert widths[1] > 3 * max(widths[2:])


def test_scores_are_joined_to_their_ids(wb, tmp_path):
    table = pd.read_csv(wb.save_scores(tmp_path / "a.csv"), index_col="id")
    assert_allclose(table.loc["'=p7x"], wb.hierarchy.scores.loc["=p7x"], atol=1e-6)


def test_figures_at_a_journal_size(wb, tmp_path):
    png = wb.pruning.save_figure(tmp_path / "a.png", width="single", dpi=600).read_bytes()
    assert struct.unpack(">I", png[16:20])[0] == pytest.approx(85 / 25.4 * 600, abs=9)
    svg = wb.efa.save_figure(tmp_path / "a.svg", width="4in", greyscale=True).read_text("utf-8")
    assert 'width="288.000pt"' in svg
    assert all(colour == colour[:2] * 3 for colour in re.findall(r'="#(\w{6})"', svg))


def test_settings_come_back_whole_and_hold_no_data(wb, tmp_path):
    path = wb.save_settings(tmp_path / "a.json")
    assert "p7x" not in path.read_text("utf-8")
    fresh = fs.explore(wb.original)
    fresh.load_settings(path)
    assert fresh.settings_json() == path.read_bytes()
    assert fresh.data.responses.equals(wb.data.responses)


def test_settings_of_format_1_still_open():
    path = Path(__file__).with_name("settings-v1.json")
    bench = fs.explore(fs.datasets.holzinger())
    bench.load_settings(path)
    stored, now = (
        json.loads(text)["settings"] for text in (path.read_bytes(), bench.settings_json())
    )
    assert (bench.names, list(bench.manual)) == (stored.pop("names"), stored.pop("manual"))
    assert (bench.robust, now["estimator"]) == (stored.pop("robust"), "ml")
    assert stored.items() <= now.items()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "version 99"),
        ({"items": ["q"]}, "items q"),
        ({"settings": {"seed": 9, "cor": "x"}}, "cor"),
    ],
)
def test_bad_settings_change_nothing(wb, change, message):
    before = wb.settings_json()
    with pytest.raises(fs.DataError, match=message):
        wb.load_settings(json.dumps(json.loads(before) | change).encode())
    assert wb.settings_json() == before


def test_the_report_command(tmp_path, bfi):
    bfi.responses.iloc[:400, :10].to_csv(tmp_path / "a.csv")
    command = ["report", str(tmp_path / "a.csv"), "--out", str(tmp_path / "out")]
    main(command)
    assert {"report.html", "tables.xlsx", "analysis.py", "pruning.svg"} <= {
        p.name for p in (tmp_path / "out").iterdir()
    }
    with pytest.raises(SystemExit, match="--overwrite"):
        main(command)
