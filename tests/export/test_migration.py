import json
from pathlib import Path

import pytest

import factorscope as fs
from factorscope.workbench import storage

PUPILS = fs.datasets.holzinger()
VERSION_1 = json.loads(Path(__file__).with_name("settings-v1.json").read_text())
MARKERS = "visual =~ 1*x1 + x2 + x3\ntextual =~ 1*x4 + x5 + x6\nspeed =~ 1*x7 + x8 + x9"


def load(model, version=1):
    stored = VERSION_1 | {"version": version, "settings": {"models": {"m": model}}}
    return storage.parse(json.dumps(stored).encode(), [*PUPILS.labels])["models"]["m"]


def test_every_earlier_version_has_a_step():
    assert list(storage._MIGRATIONS) == list(range(1, storage.VERSION))


def test_a_version_1_file_keeps_its_models_and_choices():
    values = storage.parse(json.dumps(VERSION_1).encode(), [*PUPILS.labels])
    assert values["models"] == VERSION_1["settings"]["models"]
    chosen = [values[name] for name in ("k_range", "method", "cor", "retention_k")]
    assert chosen == [(1, 3), "ml", "pearson", 8]


@pytest.mark.parametrize(("version", "chisq", "df"), [(1, 111.9, 27), (2, 85.3, 24)])
def test_markers_mean_what_they_meant_when_stored(version, chisq, df):
    fit = fs.cfa(PUPILS, load(MARKERS, version)).fit
    assert [fit["chisq"], fit["df"]] == pytest.approx([chisq, df], abs=0.05)


@pytest.mark.parametrize(
    ("model", "added"),
    [
        ("`my f` =~ x1 + -.5*dropped + x3  # note", "\n`my f` ~~ 1*`my f`"),
        ("f =~ 1*x1 + 1*x2; h =~ x3 + x4; g =~ 1*f + h", "\nf ~~ 1*f\ng ~~ 1*g"),
        ("f =~ 1*x1 + x2 + x3; f ~~ NA*f", ""),
        ("f =~ 1*x1 + x2 + x3; f ~~ 2*f", ""),
        ("f =~ x1 + x2 + x3 + 0*x4", ""),
        ("f =~ 1*x1 +", ""),
    ],
)
def test_only_unstated_variances_are_written_out(model, added):
    assert load(model) == model + added
    assert load(model + added) == model + added


@pytest.mark.parametrize("version", [0, storage.VERSION + 1, "1", None, [1]])
def test_an_unknown_version_is_refused(version):
    with pytest.raises(fs.DataError, match="format version"):
        load(MARKERS, version)


def test_a_version_2_file_opens_whole():
    path = Path(__file__).with_name("settings-v2.json")
    wb = fs.explore(PUPILS)
    wb.load_settings(path)
    assert (wb.names, wb.group_by, wb.freed) == ({"m3f1": "Verbal"}, "school", ("x3~1",))
    assert sorted(wb.scales.keys["Verbal"]) == ["x5", "x6"]
    assert list(wb.models) == list(json.loads(path.read_text("utf-8"))["settings"]["models"])
