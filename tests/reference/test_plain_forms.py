"""Estimators that psych and lavaan lack, against their definitions computed the slow way."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import digamma

import factorscope as fs
from factorscope.core.exploratory.pruning import artefact_signals
from factorscope.core.variational import updates
from factorscope.core.variational.elbo import elbo
from tests.reference.values import tables
from tests.synthetic import draw, implied, simple_structure


def test_a_percentile_interval_has_the_spread_of_repeated_studies():
    population = implied(simple_structure([6, 3]), np.array([[1, 0.4], [0.4, 1]]))
    studies = [fs.ackwards(draw(population, 1000, seed), 2).edges["r"] for seed in range(200)]
    sd = np.std(studies, axis=0, ddof=1)
    result = fs.ackwards(draw(population, 1000), 2).boot_edges(1000, conf=0.8)
    # An SD from 200 studies has a relative error of 5%, and one study's bootstrap as much again.
    assert_allclose(result.edges["se"], sd, rtol=0.2)
    assert_allclose(result.edges["se"], result.draws.std(axis=0, ddof=1))
    assert_allclose(result.edges[["lo", "hi"]].T, np.quantile(result.draws, [0.1, 0.9], axis=0))


def test_parallel_analysis_takes_the_95th_percentile_of_noise():
    rng = np.random.default_rng(1)
    noise = [np.linalg.eigvalsh(np.corrcoef(rng.normal(size=(9, 301)))) for _ in range(2000)]
    table = fs.suggest_k(tables()["pupils"], 3, criteria="pa_pc", n_iter=2000).table
    # Each percentile has a standard error of .003; the 90th lies .025 lower.
    assert_allclose(table["pa_pc"], np.quantile(noise, 0.95, axis=0)[:-4:-1], atol=0.012)


def test_comparison_data_have_the_distance_of_samples_from_the_true_population():
    population = implied(simple_structure([4, 4]))
    data = draw(population, 500)
    spectra = np.array(
        [np.linalg.eigvalsh(np.corrcoef(draw(population, 500, s).T)) for s in range(400)]
    )
    # Whitened and coloured, the data have exactly the population's correlations.
    white = (data - data.mean()) @ np.linalg.inv(np.linalg.cholesky(data.cov())).T
    exact = white @ np.linalg.cholesky(population).T
    distances = np.sqrt(((spectra - np.linalg.eigvalsh(population)) ** 2).mean(axis=1))
    found = fs.comparison_data(exact, k_max=2).table["median_rmsr"]
    assert found[2] == pytest.approx(np.median(distances), rel=0.1)  # Three standard errors.


def test_chains_follow_the_correlations_with_their_deepest_factor():
    hierarchy = fs.ackwards(tables()["complete"], 6)
    r = hierarchy.scores.corr().abs()
    levels = {k: [f"m{k}f{j + 1}" for j in range(k)] for k in range(1, 7)}
    for threshold in (0.8, 0.9, 0.97):
        links = set()
        for k, factors in levels.items():
            for start in factors:
                lower = start
                for above in range(k - 1, 0, -1):
                    upper = r.loc[start, levels[above]].idxmax()
                    if r.loc[start, upper] < threshold:
                        break
                    links.add((upper, lower))
                    lower = upper
        uppers, lowers = (set(ends) for ends in zip(*links, strict=True))
        chains, kept = [[root] for root in uppers - lowers], set()
        while chains:
            chain = chains.pop()
            longer = [[*chain, lower] for upper, lower in links if upper == chain[-1]]
            chains += longer
            if not longer:
                kept.add(chain[-1] if chain[-1] in levels[6] else chain[0])
        assert set(hierarchy.prune(threshold).flagged) == (uppers | lowers) - kept


def test_a_fully_specified_variational_fit_approaches_maximum_likelihood():
    loadings = simple_structure([4, 4])
    data = draw(implied(loadings, np.array([[1, 0.4], [0.4, 1]])), 20_000)
    q = (loadings > 0).astype(int)
    variational, ml = fs.vbfa(data, q), fs.cfa(data, q)
    # The priors' pull shrinks as 1 / n.
    assert_allclose(variational.loadings, ml.loadings, atol=2e-3)
    assert_allclose(variational.phi, ml.phi, atol=2e-3)
    assert variational.fit["chisq"] == pytest.approx(ml.fit["chisq"], abs=0.5)


def test_inclusion_probabilities_are_the_odds_of_slab_against_spike():

    design = updates.Design(np.array([[1], [-1], [-1], [0]]), orthogonal=True)
    data = updates.Moments(100, 100 * np.eye(4), np.full((4, 4), 100.0))
    means = np.array([[0.7], [0.1], [0.07], [0]])
    state = updates.State(means, np.zeros((4, 1)), np.ones(4), np.eye(1), 0.3, 0.5)
    pip, rate = updates.update_inclusion(design, state, updates.Spike(data, design, 0.001))
    slab, spike = 0.3 * stats.norm.pdf(means), 0.7 * stats.norm.pdf(means, scale=0.001**0.5)
    expected = (slab / (slab + spike))[1:3, 0]
    assert_allclose(pip[:, 0], [1, *expected, 0])
    assert rate == pytest.approx(stats.beta.mean(1 + expected.sum(), 3 - expected.sum()))


def test_the_elbo_is_its_definition_term_by_term():
    """E[log joint] + entropy, with scipy's entropies, for one uncorrelated factor."""
    n, v0 = 50, 0.01
    y = stats.zscore(draw(implied(simple_structure([3])), n).to_numpy())
    data = updates.Moments(n, y.T @ y, np.full((3, 3), float(n)))
    design = updates.Design(np.array([[1], [-1], [-1]]), orthogonal=True)
    m, v, z = np.array([0.7, 0.5, 0.2]), np.array([0.01, 0.02, 0.03]), np.array([1, 0.9, 0.4])
    state = updates.State(m[:, None], v[:, None], np.full(3, 2.0), np.eye(1), 0.5, 0.5)
    scores = updates.update_scores(data, design, state)
    e = (y @ scores.weights * scores.scale)[:, 0]
    score_variance = (scores.covariance * scores.scale**2).item()
    h = e @ e + n * score_variance
    squares = (y**2).sum(axis=0) - 2 * m * (e @ y) + (m**2 + v) * h
    shape, rate = 1 + n / 2, 0.1 + squares / 2
    w, log_w = shape / rate, digamma(shape) - np.log(rate)
    assert_allclose(updates.update_residual_precisions(data, design, state, scores), w)

    a, b = 1 + z[1:].sum(), 1 + (1 - z[1:]).sum()
    log_2pi = np.log(2 * np.pi)
    terms = [
        n / 2 * (log_w - log_2pi) - w * squares / 2,
        np.log(0.1) - 0.1 * w + stats.gamma.entropy(shape, scale=1 / rate),
        -n / 2 * log_2pi - h / 2 + n * stats.norm.entropy(scale=score_variance**0.5),
        -(log_2pi + (1 - z) * np.log(v0) + (m**2 + v) * (z + (1 - z) / v0)) / 2,
        stats.norm.entropy(scale=v**0.5),
        z[1:] * digamma(a) + (1 - z[1:]) * digamma(b) - digamma(a + b),
        stats.bernoulli.entropy(z[1:]),
        stats.beta.entropy(a, b),
    ]
    state, spike = state._replace(residual_precision=w), updates.Spike(data, design, v0)
    found = elbo(data, design, state, scores, z[:, None], spike)
    assert found == pytest.approx(sum(np.sum(term) for term in terms))


def test_signals_follow_their_definitions():
    hierarchy = fs.ackwards(fs.simulate(500, n_factors=3, items_per_factor=4, phi=0.3), 6)
    signals, size = hierarchy.prune().signals, hierarchy.loadings.abs()
    r, level = hierarchy.scores.corr().abs(), signals["level"]
    homes = {k: size.loc[:, level == k].idxmax(axis=1) for k in range(1, 7)}
    for factor, k in level.items():
        own = homes[k] == factor
        expected = {
            "few_items": own.sum() < 3,
            "orphan": r.loc[factor, (level - k).abs() == 1].max() < 0.5,
            "split_merge": k > 1 and homes[k - 1][own].nunique() > 1,
        }
        assert signals.loc[factor, list(expected)].to_dict() == expected, factor


@pytest.mark.parametrize(("strongest", "is_orphan"), [(0.49, True), (0.51, False)])
def test_an_orphan_has_no_adjacent_correlation_of_a_half(strongest, is_orphan):
    tree = fs.ackwards(tables()["pupils"], 2).tree
    r = np.array([[1, 0.8, strongest], [0.8, 1, 0], [strongest, 0, 1]])
    assert artefact_signals(replace(tree, r=r))["orphan"].tolist() == [False, False, is_orphan]


def test_links_between_common_factors_also_need_congruent_loadings():
    hierarchy = fs.ackwards(tables()["complete"], 5, method="minres")
    scores, loadings = hierarchy.scores, hierarchy.loadings
    unit = loadings / np.linalg.norm(loadings, axis=0)
    primary = hierarchy.edges.query("is_primary")
    strong = [
        (a, b)
        for a, b in zip(primary["source"], primary["target"], strict=True)
        if scores[a].corr(scores[b]) >= 0.7
    ]
    congruent = [(a, b) for a, b in strong if unit[a] @ unit[b] > 0.95]
    linked = set(hierarchy.prune(0.7, criterion="adjacent").chains["factor"])
    assert linked == set(np.ravel(congruent)) != set(np.ravel(strong))


def test_the_factors_precision_is_the_mean_of_its_wishart_posterior():
    n, products = 30, np.array([[30, 12.0], [12, 30]])
    data = updates.Moments(n, n * np.eye(4), np.full((4, 4), float(n)))
    scores = updates.Scores(None, products, None, None, None)
    found = updates.update_factor_precision(data, updates.Design(np.ones((4, 2)), False), scores)
    prior_df = 2 + 2
    assert_allclose(found, stats.wishart.mean(prior_df + n, np.linalg.inv(products + np.eye(2))))


def test_a_level_replicates_as_well_as_its_worst_factor():
    result = fs.comparability(tables()["complete"], 7, n_splits=20)
    worst = result.summary.groupby("level")["r_median"].min()
    assert_allclose(result.level_minima, worst)
    for threshold in (0.8, 0.9, 0.99):
        assert result.floor(threshold) == worst.index[worst >= threshold].max()
