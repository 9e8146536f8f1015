"""A widget that embeds a chart once and then receives only data and parameters."""

from collections.abc import Callable
from typing import Any

import anywidget
import ipywidgets
import traitlets

from factorscope.assets import asset, script
from factorscope.charts.figure import Figure
from factorscope.export.figures import render
from factorscope.export.runtime import vega_runtime
from factorscope.workbench.widgets.unsaved import Unsaved


class _Runtime(anywidget.AnyWidget):
    """Carries the Vega runtime to the browser, once per kernel."""

    _esm = "export default {}"
    _shared: "_Runtime | None" = None
    script = traitlets.Bytes().tag(sync=True)

    @classmethod
    def shared(cls) -> "_Runtime":
        if cls._shared is None or cls._shared.comm is None:
            cls._shared = cls(script=vega_runtime())
        return cls._shared


class ChartHost(Unsaved):
    """Shows a `Figure`, reports clicks on its marks and saves it on request.

    A `private` chart shows single subjects, so its data stay out of the widget's state.
    """

    _esm = script("chart.js")
    _css = asset("widgets", "chart.css")
    runtime = anywidget.WidgetTrait().tag(sync=True)
    name = traitlets.Unicode().tag(sync=True)
    private = traitlets.Bool().tag(sync=True)
    spec = traitlets.Any(None).tag(sync=True)
    datasets = traitlets.Any({}).tag(sync=True)
    view = traitlets.Any({}).tag(sync=True)
    live = traitlets.Any([]).tag(sync=True)

    def __init__(
        self, name: str, on_pick: Callable[[Any], None] | None = None, *, private: bool = False
    ) -> None:
        super().__init__(name=name, private=private, runtime=_Runtime.shared())
        self._figure: Figure | None = None
        self._on_pick = on_pick
        self.on_msg(self._receive)

    def show(self, figure: Figure | None) -> None:
        """Draw a figure, or nothing. Only what differs goes to the browser."""
        self._figure = figure
        scene: dict[str, Any] = {"view": {}}
        with self.hold_sync():
            if figure is not None:
                self.spec = figure.skeleton()
                looks = ("params", "size", "canvas", "fluid", "draggable")
                view = {key: getattr(figure, key) for key in looks}
                scene = {"datasets": figure.data, "view": view}
            if not self.private:
                for key, value in scene.items():
                    setattr(self, key, value)
        if self.private:
            self._tell(scene)

    def follow(self, param: str, slider: ipywidgets.Widget) -> None:
        """Tie a parameter to a slider inside the browser, with no round trip to the kernel."""
        self.add_traits(**{f"live_{param}": traitlets.Any(slider.value).tag(sync=True)})
        self.live = [*self.live, param]
        ipywidgets.jsdlink((slider, "value"), (self, f"live_{param}"))

    def _receive(self, _widget: Any, message: dict[str, Any], _buffers: Any) -> None:
        if "pick" in message and self._on_pick:
            self._on_pick(message["pick"])
        elif "save" in message and self._figure:
            self.send(message, [render(self._figure.unselected(), message["save"])])
