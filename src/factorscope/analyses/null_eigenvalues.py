"""The eigenvalues that unrelated items would give, for parallel analysis (Horn 1965)."""

from functools import partial

import numpy as np

from factorscope.analyses.sample import Cases, Sample
from factorscope.core.correlation.contingency import MAX_CATEGORIES, shuffle
from factorscope.core.correlation.fiml import Fiml
from factorscope.core.correlation.nulls import (
    ScoreShapes,
    category_shape,
    is_nearly_normal,
    latent_means,
    null_spread,
    value_shapes,
    wishart_nulls,
)
from factorscope.core.correlation.pearson import Pearson, weighted_products
from factorscope.core.correlation.polychoric import Polychoric
from factorscope.core.correlation.spearman import Spearman, centred_midranks
from factorscope.core.exploratory.retention import scree
from factorscope.core.linalg import Array, smooth
from factorscope.core.resampling import streams
from factorscope.execution.replicates import Replicates
from factorscope.execution.threads import all_cores

# Polychoric and FIML estimates reach their large-sample spread only with this many rows to a pair.
_ROWS_FOR_POLYCHORIC, _ROWS_PER_ITEM_FOR_FIML = 300, 20


def null_replicates(sample: Sample, common: bool, seed: int) -> Replicates:
    """Set up the null eigenvalues, each (2, items) as from `scree`; none is computed yet."""
    p = len(sample.items)
    spread = np.ones((p, p)) if sample.rows is None else _normal_spread(sample.rows)
    if spread is not None:
        draw, cells = partial(_normal_nulls, spread, sample.n_obs or 0, seed), 8 * p * p
    else:
        assert sample.rows is not None
        draw = partial(_permuted_nulls, sample.rows, seed)
        cells = max(sample.rows.cells, 2 * sample.rows.values.size)
    return Replicates(partial(_eigenvalues, draw, common), cells, 250, 2 * p, "n_iter")


@all_cores()
def _normal_spread(rows: Cases) -> Array | None:
    """Return how to rescale a normal null, or None if these data need permutations."""
    n, p = rows.values.shape
    counts = np.full((p, p), float(n))
    if not rows.is_complete:
        counts = weighted_products(1.0 * ~np.isnan(rows.values), np.ones((1, n)))[0]
    if isinstance(rows.estimator, Polychoric) and counts.min() < _ROWS_FOR_POLYCHORIC:
        return None
    if isinstance(rows.estimator, Fiml) and counts.min() < _ROWS_PER_ITEM_FOR_FIML * p:
        return None
    shapes = _score_shapes(rows)
    if not is_nearly_normal(shapes, counts):
        return None
    return null_spread(shapes.reliability, counts, n)


def _score_shapes(rows: Cases) -> ScoreShapes:
    if not isinstance(rows.estimator, Spearman | Polychoric):
        return value_shapes(rows.values, rows.moments[0])
    shapes: list[tuple[float, float, float]] = []
    for column in rows.values.T:
        values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        shares = counts / counts.sum()
        if isinstance(rows.estimator, Spearman):
            shapes.append((*category_shape(shares, 1.0 * centred_midranks(counts))[:2], 1))
        elif len(values) > MAX_CATEGORIES:
            shapes.append((*category_shape(shares, values)[:2], 1))
        else:  # The latent variable has variance 1, so that of the scores is their reliability.
            shapes.append(category_shape(shares, latent_means(shares)))
    return ScoreShapes(*np.array(shapes).T)


def _normal_nulls(spread: Array, n: int, seed: int, which: range) -> Array:
    matrices = wishart_nulls(len(spread), n, seed, which)
    return matrices if (spread == 1).all() else smooth(matrices * spread)[0]


def _permuted_nulls(rows: Cases, seed: int, which: range) -> Array:
    """Correlate the items with each one's answers in an order of their own, holes in place."""
    everyone, answered = np.ones((1, len(rows.values))), ~np.isnan(rows.values.T)
    matrices = []
    for rng in streams(seed, which):
        if isinstance(rows.estimator, Spearman | Polychoric):
            matrices.append(rows.estimator.shuffled(rng)(everyone))
        else:
            kind = Fiml if isinstance(rows.estimator, Fiml) else Pearson
            matrices.append(kind(shuffle(rows.values.T, answered, rng).T)(everyone))
    stack = np.vstack(matrices)
    if not isinstance(rows.estimator, Fiml):
        # A rare answer can miss the rows that a pair shares. The pair then shows no relation.
        stack = np.nan_to_num(stack)
    defined = np.isfinite(stack).all(axis=(1, 2))
    stack[defined] = smooth(stack[defined])[0]
    return stack


def _eigenvalues(draw: partial[Array], common: bool, which: range) -> Array:
    matrices = draw(which)
    defined = np.isfinite(matrices).all(axis=(1, 2))
    if defined.all():
        return scree(matrices, common)
    result = np.full((len(which), 2, matrices.shape[1]), np.nan)
    result[defined] = scree(matrices[defined], common)
    return result
