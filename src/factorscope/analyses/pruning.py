"""Redundant factors in a hierarchy (Forbes 2023)."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from factorscope.analyses.result import Result
from factorscope.core.linalg import Array
from factorscope.core.pruning import artefact_signals, chain_keeper, find_chains, reduced_parents
from factorscope.errors import check_choice, check_share, plural
from factorscope.text import decimal

if TYPE_CHECKING:
    from factorscope.analyses.hierarchy import Hierarchy

CRITERIA = ("direct", "adjacent")
_NEAR = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Pruning(Result):
    """Chains of near-identical factors, and the tree that is left without the repeats."""

    hierarchy: "Hierarchy"
    threshold: float
    criterion: str
    manual: tuple[str, ...]
    paths: list[list[int]]  # The chains, as columns of the hierarchy.
    is_kept: Array

    @property
    def flagged(self) -> list[str]:
        """Ids of the factors that are redundant or pruned by hand."""
        return [self.hierarchy.factors[j] for j in np.flatnonzero(~self.is_kept)]

    @property
    def kept(self) -> list[str]:
        """Ids of the factors in the reduced tree."""
        return [self.hierarchy.factors[j] for j in np.flatnonzero(self.is_kept)]

    @cached_property
    def chains(self) -> pd.DataFrame:
        """One row per member of each chain, top first.

        `r` and `phi` are for the link to the member above; `endpoint_r` is from top to bottom.
        """
        tree, ids = self.hierarchy.tree, self.hierarchy.factors
        rows = [
            (
                number,
                ids[j],
                tree.level[j],
                tree.r[path[i - 1], j] if i else np.nan,
                tree.phi[path[i - 1], j] if i else np.nan,
                self.is_kept[j],
                tree.r[path[0], path[-1]],
            )
            for number, path in enumerate(self.paths, 1)
            for i, j in enumerate(path)
        ]
        columns = ["chain", "factor", "level", "r", "phi", "kept", "endpoint_r"]
        return pd.DataFrame(rows, columns=columns)

    @cached_property
    def parents(self) -> Array:
        """For each column, its parent in the reduced tree, or -1."""
        return reduced_parents(self.hierarchy.tree, self.is_kept)

    @cached_property
    def edges(self) -> pd.DataFrame:
        """The reduced tree: each kept factor under its closest kept, shallower factor."""
        target = np.flatnonzero(self.parents >= 0)
        return self.hierarchy.edge_table(self.parents[target], target).drop(columns="is_primary")

    @cached_property
    def signals(self) -> pd.DataFrame:
        """Per factor, hints for judgement that never prune anything.

        `few_items`: it is the main factor of fewer than 3 items. `orphan`: no |r| of .5 with an
        adjacent level. `split_merge`: its items had more than one home a level up.
        `near_redundant`: it is in one of the `near_pairs`.
        """
        tree = self.hierarchy.tree
        near = self._near.any(axis=0) | self._near.any(axis=1)
        columns = {"level": tree.level, **artefact_signals(tree), "near_redundant": near}
        return pd.DataFrame(columns, index=pd.Index(self.hierarchy.factors, name="factor"))

    @cached_property
    def near_pairs(self) -> pd.DataFrame:
        """Edges that fall short of the threshold by .1 or less."""
        return self.hierarchy.edge_table(*np.nonzero(self._near))

    @property
    def _near(self) -> Array:
        level, gap = self.hierarchy.tree.level, self.threshold - np.abs(self.hierarchy.tree.r)
        return (level[:, None] < level) & (gap > 0) & (gap <= _NEAR)

    @property
    def verdict(self) -> str:
        """The finding in a few words."""
        by_hand = len(self.manual)
        count = len(self.flagged) - by_hand
        text = f"{count} of {plural(len(self.is_kept), 'factor')} {'is' if count == 1 else 'are'}"
        return f"{text} redundant" + (f", {by_hand} pruned by hand" if by_hand else "")

    def _heading(self) -> list[str]:
        return [
            f"Pruning: {self.verdict}",
            self.hierarchy.describe(),
            f"{plural(len(self.paths), 'chain')} at |r| ≥ {decimal(self.threshold)}, "
            f"{self.criterion} criterion. Flagged: {', '.join(self.flagged) or 'none'}.",
        ]

    def _table(self) -> pd.DataFrame:
        return self.chains.set_index(["chain", "factor"])


def prune(
    hierarchy: "Hierarchy", threshold: float, criterion: str, manual: Iterable[str] | str | None
) -> Pruning:
    """Find the chains and decide which of their members stay."""
    check_share("threshold", threshold)
    check_choice("criterion", criterion, CRITERIA)
    by_hand = [manual] if isinstance(manual, str) else [] if manual is None else list(manual)
    tree = hierarchy.tree
    # Common-factor scores are indeterminate, so their loadings must agree as well.
    min_phi = -1.0 if hierarchy.model.method == "pca" else 0.95
    paths = find_chains(tree, threshold, criterion == "direct", min_phi)
    kept = np.ones(len(tree.level), dtype=bool)
    kept[[j for path in paths for j in path]] = False
    kept[[chain_keeper(tree, path) for path in paths]] = True
    kept[hierarchy.positions(by_hand)] = False
    return Pruning(hierarchy, threshold, criterion, tuple(dict.fromkeys(by_hand)), paths, kept)
