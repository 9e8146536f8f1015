"""Items that are known to mark each factor."""

from collections.abc import Iterable, Mapping

import numpy as np

from factorscope.core.linalg import Array
from factorscope.errors import DataError, suggestion


def anchor_mask(items: list[str], anchors: Mapping[str, Iterable[str]]) -> Array:
    """Return (items, factors): whether each item is named as an anchor of each factor."""
    chosen = np.zeros((len(items), len(anchors)), dtype=bool)
    for j, members in enumerate(anchors.values()):
        for item in map(str, [members] if isinstance(members, str) else members):
            if item not in items:
                raise DataError(f"The anchor {item!r} is not an item.{suggestion(item, items)}")
            chosen[items.index(item), j] = True
    return chosen
