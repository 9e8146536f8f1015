"""Confirmatory fits against lavaan's values for the bundled data."""

from functools import cache

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import factorscope as fs
from tests.reference.values import LAVAAN, tables

# lavaan stops when the discrepancy is steady to 1e-10, so its estimates are good to about the
# root of that, times the conditioning. Score tests use the gradient, which magnifies the error.
ESTIMATES, SCORE_TESTS = 1e-4, 1e-3
every_case = pytest.mark.parametrize("name", LAVAAN["cfa"])


@cache
def fitted(name):
    case = LAVAAN["cfa"][name]
    return fs.cfa(tables()[case["data"]], case["model"], **(case["options"] or {}))


def by_parameter(table):
    """Index rows by their parameter, whichever way round a covariance is written."""
    names = [
        op.join(sorted([lhs, rhs]) if op == "~~" else [lhs, rhs])
        for lhs, op, rhs in zip(table["lhs"], table["op"], table["rhs"], strict=True)
    ]
    return pd.DataFrame(table).drop(columns=["lhs", "op", "rhs"]).set_axis(names)


def assert_same_rows(ours, theirs, **tolerance):
    ours, theirs = by_parameter(ours), by_parameter(theirs)
    assert_allclose(ours.loc[theirs.index, theirs.columns], theirs, **tolerance)


@every_case
def test_estimates_standard_errors_and_standardised_values(name):
    assert_same_rows(fitted(name).parameters, LAVAAN["cfa"][name]["parameters"], atol=ESTIMATES)


@every_case
def test_fit_statistics(name):
    expected = LAVAAN["cfa"][name]["fit"]
    ours = {key: fitted(name).fit[key] for key in expected}
    assert ours == pytest.approx(expected, rel=1e-6, abs=ESTIMATES)


@every_case
def test_modification_indices_and_expected_changes(name):
    ours, expected = fitted(name).modification_indices, LAVAAN["cfa"][name]["changes"]
    assert_same_rows(ours, expected, rtol=SCORE_TESTS)
    assert_allclose(ours["mi"][: len(expected["mi"])], expected["mi"], rtol=SCORE_TESTS)


@every_case
def test_factor_scores(name):
    assert_allclose(fitted(name).scores.iloc[:3], LAVAAN["cfa"][name]["scores"], atol=ESTIMATES)


@pytest.mark.parametrize("name", LAVAAN["differences"])
def test_difference_tests(name):
    case = LAVAAN["differences"][name]
    [test] = fs.compare(a=fitted(case["restricted"]), b=fitted(case["general"])).tests.itertuples()
    assert (test.chisq, test.df) == pytest.approx((case["chisq"], case["df"]), rel=ESTIMATES)
    assert test.p == pytest.approx(case["p"], rel=SCORE_TESTS, abs=0)


@pytest.mark.parametrize("index", LAVAAN["reliability"])
def test_reliability(index):
    ours = fitted("oblique").reliability[index].to_dict()
    assert ours == pytest.approx(LAVAAN["reliability"][index], abs=ESTIMATES)
