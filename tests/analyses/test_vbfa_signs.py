import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import factorscope as fs
from tests.shared import table

ANCHORS = {"F1": ["y1", "y2"], "F2": ["y7", "y8"], "F3": ["y13", "y14"]}
DATA = fs.simulate(500, phi=0.3).responses
Q = fs.q_from_anchors(DATA, ANCHORS)
OPTIONS = [{}, {"orthogonal": True}, {"bifactor": True}, {"ld": True}]


@pytest.mark.filterwarnings("ignore:The anchors")
@given(st.integers(0, 10**6), st.sampled_from(OPTIONS), st.sampled_from([0, 0.1]))
def test_reversing_other_items_changes_only_their_signs(seed, options, missing):
    data = fs.simulate(400, loading=0.6, general=0.4, missing=missing, seed=seed % 5).responses
    keys = np.where((Q == 1).any(axis=1), 1, np.random.default_rng(seed).choice([-1, 1], 18))
    fit, other = fs.vbfa(data, Q, **options), fs.vbfa(data * keys, Q, **options)
    assert_allclose(other.loadings, fit.loadings * keys[:, None], atol=1e-4)
    assert_allclose(other.scores, fit.scores, atol=1e-3)
    assert other.fit == pytest.approx(fit.fit, abs=0.01)
    assert other.status == fit.status


@pytest.mark.parametrize("phi", [0, 0.5])
def test_two_anchors_hold_against_four_reversed_items(phi):
    keys = np.tile([1, 1, -1, -1, -1, -1], 3)
    for seed in range(10):
        data = fs.simulate(500, phi=phi, seed=seed)
        fit = fs.vbfa(data.responses * keys, Q)
        assert_allclose(fit.loadings, data.truth.loadings * keys[:, None], atol=0.15)


def test_a_sweep_does_not_depend_on_keying():
    keys = np.r_[1, 1, np.tile([-1, 1], 8)]
    plain, other = (fs.pefa(data, Q[["F1"]], 2, 3) for data in (DATA, DATA * keys))
    assert_allclose(other.table["elbo"], plain.table["elbo"], atol=0.01)
    assert_allclose(other.fits[3].loadings.abs(), plain.fits[3].loadings.abs(), atol=1e-4)


def test_irritability_points_the_way_of_getting_angry():
    data, keys = table("spi").filter(like="q_"), table("spi_keys")
    firsts = keys.groupby("scale", sort=False)["item"].first().iloc[5:]
    scores = fs.vbfa(data, fs.q_from_anchors(data, firsts.to_dict())).scores
    assert scores["Irritability"].corr(data["q_952"]) > 0.9
    assert min(scores[scale].corr(data[item]) for scale, item in firsts.items()) > 0.7


def test_opposed_anchors_are_reported():
    with pytest.warns(fs.FactorscopeWarning, match="anchors of F1 oppose each other"):
        fit = fs.vbfa(DATA.assign(y2=-DATA["y2"]), Q)
    assert fit.status == "anchors oppose each other"
    assert_allclose(fit.loadings.abs(), fs.vbfa(DATA, Q).loadings.abs(), atol=1e-4)


def test_an_anchor_of_another_factor_is_reported():
    q = fs.q_from_anchors(DATA, ANCHORS | {"F1": ["y1", "y2", "y9"]})
    with pytest.warns(fs.FactorscopeWarning, match="y9 on F2"):
        assert fs.vbfa(DATA, q).status == "anchors ended elsewhere"


def test_a_factor_that_left_its_anchor_is_reported():
    data = DATA.assign(y1=np.random.default_rng(1).normal(size=500))
    q = fs.q_from_anchors(data, ANCHORS | {"F1": ["y1"]}, design="anchor-zero")
    with pytest.warns(fs.FactorscopeWarning, match="barely load"):
        assert fs.vbfa(data, q).status == "anchors ended elsewhere"


def test_a_full_key_may_hold_reversed_items():
    q, keys = np.repeat(np.eye(3), 6, axis=0), np.tile([1, 1, 1, 1, -1, -1], 3)
    fit = fs.vbfa(DATA * keys, q)
    assert fit.status == "ok"
    assert_allclose(fit.loadings, fs.vbfa(DATA, q).loadings * keys[:, None], atol=1e-4)
