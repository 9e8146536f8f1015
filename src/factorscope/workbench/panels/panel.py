"""What all panels share: an opening sentence, errors as text, and a busy look."""

from abc import ABC, abstractmethod
from html import escape

import ipywidgets as ui

from factorscope.charts.figure import Figure
from factorscope.workbench.runtime.readers import Pending, Reader
from factorscope.workbench.widgets.controls import column, complaint, html, notes_html, row


class Panel(ABC):
    """A panel reads its part in `draw`; it never talks to another panel."""

    def __init__(
        self, controls: list[ui.Widget], body: ui.Widget, editor: ui.Widget | None = None
    ) -> None:
        """`editor` stands beside the body, and stays usable while the body waits or fails."""
        self._lead = html("lead")
        self.notes: list[str] = []  # Set in `draw`; shown beside the opening sentence.
        self._notes = html("notes")
        self._body = column(body, style="body")
        self.widget = column(
            row(self._lead, self._notes, style="opening"),
            row(*controls),
            self._body if editor is None else row(editor, self._body, style="editing"),
            style="panel",
        )

    @abstractmethod
    def draw(self, read: Reader) -> str:
        """Update the views and return one plain sentence that says what they show."""

    @abstractmethod
    def figure(self, read: Reader) -> Figure:
        """Return the panel's main figure for the current settings."""

    def refresh(self, read: Reader) -> None:
        """Draw what is ready. Until then the last picture stays, faded; an error removes it."""
        look = ["fs-body"]
        try:
            self._lead.value = escape(self.draw(read))
            self._notes.value = notes_html(self.notes)
        except Pending:
            look.append("fs-busy")
            if not self._lead.value or "fs-error" in self._lead.value:
                self._lead.value = "Computing…"
        except Exception as error:  # Any fault is shown in place of the picture.
            look.append("fs-failed")
            self._lead.value, self._notes.value = complaint(error), ""
        self._body._dom_classes = look
