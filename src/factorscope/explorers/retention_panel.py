"""How many factors: every criterion at once. A click sets the depth of the hierarchy."""

from factorscope.analyses.retention import CRITERIA
from factorscope.charts.figure import Figure
from factorscope.charts.retention import retention_figure
from factorscope.explorers.chart_host import ChartHost
from factorscope.explorers.controls import slider, ticks
from factorscope.explorers.panel import Panel
from factorscope.explorers.state import State

_SHORT = {**CRITERIA, "pa_pc": "Parallel, components", "pa_fa": "Parallel, factors"}


class RetentionPanel(Panel):
    def __init__(self, state: State) -> None:
        self._chart = ChartHost("retention", self._deepen)
        controls = [
            slider(state, "retention_k", "Up to", 2, 20),
            slider(state, "n_iter", "Random data sets", 50, 2000, 50),
            ticks(state, "criteria", _SHORT),
        ]
        super().__init__(state, controls, self._chart)

    def draw(self) -> str:
        result = self.state.retention_so_far()
        self._chart.show(retention_figure(result, selected=self.state.k_range[1]))
        self.notes = [note for note in result.notes if note not in map(str, result.sample.cautions)]
        found = f"{result.verdict} factors (ringed)" if result.suggested else "Simulating"
        return f"{found}; click a number to take the hierarchy down to it."

    def figure(self) -> Figure:
        return retention_figure(self.state.retention_so_far())

    def _deepen(self, k: int) -> None:
        self.state.k_range = (min(self.state.k_range[0], k), k)
