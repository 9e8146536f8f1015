"""What is exported follows from the settings, whichever tabs were opened."""

import pytest

import factorscope as fs
from factorscope.export.script import script
from factorscope.workbench.parts.catalogue import PANELS


@pytest.fixture
def wb():
    quick = {"n_splits": 5, "n_boot": 10, "criteria": "map"}
    bench = fs.explore(fs.datasets.holzinger(), k_range=(1, 2), **quick)
    yield bench
    bench.close()


def test_opening_tabs_changes_no_export(wb):
    before = script(wb.findings())
    for title in PANELS:
        wb.panel = title
        assert title in wb._panels
        assert script(wb.findings()) == before, title


@pytest.mark.parametrize(
    ("setting", "value", "kind"),
    [
        ("structure", "orthogonal", fs.Vbfa),
        ("pip_threshold", 0.9, fs.Vbfa),
        ("top_share", 0.2, fs.Stability),
    ],
)
def test_a_panel_is_exported_once_one_of_its_settings_is_changed(wb, setting, value, kind):
    assert not any(isinstance(one.result, kind) for one in wb.findings().found)
    setattr(wb, setting, value)
    assert any(isinstance(one.result, kind) for one in wb.findings().found)
