"""Correlation matrices of unrelated items, against which parallel analysis judges the data.

Between unrelated items, each kind of correlation is to first order the Pearson correlation of
some item scores (values, midranks or normal scores), divided by sqrt(reliability_i reliability_j).
Its variance is 1 / (n_ij - 1) whatever the scores' distribution, so a normal (Wishart) draw with
each entry rescaled will do, at no cost in n. It fails where single rows can move a correlation,
as with rare answers or few shared rows. Then each item's answers must be permuted.
"""

from dataclasses import dataclass

import numpy as np

from factorscope.core.blocks import add_up, row_blocks
from factorscope.core.correlation.polychoric import category_edges, normal_scores
from factorscope.core.linalg import Array, diagonal
from factorscope.core.resampling import streams

# The most skewness or excess kurtosis that a null correlation may have and count as normal.
_NEARLY_NORMAL = 0.1


@dataclass(frozen=True)
class ScoreShapes:
    """Per item, the shape of the scores that a kind of correlation is built on."""

    skewness: Array
    excess_kurtosis: Array
    reliability: Array  # The share of the correlated variable's variance that the scores carry.


def value_shapes(values: Array, means: Array) -> ScoreShapes:
    """Return the shapes of (rows, items) values with NaN holes."""

    def power_sums(rows: slice) -> list[Array]:
        deviations = values[rows] - means
        observed = ~np.isnan(deviations)
        deviations[~observed] = 0
        squares = deviations * deviations
        powers = (observed, squares, squares * deviations, squares * squares)
        return [power.sum(axis=0) for power in powers]

    count, second, third, fourth = add_up(power_sums, row_blocks(*values.shape))
    variance = second / count
    return ScoreShapes(
        third / count / variance**1.5, fourth / count / variance**2 - 3, np.ones(len(count))
    )


def category_shape(shares: Array, scores: Array) -> tuple[float, float, float]:
    """Return the skewness, excess kurtosis and variance of one item's category scores."""
    deviations = scores - shares @ scores
    second, third, fourth = (shares @ deviations**power for power in (2, 3, 4))
    return third / second**1.5, fourth / second**2 - 3, second


def latent_means(shares: Array) -> Array:
    """Return the mean of a standard normal variable within each of an item's categories."""
    return normal_scores(shares, category_edges(shares))


def is_nearly_normal(shapes: ScoreShapes, pair_counts: Array) -> bool:
    """Say whether every pair's null correlation is close to normal.

    Under permutation, r has a skewness of about g_i g_j / sqrt(n_ij), for item skewnesses g, and
    an excess kurtosis that the items' own, k, raise by about k_i k_j / n_ij.
    """
    skewness = np.abs(np.outer(shapes.skewness, shapes.skewness)) / np.sqrt(pair_counts)
    kurtosis = np.abs(np.outer(shapes.excess_kurtosis, shapes.excess_kurtosis)) / pair_counts
    return bool(np.triu(np.maximum(skewness, kurtosis), 1).max() <= _NEARLY_NORMAL)


def null_spread(reliability: Array, pair_counts: Array, n: int) -> Array:
    """Return each null correlation's SD, over that of a Pearson correlation of n rows."""
    spread = np.sqrt((n - 1) / (pair_counts - 1) / np.outer(reliability, reliability))
    diagonal(spread)[...] = 1
    return spread


def wishart_nulls(p: int, n: int, seed: int, replicates: range) -> Array:
    """Draw correlation matrices of n independent normal rows, at no cost in n (Bartlett 1933)."""
    rank = min(p, n - 1)
    below = np.flatnonzero(np.tri(p, rank, -1))
    # Small matrices come many to a stream, because each call costs more than its numbers.
    size = max(1, 2**14 // p**2)
    batches = range(replicates.start // size, -(-replicates.stop // size))
    roots = np.zeros((len(batches), size, p * rank))
    for root, rng in zip(roots, streams(seed, batches), strict=True):
        root[:, below] = rng.standard_normal((size, len(below)))
        squares = rng.chisquare(n - 1.0 - np.arange(rank), (size, rank))
        root[:, : rank * rank : rank + 1] = np.sqrt(squares)
    roots = roots.reshape(-1, p, rank)[replicates.start % size :][: len(replicates)]
    roots /= np.sqrt(np.vecdot(roots, roots))[..., None]
    return roots @ roots.mT
