"""A picture of the workbench that stays in the saved notebook."""

import asyncio
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from IPython.display import display

from factorscope.charts.figure import Figure
from factorscope.errors import DataError
from factorscope.export.figures import render

# Rendering holds the interpreter lock, so it waits until the controls have come to rest.
_QUIET_SECONDS = 4


class Still:
    """An output of its own, hidden while the live workbench is on the page.

    In the widget's own output it would be of no use to a trusted notebook, which reports a
    missing widget rather than fall back on a picture.
    """

    def __init__(self, live_class: str) -> None:
        self._class = live_class
        # A reloaded page has forgotten the display id. widgets/lab finds the output by this.
        self._mark = {"factorscope": {"still": live_class}}
        self._handle: Any = None
        self._shown: Figure | None = None
        self._timer: asyncio.TimerHandle | None = None

    def show(self, figure: Callable[[], Figure]) -> None:
        """Add the picture to the running cell's output."""
        self._shown = None
        self._handle = display(
            self._bundle(figure) or {"text/plain": ""},
            raw=True,
            display_id=True,
            metadata=self._mark,
        )

    def update_later(self, figure: Callable[[], Figure] | None) -> None:
        """Redraw the picture once nothing has changed for a while; None only cancels."""
        if self._timer:
            self._timer.cancel()
        if self._handle and figure:
            with suppress(RuntimeError):
                loop = asyncio.get_running_loop()
                self._timer = loop.call_later(_QUIET_SECONDS, self._update, figure)

    def _update(self, figure: Callable[[], Figure]) -> None:
        if bundle := self._bundle(figure):
            self._handle.update(bundle, raw=True, metadata=self._mark)

    def _bundle(self, figure: Callable[[], Figure]) -> dict[str, str] | None:
        try:
            current = figure()
        except DataError:
            return None
        if current == self._shown:
            return None
        self._shown = current
        png = b64encode(render(current, "png", dpi=96)).decode()
        page = (
            f"<style>body:has(.{self._class}) .{self._class}-still {{display: none}}</style>"
            f'<img class="{self._class}-still" src="data:image/png;base64,{png}" '
            'alt="A still picture of the factorscope workbench">'
        )
        return {"image/png": png, "text/html": page}
