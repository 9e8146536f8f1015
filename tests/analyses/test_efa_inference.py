"""Targets, WLSMV, standard errors, Schmid-Leiman and oblique trees, against known truths."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import factorscope as fs
from factorscope.export.catalogue import section_of

pytestmark = pytest.mark.filterwarnings("ignore::factorscope.errors.FactorscopeWarning")

PUPILS = fs.datasets.holzinger().responses
Q = pd.DataFrame(np.repeat(np.eye(3, dtype=int), 3, axis=0), PUPILS.columns, ["v", "t", "s"])
PATTERN = Q.to_numpy() * np.tile([0.8, 0.7, 0.6], 3)[:, None]
GAMMA = np.array([0.7, 0.6, 0.5])
PHI = np.outer(GAMMA, GAMMA) + np.diag(1 - GAMMA**2)
TRUTH = PATTERN @ PHI @ PATTERN.T
np.fill_diagonal(TRUTH, 1)


def of_matrix(matrix, k=3, **options):
    return fs.efa(fs.Correlations(pd.DataFrame(matrix, Q.index, Q.index), 500), k, **options)


def draw(rng, n):
    return pd.DataFrame(rng.multivariate_normal(np.zeros(9), TRUTH, n), columns=Q.index)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.permutations(range(9)), st.permutations(range(3)), st.sampled_from([1, -1, np.nan]))
def test_a_target_recovers_the_truth_in_its_own_order(rows, columns, free):
    target = Q.iloc[rows, columns].replace(1, free)
    fit = of_matrix(TRUTH, target=target)
    assert fit.factors == target.columns.tolist()
    assert_allclose(fit.loadings, PATTERN[:, columns], atol=1e-5)
    assert_allclose(fit.phi, PHI[np.ix_(columns, columns)], atol=1e-5)


@pytest.mark.parametrize(
    ("k", "rotation"),
    [(1, "none"), (2, "varimax")]
    + [(3, name) for name in ("varimax", "quartimax", "oblimin", "geomin", "bifactor", "target")],
)
def test_standard_errors_are_the_delta_methods_through_the_whole_fit(k, rotation):
    common = fs.efa(PUPILS, k, method="ml", rotation="none").loadings.to_numpy()
    r = common @ common.T
    np.fill_diagonal(r, 1)
    options = {"method": "ml", "rotation": rotation, "target": Q if rotation == "target" else None}
    slopes, step = np.zeros((9, 9, len(of_matrix(r, k, **options).parameters))), 1e-3
    for i, j in zip(*np.triu_indices(9, 1), strict=True):
        change = np.zeros((9, 9))
        change[i, j] = change[j, i] = step
        up, down = (of_matrix(r + d, k, **options).parameters["std"] for d in (change, -change))
        slopes[i, j] = slopes[j, i] = (up - down) / (4 * step)
    # As a function of the covariances, whose normal-theory variance is 2 tr(G R G R) / n.
    slopes[range(9), range(9)] = -np.einsum("ijq,ij->iq", slopes, r)
    variances = 2 * np.einsum("ijq,jk,klq,li->q", slopes, r, slopes, r, optimize=True) / 500
    assert_allclose(of_matrix(r, k, **options).parameters["std_se"], variances**0.5, rtol=5e-3)


@pytest.mark.parametrize("kind", ["normal", "holes", "ordinal"])
def test_standard_errors_match_the_sampling_spread(kind):
    rng, fits = np.random.default_rng(1), []
    for _ in range(200):
        data = draw(rng, 1000)
        if kind == "holes":
            data = data.mask(rng.random(data.shape) < [0.6, 0, 0, 0.3, 0.1, 0, 0, 0, 0])
        if kind == "ordinal":
            data[:] = np.digitize(data, [0, 0.7, 1.4]) + 1.0
        fits.append(fs.efa(data, 3, method="wlsmv" if kind == "ordinal" else "ml", target=Q))
    std, se, lo, hi = np.stack([f.parameters[["std", "std_se", "lo", "hi"]] for f in fits]).T
    truth = np.concatenate([PATTERN.T.ravel(), PHI[np.triu_indices(3, 1)]])[:, None]
    ratios = se.mean(axis=1) / std.std(axis=1, ddof=1)
    assert ratios.mean() == pytest.approx(1, abs=0.05)
    assert_allclose(ratios, 1, atol=0.2)
    assert ((lo < truth) & (truth < hi)).mean() == pytest.approx(0.95, abs=0.015)
    if kind == "ordinal":
        assert 0.01 <= np.mean([fit.fit["p_scaled"] < 0.05 for fit in fits]) <= 0.1


@pytest.mark.parametrize("options", [{"target": Q}, {"rotation": "bifactor"}])
def test_standard_errors_follow_labels_flips_order_and_units(options):
    fit = fs.efa(PUPILS, 3, method="ml", **options)
    a, b, c = fit.factors
    shown = {"labels": {a: "A"}, "flip": b, "order": [c, a, b]}
    moved = fs.efa(PUPILS * np.arange(1, 10), 3, method="ml", **options, **shown)
    assert_allclose(moved.loading_errors, fit.loading_errors[[c, a, b]], atol=1e-5)
    assert moved.parameters["lhs"].unique().tolist() == [c, "A", b]


def test_reversing_an_ordinal_item_turns_only_its_loadings():
    data = fs.datasets.bfi().responses.iloc[:500].filter(regex="^[CN]")
    fit, turned = (fs.efa(d, 2, method="wlsmv") for d in (data, data.assign(C4=7 - data["C4"])))
    assert_allclose(turned.loadings.abs(), fit.loadings.abs(), atol=1e-5)
    assert_allclose(turned.loading_errors, fit.loading_errors, atol=1e-5)
    assert_allclose(fit.scores.corr(), fit.phi, atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_wlsmv_of_noise_stays_within_bounds(seed):
    fit = fs.efa(np.random.default_rng(seed).integers(1, 4, (80, 8)), 3, method="wlsmv")
    assert fit.communalities.max() <= 0.995 + 1e-9
    assert fit.heywood == fit.communalities.index[fit.communalities > 0.99499].tolist()
    assert np.isfinite(fit.fit["chisq_scaled"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, 'need method="ml"'),
        ({"method": "ml", "rotation": "promax"}, "no criterion"),
        ({"method": "ml", "cor": "spearman"}, "do not hold"),
        ({"method": "wlsmv"}, "categories"),
        ({"method": "wlsmv", "cor": "pearson"}, "Leave cor out"),
        ({"rotation": "target"}, "needs a Q matrix"),
        ({"rotation": "geomin", "target": Q}, "Leave one out"),
        ({"target": Q[["v", "t"]]}, "2 columns"),
        ({"target": Q.assign(v=1)}, "at least 2 zeros"),
        ({"target": Q.assign(v=Q["t"])}, "same zeros"),
        ({"target": Q * 0.7}, "unknown code"),
    ],
)
def test_what_cannot_be_done_is_explained(options, message):
    with pytest.raises(fs.DataError, match=message):
        _ = fs.efa(PUPILS, 3, **options).parameters


def test_exports_give_the_errors_the_estimator_and_the_target():
    fit = fs.efa(1.0 * (PUPILS.median() < PUPILS), 3, method="wlsmv", target=Q)
    section = section_of(fit)
    *_, errors, target = section.tables(fit, section.complete({}))
    assert errors.columns[4].values == fit.parameters["std_se"].tolist()
    assert target.columns[1].values == ["free"] * 3 + ["0"] * 6
    for words in ("WLSMV", "18 cells", "Sandwich"):
        assert words in section.methods(fit, {})


@pytest.mark.parametrize("keys", [np.ones(9), np.array([1, -1, 1, -1, -1, -1, 1, 1, 1])])
def test_schmid_leiman_recovers_a_higher_order_model(keys):
    result = of_matrix(TRUTH * np.outer(keys, keys), target=Q).schmid_leiman()
    general, group = PATTERN @ GAMMA, PATTERN * np.sqrt(1 - GAMMA**2)
    assert_allclose(result.loadings["g"], keys * general, atol=1e-5)
    assert_allclose(result.loadings[Q.columns].abs(), group, atol=1e-5)
    assert result.omega_h == pytest.approx(general.sum() ** 2 / TRUTH.sum(), abs=1e-5)
    assert result.omega == pytest.approx((PATTERN @ PHI @ PATTERN.T).sum() / TRUTH.sum(), abs=1e-5)
    with pytest.raises(fs.DataError, match="oblique"):
        of_matrix(TRUTH, rotation="varimax").schmid_leiman()


@pytest.mark.parametrize("rotation", ["oblimin", "geomin", "promax"])
@pytest.mark.parametrize(("method", "cor"), [("pca", "pearson"), ("ml", "spearman")])
def test_an_oblique_tree_spans_what_the_orthogonal_one_does(rotation, method, cor):
    options = {"method": method, "cor": cor}
    tree = fs.ackwards(PUPILS, 3, rotation=rotation, flip="m3f2", **options)
    square, alone = (
        fs.ackwards(PUPILS, 3, **options),
        fs.efa(PUPILS, 3, rotation=rotation, **options),
    )
    assert_allclose(tree.variance, square.variance, atol=1e-9)
    assert_allclose(tree.fit["srmr"], square.fit["srmr"], atol=1e-9)
    assert_allclose(tree.level_correlations().abs(), alone.phi.abs(), atol=1e-9)
    assert_allclose(tree.scores.iloc[:, 3:].corr(), tree.level_correlations(), atol=1e-6)
    if cor == "pearson":
        r = tree.scores.corr()
        assert_allclose(tree.edges["r"], [r[e.source][e.target] for e in tree.edges.itertuples()])


def test_an_oblique_tree_resamples_around_itself():
    data = draw(np.random.default_rng(2), 2000)
    tree = fs.ackwards(data, 3, rotation="oblimin", method="minres")
    edges = tree.boot_edges(40).edges.query("source == 'm1f1' and target > 'm3'")
    assert ((edges["lo"] < edges["r"]) & (edges["r"] < edges["hi"]) & (edges["se"] < 0.05)).all()
    assert 3 in fs.comparability(data, 3, rotation="oblimin", n_splits=10).replicating(0.98)
    ranks = tree.score_stability(n_boot=20).summary("m3f1")
    assert_allclose(ranks["score"], tree.scores["m3f1"].loc[ranks.index], atol=1e-6)
    assert ranks["sd"].max() < 0.2
