"""Compare the factors of two solutions, and pair them one to one."""

import numpy as np

from factorscope.core.linalg import Array, signs


def congruence(first: Array, second: Array) -> Array:
    """Return Tucker's congruence of each loading column of `first` with each of `second`."""
    return _unit(first, first).mT @ _unit(second, second)


def score_correlations(first: Array, second: Array, matrix: Array) -> Array:
    """Return the correlations of the scores that two sets of weights give under `matrix`."""
    image = matrix @ second
    return _unit(first, matrix @ first).mT @ (image / _length(second, image))


def pair_off(similarity: Array) -> tuple[Array, Array, Array]:
    """Return the rows, columns and signs of the pairing with the most absolute similarity."""
    from scipy.optimize import linear_sum_assignment  # Slow to import, and seldom needed.

    rows, columns = linear_sum_assignment(np.abs(np.nan_to_num(similarity)), maximize=True)
    return rows, columns, signs(similarity[rows, columns])


def assign(similarity: Array) -> Array:
    """Return signed permutations P that put a fit's factors in the reference's order.

    `similarity` is (fits, reference factors, fit factors). `loadings @ P` has the largest
    total absolute similarity with the reference, and each match is positive.
    """
    size = np.abs(np.nan_to_num(similarity))
    n_fits, k, _ = size.shape
    chosen = size.argmax(axis=2)
    clashes = np.flatnonzero((np.sort(chosen, axis=1) != np.arange(k)).any(axis=1))
    for fit in clashes:
        chosen[fit] = pair_off(similarity[fit])[1]
    fits, factors = np.arange(n_fits)[:, None], np.arange(k)
    permutation = np.zeros_like(size)
    permutation[fits, chosen, factors] = signs(similarity[fits, factors, chosen])
    return permutation


def runner_up(matched: Array) -> Array:
    """Return each reference factor's best absolute similarity with a factor not matched to it."""
    return (np.abs(matched) * (1 - np.eye(matched.shape[-1]))).max(axis=-1)


def _length(columns: Array, image: Array) -> Array:
    # The floor gives an empty factor a similarity of zero with everything.
    return np.sqrt(np.maximum(np.einsum("...ik,...ik->...k", columns, image), 1e-300))[..., None, :]


def _unit(columns: Array, image: Array) -> Array:
    return columns / _length(columns, image)
