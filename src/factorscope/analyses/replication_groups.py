"""The groups that comparability compares in place of random halves."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from factorscope.analyses.hierarchy import Hierarchy
from factorscope.core.linalg import Array
from factorscope.errors import DataError, listing

MOST_GROUPS = 12


@dataclass(frozen=True, eq=False)
class Groups:
    """Groups of rows, each pair of which takes the place of two random halves."""

    name: str
    labels: list[Hashable]
    weights: Array

    def __str__(self) -> str:
        sizes = zip(self.labels, self.weights.sum(axis=1), strict=True)
        *others, last = [f"{label} (n = {n:,.0f})" for label, n in sizes]
        if len(others) == 1:
            return f"{self.name} {others[0]} against {last}"
        return f"every pair of {self.name} {', '.join(others)} and {last}"

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.labels)), 2))

    @property
    def pair_names(self) -> list[str]:
        return [f"{self.labels[a]} and {self.labels[b]}" for a, b in self.pairs]


def groups_of(hierarchy: Hierarchy, name: str) -> Groups:
    """Split the rows by a variable's values; rows without a value join no group."""
    hierarchy.sample.need_rows("Comparability")
    column = hierarchy.sample.column("by", name)
    codes, labels = pd.factorize(column.convert_dtypes(), sort=True)  # Group 2, not 2.0.
    if not 2 <= len(labels) <= MOST_GROUPS:
        raise DataError(
            f"by needs 2 to {MOST_GROUPS} groups, but {name} has {len(labels)}: {listing(labels)}. "
            "Recode it, or choose another column."
        )
    return Groups(name, labels.tolist(), 1.0 * (codes == np.arange(len(labels))[:, None]))
