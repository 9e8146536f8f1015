"""Confirmatory models in several groups."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import factorscope as fs
from tests.shared import reference, table

MODEL = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
TRAITS = "E =~ E1 + E2 + E3 + E4 + E5; N =~ N1 + N2 + N3 + N4 + N5"
CONTINUOUS = ["loadings", "intercepts", "residuals"]
ORDINAL = ["thresholds", "loadings", "intercepts"]


@pytest.mark.parametrize("name", ["ml", "ml_partial", "mlr_fiml", "wlsmv"])
def test_invariance_steps_agree_with_lavaan(name):
    case = reference("sem")["invariance"][name]
    data = table("holzinger1939") if case["by"] == "school" else fs.datasets.bfi()
    options = {key: case[key] for key in ("by", "estimator", "missing", "free") if key in case}
    kinds, fits = ORDINAL if name == "wlsmv" else CONTINUOUS, {}
    for i, (step, expected) in enumerate(case["steps"].items()):
        fit = fits[step] = fs.cfa(data, case["syntax"], equal=kinds[:i], **options)
        for key, value in expected["fit"].items():
            tolerance = 0.02 if key.startswith(("chisq", "loglik", "aic", "bic")) else 1e-4
            assert fit.fit[key] == pytest.approx(value, abs=tolerance), (step, key)
    keys = ["lhs", "op", "rhs", "group"]
    expected = pd.DataFrame(case["scalar_parameters"]).set_index(keys)
    found = fits["scalar"].parameters.set_index(keys).loc[expected.index, expected.columns]
    assert_allclose(found, expected, atol=1e-3)
    tests = fits["scalar"].score_tests.set_index(keys[:3])["chisq"]
    for row in case.get("scalar_score_tests") or []:
        assert tests[row["lhs"], row["op"], row["rhs"]] == pytest.approx(row["chisq"], abs=0.02)
