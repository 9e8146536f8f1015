"""The tables of scales and outcomes hold their results' numbers."""

import numpy as np

import factorscope as fs
from factorscope.export.catalogue import tables_of
from factorscope.export.findings import Finding


def columns(table):
    return {column.heading: column.values for column in table.columns}


def test_the_key_names_items_that_the_data_have_reversed(bfi):
    result = fs.scales(fs.recode(bfi, reverse="E1"), {"E": ["E1", "-E2", "E3"]}, n_boot=0)
    reliability, items = tables_of([Finding(result)])
    assert columns(items)["Reversed"] == [False, True, False]
    assert items.note.endswith("before this key: E1.")
    assert columns(reliability)["α"] == result.summary["alpha"].tolist()
    assert "Lower ω" not in columns(reliability)


def test_many_outcomes_continue_in_a_second_table(bfi):
    outcomes = bfi.responses.filter(regex="^O")
    fit = fs.ackwards(bfi.responses.filter(regex="^[CN]"), 2)
    result = fs.validate(fit, outcomes, n_folds=3)
    first, second, levels = map(columns, tables_of([Finding(result)]))
    shown = [(first | second)[f"{outcome} (r)"] for outcome in outcomes]
    np.testing.assert_array_equal(shown, result.correlations.T)
    np.testing.assert_array_equal([levels["1"], levels["2"]], result.r_squared)
