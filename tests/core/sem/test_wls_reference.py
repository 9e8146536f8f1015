"""WLSMV against lavaan and semTools."""

import numpy as np
import pytest

import factorscope as fs
from factorscope.core.sem.ordinal import OrdinalData
from factorscope.core.sem.ordinal_scores import categorical_omega
from factorscope.core.sem.wls import fit_wls
from tests.core.sem.ordinal_models import STEPS, structure
from tests.shared import reference, table

E_AND_N = [range(5), range(5, 10)]


def items(scales):
    return [f"{scale}{i}" for scale in scales for i in range(1, 6)]


def ordinal(frame, scales):
    return OrdinalData.of_rows(frame[items(scales)].to_numpy(float))


@pytest.mark.parametrize("name", ["wlsmv", "wlsmv_pairwise", "wlsmv_binary_higher_order"])
def test_models(name):
    case = reference("sem")["models"][name]
    data = table(case["data"].removesuffix(".csv"))
    fit = fs.cfa(data, case["syntax"], estimator="wlsmv", missing=case["missing"])
    assert {key: fit.fit[key] for key in case["fit"]} == pytest.approx(case["fit"], rel=1e-4)
    ours = fit.parameters.set_index(["lhs", "op", "rhs"])
    for row in case["parameters"]:
        if row["op"] in ("=~", "~~", "|"):
            found = ours.loc[row["lhs"], row["op"], row["rhs"]]
            assert [found["est"], found["std"]] == pytest.approx([row["est"], row["std"]], abs=1e-4)
            if row["se"]:
                assert found["se"] == pytest.approx(row["se"], abs=1e-4)


def test_difference():
    data = [ordinal(table("bfi25")[items("EN")].dropna(), "EN")]
    restricted = fit_wls(structure(E_AND_N, data), data)
    general = fit_wls(structure(E_AND_N, data, extra=[(False, 5, 6), (True, 8, 10)]), data)
    expected = reference("sem")["differences"]["wlsmv"]["chisq_diff"]
    assert restricted.difference(general) == pytest.approx(expected, abs=1e-3)


def test_invariance_steps():
    case, previous = reference("sem")["invariance"]["wlsmv"], None
    bfi = fs.datasets.bfi()
    rows = bfi.responses[items("EN")].assign(gender=bfi.extra["gender"]).dropna()
    data = [ordinal(group, "EN") for _, group in rows.groupby("gender", sort=False)]
    for step in STEPS:
        fit = fit_wls(structure(E_AND_N, data, step), data)
        for key, value in case["steps"][step]["fit"].items():
            if value is None:
                assert np.isnan(fit.indices[key])
            elif key not in ("cfi_robust", "tli_robust"):  # These differ: see docs/methods.md.
                assert fit.indices[key] == pytest.approx(value, rel=1e-5)
        if previous:
            expected = case["steps"][step]["chisq_diff"]
            assert fit.difference(previous) == pytest.approx(expected, abs=1e-3)
        previous = fit
    loadings = [row for row in case["scalar_parameters"] if row["op"] == "=~"][:10]
    assert fit.theta[:10] == pytest.approx([row["est"] for row in loadings], abs=1e-4)
    errors = np.sqrt(fit.covariance.diagonal()[:10])
    assert errors == pytest.approx([row["se"] for row in loadings], abs=1e-4)


def test_two_copies_of_a_group_have_its_robust_indices():
    data = [ordinal(table("bfi25"), "EN")]
    one, two = (fit_wls(structure(E_AND_N, groups), groups).indices for groups in (data, data * 2))
    for key in ("cfi_robust", "tli_robust", "rmsea_robust"):
        assert two[key] == pytest.approx(one[key])


def test_categorical_omega():
    data = ordinal(table("bfi25")[items("E")].dropna(), "E")
    fit = fit_wls(structure([range(5)], [data]), [data])
    loadings, implied = fit.theta[:5], fit.groups[0].implied.sigma
    common, keys = np.outer(loadings, loadings), np.sign(loadings)
    expected = reference("sem")["scales"]["E"]["omega_categorical_green_yang"]
    assert categorical_omega(common, data.thresholds, implied, keys) == pytest.approx(expected)
