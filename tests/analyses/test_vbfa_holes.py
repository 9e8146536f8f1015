import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

import factorscope as fs
from tests.shared import frame, reference, table

ANCHORS = {"F1": ["y1", "y2"], "F2": ["y7", "y8"], "F3": ["y13", "y14"]}
Q = fs.q_from_anchors(fs.simulate(10), ANCHORS, design="anchor-zero")
PAIRS = {("y3", "y9"): 0.25, ("y4", "y15"): 0.25}


def draw(n=600, **options):
    return fs.simulate(n, cross_loading=0.3, phi=0.3, **options)


@pytest.mark.parametrize("ld", [False, True])
@pytest.mark.parametrize("mechanism", ["mcar", "mar"])
def test_holes_change_neither_loadings_nor_fit(mechanism, ld):
    false = np.zeros(2)
    for seed in range(4):
        whole = draw(residual_pairs=PAIRS, seed=seed)
        holed = draw(residual_pairs=PAIRS, seed=seed, missing=0.3, mechanism=mechanism)
        truth = whole.truth.loadings.to_numpy()
        complete, fit = fs.vbfa(whole, Q, ld=ld), fs.vbfa(holed, Q, ld=ld)
        assert abs((fit.loadings - complete.loadings).to_numpy()[truth > 0.5].mean()) < 0.015
        assert fit.fit["cfi"] == pytest.approx(fs.cfa(holed, fit).fit["cfi"], abs=0.01)
        false += [(each.pip.to_numpy()[truth == 0] >= 0.5).sum() for each in (complete, fit)]
    assert false[1] <= false[0]


def test_likelihood_and_scores_equal_their_row_by_row_forms():
    data = draw(300, missing=0.2, mechanism="mar")
    fit = fs.vbfa(data, Q)
    rows = (data.responses.to_numpy() - fit.observed.means) / fit.observed.sds
    loadings, phi = fit.loadings.to_numpy(), fit.phi.to_numpy()
    implied = loadings @ phi @ loadings.T + fit.residual_covariance.to_numpy()
    loglik, scores = 0, []
    for row in rows:
        seen = ~np.isnan(row)
        own = implied[np.ix_(seen, seen)]
        loglik += multivariate_normal.logpdf(row[seen], cov=own)
        scores.append(phi @ loadings[seen].T @ np.linalg.solve(own, row[seen]))
    # The fit also moves the means to their best values, which gains a little.
    assert 0 <= fit.fit_stats(0)["loglik"] - loglik * 299 / 300 < 1
    # The regression formula ignores the loadings' uncertainty.
    assert_allclose(fit.scores, scores, atol=0.05)


def test_one_hole_changes_next_to_nothing():
    data = draw().responses
    holed = data.copy()
    holed.iloc[0, 0] = np.nan
    complete, fit = fs.vbfa(data, Q), fs.vbfa(holed, Q)
    assert_allclose(fit.loadings, complete.loadings, atol=0.003)
    for key in ("chisq", "loglik", "elbo"):
        assert fit.fit[key] == pytest.approx(complete.fit[key], abs=3)


def test_units_do_not_matter():
    data = draw(missing=0.2).responses
    fit, other = fs.vbfa(data, Q), fs.vbfa(data * np.logspace(-4, 4, 18) + 50, Q)
    assert_allclose(other.scores, fit.scores, atol=1e-4)
    assert other.fit == pytest.approx(fit.fit, abs=0.01)


def test_a_rarely_answered_item_gains_no_false_loading():
    for seed in range(8):
        data = fs.simulate(600, phi=0.3, seed=seed).responses.copy()
        data.iloc[80:, 2] = np.nan
        assert fs.vbfa(data, Q).to_q().loc["y3"].tolist() == [1, 0, 0]


def test_few_rows_for_many_items_keep_their_loadings():
    whole, holed = (fs.simulate(100, items_per_factor=20, missing=share) for share in (0, 0.1))
    q, main = fs.q_from_loadings(whole.truth.loadings), whole.truth.loadings.to_numpy() > 0
    fit = fs.vbfa(holed, q)
    assert abs((fit.loadings - fs.vbfa(whole, q).loadings).to_numpy()[main].mean()) < 0.015
    assert np.isnan(fit.fit["chisq"]) and np.isfinite(fit.fit["bic"])


def test_the_sweep_finds_the_factors_through_holes():
    sweep = fs.pefa(draw(missing=0.3), Q[["F1", "F2"]], 2, 4).table
    assert sweep["elbo"].idxmax() == sweep["bic"].idxmin() == 3


def test_the_sweep_can_drop_incomplete_rows():
    data = draw(missing=0.02).responses
    sweep = fs.pefa(data, Q, 3, 3, missing="listwise")
    assert_allclose(sweep.first.loadings, fs.vbfa(data.dropna(), Q).loadings)


def test_agrees_with_vbpm_where_holes_are_few():
    """vbpm shrinks the loadings of items with holes, of which nlsy27 has up to 4%."""
    expected = reference("vbfa")["nlsy27"]
    fit = fs.vbfa(table("nlsy27"), frame(expected["q"]))
    assert_allclose(fit.loadings, frame(expected["loadings"]), atol=0.02)
