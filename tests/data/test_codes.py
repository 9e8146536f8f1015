import numpy as np
import pandas as pd
import pytest

import factorscope as fs
from factorscope.data.codes import is_real_end, stray_codes
from factorscope.errors import DataError
from tests.shared import shared, table


def ratings(n=500, p=12, k=2, loading=0.7, shift=0.0, seed=0):
    """Answers from 1 to 5; every third item is reversed."""
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(n, k))[:, np.arange(p) % k] * np.where(np.arange(p) % 3, 1, -1)
    latent = loading * traits + np.sqrt(1 - loading**2) * rng.normal(size=(n, p)) + shift
    return 1.0 + np.digitize(latent, [-1.3, -0.5, 0.5, 1.3])


def coded(values, code, rate, seed=1):
    return np.where(np.random.default_rng(seed).random(values.shape) < rate, code, values)


def stray(values):
    return stray_codes(values, [f"q{j}" for j in range(values.shape[1])])


def codes(values):
    found = stray(values)
    return sorted({code for own in found.by_item.values() for code in own}) if found else []


def test_three_verdicts():
    assert is_real_end(ratings(), 1, "low") is True
    assert is_real_end(ratings(), 5, "high") is True
    assert is_real_end(coded(ratings(), 0, 0.03), 0, "low") is False
    assert is_real_end(coded(ratings(), 6, 0.03), 6, "high") is False
    assert is_real_end(ratings(loading=0), 1, "low") is None
    assert is_real_end(ratings(), 0, "low") is None
    assert is_real_end(ratings()[:, :1], 1, "low") is None


@pytest.mark.parametrize("code", [0, 6])
@pytest.mark.parametrize("rate", [0.005, 0.05, 0.2])
def test_a_code_beside_the_scale_is_found(code, rate):
    assert codes(coded(ratings(2000), code, rate)) == [code]


def test_every_code_is_named():
    values = coded(coded(coded(ratings(), 0, 0.03), -1, 0.002, 2), 99, 0.01, 3)
    assert "missing_codes=[-1, 0, 99]" in str(stray(values))
    assert "answers 1 to 5" in str(stray(values))


def test_a_real_zero_does_not_hide_minus_one():
    assert codes(coded(ratings() - 1, -1, 0.001)) == [-1]


@pytest.mark.parametrize("rate", [0, 0.008])
def test_blank_rows_and_other_blocks(rate):
    items = coded(ratings(1000), 0, rate)
    items[:30] = 0
    checks, honest = ratings(1000, seed=2) > 3, ratings(1000, seed=3) - 1
    found = stray(np.hstack([items, checks, honest]))
    assert found.by_item == {f"q{j}": [0] for j in range(12)}


@pytest.mark.parametrize("n", [30, 100, 1000])
@pytest.mark.parametrize("loading", [0, 0.4, 0.85])
@pytest.mark.parametrize("shift", [-2, 0, 2])
def test_honest_scales_pass(n, loading, shift):
    for seed in range(3):
        values = ratings(n, loading=loading, shift=shift, seed=seed)
        counts = np.random.default_rng(seed).poisson(values / 3)
        for honest in (values, values - 1, values - 3, values > 3, counts):
            assert codes(honest.astype(float)) == []


@pytest.mark.parametrize("name", ["bfi25", "spi", "ability16", "nlsy27"])
def test_real_answers_pass_wherever_they_start(name):
    values = table(name).select_dtypes("number").to_numpy(float)
    assert codes(values) == codes(values - 1) == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("zero_is_no_answer.tsv", [0]),
        ("zero_and_minus_one.tsv", [-1, 0]),
        ("zero_is_a_rare_answer.csv", []),
        ("zero_is_the_usual_answer.csv", []),
    ],
)
def test_awkward_files(name, expected):
    frame = pd.read_csv(shared(f"files/awkward/{name}"), sep=None, engine="python")
    assert codes(frame.to_numpy(float)) == expected


def test_analyses_stop_and_the_item_check_masks():
    frame = pd.DataFrame(coded(ratings(), 0, 0.05)).add_prefix("q")
    with pytest.raises(DataError, match=r"missing_codes=\[0\]"):
        fs.efa(frame, 2)
    items = fs.check_items(frame).items
    assert items["suspect_codes"].tolist() == [[0]] * 12
    np.testing.assert_allclose(items["mean"], frame.mask(frame == 0).mean())
