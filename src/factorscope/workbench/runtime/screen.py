"""Redraw when a setting changes or a result arrives."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

from factorscope.workbench.runtime.readers import NonWaitingReader
from factorscope.workbench.runtime.runner import Runner


class Screen:
    """Calls `paint` with a reader that never waits, and then has computed what it asked for."""

    def __init__(
        self,
        runner: Runner,
        lock: AbstractContextManager[object],
        paint: Callable[[NonWaitingReader], None],
    ) -> None:
        """`lock` is re-entrant, and is held by whoever changes several settings at once."""
        self._runner, self._lock, self._paint = runner, lock, paint
        self._is_drawing = False
        self._loop: asyncio.AbstractEventLoop | None = None
        self._waking: threading.Event | None = None
        runner.notify = self._wake

    def redraw(self) -> None:
        """Bring the screen up to date."""
        with self._lock:
            if self._is_drawing:
                return  # A redraw only ever sets what it is already showing.
            with suppress(RuntimeError):
                self._loop = asyncio.get_running_loop()
            read, self._is_drawing = NonWaitingReader(self._runner), True
            try:
                self._paint(read)
            finally:
                self._is_drawing = False
                read.submit()

    def close(self) -> None:
        """Draw nothing from here on, which cancels all work."""
        self._paint = lambda read: None
        self.redraw()

    def _wake(self) -> None:
        """From the worker: redraw on the kernel's event loop, once for a burst of results."""
        if self._loop is None or self._loop.is_closed():
            # Without a kernel there is no loop. Blocking here would stall a reader who waits.
            threading.Thread(target=self.redraw, daemon=True).start()
        elif self._waking is None:
            self._waking = drawn = threading.Event()
            self._loop.call_soon_threadsafe(self._awake, drawn)
            drawn.wait(0.05)  # The redraw is quicker if it has the interpreter to itself.

    def _awake(self, drawn: threading.Event) -> None:
        self._waking = None
        self.redraw()
        drawn.set()
