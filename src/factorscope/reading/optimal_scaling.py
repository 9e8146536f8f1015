"""Find the order of answer categories that the associations between items imply."""

import numpy as np

from factorscope.core.linalg import Array

_MOST_ROWS, _MOST_ITEMS = 10_000, 100


def category_scores(codes: Array, n_categories: int) -> Array:
    """Score the categories 0, 1, ... that all (rows, items) `codes` share. The sign is arbitrary.

    This is the first dimension of a correspondence analysis of the items' two-way tables, stacked
    (Greenacre, 2017, Correspondence Analysis in Practice, chapter 17). Stacking makes the keying
    irrelevant. Each item is crossed only with its closest partner: between items of different
    factors, a taste for extreme answers would outweigh the content, and fold the scale in two.
    """
    codes = codes[:: -(-len(codes) // _MOST_ROWS), :_MOST_ITEMS]
    n_rows, n_items = codes.shape
    indicators = (codes[:, :, None] == np.arange(n_categories)).astype(float)
    answered = indicators.sum(axis=2, keepdims=True)
    counts = indicators.sum(axis=0)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    # A few added answers keep the noise in a rare category from leading the solution.
    masses = (counts.sum(axis=0) + 5) / counts.sum()
    residuals = ((indicators - answered * shares) / np.sqrt(masses)).reshape(n_rows, -1)
    burt = (residuals.T @ residuals / n_rows).reshape(n_items, n_categories, n_items, n_categories)
    tables = burt.transpose(0, 2, 1, 3)
    inertias = (tables**2).sum(axis=(2, 3))
    np.fill_diagonal(inertias, -1)
    closest = tables[np.arange(n_items), inertias.argmax(axis=1)]
    stacked = np.concatenate([*closest, *closest.transpose(0, 2, 1)])
    first_axis = np.linalg.svd(stacked, full_matrices=False)[2][0]
    return np.asarray(first_axis / np.sqrt(masses))
