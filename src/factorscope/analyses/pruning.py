"""Redundant factors in a hierarchy (Forbes 2023)."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from factorscope.analyses.hierarchy import Hierarchy, HierarchySpec
from factorscope.analyses.options import PruningRule
from factorscope.analyses.preparation import SampleSpec
from factorscope.analyses.result import Result
from factorscope.analyses.spec import Computer, Spec
from factorscope.core.exploratory.pruning import (
    artefact_signals,
    chain_keeper,
    find_chains,
    reduced_parents,
)
from factorscope.core.linalg import Array
from factorscope.data.copies import cached_copy
from factorscope.errors import check_choice, check_share, listing, plural
from factorscope.text import decimal

CRITERIA = ("direct", "adjacent")
_NEAR = 0.1


@dataclass(frozen=True)
class PruningSpec(Spec["Pruning"]):
    verb: ClassVar[str] = "prune"

    hierarchy: HierarchySpec
    threshold: float = 0.9
    criterion: PruningRule = "direct"
    manual: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_share("threshold", self.threshold)
        check_choice("criterion", self.criterion, CRITERIA)

    @property
    def sample(self) -> SampleSpec:
        return self.hierarchy.sample

    def arguments(self) -> dict[str, object]:
        given = super().arguments()
        return {"self": given.pop("hierarchy"), **given}

    def compute(self, computer: Computer) -> "Pruning":
        """Find the chains and decide which of their members stay."""
        hierarchy = computer(self.hierarchy)
        tree = hierarchy.tree.signed(hierarchy.signs)  # As fitted: a flip moves no chain.
        # Common-factor scores are indeterminate, so their loadings must agree as well.
        min_phi = -1.0 if self.hierarchy.method == "pca" else 0.95
        paths = find_chains(tree, self.threshold, self.criterion == "direct", min_phi)
        redundant = np.zeros(len(tree.level), dtype=bool)
        redundant[[j for path in paths for j in path]] = True
        redundant[[chain_keeper(tree, path) for path in paths]] = False
        kept = ~redundant
        kept[hierarchy.positions(self.manual)] = False
        return Pruning(self, hierarchy, tuple(map(tuple, paths)), redundant, kept)


@dataclass(frozen=True, eq=False, repr=False)
class Pruning(Result):
    """Chains of near-identical factors, and the tree that is left without the repeats."""

    spec: PruningSpec
    hierarchy: Hierarchy
    paths: tuple[tuple[int, ...], ...]  # The chains, as columns of the hierarchy.
    is_redundant: Array  # By Forbes's rule, whatever is pruned by hand.
    is_kept: Array

    @property
    def threshold(self) -> float:
        return self.spec.threshold

    @property
    def criterion(self) -> str:
        return self.spec.criterion

    @property
    def manual(self) -> tuple[str, ...]:
        return self.spec.manual

    @property
    def flagged(self) -> list[str]:
        """Ids of the factors that are redundant or pruned by hand."""
        return [self.hierarchy.factors[j] for j in np.flatnonzero(~self.is_kept)]

    @property
    def kept(self) -> list[str]:
        """Ids of the factors in the reduced tree."""
        return [self.hierarchy.factors[j] for j in np.flatnonzero(self.is_kept)]

    @cached_copy
    def unmatched(self) -> pd.DataFrame:
        """Flagged factors that no kept factor reaches the threshold with.

        A chain's ends can be further apart than its links, so the reduced tree may lose what
        such a factor measures. `closest` is the nearest kept factor and `r` their correlation.
        """
        r, ids = self.hierarchy.tree.r, self.hierarchy.factors
        size = np.where(self.is_kept, np.abs(r), -1)
        lost = np.flatnonzero(~self.is_kept & (size.max(axis=1) < self.threshold))
        rows = [
            (ids[j], ids[i], r[j, i]) if self.is_kept[i] else (ids[j], None, np.nan)
            for j, i in zip(lost, size[lost].argmax(axis=1), strict=True)
        ]
        return pd.DataFrame(rows, columns=["factor", "closest", "r"]).set_index("factor")

    def closest_kept(self, factor: str) -> str:
        """Say in a few words how near the kept factors come to an `unmatched` one."""
        closest, r = self.unmatched.loc[factor]
        if pd.isna(r):
            return "none is kept"
        # Two decimals could round a miss up to the threshold.
        digits = 2 if round(abs(r), 2) < self.threshold else 3
        return f"closest {closest}, r = {decimal(r, digits)}"

    @cached_copy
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

    @cached_copy
    def edges(self) -> pd.DataFrame:
        """The reduced tree: each kept factor under its closest kept, shallower factor."""
        target = np.flatnonzero(self.parents >= 0)
        return self.hierarchy.edge_table(self.parents[target], target).drop(columns="is_primary")

    @cached_copy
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

    @cached_copy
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
        count, lost = int(self.is_redundant.sum()), self.unmatched.index
        verb = "is" if count == 1 else "are"
        text = f"{count} of {plural(len(self.is_kept), 'factor')} {verb} redundant"
        if self.manual:
            text += f", {len(self.manual)} pruned by hand"
        if len(lost) == 1:
            text += f"; {lost[0]} has no kept match"
        elif len(lost):
            text += f"; {listing(lost, 3)} have no kept match"
        return text

    @property
    def cautions(self) -> list[Warning]:
        return self.hierarchy.cautions

    @property
    def notes(self) -> list[str]:
        if self.unmatched.empty:
            return self.hierarchy.notes
        each = "; ".join(f"{f} ({self.closest_kept(f)})" for f in self.unmatched.index)
        return [
            *self.hierarchy.notes,
            f"Pruned, though no kept factor matches at |r| ≥ {decimal(self.threshold)}: {each}. "
            "The reduced tree leaves out part of what is measured there.",
        ]

    def _heading(self) -> list[str]:
        return [
            f"Pruning: {self.verdict}",
            self.hierarchy.describe(),
            f"{plural(len(self.paths), 'chain')} at |r| ≥ {decimal(self.threshold)}, "
            f"{self.criterion} criterion. Flagged: {', '.join(self.flagged) or 'none'}.",
        ]

    def _table(self) -> pd.DataFrame:
        return self.chains.set_index(["chain", "factor"])
