"""The widgets of the Scales panel that have a front end of their own."""

from collections.abc import Callable
from typing import Any

import anywidget
import traitlets

from factorscope.assets import script
from factorscope.workbench.widgets.export_menu import ExportMenu


class KeyEditor(anywidget.AnyWidget):
    """Lists the scales, and one scale's items with their ticks. It reports each click."""

    _esm = script("key_editor.js")
    shown = traitlets.Any({}).tag(sync=True)

    def __init__(self, on_click: Callable[[dict[str, Any]], None]) -> None:
        super().__init__()
        self.on_msg(lambda _widget, message, _buffers: on_click(message))


class OutcomeList(anywidget.AnyWidget):
    """A tick for each column that can be an outcome."""

    _esm = script("outcome_list.js")
    columns = traitlets.Any([]).tag(sync=True)
    chosen = traitlets.Any([]).tag(sync=True)

    def __init__(self, on_tick: Callable[[str, bool], None]) -> None:
        super().__init__()
        self.on_msg(lambda _widget, message, _buffers: on_tick(message["name"], message["on"]))


class KeyFiles(ExportMenu):
    """Opens a key, and downloads the key or the scores."""

    _esm = script("key_files.js")
