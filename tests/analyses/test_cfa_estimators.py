"""Every estimator against lavaan, through the public functions."""

import numpy as np
import pandas as pd
import pytest

import factorscope as fs
from tests.shared import reference, table

MODELS = ["mlm", "mlr", "mlr_fiml", "wlsmv", "wlsmv_pairwise", "wlsmv_binary_higher_order"]


def fit_case(case, syntax):
    data = table(case["data"].removesuffix(".csv"))
    return fs.cfa(data, case[syntax], estimator=case["estimator"], missing=case["missing"])


def by_cell(parameters):
    rows = parameters[["lhs", "op", "rhs"]].itertuples(index=False)
    cells = [" ".join([op, *(sorted([a, b]) if op == "~~" else [a, b])]) for a, op, b in rows]
    return parameters.set_axis(cells)


@pytest.mark.parametrize("name", [*MODELS, "mimic", "regression"])
def test_a_model_agrees_with_lavaan(name):
    case = reference("sem")["models"][name]
    fit = fit_case(case, "syntax")
    assert fit.status == "ok"
    for key, value in case["fit"].items():
        assert fit.fit[key] == pytest.approx(value, rel=1e-3, abs=1e-3), key
    theirs = by_cell(pd.DataFrame(case["parameters"]))
    theirs = theirs[~theirs["lhs"].isin(fit.model.covariates) & (theirs["op"] != "~*~")]
    theirs = theirs[(theirs["op"] != "~1") | (theirs["se"] > 0)]
    ours = by_cell(fit.parameters).loc[theirs.index]
    for column in ("est", "se", "std", "std_se"):
        np.testing.assert_allclose(ours[column], theirs[column], atol=1e-3, err_msg=column)


@pytest.mark.filterwarnings("ignore::factorscope.FactorscopeWarning")  # x8 is a Heywood case.
@pytest.mark.parametrize("name", ["mlr", "wlsmv"])
def test_a_difference_agrees_with_lavaan(name):
    case = reference("sem")["differences"][name]
    [test] = fs.compare(
        a=fit_case(case, "restricted"), b=fit_case(case, "general")
    ).tests.itertuples()
    assert (test.relation, test.df) == ("nested", case["df_diff"])
    assert test.chisq == pytest.approx(case["chisq_diff"], rel=1e-3)
