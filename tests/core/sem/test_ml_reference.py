"""Maximum likelihood against lavaan, with groups, covariates and holes."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import factorscope as fs
from factorscope.core.sem.ml import NormalData, fit_ml
from tests.core.sem.structures import STEPS, build, invariance_step, simple
from tests.shared import reference, table

ABILITIES = {
    "visual": ["x1", "x2", "x3"],
    "textual": ["x4", "x5", "x6"],
    "speed": ["x7", "x8", "x9"],
}
TRAITS = {trait: [f"{trait}{i}" for i in range(1, 6)] for trait in "EN"}
OWN = json.loads((Path(__file__).parents[2] / "reference" / "ml.json").read_text())


def check_indices(fit, expected):
    def tolerance(key):
        return 0.02 if key.startswith(("chisq", "loglik", "aic", "bic")) else 2e-5

    wrong = {
        key: (fit.indices[key], value)
        for key, value in expected.items()
        if not abs(fit.indices[key] - value) < tolerance(key)
    }
    assert not wrong


def check_parameters(fit, numbers, expected, groups=(1, 2)):
    errors, checked = np.sqrt(fit.covariance.diagonal()), set()
    for row in expected:
        g = list(groups).index(row.get("group", 1))
        if (own := numbers[g].get((row["lhs"], row["op"], row["rhs"]))) is not None:
            checked.add(place := fit.structure.places[g][own])
            assert_allclose([fit.theta[place], errors[place]], [row["est"], row["se"]], atol=1e-3)
    assert len(checked) == len(fit.theta)


def normal(frame, names):
    return NormalData.of_rows(frame[names].to_numpy(dtype=float))


def mimic():
    items, factors, rows = simple(ABILITIES)
    rows |= {(f, "~", x): None for f in factors for x in ("sex", "ageyr")} | {
        ("x3", "~", "sex"): None
    }
    observed = [*items, "sex", "ageyr"]
    return observed, *build(observed, factors, [rows], n_covariates=2)


def regression():
    items, factors, rows = simple(ABILITIES)
    for f in ("visual", "textual"):
        rows["speed", "~", f] = rows.pop((f, "~~", "speed"))
    return items, *build(items, factors, [rows])


def plain(scales):
    items, factors, rows = simple(scales)
    return items, *build(items, factors, [rows])


@pytest.mark.parametrize("name", ["mlm", "mlr", "mlr_fiml", "mimic", "regression"])
def test_models(name):
    case = reference("sem")["models"][name]
    models = {"mimic": mimic(), "regression": regression(), "mlr_fiml": plain(TRAITS)}
    observed, structure, numbers = models.get(name, plain(ABILITIES))
    fit = fit_ml(structure, [normal(table(case["data"][:-4]), observed)], case["estimator"])
    check_indices(fit, case["fit"])
    check_parameters(fit, numbers, case["parameters"])


def test_the_scaled_difference():
    data = [normal(table("holzinger1939"), plain(ABILITIES)[0])]
    items, factors, rows = simple(ABILITIES)
    wider = rows | {("visual", "=~", "x9"): None, ("x7", "~~", "x8"): None}
    narrow, wide = (fit_ml(build(items, factors, [own])[0], data, "mlr") for own in (rows, wider))
    expected = reference("sem")["differences"]["mlr"]["chisq_diff"]
    assert narrow.difference(wide) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("name", ["ml", "ml_partial", "mlr_fiml"])
def test_invariance_steps(name):
    case = reference("sem")["invariance"][name]
    if name == "mlr_fiml":
        bfi = fs.datasets.bfi()
        scales, frame = TRAITS, bfi.responses.join(bfi.extra)
    else:
        scales, frame = ABILITIES, table("holzinger1939")
    labels = list(dict.fromkeys(row["group"] for row in case["scalar_parameters"]))
    by, before = frame[case["by"]].astype(str), None
    free = [(text.removesuffix("~1"), "~1", "") for text in case["free"]]
    for step in STEPS:
        items, structure, numbers = invariance_step(scales, step, free=free)
        data = [normal(frame[by == str(label)], items) for label in labels]
        fit, expected = fit_ml(structure, data, case["estimator"]), case["steps"][step]
        check_indices(fit, expected["fit"])
        if before:
            assert fit.difference(before) == pytest.approx(expected["chisq_diff"], abs=0.02)
        before = fit
        if step == "scalar":
            check_parameters(fit, numbers, case["scalar_parameters"], labels)
            for row in case["scalar_score_tests"] or []:
                entry = tuple(own[row["lhs"], row["op"], row["rhs"]] for own in numbers)
                assert fit.release_tests([entry])[0] == pytest.approx(row["chisq"], abs=0.02)


@pytest.mark.parametrize("name", OWN)
def test_robust_fits_with_covariates_and_groups(name):
    model, estimator, *holes = name.split("_")
    frame = table("holzinger1939")
    if holes:
        for j in range(1, 10):
            frame.loc[np.arange(1, len(frame) + 1) * (j + 1) % 23 == j, f"x{j}"] = np.nan
    if model == "mimic":
        (observed, structure, numbers), groups = mimic(), [frame]
    else:
        observed, structure, numbers = invariance_step(ABILITIES, "scalar")
        groups = [own for _, own in frame.groupby("school", sort=False)]
    fit = fit_ml(structure, [normal(own, observed) for own in groups], estimator)
    check_indices(fit, OWN[name]["fit"])
    check_parameters(fit, numbers, OWN[name]["parameters"])
