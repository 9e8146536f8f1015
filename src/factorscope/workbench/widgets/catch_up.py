"""Bring a page that has just loaded up to date."""

from typing import Any

import anywidget


class CatchUp(anywidget.AnyWidget):
    """Sends the state of `root` and all within it again, once this invisible widget is shown.

    A loading page fetches all state and only then listens, so it misses what is computed between.
    """

    _esm = "export default { render({ model }) { model.send({}); } }"

    def __init__(self, root: Any) -> None:
        super().__init__()
        self.layout.display = "none"
        self.on_msg(lambda *_: _resend(root))


def _resend(widget: Any) -> None:
    widget.send_state()
    widget.layout.send_state()
    for child in getattr(widget, "children", ()):
        _resend(child)
