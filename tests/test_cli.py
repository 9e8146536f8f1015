import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from jupyter_server import serverapp
from jupyterlab.labapp import LabApp
from nbclient import NotebookClient

from factorscope.app_server import AppServer
from factorscope.cli import _split_file, main
from factorscope.teaching.notebooks import tour_copy


def test_an_edited_tour_is_never_overwritten(tmp_path):
    path = tour_copy(None, tmp_path)
    edited = path.read_text().replace("factorscope tour", "My notes")
    path.write_text(edited)
    assert tour_copy(None, tmp_path) == path
    assert path.read_text() == edited
    path.write_text("not even a notebook")
    assert tour_copy(None, tmp_path) != path
    assert path.read_text() == "not even a notebook"


@pytest.mark.parametrize("name", [None, "it's mine.csv"])
def test_the_tour_runs_and_leaves_a_picture(name, bfi, tmp_path):
    if name:
        bfi.responses.iloc[:300, :10].to_csv(tmp_path / name)
    notebook = nbformat.read(tour_copy(name and tmp_path / name, tmp_path), 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert "image/png" in notebook.cells[1].outputs[1].data
    assert ("N = 300" in str(notebook.cells)) == bool(name)


def test_the_file_is_found_among_jupyter_options():
    assert _split_file(["--port", "8890"], serverapp, LabApp) == (None, ["--port", "8890"])
    assert _split_file(["--no-browser", "a.csv", "--ip=x"], serverapp, LabApp) == (
        Path("a.csv"),
        ["--no-browser", "--ip=x"],
    )
    for options in (["--theme", "dark"], ["--Voila.ip", "::1"], ["--no-browser"]):
        assert _split_file(options, AppServer) == (None, options)
        assert _split_file([*options, "a.csv"], AppServer) == (Path("a.csv"), options)
        assert _split_file(["a.csv", *options], AppServer) == (Path("a.csv"), options)


def test_a_bad_file_ends_in_one_sentence(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match=r"Cannot open absent\.csv"):
        main(["lab", "absent.csv"])
    assert not list(tmp_path.iterdir())


def test_import_loads_no_chart_or_widget_library():
    code = "import sys, factorscope; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "factorscope" in loaded
    assert not loaded & {"altair", "anywidget", "ipywidgets", "vl_convert", "openpyxl", "joblib"}
