import numpy as np
import pytest
from numpy.testing import assert_allclose

import factorscope as fs


@pytest.mark.parametrize(
    "options",
    [
        {"cross_loading": 0.3, "phi": 0.4, "residual_pairs": {("y1", "y9"): 0.2}},
        {"second_order": [0.8, 0.7, 0.6]},
        {"loading": 0.4, "general": 0.6},
        {"loadings": [[0.5], [0.6], [0.7]], "categories": 4},
        {"missing": 0.2, "mechanism": "mar", "n_factors": 1},
    ],
)
def test_samples_follow_their_truth(options):
    data = fs.simulate(40_000, **options)
    how = {"cor": "polychoric"} if "categories" in options else {"missing": "fiml"}
    assert_allclose(fs.correlations(data, **how).matrix, data.truth.matrix, atol=0.02)
    assert data.responses.isna().mean(axis=None) == pytest.approx(
        options.get("missing", 0), abs=0.005
    )


def test_an_impossible_population_is_refused():
    with pytest.raises(fs.DataError, match="all of the variance of y1"):
        fs.simulate(loading=0.8, general=0.7)
    with pytest.raises(fs.DataError, match="phi"):
        fs.simulate(phi=-0.8)


def test_designs():
    assert fs.q_from_scores([[0.8, 0.2], [0.19, np.nan]]).to_numpy().tolist() == [[1, -1], [0, -1]]
    assert fs.q_from_anchors("abc", {"F": "a", "G": "b"}).to_numpy().tolist() == [
        [1, -1],
        [-1, 1],
        [-1, -1],
    ]
    data = fs.simulate()
    simple = fs.ackwards(data, 3).to_q(design="simple")
    assert sorted(simple.T.to_numpy().tolist()) == sorted(
        (data.truth.loadings.T != 0).to_numpy().tolist()
    )
    graded = fs.Embeddings(data.responses.T).similarity({"F": ["y1", "y2"], "G": ["y7", "y8"]})
    assert (fs.q_from_scores(graded)["F"] != 0).tolist() == [True] * 6 + [False] * 12
