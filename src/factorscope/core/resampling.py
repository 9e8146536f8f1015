"""Resamples as rows of case weights. Replicate i depends only on the seed and on i."""

import numpy as np

from factorscope.core.linalg import Array


def generator(seed: int, *replicate: int) -> np.random.Generator:
    """Return the random stream of one replicate."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=replicate))


def halves(n_rows: int, seed: int, replicates: range) -> Array:
    """Return two rows of 0/1 weights per split: a random half, then the rest."""
    first = np.array([generator(seed, i).permutation(n_rows) < n_rows // 2 for i in replicates])
    return np.stack([first, ~first], axis=1).reshape(-1, n_rows).astype(float)
