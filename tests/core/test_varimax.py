import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from factorscope.core.exploratory.factoring import STARTS_RESAMPLED
from factorscope.core.exploratory.varimax import varimax, varimax_r
from factorscope.core.linalg import descending_eigh
from tests.synthetic import simple_structure


def criterion(loadings):
    return (loadings**2 / (loadings**2).sum(axis=2, keepdims=True)).var(axis=1).sum(axis=1)


def test_moves_off_a_symmetric_start():
    rotated, _ = varimax(np.repeat([[0.6, 0.4], [0.6, -0.4]], 3, axis=0)[None], 1)
    assert_allclose(np.sort(np.abs(rotated[0])), [[0.1414214, 0.7071068]] * 6, atol=1e-6)


def test_undoes_a_turn_of_perfect_structure():
    perfect, angle = simple_structure([3, 3]), np.radians(20)
    turn = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    assert_allclose(varimax((perfect @ turn)[None], 1)[0][0], perfect, atol=1e-6)


@given(st.integers(0, 10**6), st.integers(2, 7))
def test_is_a_stationary_rotation_that_ignores_its_neighbours(seed, k):
    stack = np.random.default_rng(seed).standard_normal((3, 15, k))
    rotated, converged = varimax(stack, 8)
    assert converged.all()
    assert_allclose(rotated @ rotated.mT, stack @ stack.mT, atol=1e-10)
    unit = rotated / np.linalg.norm(rotated, axis=2, keepdims=True)
    slope = unit.mT @ (unit**3 - unit * (unit**2).mean(axis=1, keepdims=True))
    assert_allclose(slope, slope.mT, atol=1e-6)
    assert_allclose(varimax(stack[1:2], 8)[0][0], rotated[1], atol=1e-7)


@pytest.mark.parametrize("k", [5, 6, 7])
def test_few_starts_find_the_optimum_in_half_samples(bfi, k):
    rows, rng = bfi.responses.dropna().to_numpy()[:875], np.random.default_rng(k)
    values, vectors = descending_eigh(
        np.array([np.corrcoef(rng.permutation(rows)[:437].T) for _ in range(200)])
    )
    components = vectors[..., :k] * np.sqrt(values[:, None, :k])
    best = np.maximum(criterion(varimax(components, 30)[0]), criterion(varimax_r(components)[0]))
    assert (criterion(varimax(components, STARTS_RESAMPLED)[0]) < best - 1e-9).mean() <= 0.01
