import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import factorscope as fs
from factorscope.execution.replicates import Replicates
from tests.shared import reference
from tests.synthetic import draw, implied, simple_structure


def test_agrees_with_the_peer(bfi25):
    result = fs.comparability(bfi25, 7, n_splits=500)
    expected = pd.DataFrame(reference("comparability_bfi25")["summary"]).set_index("factor")
    gap = (result.summary - expected)[["r_median", "phi_median"]].abs().max(axis=1)
    assert (gap <= np.where(expected["level"] == 7, 0.06, 0.02)).all()
    assert result.floor() == 5
    assert result.floor_support().sum() == pytest.approx(1)
    assert result.floor_support()[5] > 0.95


def test_a_close_call_is_called_close(bfi):
    result = fs.comparability(bfi, 6, n_splits=20)
    assert "close call" in result.verdict(result.level_minima[6])
    assert "close call" not in result.verdict(0.5)


def test_finds_the_true_depth_and_names_arbitrary_levels():
    result = fs.comparability(draw(implied(simple_structure([5] * 4)), 1500), 6, n_splits=60)
    assert result.floor() == 4
    assert result.level_minima[2] < 0.9
    assert "but not level 1–3" in result.verdict()


def test_noise_has_no_floor():
    assert fs.comparability(draw(np.eye(12), 300), 3, n_splits=30).floor() == 0


def test_groups_equal_two_separate_fits(bfi):
    data = bfi.responses.dropna()
    gender = bfi.extra["gender"].loc[data.index]
    result = fs.comparability(data.assign(gender=gender), 3, by="gender")
    z = (data - data.mean()) / data.std()
    a, b = (z @ fs.ackwards(data[gender == g], 3).weights.iloc[:, 3:] for g in (1, 2))
    expected = np.abs(np.corrcoef(a.T, b.T)[:3, 3:]).max(axis=1)
    assert_allclose(np.sort(result.summary["r_median"].iloc[3:]), np.sort(expected))
    assert result.summary.equals(fs.comparability(data, 3, by=gender.iloc[::-1]).summary)


def test_a_split_depends_only_on_the_seed_and_its_number(bfi):
    many = fs.comparability(bfi, 4, n_splits=120).draws
    assert_allclose(fs.comparability(bfi, 3, n_splits=7).draws, many[:7, :, :6], atol=1e-9)
    assert not np.allclose(fs.comparability(bfi, 4, n_splits=7, seed=1).draws, many[:7])
    for options in ({"n_jobs": 1}, {"backend": "loky", "n_jobs": 2}):
        with joblib.parallel_config(**options):
            assert_allclose(fs.comparability(bfi, 4, n_splits=120).draws, many, atol=1e-9)


def test_more_replicates_compute_only_the_new_ones():
    asked = []
    replicates = Replicates(lambda which: asked.extend(which) or np.array(which), 1, 20, 1, "n")
    replicates.take(100, "")
    assert list(replicates.stream(150))[-1].tolist() == list(range(150))
    assert replicates.take(30, "").tolist() == list(range(30))
    assert sorted(asked) == list(range(150))


def test_failed_splits_are_counted():
    data = draw(implied(simple_structure([5])), 60).assign(rare=[1, 1] + [0] * 58)
    with pytest.warns(fs.FactorscopeWarning, match="could not be fitted"):
        result = fs.comparability(data, 2, n_splits=40)
    assert result.summary["n_ok"].between(10, 30).all()
    assert_allclose(result.summary["r_median"], result.coefficients.groupby("factor")["r"].median())


def test_single_items_are_no_factors():
    assert fs.comparability(draw(np.eye(8), 300), 8, n_splits=20).floor() == 0
    result = fs.comparability(fs.datasets.holzinger(), 7, n_splits=50)
    assert result.floor() == 3 and result.floor_support()[3] == 1
    assert "single item" in result.verdict()


def test_the_last_level_tried_is_a_lower_bound(bfi):
    assert "The floor is at least 4." in repr(fs.comparability(bfi, 4, n_splits=20))
    assert "The floor is 3." in repr(fs.comparability(fs.datasets.holzinger(), 4, n_splits=20))
