"""What the exports say about each confirmatory estimator."""

import runpy
from functools import cache

import numpy as np
import pandas as pd
import pytest

import factorscope as fs
from factorscope.export.findings import Finding, Findings
from factorscope.export.references import cited_in
from factorscope.export.script import script
from factorscope.export.sections import comparison, confirmatory

TWO = "f =~ y1 + y2 + y3 + y4; g =~ y5 + y6 + y7 + y8"
MIMIC = f"{TWO}; f + g ~ age; y2 ~ age"


@cache
def table():
    data = fs.simulate(400, n_factors=2, items_per_factor=4, phi=0.3, categories=4, missing=0.02)
    answers = data.responses.set_axis([f"y{i}" for i in range(1, 9)], axis=1)
    return answers.assign(age=np.random.default_rng(1).normal(40, 10, 400).round(1))


@cache
def fitted(estimator, model=TWO, **options):
    return fs.cfa(table(), model, estimator=estimator, **options)


def tables(section, result):
    return {t.title: {c.heading: c.values for c in t.columns} for t in section.tables(result, {})}


@pytest.mark.parametrize(
    ("estimator", "said", "unsaid"),
    [
        ("ml", ["full-information", "Arbuckle"], ["scaled", "deletion"]),
        ("mlm", ["Satorra & Bentler, 1994", "listwise"], ["full-information"]),
        ("mlr", ["full-information", "Yuan & Bentler"], ["deletion"]),
        ("wlsmv", ["WLSMV", "pairwise"], ["likelihood", "AIC"]),
    ],
)
def test_methods_name_the_estimator_and_the_treatment_of_holes(estimator, said, unsaid):
    fit = fitted(estimator)
    alone = comparison.methods(fs.compare(a=fit), {})
    for text in (confirmatory.methods(fit, {}), alone):
        assert all(words in text for words in said) and cited_in(text)
        assert not any(words in text for words in [*unsaid, "compared", "Covariates"])


@pytest.mark.parametrize("estimator", ["ml", "mlm", "mlr", "wlsmv"])
def test_a_comparison_reports_only_what_was_done(estimator):
    result = fs.compare(two=fitted(estimator), apart=fitted(estimator, variant="orthogonal"))
    text, fit = comparison.methods(result, {}), tables(comparison, result)["Model Fit"]
    assert ("AIC" in text) == ("ΔAIC" in fit) == (estimator != "wlsmv")
    assert ("scaled χ² diff" in text) == (estimator in ("mlm", "mlr"))
    assert ("Satorra, 2000" in text) == (estimator == "wlsmv")
    assert ("Scaled χ²" in fit) == (estimator != "ml")


def test_tables_of_an_ordinal_fit():
    fit = fitted("wlsmv")
    found = tables(confirmatory, fit)
    assert found["Thresholds"]["Estimate"] == fit.parameters.query("op == '|'")["est"].tolist()
    assert len(found["Thresholds"]["Item"]) == 8 * 3
    assert found["Model Fit"]["Statistics"] == ["Standard", "Scaled", "Robust"]
    assert found["Model Fit"]["CFI"] == [fit.fit[f"cfi{k}"] for k in ("", "_scaled", "_robust")]


def test_regressions_have_their_own_table():
    found = tables(confirmatory, fitted("mlr", MIMIC))["Regressions"]
    assert found["Outcome"] == ["f", "g", "y2"] and found["Predictor"] == ["age"] * 3
    est, se = np.array(found["Estimate"]), np.array(found["SE"])
    np.testing.assert_allclose(found["z"], est / se)
    np.testing.assert_allclose(found["Upper"], est + 1.959964 * se, atol=1e-6)


@pytest.mark.parametrize(("estimator", "model"), [("mlr", MIMIC), ("mlm", MIMIC), ("wlsmv", TWO)])
def test_the_script_and_the_scores(estimator, model, tmp_path, monkeypatch):
    fit = fitted(estimator, model)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["again.py", "table.csv"])
    table().to_csv("table.csv")
    (tmp_path / "again.py").write_text(script(Findings(fit.spec.data, (Finding(fit),))), "utf-8")
    again = runpy.run_path("again.py")["model"]
    assert again.estimator == estimator
    pd.testing.assert_frame_equal(again.parameters, fit.parameters)
    fit.save_scores("scores.csv")
    np.testing.assert_allclose(pd.read_csv("scores.csv")[["f", "g"]], fit.scores, atol=1e-6)
