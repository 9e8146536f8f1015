"""Tables, methods, report and page show a finding with its own view."""

import json
import re
from html import escape
from pathlib import Path

import pytest
from openpyxl import load_workbook

import factorscope as fs
from factorscope.export.catalogue import tables_of
from factorscope.export.findings import Finding, Findings
from factorscope.export.folder import write_report
from factorscope.export.html import text_table
from factorscope.export.methods_text import methods_text
from factorscope.export.page import slider_page
from factorscope.export.references import REFERENCES
from factorscope.export.report import report
from factorscope.text import fit_line

pytestmark = pytest.mark.filterwarnings("ignore::factorscope.errors.FactorscopeWarning")

DATA = fs.datasets.holzinger()
ROOT = Path(__file__).parents[2]


def methods(finding):
    return methods_text(Findings(DATA, (finding,)))[0]


def test_the_pip_threshold_decides_the_fit_in_the_tables():
    anchors = {"a": ["x1", "x2"], "b": ["x4", "x5"], "c": ["x7", "x8"]}
    fit = fs.vbfa(DATA, fs.q_from_anchors(list(DATA.labels), anchors), v0=0.05)
    assert fit.fit_stats(0.95)["df"] > fit.fit["df"]
    finding = Finding(fit, {"tau": 0.95})
    loadings, *_, probabilities = tables_of([finding])
    assert fit_line(fit.fit_stats(0.95)) in loadings.note
    assert probabilities.columns[-1].bold_from == 0.95
    assert "at least .95" in methods(finding) and "v0 = " in methods(finding)


def test_the_replication_threshold_and_shallowest_level_hold():
    splits = fs.comparability(DATA, 5, n_splits=10)
    finding = Finding(splits, {"threshold": 0.999, "k_min": 4})
    [table] = tables_of([finding])
    assert splits.verdict(0.999) in table.note and splits.verdict() not in table.note
    assert table.columns[0].values[0] == "m4f1"
    assert "reached .999" in methods(finding)


def test_the_loading_cut_decides_what_is_bold(tmp_path):
    fit = fs.efa(DATA, 3)
    sheet = load_workbook(fit.save_tables(tmp_path / "a.xlsx", cut=0.75)).worksheets[0]
    bold = [c for row in sheet for c in row if c.font.b and isinstance(c.value, float)]
    assert len(bold) == (fit.loadings.abs() >= 0.75).sum().sum() > 0
    with pytest.raises(fs.DataError, match="'cut'"):
        fit.save_tables(tmp_path / "b.xlsx", cutt=0.75)


@pytest.mark.parametrize("with_tree", [True, False])
def test_a_report_gives_each_heywood_warning_once(with_tree):
    hierarchy = fs.ackwards(DATA, 5, method="ml")
    warnings = [note for note in hierarchy.notes if "Heywood" in note]
    found = [Finding(hierarchy.boot_edges(20))]
    if with_tree:
        found.append(Finding(hierarchy.prune()))
    page = report(Findings(DATA, tuple(found))).decode()
    assert {page.count(escape(note)) for note in warnings} == {1}
    assert not with_tree or page.index(escape(warnings[0])) > page.index("<h2>Hierarchy")


@pytest.mark.parametrize("replicated_to", [2, 3, 4])
def test_the_page_starts_as_the_findings_are(replicated_to):
    splits = fs.comparability(DATA, replicated_to, n_splits=10)
    tree = Finding(fs.ackwards(DATA, 3).prune(), {"k_min": 2, "cut": 0.45})
    page = slider_page(Findings(DATA, (Finding(splits, {"threshold": 0.8}), tree))).decode()
    results = json.loads(re.search(r"const \{ pool, levels, start, steps \} = (.*);", page)[1])
    assert results["start"] == {"k": 3, "cut": 0.45, "redundancy": 0.9, "threshold": 0.8}
    assert results["steps"]["k"] == [2, 3]
    at = results["steps"]["threshold"].index(0.8)
    assert results["levels"][-1]["verdicts"][at] == splits.verdict(0.8)
    scene = results["pool"][results["levels"][-1]["trees"][at][0]]
    drawn = json.dumps([results["pool"][rows] for rows in scene["data"].values()])
    assert '"m2f1"' in drawn and '"m1f1"' not in drawn


def test_a_folder_is_checked_first_and_replaced_whole(tmp_path):
    (tmp_path / "pruning.svg").touch()
    (tmp_path / "hierarchy.svg").touch()
    with pytest.raises(fs.DataError, match=r"pruning\.svg exists"):
        write_report(pytest.fail, tmp_path, False)
    write_report(lambda: Findings(DATA, (Finding(fs.efa(DATA, 1)),)), tmp_path, True)
    names = {"report.html", "report.docx", "tables.xlsx", "analysis.py"}
    names |= {"settings.json", "loadings.svg", "hierarchy.svg"}
    assert {path.name for path in tmp_path.iterdir()} == names


def test_text_in_a_table_stays_text():
    assert "<th>&lt;b&gt;</th>" in (html := text_table(["<b>"], [["a & b"]]))
    assert "<td>a &amp; b</td>" in html


def test_the_manual_lists_the_same_references():
    listed = (ROOT / "docs/methods.md").read_text("utf-8").split("## References\n")[1]
    entries = [" ".join(entry.split()) for entry in listed.split("\n- ")[1:]]
    assert entries == sorted(REFERENCES.values())


def test_every_citation_in_a_section_has_a_reference():
    sections = (ROOT / "src/factorscope/export/sections").glob("*.py")
    source = "".join(path.read_text("utf-8") for path in sections)
    assert set(re.findall(r"(?:\(|; )([A-Z][\w &.-]+, \d{4})", source)) == set(REFERENCES)
