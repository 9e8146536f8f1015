import pandas as pd
import pytest

import factorscope as fs
from factorscope.workbench.session import Session

pytestmark = pytest.mark.filterwarnings("ignore::factorscope.FactorscopeWarning")

PUPILS = fs.datasets.holzinger()
MODEL = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"


def exported(wb):
    return [f.result for f in wb.findings().found if isinstance(f.result, fs.Invariance)]


def test_the_panel_opens_on_a_preview_and_only_settings_export_it():
    wb = fs.explore(PUPILS, k_range=(1, 3), panels=["Loadings", "Groups"], panel="Groups")
    panel = wb._panels["Groups"]
    assert wb.invariance.level in panel.draw(wb.session.waiting).lower()
    assert exported(wb) == []
    panel._keep.click()
    wb.panel = "Loadings"
    assert exported(wb) == [wb.invariance]
    wb.close()


def test_freeing_gives_partial_invariance_and_is_one_step_to_undo():
    wb = fs.explore(PUPILS, panels=["Groups"], models={"m": MODEL}, group_model="m")
    wb.group_by = "school"
    wb.toggle_freed("x3~1")
    partial = fs.invariance(PUPILS, MODEL, by="school", free=["x3~1"])
    pd.testing.assert_frame_equal(wb.invariance.table, partial.table)
    wb.toggle_freed("x3 ~ 1")
    assert wb.freed == ()
    with pytest.raises(fs.DataError, match="one parameter"):
        wb.freed = ["visual =~ x1 + x2"]
    wb.close()


def test_a_freed_loading_follows_its_factor_and_an_unticked_item_is_noted():
    session = Session(PUPILS, panels=["Groups"], k_range=(1, 3), group_by="school")
    factor = next(p.lhs for p in session.get("invariance").spec.model.rows("=~") if p.rhs == "x5")
    session.set("freed", [f"{factor}=~x5", "x3~1"])
    before = session.get("invariance").table["chisq"].tolist()
    session.set("names", {factor: "Reading skill"})
    assert session.get("invariance").table["chisq"].tolist() == pytest.approx(before)
    session.update({"models": {"m": MODEL}, "group_model": "m", "items": ["x1:x2", "x4:x9"]})
    assert session.get("invariance").spec.free == ()
    assert "not in this model" in " ".join(session.findings().choices)


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (PUPILS.responses, "no column with 2 to 12 groups"),
        (fs.Correlations(PUPILS.responses.corr(), 301), "each person"),
    ],
)
def test_without_groups_the_panel_says_what_to_do(data, advice):
    wb = fs.explore(data, panels=["Groups"])
    wb.redraw()
    assert advice in wb._panels["Groups"]._lead.value
    wb.close()


def test_a_comparison_of_grouped_fits_is_never_shown_without_its_groups():
    free, tied = (fs.cfa(PUPILS, MODEL, by="school", equal=e) for e in ([], ["loadings"]))
    with pytest.raises(fs.DataError, match="Groups"):
        fs.compare(free=free, tied=tied).explore()
