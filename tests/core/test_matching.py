import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from factorscope.core.exploratory.matching import assign, congruence


@given(st.permutations(range(4)), st.lists(st.sampled_from([-1, 1]), min_size=4, max_size=4))
def test_undoes_any_order_and_signs(order, signs):
    loadings = np.random.default_rng(0).standard_normal((12, 4))
    shuffled = (loadings[:, order] * signs)[None]
    assert_allclose((shuffled @ assign(congruence(loadings, shuffled)))[0], loadings)


def test_is_optimal_where_greedy_is_not():
    assert assign(np.array([[[0.9, -0.8], [0.85, 0.1]]])).tolist() == [[[0, 1], [-1, 0]]]
