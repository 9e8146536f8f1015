"""The models, groups and outcomes of `factorscope report`."""

import json

import openpyxl
import pytest

import factorscope as fs
from factorscope.cli import main

TWO = "Agree =~ A2 + A3 + A4 + A5\nOrder =~ C1 + C2 + C3\n"
ITEMS = ["A2", "A3", "A4", "A5", "C1", "C2", "C3"]


@pytest.fixture
def command(bfi, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bfi.responses[ITEMS].join(bfi.extra[["gender", "age"]]).iloc[:400].to_csv("a.csv", index=False)
    (tmp_path / "two.lav").write_text(TWO)
    return ["report", "a.csv", "--out", "out", "--k-max", "2", "--cor", "pearson"]


def test_models_groups_and_outcomes_reach_every_file(command, tmp_path):
    one = "All =~ " + " + ".join(ITEMS)
    main([*command, "--model", "two.lav", "--model", one, "--by", "gender", "--outcomes", "age"])
    out = tmp_path / "out"
    book = openpyxl.load_workbook(out / "tables.xlsx")
    cells = " ".join(str(cell) for sheet in book for row in sheet.values for cell in row)
    for text in (cells, (out / "report.html").read_text("utf-8")):
        assert "model 2" in text and "scalar" in text.lower() and "Agree" in text
    script = (out / "analysis.py").read_text("utf-8")
    assert all(f"fs.{call}(" in script for call in ("cfa", "invariance", "validate"))
    stored = json.loads((out / "settings.json").read_text("utf-8"))["settings"]
    assert stored["models"] == {"two": TWO, "model 2": one}
    wb = fs.explore(fs.read("a.csv"))
    wb.load_settings(out / "settings.json")
    assert (wb.group_by, wb.group_model, wb.outcomes) == ("gender", "two", ("age",))
    wb.close()
    before = {path.name for path in out.iterdir()}
    main([*command, "--overwrite"])
    gone = before - {path.name for path in out.iterdir()}
    assert gone == {"comparison.svg", "invariance.svg", "validation.svg"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "absent.lav"], "neither a file nor lavaan syntax"),
        (["--model", "F =~ A2 + A3 + Z9"], r"--model \(model\):.*Z9"),
        (["--by", "gendre"], "--by: There is no column 'gendre'.*gender"),
        (["--outcomes", "age", "pay"], "--outcomes: There is no column 'pay'"),
        (["--model", "two.lav", "--by", "age"], "--by: "),
    ],
)
def test_what_cannot_be_done_is_an_error_and_writes_nothing(command, tmp_path, options, message):
    with pytest.raises(SystemExit, match=message):
        main([*command, *options])
    assert not (tmp_path / "out").exists()
