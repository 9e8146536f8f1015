"""Widgets for what concerns single subjects. A notebook saves synced traits, but no messages."""

from collections.abc import Callable
from typing import Any

import anywidget

from factorscope.assets import script


class Unsaved(anywidget.AnyWidget):
    """Keeps its content in the kernel, and sends it on a change and to each new view that asks."""

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        self._content: Any = None
        self.on_msg(self._answer)

    def _tell(self, content: Any) -> None:
        if content != self._content:
            self._content = content
            self.send({"unsaved": content})

    def _answer(self, _widget: Any, message: dict[str, Any], _buffers: Any) -> None:
        if "ask" in message and self._content is not None:
            self.send({"unsaved": self._content})


class UnsavedHTML(Unsaved):
    """A text area; what goes into it must be escaped."""

    _esm = script("unsaved_html.js")

    @property
    def value(self) -> str:
        return self._content or ""

    @value.setter
    def value(self, markup: str) -> None:
        self._tell(markup)


class SearchBox(Unsaved):
    """A labelled box that reports its text on Enter."""

    _esm = script("search_box.js")

    def __init__(self, on_search: Callable[[str], None]) -> None:
        super().__init__()
        self._on_search = on_search
        self.on_msg(self._receive)

    def _receive(self, _widget: Any, message: dict[str, Any], _buffers: Any) -> None:
        if "search" in message:
            self._tell(message["search"])
            self._on_search(message["search"])
