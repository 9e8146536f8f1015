"""Results by the call that made them, within a memory budget."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

# A function and its hashable arguments. It is called with the cache in front of them.
Task = tuple[Any, ...]


class Cache:
    """Keeps the most recently used results, up to a count and a total size."""

    def __init__(self, max_entries: int = 200, max_bytes: int = 1024 * 2**20) -> None:
        self._max_entries, self._max_bytes = max_entries, max_bytes
        self._entries: OrderedDict[Task, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()

    def __call__(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Return `function(self, *arguments)`, computing it only if it is not kept."""
        value = self.peek((function, *arguments))
        if value is None:
            value = function(self, *arguments)
            self.put((function, *arguments), value)
        return value

    def peek(self, task: Task) -> Any:
        """Return a kept result, or None."""
        with self._lock:
            if task not in self._entries:
                return None
            self._entries.move_to_end(task)
            return self._entries[task][0]

    def put(self, task: Task, value: Any) -> None:
        """Keep a result, dropping the least recently used until the rest fit."""
        with self._lock:
            self._entries.pop(task, None)
            counted = {id(kept) for kept, _ in self._entries.values()} | set(map(id, task))
            self._entries[task] = (value, _size(value, counted))
            while len(self._entries) > 1 and (
                len(self._entries) > self._max_entries
                or sum(size for _, size in self._entries.values()) > self._max_bytes
            ):
                self._entries.popitem(last=False)

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()


def _size(value: Any, counted: set[int]) -> int:
    """Add up the arrays that a result holds and that nothing else has been charged for."""
    if id(value) in counted:
        return 0
    counted.add(id(value))
    if isinstance(value, np.ndarray | pd.DataFrame):
        return 8 * value.size
    if isinstance(value, partial):
        value = value.args
    elif type(value).__module__.startswith("factorscope") and not isinstance(value, tuple):
        value = list(vars(value).values())
    return sum(_size(part, counted) for part in value) if isinstance(value, list | tuple) else 0
