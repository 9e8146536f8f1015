"""Find the order of answer categories that the correlations between items imply."""

import numpy as np

from factorscope.core.linalg import Array

_MOST_ROWS, _MOST_ITEMS = 10_000, 100
_PARTNERS = 3


def implied_order(codes: Array, n_categories: int) -> list[int]:
    """Order the categories 0, 1, ... that all (rows, items) `codes` share, from either end.

    The best order is the one whose ranks give the largest squared correlations between each item
    and its closest partners, so neither the keying nor the number of factors matters. The search
    starts from the first two axes of a correspondence analysis of the items' stacked two-way
    tables. The first axis alone will not do: in real answers it often sets the extremes against
    the middle.
    """
    codes = codes[:: -(-len(codes) // _MOST_ROWS), :_MOST_ITEMS]
    n_rows, n_items = codes.shape
    indicators = (codes[:, :, None] == np.arange(n_categories)).astype(float)
    counts = indicators.sum(axis=0)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    centered = (indicators - indicators.sum(axis=2, keepdims=True) * shares).reshape(n_rows, -1)
    burt = (centered.T @ centered).reshape(n_items, n_categories, n_items, n_categories)
    covariances = burt.transpose(0, 2, 1, 3)  # Of the indicators, for each pair of items.

    def strength(order: list[int]) -> float:
        ranks = np.argsort(order)
        covariance = covariances @ ranks @ ranks
        variances = np.maximum(np.diag(covariance), 1e-12)
        squared = covariance**2 / np.outer(variances, variances) - np.eye(n_items)
        return float(np.sort(squared, axis=1)[:, -_PARTNERS:].sum())

    roots = np.sqrt(counts.sum(axis=0) + 1)
    tables = covariances[~np.eye(n_items, dtype=bool)] / np.outer(roots, roots)
    stacked = tables.reshape(-1, n_categories)
    axes = np.linalg.eigh(stacked.T @ stacked)[1][:, -2:].T / roots
    angles = np.linspace(0, np.pi, 12, endpoint=False)
    starts = [np.argsort(np.cos(a) * axes[0] + np.sin(a) * axes[1]).tolist() for a in angles]
    order = max(starts, key=strength)
    while strength(better := max(_neighbours(order), key=strength)) > strength(order) + 1e-12:
        order = better
    return list(order)


def _neighbours(order: list[int]) -> list[list[int]]:
    """Return the orders that differ by turning one stretch around."""
    return [
        order[:first] + order[first:last][::-1] + order[last:]
        for last in range(2, len(order) + 1)
        for first in range(last - 1)
    ]
