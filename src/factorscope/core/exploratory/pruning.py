"""Redundant chains, the reduced tree and artefact signals (Forbes 2023)."""

import numpy as np

from factorscope.core.exploratory.hierarchy import Tree, level_columns
from factorscope.core.linalg import Array


def find_chains(tree: Tree, threshold: float, direct: bool, min_phi: float) -> list[list[int]]:
    """Return every root-to-leaf path of the redundancy links."""
    size, factors = np.abs(tree.r), np.arange(len(tree.level))
    links: set[tuple[int, int]] = set()
    reached = factors.copy()  # Where the climb from each factor stands.
    for k in range(tree.k_max - 1, 0, -1):
        above = level_columns(k)
        best = above.start + size[above].argmax(axis=0)
        strong = (size[best, factors] >= threshold) & (np.abs(tree.phi[best, factors]) > min_phi)
        climbing = strong & (tree.level[reached] == k + 1)
        if not direct:
            climbing &= reached == factors
        links.update(zip(best[climbing].tolist(), reached[climbing].tolist(), strict=True))
        reached[climbing] = best[climbing]
    children: dict[int, list[int]] = {}
    for upper, lower in sorted(links):
        children.setdefault(upper, []).append(lower)

    def paths(factor: int) -> list[list[int]]:
        below = [path for child in children.get(factor, []) for path in paths(child)]
        return [[factor, *path] for path in below or [[]]]

    roots = sorted(children.keys() - {lower for _, lower in links})
    return [path for root in roots for path in paths(root)]


def chain_keeper(tree: Tree, chain: list[int]) -> int:
    """A chain that reaches the deepest level keeps its bottom; any other keeps its top."""
    return chain[-1] if tree.level[chain[-1]] == tree.k_max else chain[0]


def reduced_parents(tree: Tree, kept: Array) -> Array:
    """Return the kept, shallower factor that each kept factor hangs from; otherwise -1."""
    eligible = kept[:, None] & kept & (tree.level[:, None] < tree.level)
    return np.where(eligible.any(axis=0), np.where(eligible, np.abs(tree.r), -1).argmax(axis=0), -1)


def artefact_signals(tree: Tree) -> dict[str, Array]:
    """Return a mask over the factors for each sign of overextraction."""
    size, n_factors = np.abs(tree.loadings), len(tree.level)
    spans = map(level_columns, range(1, tree.k_max + 1))
    homes = np.array([own.start + size[:, own].argmax(axis=1) for own in spans])
    moves = np.zeros((n_factors, n_factors), dtype=bool)
    moves[homes[:-1], homes[1:]] = True
    adjacent = np.abs(tree.level[:, None] - tree.level) == 1
    return {
        "few_items": np.bincount(homes.ravel(), minlength=n_factors) < 3,
        "orphan": adjacent.any(axis=0) & ~(adjacent & (np.abs(tree.r) >= 0.5)).any(axis=0),
        "split_merge": moves.sum(axis=0) > 1,
    }
