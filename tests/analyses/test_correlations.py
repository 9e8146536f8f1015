import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

import factorscope as fs
from tests.shared import frame, reference, table
from tests.synthetic import draw, implied, ordinal, simple_structure, with_holes


def polychoric(data):
    return fs.correlations(data, cor="polychoric").matrix.to_numpy()


def rows_of(counts):
    cells = np.argwhere(np.ones_like(counts))
    return cells.repeat(np.ravel(counts), axis=0).astype(float)


def test_agrees_with_lavaan(bfi25):
    expected = reference("correlations_bfi25")
    assert_allclose(polychoric(bfi25), frame(expected["polychoric_complete_rows"]), atol=1e-4)
    fiml = fs.correlations(table("bfi25"), missing="fiml")
    assert_allclose(fiml.matrix, frame(expected["fiml_all_rows"]), atol=1e-4)


@pytest.mark.parametrize("agreeing", [5, 30, 50, 80, 97])
def test_tetrachoric_of_median_splits_has_its_closed_form(agreeing):
    counts = [[agreeing, 100 - agreeing], [100 - agreeing, agreeing]]
    assert polychoric(rows_of(counts))[0, 1] == pytest.approx(
        -np.cos(np.pi * agreeing / 100), abs=1e-7
    )


def test_a_careless_answer_to_near_identical_items():
    counts = np.diag([40, 300, 400, 300, 40]) + 6 * (np.eye(5, k=1) + np.eye(5, k=-1)).astype(int)
    counts[0, 4] = 1
    h, k = (
        stats.norm.ppf(np.append(0, m.cumsum()) / m.sum()).clip(-9, 9)
        for m in (counts.sum(1), counts.sum(0))
    )

    def chance(a, b, rho):
        def strip(x):
            low, high = (k[b : b + 2] - rho * x) / np.sqrt(1 - rho**2)
            return np.exp(-x * x / 2) * (stats.norm.sf(low) - stats.norm.sf(high))

        return integrate.fixed_quad(np.vectorize(strip), h[a], min(h[a + 1], 5), n=60)[0]

    def loss(rho):
        return -sum(counts[a, b] * np.log(chance(a, b, rho)) for a, b in np.argwhere(counts))

    best = optimize.minimize_scalar(loss, bounds=(0.9, 0.995), options={"xatol": 1e-6}).x
    assert polychoric(rows_of(counts))[0, 1] == pytest.approx(best, abs=1e-4)


def test_mixed_items_recover_the_latent_correlations():
    truth = implied(simple_structure([5], 0.8))
    latent = draw(truth, 20_000)
    mixed = latent.assign(x1=latent.x1 > 1, x2=latent.x2 > -0.5, x3=np.digitize(latent.x3, [0, 1]))
    result = fs.correlations(with_holes(mixed.astype(float), 0.1), cor="polychoric")
    assert_allclose(result.matrix, truth, atol=0.025)
    assert "x4, x5" in result.notes[-1]


def test_fiml_is_unbiased_where_pairwise_is_not():
    data = draw(implied(simple_structure([3], 0.8)), 20_000)
    data.loc[data.x1 > 0, "x2"] = np.nan
    assert_allclose(fs.correlations(data, missing="fiml").matrix.iloc[0, 1:], 0.64, atol=0.02)
    assert fs.correlations(data).matrix.iloc[0, 1] < 0.5
    assert abs(fs.ackwards(data, 1, missing="fiml").predict(data).mean().item()) < 0.01


@pytest.mark.filterwarnings("ignore:The correlation matrix was not")
def test_sparse_tables_give_an_estimate_in_every_resample():
    latent = draw(implied(simple_structure([4])), 80)
    data = ordinal(latent).assign(
        x1=1.0 * (latent.x1 > 0), x2=np.digitize(latent.x2, [-1, 0, 1]) + 1.0
    )
    data["x3"] = data.x3.replace(3, 4)
    data["x4"] = np.where(latent.x4 == latent.x4.max(), 5, data.x4.clip(upper=4))
    h = fs.ackwards(data, 2, cor="polychoric")
    assert (h.boot_edges(200).edges["n_ok"] == 200).all()
    assert not np.allclose(h.loadings, fs.ackwards(data, 2).loadings, atol=0.02)


def test_item_check_agrees_with_psych(bfi25):
    expected, result = reference("retention_bfi25"), fs.check_items(bfi25)
    assert result.kmo == pytest.approx(expected["kmo"], abs=1e-6)
    assert_allclose(result.items["kmo"], expected["kmo_items"], atol=1e-6)
    assert result.bartlett["chisq"] == pytest.approx(expected["bartlett"]["chisq"])
    assert_allclose(
        result.items[["skew", "kurtosis"]].T, [stats.skew(bfi25), stats.kurtosis(bfi25)]
    )


def test_item_check_reports_what_would_stop_an_analysis(bfi):
    data = bfi.responses.assign(A2=bfi.responses.A2.fillna(99), same=1)
    result = fs.check_items(data)
    assert result.items.loc["A2", "suspect_codes"] == [99]
    assert "Constant or unanswered: same." in result.notes
    assert result.kmo == pytest.approx(fs.check_items(bfi).kmo)
    keyed = result.items.index[result.items["likely_reversed"]]
    assert keyed.equals(pd.Index(["A1", "C4", "C5", "E1", "E2", "O2", "O5"]))


@pytest.mark.filterwarnings("ignore::factorscope.FactorscopeWarning")
@pytest.mark.parametrize(("prevalence", "rho"), [(0.03, 0), (0.05, 0), (0.03, 0.6), (0.1, -0.3)])
def test_tetrachorics_of_rare_answers_are_close_to_unbiased(prevalence, rho):
    truth, cut = np.array([[1, rho], [rho, 1]]), stats.norm.isf(prevalence)
    pairs = [1.0 * (draw(truth, 500, seed) > cut) for seed in range(300)]
    found = [fs.correlations(pair, cor="polychoric").matrix.iat[0, 1] for pair in pairs]
    assert np.mean(found) == pytest.approx(rho, abs=0.045)


@pytest.mark.filterwarnings("ignore::factorscope.FactorscopeWarning")
def test_rare_independent_items_have_no_structure():
    data = pd.DataFrame(1.0 * (np.random.default_rng(1).random((500, 20)) < 0.03))
    matrix = fs.correlations(data, cor="polychoric").matrix.to_numpy()
    assert abs(matrix[np.triu_indices(20, 1)].mean()) < 0.025
    assert fs.comparability(data, 2, cor="polychoric", n_splits=20).floor() == 0
    key = np.resize([1, -1, 1], 20)
    flipped = fs.correlations(data * key, cor="polychoric").matrix
    assert_allclose(flipped, matrix * np.outer(key, key), atol=1e-6)
