"""Results by the spec that made them, within a memory budget."""

import threading
from functools import partial
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from cachetools import LRUCache

from factorscope.analyses.result import Result
from factorscope.analyses.sample import Sample
from factorscope.analyses.spec import Computer, Spec
from factorscope.data.source import Source

R = TypeVar("R")


class Cache(Computer):
    """Keeps the most recently used results, up to a count and a total size."""

    stepwise = True

    def __init__(self, max_entries: int = 400, max_bytes: int = 1024 * 2**20) -> None:
        # Each entry is charged at least its share of the budget, which bounds the count too.
        self._least, self._most = max_bytes // max_entries, max_bytes
        self._entries: LRUCache[Spec[Any], tuple[Any, int]] = LRUCache(max_bytes, itemgetter(1))
        self._lock = threading.Lock()

    def peek(self, spec: Spec[R]) -> R | None:
        with self._lock:
            return self._entries.get(spec, (None, 0))[0]

    def put(self, spec: Spec[R], result: R) -> None:
        charge = min(max(_size(result, set()), self._least), self._most)
        with self._lock:
            self._entries[spec] = (result, charge)

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()


def _size(value: object, counted: set[int]) -> int:
    """Add up the arrays that a result holds, apart from the data and what has its own entry."""
    is_shared = bool(counted) and isinstance(value, Source | Spec | Sample | Result)
    if is_shared or id(value) in counted:
        return 0
    counted.add(id(value))
    if isinstance(value, np.ndarray | pd.DataFrame):
        return 8 * value.size
    if isinstance(value, partial):
        value = value.args
    elif type(value).__module__.startswith("factorscope") and not isinstance(value, tuple):
        value = list(vars(value).values())
    return sum(_size(part, counted) for part in value) if isinstance(value, list | tuple) else 0
