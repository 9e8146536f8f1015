"""The selected level's loadings under any rotation."""

from factorscope.analyses.sample import METHODS
from factorscope.charts.figure import Figure
from factorscope.charts.heatmap import matrix_heatmap
from factorscope.charts.loadings import efa_figure
from factorscope.core.exploratory.rotation import OBLIQUE, ROTATE
from factorscope.errors import listing, plural
from factorscope.text import fit_line
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.parts.loadings import LoadingsPart
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import choice, level_menu, row, slider


class LoadingsPanel(Panel):
    def __init__(self, part: LoadingsPart) -> None:
        self._part = part
        self._chart, self._phi = ChartHost("loadings"), ChartHost("factor-correlations")
        self._level = level_menu(part.shared)
        cut = slider(part, "loading_cut", "Bold from", 0, 1, 0.01)
        self._chart.follow("cut", cut)
        rotation = choice(part, "efa_rotation", "Rotation", {name: name for name in ROTATE})
        body = row(self._chart, self._phi, style="loadings")
        super().__init__([self._level.widget, rotation, cut], body)

    def draw(self, read: Reader) -> str:
        self._level.draw(read)
        result = self._part.efa(read)
        self._chart.show(self.figure(read))
        oblique = result.spec.rotation in OBLIQUE and len(result.factors) > 1
        self._phi.show(
            matrix_heatmap(result.phi, caption="Factor correlations") if oblique else None
        )
        k, method = len(result.factors), result.spec.method
        factors = plural(k, "principal component")
        if method != "pca":
            factors = f"{plural(k, 'common factor')} by {METHODS[method]}"
        self.notes = [
            str(caution) for caution in result.cautions if caution not in result.sample.cautions
        ]
        text = (
            f"With {factors}, {result.variance.sum():.1%} of the variance is explained under any"
            f" rotation; {fit_line(result.fit)}."
        )
        if result.heywood:
            return f"Heywood case ({listing(result.heywood, 3)}): read with care. {text}"
        return text

    def figure(self, read: Reader) -> Figure:
        return efa_figure(self._part.efa(read), cut=self._part.loading_cut)
