"""The Export menu. Files go to the browser as downloads, so nothing on disk is overwritten."""

from collections.abc import Callable
from typing import Any

import anywidget
import traitlets

from factorscope.assets import script
from factorscope.errors import DataError
from factorscope.workbench.widgets.remedies import on_screen


class ExportMenu(anywidget.AnyWidget):
    _esm = script("export_menu.js")
    status = traitlets.Unicode().tag(sync=True)

    def __init__(self, make: Callable[..., bytes], load: Callable[[bytes], None]) -> None:
        super().__init__()
        self._make, self._load = make, load
        self.on_msg(self._receive)

    def _receive(self, _widget: Any, message: dict[str, Any], buffers: list[Any]) -> None:
        self.status = "Working…"
        try:
            if buffers:
                self._load(bytes(buffers[0]))
            else:
                self.send(message, [self._make(**message["save"])])
            self.status = ""
        except Exception as error:
            known = isinstance(error, DataError)
            self.status = on_screen(str(error)) if known else f"That failed: {error!r}"
