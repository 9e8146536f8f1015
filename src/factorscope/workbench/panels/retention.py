"""How many factors: every criterion at once. A click sets the depth of the hierarchy."""

import ipywidgets as ui

from factorscope.charts.figure import Figure
from factorscope.charts.retention import profile_figure, retention_figure
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.parts.retention import RetentionPart
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import AutomaticSlider, slider, ticks

_CRITERIA = {
    "pa_pc": ("Parallel, components", "Counts the eigenvalues above those of random data."),
    "pa_fa": ("Parallel, factors", "The same count, on the variance that the items share."),
    "map": ("MAP", "Velicer's minimum average partial: stops when least correlation is left."),
    "vss": ("VSS", "Very simple structure: the fit with only each item's largest loadings."),
    "cd": ("Comparison data", "Simulates data with 1, 2, ... factors and finds the best match."),
}


class RetentionPanel(Panel):
    def __init__(self, part: RetentionPart) -> None:
        self._part = part
        self._chart = ChartHost("retention", self._deepen)
        self._limit = AutomaticSlider(part, "retention_k", "Up to", ui.IntSlider(min=1, max=20))
        self._draws = slider(part, "n_iter", "Random data sets", 50, 2000, 50)
        self._criteria = ticks(part, "criteria", _CRITERIA)
        super().__init__([self._limit.widget, self._draws, self._criteria], self._chart)

    def draw(self, read: Reader) -> str:
        part = self._part
        self._limit.show(part.limit(read), 20)
        for control in (self._draws, self._criteria):
            control.layout.display = None if part.profile_design is None else "none"
        if part.profile_design is not None:
            profile = part.profile(read)
            self._chart.show(profile_figure(profile))
            self.notes = profile.notes
            return "The lower the misfit, the better that number of factors reproduces the data."
        result = part.retention(read)
        self._chart.show(retention_figure(result, selected=part.shared.levels(read)[1]))
        self.notes = [note for note in result.notes if note not in map(str, result.sample.cautions)]
        if result.recommendation is None:
            return "Simulating random data to compare with."
        return (
            f"{result.verdict}. {result.reason} Rings mark each criterion's answer; click a"
            " number to set the depth."
        )

    def figure(self, read: Reader) -> Figure:
        if self._part.profile_design is not None:
            return profile_figure(self._part.profile(read))
        return retention_figure(self._part.retention(read))

    def _deepen(self, k: int) -> None:
        shared = self._part.shared
        shared.k_range = (min(shared.k_range[0], k) if shared.k_range else 1, k)
