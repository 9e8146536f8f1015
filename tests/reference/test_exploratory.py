"""Exploratory standard errors against lavaan, and Schmid-Leiman solutions against psych."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import wishart

import factorscope as fs
from factorscope.core.exploratory.factoring import fit_levels
from factorscope.core.exploratory.matching import assign, congruence
from factorscope.core.linalg import to_correlation
from tests.reference.values import tables
from tests.shared import reference, table

VALUES = json.loads(Path(__file__).with_name("exploratory.json").read_text())


def beside(fit, rows):
    """Return a peer's parameters (`_x`) beside ours (`_y`), in the peer's order and signs."""
    theirs = pd.DataFrame(rows)
    names = theirs["lhs"].unique().tolist()
    pattern = theirs.query("op == '=~'").pivot(index="rhs", columns="lhs", values="std")
    pattern = pattern.loc[fit.loadings.index, names].to_numpy()
    turn = assign(congruence(pattern, fit.loadings.to_numpy()[None]))[0]
    order = [fit.factors[j] for j in np.abs(turn).argmax(axis=0)]
    flip = [name for name, sign in zip(order, turn.sum(axis=0), strict=True) if sign < 0]
    labels = dict(zip(order, names, strict=True))
    ours = fs.efa(
        **fit.spec.arguments() | {"target": target_of(fit)}, order=order, flip=flip, labels=labels
    )
    both = theirs.merge(ours.parameters, on=["lhs", "op", "rhs"])
    assert len(both) == len(theirs) == len(ours.parameters)
    return both


def target_of(fit):
    return fit.spec.target and fit.spec.target.table()


@pytest.mark.parametrize("name", VALUES["errors"])
def test_standard_errors_are_lavaans(name):
    case = VALUES["errors"][name]
    options = {key: case[key] for key in ("n_factors", "method", "rotation")}
    fit = fs.efa(tables()[case["data"]], **options)
    both = beside(fit, case["parameters"])
    assert_allclose(both[["std_y", "std_se_y"]], both[["std_x", "std_se_x"]], atol=2e-4)
    if case["chisq_scaled"]:
        assert fit.fit["chisq_scaled"] == pytest.approx(case["chisq_scaled"], rel=1e-3)


@pytest.mark.parametrize("name", ["geomin", "target", "geomin_wlsmv"])
def test_the_shared_exploratory_fits(name):
    case = reference("sem")["esem"][name]
    data = table(case["data"].removesuffix(".csv")).dropna(subset=case["items"])[case["items"]]
    options = {key: case[key] for key in ("n_factors", "rotation", "target", "missing")}
    fit = fs.efa(data, method=case["estimator"], **options)
    both = beside(fit, case["parameters"])
    assert_allclose(both["std_y"], both["std_x"], atol=5e-4)
    # These are lavaan's bordered errors. Those of the ML fits are up to .017 from the sampling SD,
    # which the next test takes as the reference instead.
    if case["estimator"] == "wlsmv":
        assert_allclose(both["std_se_y"], both["std_se_x"], atol=0.003)
        for key, value in case["fit"].items():
            assert fit.fit[key] == pytest.approx(value, rel=1e-3), key
    else:
        assert fit.fit["loglik"] == pytest.approx(case["fit"]["loglik"], abs=0.01)


@pytest.mark.parametrize("rotation", ["geomin", "oblimin", "target"])
def test_oblique_errors_are_the_large_sample_spread(rotation):
    q = np.repeat(np.eye(3), 3, axis=0) if rotation == "target" else None
    fit = fs.efa(tables()["pupils"], 3, method="ml", rotation=rotation, target=q)
    implied = (fit.loadings @ fit.structure.T).to_numpy() + np.diag(fit.uniquenesses)
    times = 400  # As many rows as the pupils, so that the spread is 20 times smaller.
    draws = to_correlation(wishart.rvs(times * fit.n_obs, implied, 3000, random_state=1))
    [refits] = fit_levels(draws, [3], fit.factoring, 3)
    turn = assign(congruence(fit.loadings.to_numpy(), refits.loadings))
    loadings, phi = (refits.loadings @ turn).std(axis=0), (turn.mT @ refits.phi @ turn).std(axis=0)
    spread = np.concatenate([loadings.T.ravel(), phi[np.triu_indices(3, 1)]]) * times**0.5
    assert_allclose(fit.parameters["std_se"], spread, rtol=0.04)


def test_schmid_leiman_is_psychs():
    theirs, ours = VALUES["schmid_leiman"], fs.efa(tables()["pupils"], 3).schmid_leiman()
    assert_allclose(ours.loadings, theirs["loadings"], atol=5e-4)
    assert_allclose([ours.omega_h, ours.omega], [theirs["omega_h"], theirs["omega"]], atol=5e-4)
