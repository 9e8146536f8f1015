"""WLSMV fits and invariance steps against lavaan and semTools; groups.R makes the values."""

import json
from pathlib import Path

import pandas as pd
import pytest

import factorscope as fs

pytestmark = pytest.mark.filterwarnings("ignore::factorscope.errors.FactorscopeWarning")

OWN = json.loads(Path(__file__).with_name("groups.json").read_text())
TWO = "C =~ C1 + C2 + C3 + C4; N =~ N1 + N2 + N3 + N4"
SCALES = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"


@pytest.fixture(scope="module")
def complete(bfi):
    items = bfi.responses[["C1", "C2", "C3", "C4", "N1", "N2", "N3", "N4"]].dropna()
    return fs.Dataset(items, extra=bfi.extra.loc[items.index])


def agrees(expected):
    return pytest.approx(expected, rel=1e-4, abs=1e-5)


def test_a_wlsmv_fit(complete):
    fit, expected = fs.cfa(complete, TWO, estimator="wlsmv"), OWN["wlsmv"]
    assert {key: fit.fit[key] for key in expected["fit"]} == agrees(expected["fit"])
    theirs = pd.DataFrame(expected["parameters"]).set_index(["lhs", "op", "rhs"])
    ours = fit.parameters.set_index(["lhs", "op", "rhs"]).loc[theirs.index]
    assert ours[["est", "se"]].to_numpy() == agrees(theirs[["est", "se"]].to_numpy())


def test_a_wlsmv_difference_test(complete):
    test = fs.compare(
        plain=fs.cfa(complete, TWO, estimator="wlsmv"),
        freer=fs.cfa(complete, f"{TWO}; N1 ~~ N2; C4 ~~ N4", estimator="wlsmv"),
    ).tests.iloc[0]
    assert {"chisq_diff": test["chisq"], "df_diff": test["df"]} == agrees(OWN["wlsmv_difference"])


def assert_steps(result, expected):
    assert result.table.index.tolist() == list(expected)
    for step, values in expected.items():
        assert result.table.loc[step, list(values)].to_dict() == agrees(values), step


def test_the_ordinal_steps(complete):
    assert_steps(fs.invariance(complete, TWO, by="gender", estimator="wlsmv"), OWN["ordinal_steps"])


def test_the_continuous_steps():
    result = fs.invariance(fs.datasets.holzinger(), SCALES, by="school", estimator="ml")
    assert_steps(result, OWN["ml_steps"])
