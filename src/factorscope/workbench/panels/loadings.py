"""The selected level's loadings under any rotation."""

from factorscope.analyses.sample import METHODS
from factorscope.charts.figure import Figure
from factorscope.charts.heatmap import matrix_heatmap
from factorscope.charts.loadings import efa_figure
from factorscope.core.exploratory.rotation import OBLIQUE, ROTATE
from factorscope.errors import plural
from factorscope.text import fit_line
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.state import State
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import Menu, choice, row, slider


class LoadingsPanel(Panel):
    def __init__(self, state: State) -> None:
        self._chart, self._phi = ChartHost("loadings"), ChartHost("factor-correlations")
        self._level = Menu(state, "level", "Level")
        cut = slider(state, "loading_cut", "Bold from", 0, 1, 0.01)
        self._chart.follow("cut", cut)
        rotation = choice(state, "efa_rotation", "Rotation", {name: name for name in ROTATE})
        body = row(self._chart, self._phi, style="gallery")
        super().__init__(state, [self._level.widget, rotation, cut], body)

    def draw(self) -> str:
        self._level.offer({k: plural(k, "factor") for k in range(1, self.state.k_range[1] + 1)})
        result = self.state.efa
        self._chart.show(self.figure())
        oblique = result.model.rotation in OBLIQUE and len(result.factors) > 1
        self._phi.show(
            matrix_heatmap(result.phi, caption="Factor correlations") if oblique else None
        )
        k, method = len(result.factors), result.model.method
        factors = plural(k, "principal component")
        if method != "pca":
            factors = f"{plural(k, 'common factor')} by {METHODS[method]}"
        self.notes = [
            str(caution) for caution in result.cautions if caution not in result.sample.cautions
        ]
        return (
            f"With {factors}, {result.variance.sum():.1%} of the variance is explained under any"
            f" rotation; {fit_line(result.fit)}."
        )

    def figure(self) -> Figure:
        return efa_figure(self.state.efa, cut=self.state.loading_cut)
