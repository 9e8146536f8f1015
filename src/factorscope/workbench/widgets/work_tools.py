"""Undo, Redo, and a word on how the settings are kept."""

from typing import Any

import anywidget
import traitlets

from factorscope.assets import asset, script
from factorscope.errors import DataError
from factorscope.workbench.history import History
from factorscope.workbench.keeping import Keeper, Notice
from factorscope.workbench.widgets.remedies import on_screen


class WorkTools(anywidget.AnyWidget):
    """Also reports Ctrl+Z, and where a gesture begins and ends, for its whole workbench."""

    _esm = script("work_tools.js")
    _css = asset("widgets", "work_tools.css")
    can_undo = traitlets.Bool().tag(sync=True)
    can_redo = traitlets.Bool().tag(sync=True)
    notice = traitlets.Any(None).tag(sync=True)

    def __init__(self, history: History, keeper: Keeper | None) -> None:
        super().__init__()
        self._history, self._keeper = history, keeper
        self.on_msg(self._receive)

    def draw(self) -> None:
        with self.hold_sync():
            self.can_undo, self.can_redo = self._history.can_undo, self._history.can_redo
            if self._keeper:
                notice = self._keeper.notice
                self.notice = notice._asdict() | {"text": on_screen(notice.text)}

    def _receive(self, _widget: Any, message: dict[str, Any], _buffers: Any) -> None:
        actions = {
            "undo": self._history.undo,
            "redo": self._history.redo,
            "begin": self._history.begin_gesture,
            "end": self._history.end_gesture,
            "afresh": self._start_afresh,
        }
        actions[message["do"]]()

    def _start_afresh(self) -> None:
        assert self._keeper
        try:
            self._keeper.start_afresh()
        except (DataError, OSError) as error:
            self._keeper.notice = Notice("Not afresh", str(error), "problem")
        self.draw()
