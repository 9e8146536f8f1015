"""Text that XML or UTF-8 cannot hold must break no export."""

from xml.etree import ElementTree
from zipfile import ZipFile

import pandas as pd
import pytest
import vl_convert

import factorscope as fs
from factorscope.characters import printable
from factorscope.charts.heatmap import matrix_heatmap
from factorscope.export.cells import to_csv
from factorscope.export.figures import render
from factorscope.workbench.parts.catalogue import PANELS

CONTROLS = "\x00\x01\x0b\x1b\x7f\x85\ufffe\uffff"


def test_what_is_left_is_valid_xml_and_ordinary_text_is_untouched():
    every = "".join(chr(code) for code in range(0x110000) if chr(code) not in "<&")
    assert ElementTree.fromstring(f"<a>{printable(every)}</a>".encode()).text
    assert printable("café\t日本語 🙂\n") == "café\t日本語 🙂\n"


@pytest.fixture(scope="module", params=["controls", "surrogates"])
def bench(request):
    # pandas itself refuses half a surrogate pair in the name of a row or column.
    odd = CONTROLS if request.param == "controls" else "\ud800 \udce9"
    table = fs.simulate(n_factors=2, items_per_factor=3).responses.add_suffix(CONTROLS)
    table.index = [f"{i}\x0b{CONTROLS}" for i in range(len(table))]
    labels = dict.fromkeys(table, f"I feel\x0b{odd}calm {'🙂' * 40}")
    extra = table.iloc[:, :0].assign(site=[f"{i % 2}{CONTROLS}" for i in range(len(table))])
    data = fs.Dataset(table, labels=labels, extra=extra, name=f"survey{odd}")
    names = {"m2f1": f"Calm{odd}"}
    wb = fs.explore(data, k_range=(1, 2), n_splits=10, n_boot=20, criteria="map", names=names)
    wb.pin("level")
    return wb


@pytest.mark.parametrize("panel", PANELS)
def test_every_panel_saves_its_figure(bench, panel, tmp_path):
    bench.panel = panel
    assert ElementTree.parse(bench.save_figure(tmp_path / "a.svg")).getroot().tag.endswith("svg")
    assert bench.save_figure(tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_an_altair_chart_is_safe_to_convert(bench):
    bench.panel = "Loadings"
    assert "I feel " in vl_convert.vegalite_to_svg(bench.chart().to_dict(validate=False))


@pytest.mark.parametrize("kind", ["xlsx", "docx"])
def test_office_files_are_well_formed(bench, kind, tmp_path):
    with ZipFile(bench.save_tables(tmp_path / f"a.{kind}")) as file:
        parts = [file.read(name) for name in file.namelist() if name.endswith(".xml")]
    assert any("I feel" in "".join(ElementTree.fromstring(part).itertext()) for part in parts)


@pytest.mark.parametrize(
    ("what", "kind"),
    [
        ("tables", "tex"),
        ("scores", "csv"),
        ("report", "html"),
        ("sliders", "html"),
        ("settings", "json"),
    ],
)
def test_text_files_are_written(bench, what, kind):
    assert "Calm" in bench._download(what, kind, subjects=True).decode()


def test_the_script_compiles(bench, tmp_path):
    assert compile(bench.save_script(tmp_path / "a.py").read_bytes(), "a.py", "exec")


def test_half_a_surrogate_pair_reaches_neither_a_chart_nor_a_csv_file():
    ids = pd.Index(["a\udce9", "b\x0b"], dtype=object)
    table = pd.DataFrame([[1.0, 0.5], [0.5, 1.0]], ids, ["x", "y"])
    assert to_csv(table).decode("utf-8-sig").split() == [
        "index,x,y",
        "a\\udce9,1.0,0.5",
        "b",
        ",0.5,1.0",
    ]
    figure = matrix_heatmap(table.set_axis(["x", "y"]), caption="Calm\ud800")
    assert b"Calm" in render(figure, "svg")
