import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import factorscope as fs
from tests.shared import table
from tests.synthetic import draw, implied, ordinal, simple_structure


def hinted(data):
    return fs.check_items(data).items["likely_reversed"].to_numpy()


def two_parts(sizes, r):
    return implied(simple_structure(sizes), np.array([[1, r], [r, 1]]))


def test_the_odd_item_among_negative_wording_is_not_the_reversed_one():
    key = np.array([1] * 9 + [-1] * 4)
    assert (hinted(draw(two_parts([8, 5], 0.6), 3000) * key) == (key < 0)).all()


def test_opposed_scales_keep_their_own_keys():
    key = np.array([-1, 1, 1, 1, 1, 1] * 2)
    assert (hinted(draw(two_parts([6, 6], -0.5), 3000) * key) == (key < 0)).all()
    assert not hinted(draw(two_parts([7, 5], -0.6), 3000)).any()


@given(st.lists(st.sampled_from([1, -1]), min_size=11, max_size=11), st.floats(0.45, 0.8))
def test_following_the_hint_never_lowers_alpha(key, r):
    matrix = two_parts([6, 5], r) * np.outer(key, key)
    follow = np.where(hinted(fs.Correlations(pd.DataFrame(matrix), 1000)), -1, 1)
    assert follow @ matrix @ follow >= matrix.sum() - 1e-9


@pytest.mark.parametrize("scale", ["Agree", "Consc", "Extra", "Neuro", "Open"])
def test_only_reverse_keyed_items_of_a_real_scale_are_named(scale):
    keys = table("spi_keys").query("scale == @scale")
    assert set(keys["key"][hinted(table("spi")[keys["item"]])]) == {-1}


@pytest.mark.parametrize("answers", [8, 15, 60])
def test_items_with_few_answers_do_not_drag_kmo_down(answers):
    data = draw(implied(simple_structure([15], 0.8)), 600)
    data.iloc[answers:, :3] = np.nan
    result, expected = fs.check_items(data), fs.check_items(data.iloc[:, 3:])
    assert result.kmo == pytest.approx(expected.kmo)
    assert result.kmo > 0.95
    assert result.bartlett == pytest.approx(expected.bartlett)
    assert_allclose(result.items["kmo"], [*[np.nan] * 3, *expected.items["kmo"]])
    assert "on the 12 well-answered items" in result.verdict
    assert result.notes[-1].endswith("few answers: x1, x2, x3.")


@pytest.mark.filterwarnings("ignore::factorscope.FactorscopeWarning")
def test_kmo_is_withheld_for_a_smoothed_or_singular_matrix():
    latent = draw(implied(simple_structure([16], 0.8)), 80)
    binary = ordinal(latent, [1.0])
    for result in (
        fs.check_items(binary, cor="polychoric"),
        fs.check_items(fs.correlations(binary, cor="polychoric")),
        fs.check_items(latent.assign(total=latent.sum(axis=1))),
    ):
        assert np.isnan(result.kmo)
        assert result.bartlett == {}
        assert "withheld" in result.notes[-1]
        assert "cannot be computed" in result.verdict
