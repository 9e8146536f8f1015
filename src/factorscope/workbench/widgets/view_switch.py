"""One view at a time, in a box of fixed size."""

from collections.abc import Callable, Mapping

import ipywidgets as ui

from factorscope.workbench.widgets.controls import column, styled


class ViewSwitch:
    """`buttons` choose what `stage` shows. Each view has a title, an explanation and a widget."""

    def __init__(self, views: Mapping[str, tuple[str, ui.Widget]]) -> None:
        explanations = [explanation for explanation, _ in views.values()]
        self.buttons = styled(ui.ToggleButtons(options=list(views), tooltips=explanations), "views")
        self._views = {title: view for title, (_, view) in views.items()}
        # Views that share a widget share its box, so that it is on the page once.
        self._boxes = {
            view: column(view, style="view") for view in dict.fromkeys(self._views.values())
        }
        self.stage = column(*self._boxes.values(), style="view-stage")
        self.buttons.observe(self._show, "value")
        self._show()

    def choose(self, title: str) -> None:
        self.buttons.value = title

    @property
    def chosen(self) -> str:
        return str(self.buttons.value)

    def on_change(self, act: Callable[[], None]) -> None:
        self.buttons.observe(lambda _: act(), "value")

    def _show(self, _change: object = None) -> None:
        for view, box in self._boxes.items():
            box.layout.display = None if view is self._views[self.chosen] else "none"
