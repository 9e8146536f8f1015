import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from factorscope.core.correlation.fiml import Fiml
from factorscope.core.correlation.pearson import Pearson
from factorscope.core.correlation.polychoric import Polychoric
from factorscope.core.correlation.spearman import Spearman
from factorscope.core.linalg import smooth
from tests.synthetic import draw, implied, ordinal, simple_structure, with_holes


@pytest.mark.parametrize(("estimator", "name"), [(Pearson, "pearson"), (Spearman, "spearman")])
@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([0, 0.15]), st.sampled_from([1, 7]))
def test_weights_equal_repeated_rows(estimator, name, seed, rated, share, n_resamples):
    data = draw(implied(simple_structure([2, 3])), 60, seed)
    data = with_holes(ordinal(data) if rated else data + 1e6, share, seed)
    weights = np.random.default_rng(seed).integers(0, 4, (n_resamples, 60))
    expected = [data.loc[data.index.repeat(w)].corr(name) for w in weights]
    assert_allclose(estimator(data.to_numpy())(weights.astype(float)), expected, atol=1e-8)


@pytest.mark.parametrize("estimator", [Pearson, Spearman, Polychoric, Fiml])
def test_an_item_constant_in_a_resample_is_undefined(estimator):
    values = np.array([[1, 1, 2], [1, 2, 1], [1, 3, 5], [2, 4, 3.0]])
    matrix = estimator(values)(np.array([[1, 1, 1, 0.0]]))[0]
    assert np.isnan(matrix[0, 1:]).all()
    assert np.isfinite(matrix[1, 2]) or estimator is Fiml


def test_smoothing_touches_only_indefinite_matrices():
    bad = np.array([[1, 0.9, 0.9], [0.9, 1, 0.1], [0.9, 0.1, 1]])
    good = implied(simple_structure([3]))
    result, changed = smooth(np.array([bad, good]))
    assert changed.tolist() == [True, False]
    assert np.linalg.eigvalsh(result[0]).min() > 0
    assert_allclose(result[0].diagonal(), 1)
    assert (result[1] == good).all()


@pytest.mark.parametrize("estimator", [Polychoric, Fiml])
@given(st.integers(0, 10**6))
def test_iterative_estimators_take_weights_as_repeated_rows(estimator, seed):
    data = draw(implied(simple_structure([2, 3])), 90, seed)
    values = with_holes(ordinal(data).assign(x5=data.x5), 0.1, seed).to_numpy()
    weights = np.random.default_rng(seed).integers(0, 4, (2, 90))
    expected = [estimator(values.repeat(w, axis=0))(np.ones((1, w.sum())))[0] for w in weights]
    assert_allclose(estimator(values)(weights.astype(float)), expected, atol=1e-6)
