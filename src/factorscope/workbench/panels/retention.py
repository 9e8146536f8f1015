"""How many factors: every criterion at once. A click sets the depth of the hierarchy."""

import ipywidgets as ui

from factorscope.analyses.retention import CRITERIA
from factorscope.charts.figure import Figure
from factorscope.charts.retention import retention_figure
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.state import State
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import AutomaticSlider, slider, ticks

_SHORT = {**CRITERIA, "pa_pc": "Parallel, components", "pa_fa": "Parallel, factors"}


class RetentionPanel(Panel):
    def __init__(self, state: State) -> None:
        self._chart = ChartHost("retention", self._deepen)
        self._limit = AutomaticSlider(state, "retention_k", "Up to", ui.IntSlider(min=1, max=20))
        controls = [
            self._limit.widget,
            slider(state, "n_iter", "Random data sets", 50, 2000, 50),
            ticks(state, "criteria", _SHORT),
        ]
        super().__init__(state, controls, self._chart)

    def draw(self) -> str:
        self._limit.show(self.state.retention_k, 20)
        result = self.state.retention_so_far()
        self._chart.show(retention_figure(result, selected=self.state.k_range[1]))
        self.notes = [note for note in result.notes if note not in map(str, result.sample.cautions)]
        if result.recommendation is None:
            return "Simulating random data to compare with."
        return (
            f"{result.verdict}. {result.reason} Rings mark each criterion's own answer; click a"
            " number to take the hierarchy down to it."
        )

    def figure(self) -> Figure:
        return retention_figure(self.state.retention_so_far())

    def _deepen(self, k: int) -> None:
        self.state.k_range = (min(self.state.k_range[0], k), k)
