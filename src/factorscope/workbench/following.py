"""Find a factor again in another solution, by its loadings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from factorscope.analyses.efa import Efa, EfaSpec
from factorscope.analyses.hierarchy import Hierarchy, HierarchySpec
from factorscope.analyses.matching import clear_match, match_factors
from factorscope.core.exploratory.hierarchy import level_columns
from factorscope.data.dataset import Dataset
from factorscope.errors import DataError
from factorscope.workbench.marks import Mark
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.settings import level_of


class Place(NamedTuple):
    """Where a mark is in the present tree."""

    mark: Mark
    flipped: bool  # Whether the factor must be flipped to have the mark's pole.
    closeness: float


def places(
    marks: Sequence[Mark], frame: HierarchySpec, read: Reader, fitted: Hierarchy | None = None
) -> dict[str, Place]:
    """Return, by present id, the marks that have a clear match at their own level.

    `fitted` is the frame's tree, if it is at hand and deep enough.
    """
    found: dict[str, Place] = {}
    foreign = []
    for mark in marks:
        if mark.frame == frame or (mark.frame is None and not mark.loadings):
            found[mark.factor] = Place(mark, mark.flipped, 1.0)
        else:
            foreign.append(mark)
    if not foreign:
        return found
    deepest = max(mark.level for mark in foreign)
    now = _loadings(frame, deepest, read) if fitted is None else _unkeyed(fitted)
    for mark, tied in zip(foreign, with_loadings(foreign, read), strict=True):
        level = now.iloc[:, level_columns(mark.level)]
        if level.empty or not tied.loadings:
            continue
        if match := clear_match(pd.Series(dict(tied.loadings)), level):
            factor, congruence = match
            if factor not in found or abs(congruence) > found[factor].closeness:
                flipped = mark.has_pole and mark.flipped != (congruence < 0)
                found[factor] = Place(mark, flipped, min(abs(congruence), 1.0))
    return found


def with_loadings(marks: Sequence[Mark], read: Reader) -> list[Mark]:
    """Return the marks with their factors' loadings in place of the trees that they were set in."""
    depths = {mark.frame: mark.level for mark in sorted(marks, key=lambda mark: mark.level)}
    tables = {frame: _loadings(frame, k, read) for frame, k in depths.items() if frame}
    tied = []
    for mark in marks:
        if mark.frame and mark.factor in tables[mark.frame]:
            loadings = tables[mark.frame][mark.factor].round(5)
            pairs = tuple(zip(loadings.index, loadings.tolist(), strict=True))
            tied.append(replace(mark, frame=None, loadings=pairs))
        else:
            tied.append(mark)
    return tied


def closest(factor: str, old: HierarchySpec, new: HierarchySpec, read: Reader) -> str:
    """Return the id of a factor's partner in another tree, however loose the match."""
    k = level_of(factor)
    before, after = (_loadings(frame, k, read).iloc[:, level_columns(k)] for frame in (old, new))
    if before.empty or after.empty:
        return factor
    return str(match_factors(before, after)["match"][factor])


def like_the_tree(efa: Efa, hierarchy: Hierarchy) -> EfaSpec:
    """Give each factor that clearly is one of the tree's that factor's name, sign and place."""
    k, pattern = len(efa.factors), efa.loadings
    general = efa.factors[:1] if efa.spec.rotation == "bifactor" else []  # It stays first.
    level = hierarchy.loadings.iloc[:, level_columns(k)]
    titles = hierarchy.level_loadings(k).columns
    labels: dict[str, str] = {}
    flip = []
    for factor, title in zip(level, titles, strict=True):
        match = clear_match(level[factor], pattern.drop(columns=general))
        if match and match[0] not in labels:
            labels[match[0]] = f"{factor} {title}" if title in efa.factors else title
            if match[1] < 0:
                flip.append(match[0])
    order = list(dict.fromkeys([*general, *labels, *efa.factors]))
    return replace(
        efa.spec,
        labels=tuple(sorted(labels.items())),
        flip=tuple(sorted(flip)),
        order=() if order == efa.factors else tuple(order),
    )


def _loadings(frame: HierarchySpec, depth: int, read: Reader) -> pd.DataFrame:
    """Return a tree's loadings down to `depth`, or as far as it can be fitted."""
    for k in range(depth, 0, -1):
        try:
            return _unkeyed(read.result(replace(frame, k_max=k)))
        except DataError:
            continue
    return pd.DataFrame()


def _unkeyed(hierarchy: Hierarchy) -> pd.DataFrame:
    """Return the loadings on the items as they were asked, whichever have been reversed since."""
    loadings, data = hierarchy.loadings, hierarchy.spec.sample.data
    if isinstance(data, Dataset):
        loadings.loc[[data.items[item].is_reversed for item in loadings.index]] *= -1
    return loadings
