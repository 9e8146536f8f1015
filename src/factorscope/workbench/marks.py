"""What a user has said about a factor, tied to its loadings rather than to its id."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from factorscope.analyses.hierarchy import HierarchySpec
from factorscope.errors import DataError
from factorscope.workbench.settings import check_factor, level_of


@dataclass(frozen=True)
class Mark:
    """A factor's name, flip and hand prune.

    The factor is `factor` of the tree `frame` or, after a settings file, the one with these
    `loadings`: by item, before any reverse key or flip. With neither, it is whichever has the id.
    """

    factor: str
    name: str = ""
    flipped: bool = False
    pruned: bool = False
    frame: HierarchySpec | None = None
    loadings: tuple[tuple[str, float], ...] = ()

    @property
    def level(self) -> int:
        return level_of(self.factor)

    @property
    def has_pole(self) -> bool:
        """Whether it matters which end of the factor is up."""
        return bool(self.name) or self.flipped

    def __str__(self) -> str:
        if self.name:
            return f"“{self.name}” (level {self.level})"
        return f"a {'hand prune' if self.pruned else 'flip'} (level {self.level})"


def check_marks(name: str, value: Iterable[object]) -> tuple[Mark, ...]:
    marks = tuple(value)
    if not all(isinstance(mark, Mark) for mark in marks):
        raise DataError(f"Set names, flipped or manual instead of {name}.")
    return tuple(mark for mark in marks if isinstance(mark, Mark))


def marks_to_json(marks: Iterable[Mark]) -> list[dict[str, object]]:
    return [
        {
            "factor": mark.factor,
            "name": mark.name,
            "flipped": mark.flipped,
            "pruned": mark.pruned,
            "loadings": dict(mark.loadings),
        }
        for mark in marks
    ]


def marks_from_json(records: Iterable[dict[str, Any]]) -> list[Mark]:
    marks = []
    for record in records:
        loadings = {item: float(value) for item, value in dict(record["loadings"]).items()}
        if not np.isfinite(list(loadings.values())).all():
            raise ValueError("a factor's loadings are not all finite")
        marks.append(
            Mark(
                check_factor("factor", record["factor"]),
                str(record["name"]),
                bool(record["flipped"]),
                bool(record["pruned"]),
                loadings=tuple(loadings.items()),
            )
        )
    return marks
