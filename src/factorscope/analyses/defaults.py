"""What the workbench and the report choose when the user has not."""

from factorscope.analyses.options import (
    Cor,
    Method,
)
from factorscope.analyses.sample import Sample
from factorscope.core.exploratory.factoring import Factoring
from factorscope.core.fit_indices import efa_df
from factorscope.data.dataset import Dataset
from factorscope.data.source import Source
from factorscope.errors import DataError

FEW_CATEGORIES = 4  # Up to here, Pearson correlations mislead (Rhemtulla et al. 2012).
POLYCHORIC_REASON = "no item has more than four categories"
_LEVELS_BEYOND = 2  # How far past the recommendation replication looks.


def default_cor(source: Source, missing: str = "pairwise") -> Cor:
    """Return "polychoric" if no item has more than four categories, and otherwise "pearson"."""
    if not isinstance(source, Dataset) or missing == "fiml":
        return "pearson"
    n, p = source.responses.shape
    if n <= p:  # Such a polychoric matrix would be mostly smoothing.
        return "pearson"
    few = all(0 < len(item.categories) <= FEW_CATEGORIES for item in source.items.values())
    return "polychoric" if few else "pearson"


def default_method(sample: Sample, k: int) -> Method:
    """Return "minres" for a reported solution, or "pca" if k common factors cannot be fitted."""
    try:
        sample.check_model("k", k, Factoring("minres"))
    except DataError:
        return "pca"
    return "minres"


def levels_to_check(sample: Sample, n_factors: int, method: str, most: int) -> int:
    """Return how many levels to check for replication: a few more than are recommended."""
    p = len(sample.items)
    # Past p / 2, some factor is a single item. A half must hold more rows than levels.
    limit = min(n_factors + _LEVELS_BEYOND, p // 2, (sample.n_obs or 2 * p) // 2 - 1, most)
    possible = [k for k in range(1, limit + 1) if method == "pca" or efa_df(p, k) >= 0]
    return max(possible, default=1)


def depth_reason(n_factors: int, depth: int, replicating: list[int] | None) -> str:
    """Say why `default_depth` chose this depth."""
    if not n_factors:
        return "Level 1 is shown only for want of a structure."
    if replicating is None:
        return f"Level {depth} is the recommendation; replication could not be checked."
    if depth not in replicating:
        return "Level 1 is shown because no level within the recommendation replicates."
    if depth == n_factors:
        return f"Level {depth} is both recommended and replicable."
    return f"Level {depth} is the deepest that replicates within the recommended {n_factors}."


def default_depth(n_factors: int, replicating: list[int] | None, most: int) -> int:
    """Return the deepest replicating level within the recommendation; at least level 1.

    `replicating` is None where replication cannot be checked.
    """
    levels = range(1, min(n_factors, most) + 1)
    return max((k for k in levels if replicating is None or k in replicating), default=1)
