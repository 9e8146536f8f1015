"""A figure is a fixed template plus data, so a widget can redraw by sending the data alone."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import isfinite
from typing import Any

import altair as alt
import numpy as np

from factorscope.charts.theme import themed

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Figure:
    """What one view shows. The screen and the exported file use the same template.

    Attributes
    ----------
    template
        Builds the Altair chart, on named datasets, from the arguments in `shape`.
    data
        Rows by dataset name. A row's `pick` is what a click on it selects.
    params
        Values that the template's expressions use by name.
    size
        Width and height of the plotting area, if they depend on the data.
    canvas
        Whether there are too many marks to draw as SVG on screen.
    """

    template: Callable[..., Any]
    data: dict[str, Rows]
    params: dict[str, Any] = field(default_factory=dict)
    size: tuple[float, float] | None = None
    shape: tuple[Any, ...] = ()
    canvas: bool = False

    def chart(self) -> alt.TopLevelMixin:
        """Return a self-contained Altair chart."""
        chart = _build(self.template, self.shape, self.params).properties(datasets=self.data)
        return chart.properties(width=self.size[0], height=self.size[1]) if self.size else chart

    def unselected(self) -> "Figure":
        """Return the figure without the highlight on the selection, for print."""
        params = {name: "" if name == "selected" else value for name, value in self.params.items()}
        return replace(self, params=params)

    def spec(self) -> dict[str, Any]:
        """Return the template as Vega-Lite, without data or parameter values."""
        return _spec(self.template, self.shape, tuple(self.params))


def rows(**columns: Any) -> Rows:
    """Zip columns into JSON-ready rows: floats to four decimals, NaN as null."""
    lists = [plain(column) for column in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def plain(column: Any) -> list[Any]:
    """Return a column as a list of values that JSON can hold."""
    values = np.asarray(column)
    if values.dtype.kind != "f":
        return values.tolist()
    return [value if isfinite(value) else None for value in values.round(4).tolist()]


def _build(template: Callable[..., Any], shape: tuple[Any, ...], params: dict[str, Any]) -> Any:
    declared = [alt.param(name=name, value=value) for name, value in params.items()]
    return themed(template(*shape).add_params(*declared))


@lru_cache(maxsize=64)
def _spec(template: Callable[..., Any], shape: tuple[Any, ...], names: tuple[str, ...]) -> Any:
    return _build(template, shape, dict.fromkeys(names, 0)).to_dict(validate=False)
