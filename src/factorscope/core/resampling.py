"""Resamples as rows of case weights. Replicate i depends only on the seed and on i."""

from collections.abc import Iterator

import numpy as np

from factorscope.core.linalg import Array


def streams(seed: int, replicates: range) -> Iterator[np.random.Generator]:
    """Yield each replicate's own random stream."""
    bits = np.random.PCG64(seed)
    return (np.random.Generator(bits.jumped(i + 1)) for i in replicates)


def halves(n_rows: int, seed: int, replicates: range) -> Array:
    """Return two rows of 0/1 weights per split: a random half, then the rest."""
    first = np.array([rng.permutation(n_rows) < n_rows // 2 for rng in streams(seed, replicates)])
    return np.stack([first, ~first], axis=1).reshape(-1, n_rows).astype(float)


def bootstrap(n_rows: int, seed: int, replicates: range, design: "Design | None" = None) -> Array:
    """Return how often each row is drawn, per resample."""
    n, offsets, sizes = (
        (n_rows, 0, n_rows) if design is None else (len(design.sizes), design.offsets, design.sizes)
    )
    draws = (offsets + rng.integers(sizes, size=n) for rng in streams(seed, replicates))
    counts = np.array([np.bincount(drawn, minlength=n) for drawn in draws], dtype=float)
    return counts if design is None else counts.take(design.unit_of_row, axis=1)


class Design:
    """Draw whole clusters, as many from each stratum as it has. Both are codes from 0 on."""

    def __init__(self, clusters: Array, strata: Array) -> None:
        stratum_of = np.zeros(clusters.max() + 1, dtype=int)
        stratum_of[clusters] = strata
        order = np.argsort(stratum_of, kind="stable")
        sizes = np.bincount(stratum_of)
        self.unit_of_row = np.argsort(order)[clusters]
        self.sizes = sizes[stratum_of[order]]
        self.offsets = (sizes.cumsum() - sizes)[stratum_of[order]]
