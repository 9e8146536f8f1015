from runpy import run_path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import factorscope as fs
from factorscope.analyses.null_eigenvalues import null_replicates
from factorscope.analyses.preparation import prepare
from tests.shared import shared, table
from tests.synthetic import draw, implied, ordinal, simple_structure, with_holes

QUICK = {"criteria": ["pa_pc", "pa_fa", "map"], "n_iter": 100}
pytestmark = pytest.mark.filterwarnings("ignore::factorscope.FactorscopeWarning")


def accuracy(n_datasets, seed=0, **options):
    """Return the share of the study's data sets that each rule gets right."""
    hits = {}
    for data, k, _ in run_path(shared("retention_study.py"))["study"](n_datasets, seed):
        advice = fs.suggest_k(data, **options)
        for rule, found in ({"n_factors": advice.n_factors} | advice.suggested).items():
            hits[rule] = hits.get(rule, 0) + int(found == k)
    return {rule: count / n_datasets for rule, count in hits.items()}


def test_it_beats_every_criterion_on_simulated_questionnaires():
    shares = accuracy(500, **QUICK)
    assert shares.pop("n_factors") >= 0.93 > max(shares.values())


def test_well_known_data(bfi):
    assert fs.suggest_k(fs.datasets.holzinger(), **QUICK).n_factors == 3
    advice = fs.suggest_k(bfi, **QUICK)
    assert (advice.n_factors, advice.range, advice.runner_up) == (5, (5, 6), None)
    assert repr(advice).startswith("Keep 5 factors\nWith 6 factors, one would have")


def test_the_range_grows_to_hold_the_answer():
    assert fs.suggest_k(table("spi").filter(like="q_"), criteria="map").n_factors == 27
    twelve = draw(implied(simple_structure([4] * 12)), 800)
    advice = fs.suggest_k(twelve, **QUICK)
    assert (advice.n_factors, advice.k_max, advice.at_least) == (12, 13, [])
    assert "at least" in fs.suggest_k(twelve, 8, **QUICK).verdict


def test_a_doublet_is_no_factor_and_a_weak_one_is_a_close_call():
    def advice(sizes, loadings):
        matrix = implied(simple_structure(sizes, np.array(loadings)))
        return fs.suggest_k(matrix, n_obs=5000, **QUICK)

    doublet = advice([6, 5, 2], [0.7, 0.7, 0.7])
    assert (doublet.suggested["pa_pc"], doublet.n_factors) == (3, 2)
    assert "only 2 items" in doublet.reason
    for loading, answer, other in ((0.28, 2, 3), (0.32, 3, 2)):
        weak = advice([5, 5, 4], [0.7, 0.7, loading])
        assert (weak.n_factors, weak.runner_up) == (answer, other)
        assert f"close call with {other}" in weak.reason


@given(st.lists(st.sampled_from([-1e3, -1, 1e-3, 1]), min_size=12, max_size=12))
def test_keys_and_units_do_not_matter(scales):
    data = draw(implied(simple_structure([4, 4, 4])), 300)
    assert fs.suggest_k(data * scales, criteria="pa_pc", n_iter=20).n_factors == 3


def few_answers(seed):
    data = draw(np.eye(12), 400, seed)
    data.iloc[25:, :3] = np.nan
    return data


def rare_answers(seed):
    return 1.0 * (draw(np.eye(16), 300, seed) > 1.9)


@pytest.mark.parametrize(
    ("noise", "cor"),
    [
        (few_answers, "pearson"),
        (rare_answers, "pearson"),
        (rare_answers, "polychoric"),
        (lambda seed: with_holes(draw(np.eye(12), 900, seed), 0.4, seed), "pearson"),
        (lambda seed: ordinal(draw(np.eye(10), 500, seed), (-0.5, 0.4)), "polychoric"),
    ],
)
def test_parallel_analysis_finds_a_factor_in_one_noise_set_of_twenty(noise, cor):
    # Each set's first eigenvalue is the largest of 20, with 19 of its null draws, 5% of the time.
    samples = [prepare(noise(seed), cor, "pairwise") for seed in range(120)]
    alarms = [
        np.linalg.eigvalsh(s.matrix)[-1] > null_replicates(s, False, i).take(19, "")[:, 0, 0].max()
        for i, s in enumerate(samples)
    ]
    assert 0 < np.mean(alarms) <= 0.11


@pytest.mark.parametrize("noise", [few_answers, rare_answers, lambda s: draw(np.eye(20), 300, s)])
def test_noise_has_no_structure(noise):
    advice = fs.suggest_k(noise(1), **QUICK)
    assert (advice.n_factors, advice.verdict) == (0, "No factor structure")
