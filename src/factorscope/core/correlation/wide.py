"""Principal components of data with more items than rows, without the item-by-item matrix."""

import numpy as np

from factorscope.core.linalg import SINGULAR, Array, descending_eigh


def wide_eigensystems(values: Array, weights: Array, k: int) -> tuple[Array, Array]:
    """Return the correlation matrix's first k eigenvalues and eigenvectors, per row of weights.

    They come from the row-by-row products. An item that is constant in a resample gets zeros.
    """
    roots, vectors = np.zeros((len(weights), k)), np.zeros((len(weights), values.shape[1], k))
    for fit, w in enumerate(weights):
        used = np.flatnonzero(w)
        z = values[used] - values[used[0]]  # This makes a constant item exactly zero.
        z -= w[used] @ z / w.sum()
        z *= np.sqrt(w[used])[:, None]
        z /= np.maximum(np.sqrt(np.einsum("ij,ij->j", z, z)), 1e-300)
        found, left = descending_eigh(z @ z.T)
        rank = min(k, len(used))
        roots[fit, :rank] = found[:rank]
        vectors[fit, :, :rank] = (left[:, :rank].T @ z).T / np.sqrt(
            np.maximum(found[:rank], SINGULAR)
        )
    return roots, vectors
