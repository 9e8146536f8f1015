"""Bass-ackwards hierarchies. All levels stand side by side: columns m1f1, m2f1, m2f2, ..."""

from dataclasses import dataclass, replace

import numpy as np

from factorscope.core.exploratory.factoring import (
    STARTS_RESAMPLED,
    Factoring,
    Solution,
    fit_levels,
)
from factorscope.core.exploratory.matching import assign, congruence, score_correlations
from factorscope.core.linalg import Array, diagonal, signs


def level_columns(k: int) -> slice:
    """Return the columns that hold level k."""
    return slice(k * (k - 1) // 2, k * (k + 1) // 2)


def column_levels(k_max: int) -> Array:
    """Return the level of every column."""
    return np.repeat(np.arange(1, k_max + 1), np.arange(1, k_max + 1))


@dataclass(frozen=True)
class Tree:
    """One hierarchy, signed so that every factor's edge to its primary parent is positive."""

    loadings: Array  # (items, factors)
    weights: Array
    r: Array  # (factors, factors) score correlations
    phi: Array  # (factors, factors) congruence
    within: Array  # (factors, factors) factor correlations within each level; 0 across levels
    level: Array  # (factors,)
    parent: Array  # (factors,); -1 for the root
    converged: Array  # (levels,)
    heywood: Array  # (levels, items)

    @property
    def k_max(self) -> int:
        return len(self.converged)

    @property
    def shares(self) -> Array:
        """Each factor's share of the total variance. A level's shares add up to its own."""
        return (self.loadings * (self.loadings @ self.within)).mean(axis=0)

    def signed(self, sign: Array) -> "Tree":
        """Return the tree with each factor multiplied by its `sign`."""
        both = np.outer(sign, sign)
        return replace(
            self,
            loadings=self.loadings * sign,
            weights=self.weights * sign,
            r=self.r * both,
            phi=self.phi * both,
            within=self.within * both,
        )

    def down_to(self, k: int) -> "Tree":
        """Return the first k levels."""
        own = slice(level_columns(k).stop)
        return Tree(
            loadings=self.loadings[:, own],
            weights=self.weights[:, own],
            r=self.r[own, own],
            phi=self.phi[own, own],
            within=self.within[own, own],
            level=self.level[own],
            parent=self.parent[own],
            converged=self.converged[:k],
            heywood=self.heywood[:k],
        )


def link_levels(solutions: list[Solution], matrix: Array) -> Tree:
    """Link the solutions with 1, 2, ... factors of one correlation matrix."""
    k_max = len(solutions)
    loadings = np.hstack([s.loadings[0] for s in solutions])
    weights = np.hstack([s.weights[0] for s in solutions])
    r = score_correlations(weights, weights, matrix)
    level = column_levels(k_max)
    parent = np.where(level[:, None] == level - 1, np.abs(r), -1).argmax(axis=0)
    parent[0] = -1
    sign, within = np.ones(len(level)), np.eye(len(level))
    for k in range(2, k_max + 1):
        within[level_columns(k), level_columns(k)] = solutions[k - 1].phi[0]
        own = np.flatnonzero(level == k)
        sign[own] = sign[parent[own]] * signs(r[parent[own], own])
    loadings = loadings * sign
    return Tree(
        loadings=loadings,
        weights=weights * sign,
        r=r * np.outer(sign, sign),
        phi=congruence(loadings, loadings),
        within=within * np.outer(sign, sign),
        level=level,
        parent=parent,
        converged=np.array([s.converged[0] for s in solutions]),
        heywood=np.array([s.heywood[0] for s in solutions]),
    )


def refit(tree: Tree, pooled: Array, matrices: Array, model: Factoring) -> tuple[Array, Array]:
    """Fit every level to resampled matrices and match the factors to those of `tree`.

    Returns (resamples, items, factors) loadings and weights; NaN where a fit failed.
    """
    usable = np.flatnonzero(np.isfinite(matrices).all(axis=(1, 2)))
    loadings, weights = np.full((2, len(matrices), *tree.loadings.shape), np.nan)
    if usable.size:
        solutions = fit_levels(matrices[usable], range(1, tree.k_max + 1), model, STARTS_RESAMPLED)
        for k, fit in enumerate(solutions, 1):
            own = level_columns(k)
            permutation = assign(score_correlations(tree.weights[:, own], fit.weights, pooled))
            permutation[~fit.converged] = np.nan
            loadings[usable, :, own] = fit.loadings @ permutation
            weights[usable, :, own] = fit.weights @ permutation
    return loadings, weights


def compare_halves(tree: Tree, pooled: Array, matrices: Array, model: Factoring) -> Array:
    """Return (splits, 2, factors): score correlation and congruence of consecutive matrices."""
    loadings, weights = refit(tree, pooled, matrices, model)
    r = diagonal(score_correlations(weights[::2], weights[1::2], pooled))
    phi = diagonal(congruence(loadings[::2], loadings[1::2]))
    return np.clip(np.stack([r, phi], axis=1), -1, 1)


def resampled_edges(tree: Tree, pooled: Array, matrices: Array, model: Factoring) -> Array:
    """Return (resamples, factors, factors) score correlations, each under its own matrix."""
    weights = refit(tree, pooled, matrices, model)[1]
    return np.clip(weights.mT @ matrices @ weights, -1, 1)
