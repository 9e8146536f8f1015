"""Undo and redo, as snapshots of all of a session's settings."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

import numpy as np
import pandas as pd

from factorscope.workbench.session import Session, Snapshot

MAX_STEPS = 100
MAX_BYTES = 512 * 2**20  # Of data that only the history holds. The last step is always kept.
_LATE_SECONDS = 1  # A slider's last value can arrive after its release.


class History:
    """Each change of settings is a step, except that a gesture such as a drag is one in all."""

    def __init__(self, session: Session) -> None:
        self._session, self._now = session, session.snapshot()
        self._past: list[Snapshot] = []
        self._future: list[Snapshot] = []
        self._is_amending = False
        self._gesture_ends = -inf
        self._gesture_changed: set[str] = set()
        session.listeners.insert(0, self._record)  # Before any listener that makes changes.

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def undo(self) -> bool:
        """Go back one step, if there is one."""
        return self._move(self._past, self._future)

    def redo(self) -> bool:
        """Go forward one step, if there is one."""
        return self._move(self._future, self._past)

    def clear(self) -> None:
        """Make the present settings the first."""
        self._past.clear()
        self._future.clear()

    def begin_gesture(self) -> None:
        """Until `end_gesture`, further changes of the same settings join the first one's step."""
        self._gesture_ends, self._gesture_changed = inf, set()

    def end_gesture(self) -> None:
        self._gesture_ends = min(self._gesture_ends, time.monotonic() + _LATE_SECONDS)

    @contextmanager
    def amending(self) -> Iterator[None]:
        """Count changes as consequences of the last step, and not as steps."""
        with self._session.lock:
            before, self._is_amending = self._is_amending, True
            try:
                yield
            finally:
                self._is_amending = before

    def _move(self, source: list[Snapshot], target: list[Snapshot]) -> bool:
        with self.amending():
            if not source:
                return False
            self._gesture_ends = -inf
            target.append(self._now)
            self._session.restore(source.pop())
            return True

    def _record(self) -> None:
        before, self._now = self._now, self._session.snapshot()
        changed = changed_settings(before, self._now) - {"selected"}  # Looking is no step.
        if self._is_amending or not changed:
            return
        in_gesture = time.monotonic() < self._gesture_ends
        if not (in_gesture and changed & self._gesture_changed):
            self._past.append(before)
        self._gesture_changed |= changed
        self._future.clear()
        del self._past[:-MAX_STEPS]
        while "data" in changed and len(self._past) > 1 and self._bytes_held() > MAX_BYTES:
            del self._past[0]

    def _bytes_held(self) -> int:
        held = _tables(self._past)
        return sum(held[table] for table in held.keys() - _tables([self._now]).keys())


def changed_settings(before: Snapshot, after: Snapshot) -> set[str]:
    """Return the names of the settings that differ."""
    return {name for name, value in after.values.items() if not _same(before.values[name], value)}


def _same(first: object, second: object) -> bool:
    try:
        return first is second or bool(first == second)
    except ValueError:  # Tables compare cell by cell.
        return isinstance(first, pd.DataFrame) and first.equals(second)


def _tables(snapshots: list[Snapshot]) -> dict[int, int]:
    """Return the size in bytes of each distinct table of data, at 8 bytes a cell."""
    return {
        id(table): 8 * table.size
        for snapshot in snapshots
        for name in ("original", "data")
        for table in vars(snapshot.values[name]).values()
        if isinstance(table, np.ndarray | pd.DataFrame)
    }
