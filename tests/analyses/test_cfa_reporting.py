"""Reliability, scaled statistics wherever they are shown, and the size of a model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import factorscope as fs
from factorscope.export.catalogue import tables_of
from factorscope.export.findings import Finding
from tests.analyses.test_cfa import PUPILS, THREE

ANSWERS = PUPILS.responses
# lavaan 0.7-2: cfa(THREE, HolzingerSwineford1939, estimator = "MLM")
LAVAAN = {
    "chisq_scaled": 80.871733,
    "scaling": 1.054825,
    "cfi_scaled": 0.924503,
    "tli_scaled": 0.886754,
    "rmsea_scaled": 0.088728,
    "rmsea_lo_scaled": 0.068412,
    "rmsea_hi_scaled": 0.109829,
    "cfi_robust": 0.931592,
    "tli_robust": 0.897388,
    "rmsea_robust": 0.091128,
    "rmsea_lo_robust": 0.069711,
    "rmsea_hi_robust": 0.113396,
}


def exported(result, title):
    [table] = [table for table in tables_of([Finding(result)]) if table.title == title]
    return {c.heading: [c.text(v) for v in c.values] for c in table.columns}, table.note


def test_scaled_indices_agree_with_lavaan():
    fit = fs.cfa(PUPILS, THREE, robust=True).fit
    assert {key: fit[key] for key in LAVAAN} == pytest.approx(LAVAAN, rel=1e-5)


def test_a_robust_fit_is_scaled_wherever_it_is_shown():
    free, tied = (fs.cfa(PUPILS, THREE, orthogonal=o, robust=True) for o in (False, True))
    line = "scaled χ²(24) = 80.9, p < .001, scaled RMSEA = .089, scaled CFI = .925, scaled TLI"
    assert line in repr(free) and line in exported(free, "Standardised Loadings")[1]
    result = fs.compare(free=free, tied=tied)
    columns, _ = exported(result, "Model Fit")
    assert [columns[f"Scaled {name}"][0] for name in ("χ²", "RMSEA", "CFI")] == [
        "80.87",
        ".089",
        ".925",
    ]
    assert not {"χ²", "RMSEA", "CFI"} & columns.keys()
    assert "Scaled χ²" in exported(result, "Model Comparisons")[0]
    text = repr(result)
    assert ".089" in text and ".925" in text and ".092" not in text and ".931" not in text
    assert "scaled Δχ²(3)" in result.sentences[0]
    assert "scaled Δχ²(3)" in str(result.chart().to_dict()["datasets"])


def test_the_exported_p_belongs_to_the_scaled_test():
    model = "f =~ x1 + x2 + x3; h =~ x4 + x5 + x6"
    fit = fs.cfa(PUPILS, model, robust=True)
    columns, _ = exported(fs.compare(fit=fit), "Model Fit")
    assert float(columns["p"][0]) == round(fit.fit["p_scaled"], 3)
    [table, *_] = tables_of([Finding(fs.compare(fit=fit))])
    assert next(c.values for c in table.columns if c.heading == "p") == [fit.fit["p_scaled"]]


def test_a_saturated_robust_fit_can_be_compared():
    free, tied = (
        fs.cfa(PUPILS, model, robust=True)
        for model in ("f =~ x1 + x2 + x3", "f =~ x1 + a*x2 + a*x3")
    )
    assert fs.compare(a=free, b=tied).tests["chisq"].item() == pytest.approx(
        tied.fit["chisq_scaled"]
    )


@pytest.mark.parametrize("unit", [1, 1e6])
def test_reliability_ignores_the_order_of_the_lines(unit):
    higher = "g =~ visual + textual + speed"
    first, last = (
        fs.cfa(ANSWERS * unit, "\n".join(lines)).reliability
        for lines in ([higher, THREE], [THREE, higher])
    )
    assert_allclose(first.loc[last.index], last, atol=1e-5)
    assert first.loc["visual", "omega"] == pytest.approx(0.625319, abs=1e-5)  # From lavaan's fit.
    assert first.loc["total", "puc"] == 0.75


def test_alpha_and_omega_are_those_of_the_keyed_sum():
    loadings, residuals = np.array([-3, 0.7, 0.5, 1.5]), np.array([9, 0.5, 0.1, 4])
    matrix = pd.DataFrame(np.outer(loadings, loadings) + np.diag(residuals), [*"abcd"], [*"abcd"])
    fit = fs.cfa(matrix, "f =~ a + b + c + d", n_obs=500)
    variance = 5.7**2 + residuals.sum()
    alpha = 4 / 3 * (1 - np.trace(matrix) / variance)
    row = fit.reliability.loc["f"]
    assert [row["alpha"], row["omega"]] == pytest.approx([alpha, 5.7**2 / variance], abs=1e-5)
    assert fit.reliability["reversed"].tolist() == ["a", "a"]
    assert exported(fit, "Reliability")[0]["Reversed items"] == ["a", "a"]


def test_reversing_an_item_changes_only_the_names_of_the_reversed():
    plain, turned = (
        fs.cfa(data, THREE).reliability for data in (ANSWERS, ANSWERS.assign(x4=-ANSWERS.x4))
    )
    assert turned.pop("reversed").tolist() == ["", "x4", "", "x4"]
    assert_allclose(turned, plain, atol=1e-6)


def test_a_fit_that_did_not_converge_has_no_reliability():
    fit = fs.cfa(PUPILS, THREE, robust=True)
    failed = replace(fit, fitted=replace(fit.fitted, converged=False))
    assert failed.reliability.isna().to_numpy().all() and np.isnan(failed.fit["cfi_scaled"])
    assert "Reliability" not in [table.title for table in tables_of([Finding(failed)])]
    assert "did not converge" in exported(failed, "Parameter Estimates")[1]


def test_estimates_in_small_units_do_not_print_as_zero():
    plain, small = (
        exported(fs.cfa(ANSWERS * unit, THREE), "Parameter Estimates")[0] for unit in (1, 1e-3)
    )
    assert [plain["Estimate"][0], small["Estimate"][0][:7]] == ["0.90", "0.00089"]
    assert float(small["SE"][9]) == pytest.approx(0.119e-6, rel=0.1)


def many(count):
    return " + ".join(f"f{i}" for i in range(count))


OVERSIZED = {
    "3,403 free parameters for the 6 variances": f"{many(80)} =~ x1 + x2 + x3",
    "101 factors; the limit is 100": f"{many(101)} =~ x1",
    "more than 10,000 parameters": f"{many(20_000)} ~~ {many(20_000)}",
    "characters; the limit is 500,000": "#" * 500_001,
    "Line 1: the number": "f =~ " + "1" * 400_000,
    "expected =~": "+x\n" * 150_000,
}


@pytest.mark.parametrize("message", OVERSIZED)
def test_an_oversized_model_is_refused_briefly(message):
    with pytest.raises(fs.DataError, match=message) as refusal:
        fs.cfa(PUPILS, OVERSIZED[message])
    assert len(str(refusal.value)) < 300
