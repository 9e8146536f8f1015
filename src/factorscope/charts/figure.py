"""A figure is a fixed template plus data, so a widget can redraw by sending the data alone."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import isfinite
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from factorscope.characters import printable
from factorscope.charts.grammar import VegaLite
from factorscope.charts.theme import CONFIG, ON_PAPER

if TYPE_CHECKING:
    import altair as alt

Record = dict[str, Any]
Records = list[Record]


@dataclass(frozen=True)
class Figure:
    """What one view shows. The screen and the exported file use the same template.

    Attributes
    ----------
    template
        Builds the specification, on named datasets, from the arguments in `shape`.
    data
        Records by dataset name. A row's `pick` is what a click on it selects.
    params
        Values that the template's expressions use by name.
    size
        Width and height of the plotting area, if they depend on the data.
    canvas
        Whether there are too many marks to draw as SVG on screen.
    draggable
        Whether the screen reports where the pointer is dragged, in pixels of the plotting area.
    fluid
        Whether the screen may narrow the plotting area to fit.
    tidy
        If the data are packed for the screen, what makes the same figure from tidy rows.
    narrower
        What lays the same figure out for print in so many pixels, or as near as it can.
    """

    template: Callable[..., VegaLite]
    data: dict[str, Records]
    params: dict[str, Any] = field(default_factory=dict)
    size: tuple[float, float] | None = None
    shape: tuple[int, ...] = ()
    canvas: bool = False
    fluid: bool = False
    draggable: bool = False
    tidy: Callable[["Figure"], "Figure"] | None = None
    narrower: Callable[[float], "Figure"] | None = field(default=None, compare=False)

    def chart(self) -> "alt.TopLevelMixin":
        """Return an Altair chart, which can be combined, resized and themed."""
        from factorscope.charts.altair_charts import as_chart
        from factorscope.charts.standalone import standalone

        return as_chart(standalone(self.tidy(self) if self.tidy else self))

    def unselected(self) -> "Figure":
        """Return the figure without the highlight on the selection, for print."""
        params = {name: "" if name == "selected" else value for name, value in self.params.items()}
        return replace(self, params=params)

    def spec(self) -> VegaLite:
        """Return a copy of the figure as Vega-Lite, with text that is safe to convert."""
        size = {"width": self.size[0], "height": self.size[1]} if self.size else {}
        return printable_values(self.skeleton(self.params) | size | {"datasets": self.data})

    def skeleton(self, values: dict[str, Any] | None = None) -> VegaLite:
        """Return the themed template, which stays the same while data and parameters change."""
        spec = self.template(*self.shape)
        params = {**dict.fromkeys(self.params, 0), **(values or {}), **ON_PAPER}
        declared = [{"name": name, "value": value} for name, value in params.items()]
        return spec | {"params": declared + spec.get("params", []), "config": CONFIG}


def printable_values(value: Any) -> Any:
    """Clean every text: vl-convert aborts the whole process on one that XML cannot hold."""
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, dict):
        return {key: printable_values(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [printable_values(item) for item in value]
    return value


def rows(**columns: ArrayLike) -> Records:
    """Zip columns into JSON-ready rows: floats to four decimals, NaN as null."""
    lists = [plain(column) for column in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def plain(column: ArrayLike) -> list[Any]:
    """Return a column as a list of values that JSON can hold."""
    values = np.asarray(column)
    if values.dtype.kind != "f":
        return values.tolist()
    return [value if isfinite(value) else None for value in values.round(4).tolist()]
