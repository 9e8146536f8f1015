"""The parameters that differ most between groups, each a button that frees it or ties it again."""

from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from typing import NamedTuple

from factorscope.workbench.widgets.controls import button, column, html, row


class Entry(NamedTuple):
    parameter: str  # As lavaan writes it.
    label: str
    evidence: str
    is_freed: bool


class BlameList:
    def __init__(self, toggle: Callable[[str], None]) -> None:
        self._toggle = toggle
        self._entries: Sequence[Entry] = ()
        self._advice, self._list = html("advice"), row(style="blame-list")
        self.widget = column(self._advice, self._list)

    def show(self, advice: str, entries: Sequence[Entry]) -> None:
        self._entries, self._advice.value = entries, escape(advice)
        for i in range(len(self._list.children), len(entries)):
            line = row(button("", "", partial(self._press, i)), html("gain"), style="blamed")
            self._list.children += (line,)
        for i, line in enumerate(self._list.children):
            line.layout.display = None if i < len(entries) else "none"
        for line, entry in zip(self._list.children, entries, strict=False):
            control, evidence = line.children
            control.description, evidence.value = entry.label, escape(entry.evidence)
            if entry.is_freed:
                control.tooltip = f"Make {entry.parameter} equal in all groups again."
                control.add_class("fs-main")
            else:
                control.tooltip = f"Let {entry.parameter} differ between the groups, and refit."
                control.remove_class("fs-main")

    def _press(self, position: int) -> None:
        if position < len(self._entries):
            self._toggle(self._entries[position].parameter)
