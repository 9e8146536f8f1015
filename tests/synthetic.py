"""Data with a known structure."""

import numpy as np
import pandas as pd


def simple_structure(sizes, loading=0.7):
    return np.repeat(np.eye(len(sizes)), sizes, axis=0) * loading


def implied(loadings, phi=None):
    matrix = loadings @ (np.eye(loadings.shape[1]) if phi is None else phi) @ loadings.T
    np.fill_diagonal(matrix, 1)
    return matrix


def draw(matrix, n, seed=0):
    normal = np.random.default_rng(seed).standard_normal((n, len(matrix)))
    columns = [f"x{j + 1}" for j in range(len(matrix))]
    return pd.DataFrame(normal @ np.linalg.cholesky(matrix).T, columns=columns)


def with_holes(data, share, seed=0):
    return data.mask(np.random.default_rng(seed).random(data.shape) < share)


def ordinal(data, cuts=(-1.2, -0.4, 0.4, 1.2)):
    return pd.DataFrame(np.digitize(data, cuts) + 1.0, data.index, data.columns)
