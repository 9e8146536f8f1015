"""The estimator of Compare, what can be pinned, and the method and target of Loadings."""

import json
from pathlib import Path

import pandas as pd
import pytest

import factorscope as fs
from factorscope.models.syntax import Parameter
from factorscope.workbench.parts.compare import ComparePart
from factorscope.workbench.session import Session

pytestmark = pytest.mark.filterwarnings("ignore::factorscope.FactorscopeWarning")

PUPILS = fs.datasets.holzinger()
MODEL = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
BINARY = (PUPILS.responses > PUPILS.responses.median()).astype(int)
VERSION_1 = json.loads((Path(__file__).parents[1] / "export/settings-v1.json").read_text())


def test_the_automatic_estimator_follows_the_items_and_the_models():
    assert Session(PUPILS, models={"m": MODEL}).get("estimator") == "ml"
    wb = fs.explore(BINARY, models={"m": MODEL}, panel="Compare", k_range=(1, 3))
    assert wb.estimator == "wlsmv"
    pd.testing.assert_frame_equal(
        wb.comparison.fits["m"].parameters, fs.cfa(BINARY, MODEL).parameters
    )
    wb.pin_usual()
    panel = wb._panels["Compare"]
    assert "Without AIC or BIC" in panel.draw(wb.session.waiting)
    assert "ΔAIC" not in panel._table.value and "Scaled χ²" in panel._table.value
    assert any("WLSMV" in choice for choice in wb.findings().choices)
    wb.pin(f"{MODEL}; speed ~ visual")
    assert wb.estimator == "ml"
    wb.close()


@pytest.mark.parametrize(("robust", "estimator"), [(False, "ml"), (True, "mlm")])
def test_version_1_settings_never_become_automatic(robust, estimator):
    stored = VERSION_1 | {"settings": VERSION_1["settings"] | {"robust": robust}}
    session = Session(BINARY)
    session.load_settings(json.dumps(stored).encode())
    assert (session.get("estimator"), session.get("robust")) == (estimator, robust)


def test_robust_never_overrides_fiml():
    assert Session(PUPILS, robust=True).get("estimator") == "mlm"
    assert Session(PUPILS, robust=True, missing="fiml").get("estimator") == "mlr"


def test_a_pinned_fit_comes_back_with_its_estimator():
    session, fit = Session(PUPILS), fs.cfa(PUPILS, MODEL, estimator="mlr")
    session.get("pin")(fit, "mine")
    session.get("pin")(fs.efa(PUPILS, 3, method="ml"))
    fits = session.get("comparison").fits
    assert list(fits) == ["mine", "EFA 3"]
    pd.testing.assert_frame_equal(fits["mine"].parameters, fit.parameters)


@pytest.mark.parametrize(
    ("base", "freed"),
    [
        (MODEL, Parameter("visual", "=~", "x9")),
        (MODEL, Parameter("x7", "~~", "x8")),
        (f"{MODEL}; visual ~~ 0*speed", Parameter("speed", "~~", "visual")),
    ],
)
def test_freeing_a_parameter_costs_one_degree_of_freedom(base, freed):
    session = Session(PUPILS, models={"m": base}, selected_model="m")
    session.part(ComparePart).pin_freed(freed)
    [test] = session.get("comparison").tests.itertuples()
    assert (test.general, test.relation, test.df) == (f"m + {freed}", "nested", 1)
    expected = fs.cfa(PUPILS, MODEL if "0*" in base else f"{MODEL}; {freed}").fit["chisq"]
    assert session.get("comparison").table["chisq"].iloc[1] == pytest.approx(expected)


def test_a_renamed_level_is_marked_as_outdated():
    session = Session(PUPILS, k_range=(1, 3))
    session.get("pin")("level")
    assert session.part(ComparePart).outdated(session.waiting) == []
    session.set("names", {"m3f1": "Verbal"})
    assert session.part(ComparePart).outdated(session.waiting) == ["level 3"]


def test_the_q_grid_is_the_target():
    q = fs.q_from_anchors(PUPILS, {"B": ["x4", "x5"], "A": ["x1", "x2"]})
    q.loc[["x4", "x5"], "A"] = q.loc[["x1", "x2"], "B"] = 0
    session = Session(PUPILS, k_range=(1, 3), q=q, efa_rotation="target", efa_method="ml")
    expected = fs.efa(PUPILS, 2, method="ml", rotation="target", target=q).loadings
    pd.testing.assert_frame_equal(session.get("efa").loadings, expected)


def test_an_edited_q_follows_a_second_name():
    session = Session(PUPILS, k_range=(1, 3), names={"m3f1": "Verbal"})
    session.set("q", session.get("q"))
    session.set("names", {"m3f1": "Words"})
    assert list(session.get("q")) == ["Words", "m3f2", "m3f3"]
    session.set("names", {})
    assert list(session.get("q")) == ["m3f1", "m3f2", "m3f3"]
