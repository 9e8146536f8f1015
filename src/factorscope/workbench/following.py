"""Keep the settings that hold factor ids on their factors, when a change reorders a level."""

from dataclasses import dataclass, replace

from factorscope.analyses.hierarchy import HierarchySpec
from factorscope.analyses.matching import match_factors
from factorscope.analyses.spec import Computer, Spec
from factorscope.core.exploratory.hierarchy import level_columns
from factorscope.errors import DataError
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.settings import level_of

Ids = str | tuple[str, ...] | dict[str, str]


@dataclass(frozen=True)
class _Successors(Spec[dict[str, str]]):
    """The id in `new` of each factor of `old`."""

    old: HierarchySpec
    new: HierarchySpec

    def compute(self, computer: Computer) -> dict[str, str]:
        try:
            # Absolute loadings, because an item may have been reverse-keyed in between.
            before, after = (computer(spec).loadings.abs() for spec in (self.old, self.new))
        except DataError:  # With nothing to compare, ids stay as they are.
            return {}
        moved: dict[str, str] = {}
        for own in map(level_columns, range(1, self.new.k_max + 1)):
            moved |= match_factors(before.iloc[:, own], after.iloc[:, own])["match"].to_dict()
        return moved


def followed(ids: Ids, old: HierarchySpec, new: HierarchySpec, read: Reader) -> Ids:
    """Translate ids from one hierarchy to another. The specs' own depths do not matter."""
    depth = max(map(level_of, [ids] if isinstance(ids, str) else ids))
    moved = read.result(_Successors(replace(old, k_max=depth), replace(new, k_max=depth)))
    if isinstance(ids, str):
        return moved.get(ids, ids)
    if isinstance(ids, dict):
        return {moved.get(factor, factor): name for factor, name in ids.items()}
    return tuple(moved.get(factor, factor) for factor in ids)
