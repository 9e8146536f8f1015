import numpy as np
import pandas as pd

import factorscope as fs
from tests.shared import reference
from tests.synthetic import draw, implied, simple_structure


def coverage(n, n_studies, n_boot):
    """Return the share of 95% intervals that hold the population's edge."""
    phi = np.array([[1, 0.5, 0.2], [0.5, 1, 0.1], [0.2, 0.1, 1]])
    population = implied(simple_structure([6, 4, 3]), phi)
    truth = fs.ackwards(population, 3).edges["r"]
    studies = (fs.ackwards(draw(population, n, seed), 3) for seed in range(n_studies))
    intervals = (h.boot_edges(n_boot).edges for h in studies)
    return np.mean([truth.between(edges["lo"], edges["hi"]) for edges in intervals])


def test_agrees_with_the_peer(bfi25):
    ours = fs.ackwards(bfi25, 5).boot_edges(2000).edges.set_index(["source", "target"])
    expected = pd.DataFrame(reference("boot_edges_bfi25")["edges"]).set_index(["from", "to"])
    gap = np.abs(
        ours.loc[expected.index, ["lo", "hi"]].to_numpy() - expected[["lo", "hi"]].to_numpy()
    )
    assert np.median(gap) <= 0.01 and gap.max() <= 0.12
    assert ours["straddles"].equals((ours["lo"] < 0.9) & (ours["hi"] >= 0.9))


def test_intervals_cover_the_truth():
    assert 0.91 <= coverage(500, 100, 250) <= 0.98


def test_equally_strong_factors_are_aligned():
    data = draw(implied(simple_structure([5, 5]), np.array([[1, 0.4], [0.4, 1]])), 200)
    edges = fs.ackwards(data, 2).boot_edges(300).edges
    assert (edges["hi"] - edges["lo"] < 0.3).all()
    assert edges["r"].between(edges["lo"], edges["hi"]).all()
