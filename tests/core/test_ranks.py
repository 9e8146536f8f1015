import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

from factorscope.core import ranks

TIED_SCORES = arrays(
    float,
    array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=12),
    elements=st.sampled_from([-3.5, -1e-3, 0.0, 0.1, 0.1 + 1e-9, 7.0]),
)


@given(TIED_SCORES)
def test_the_fast_forms_equal_the_plain_ones(scores):
    doubled, n = ranks.doubled_ranks(scores), scores.shape[1]
    middle, first, last = (rankdata(-scores, how, axis=1) for how in ("average", "min", "max"))
    assert_array_equal(doubled, 2 * middle)

    places = np.arange(1, n + 1)
    takes = (first[..., None] <= places) & (places <= last[..., None])
    counts = (takes / (last - first + 1)[..., None]).sum(axis=0)
    assert_allclose(ranks.place_counts(doubled, np.arange(n)), counts, atol=1e-9)
    assert_allclose(ranks.times_within(doubled, n // 2), counts[:, : n // 2].sum(axis=1))

    interval = ranks.RankInterval(len(scores), n, 0.2)
    for fit in doubled:
        interval.add(fit[None])
    assert_allclose(interval.limits(), np.quantile(middle, [0.2, 0.8], axis=0))
