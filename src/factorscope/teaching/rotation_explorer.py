"""Drag two axes through the loadings: the criterion changes and the fit does not."""

from html import escape
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd
import traitlets
from IPython.display import display

from factorscope.analyses.efa import Efa
from factorscope.charts.heatmap import CellGroup, heatmap
from factorscope.charts.rotation import RADIUS, criterion_figure, plane_figure
from factorscope.core.exploratory.varimax import varimax_criterion
from factorscope.core.fit_indices import srmr
from factorscope.core.linalg import Array
from factorscope.text import decimal
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import Styles, button, column, html, row, slider
from factorscope.workbench.widgets.still import Still


class RotationExplorer(traitlets.HasTraits):
    """`angle` can be set from Python; `loadings`, `criterion` and `srmr` follow it."""

    angle = traitlets.Float(0, min=-90, max=90, help="How far the axes are turned, in degrees.")

    def __init__(self, fit: Efa) -> None:
        super().__init__()
        self._fit = fit
        angles = np.linspace(-90, 90, 1801)
        self._curve = pd.Series(varimax_criterion(self._turned(angles)), angles)
        self._plane, self._plot, self._table = (
            ChartHost("plane", self._drag),
            ChartHost("criterion"),
            ChartHost("rotated"),
        )
        self._lead = html("lead")
        controls = row(
            slider(self, "angle", "Angle", -90, 90, 0.5),
            button("Find varimax", "Turn to the highest criterion.", self.find_varimax),
        )
        views = row(self._plane, self._plot, self._table, style="turning")
        self.widget = column(
            Styles(), row(self._lead, style="opening"), controls, views, style="workbench"
        )
        self._draw()

    @property
    def loadings(self) -> pd.DataFrame:
        return pd.DataFrame(self._turned(np.array([self.angle]))[0], *self._fit.loadings.axes)

    @property
    def criterion(self) -> float:
        return float(varimax_criterion(self.loadings.to_numpy()[None])[0])

    @property
    def srmr(self) -> float:
        implied = self.loadings.to_numpy() @ self.loadings.to_numpy().T
        np.fill_diagonal(implied, 1)
        return srmr(self._fit.sample.matrix, implied)

    def find_varimax(self) -> None:
        """Turn to the best angle, to a tenth of a degree."""
        self.angle = float(self._curve.loc[-45:45].idxmax())

    def _ipython_display_(self) -> None:
        live_class = f"fs-{uuid4().hex}"
        display(self.widget.add_class(live_class))
        Still(live_class).show(lambda: plane_figure(self._fit.loadings, self.angle))

    def _turned(self, degrees: Array) -> Array:
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        return self._fit.solution.loadings @ np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)

    def _drag(self, point: list[float]) -> None:
        pointer = np.degrees(np.arctan2(RADIUS - point[1], point[0] - RADIUS))
        turn = (pointer - self.angle + 45) % 90 - 45  # Whichever half-axis is nearest follows.
        self.angle = round(2 * float((self.angle + turn + 90) % 180 - 90)) / 2

    @traitlets.observe("angle")
    def _draw(self, _change: Any = None) -> None:
        loadings = self.loadings
        self._plane.show(plane_figure(self._fit.loadings, self.angle))
        self._plot.show(criterion_figure(self._curve.iloc[::20], self.angle, self.criterion))
        self._table.show(
            heatmap(loadings.index.tolist(), [CellGroup(loadings, "Loadings")], cut=0.3)
        )
        self._lead.value = escape(
            f"Drag an axis: the varimax criterion is {decimal(self.criterion, 3)} and changes; the"
            f" variance explained ({(loadings**2).mean().sum():.1%}) and the misfit (SRMR"
            f" {decimal(self.srmr, 3)}) do not."
        )
