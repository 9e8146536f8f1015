"""The selected level's loadings under any rotation."""

from html import escape

from factorscope.analyses.efa import Efa
from factorscope.analyses.sample import EFA_METHODS
from factorscope.charts.figure import Figure
from factorscope.charts.heatmap import matrix_heatmap
from factorscope.charts.loadings import efa_figure
from factorscope.core.exploratory.rotation import OBLIQUE, ROTATE
from factorscope.errors import DataError, listing, plural
from factorscope.text import fit_line
from factorscope.workbench.panels.estimates import rotated_tables
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.parts.loadings import LoadingsPart
from factorscope.workbench.parts.tables import TableSpec
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import (
    Menu,
    choice,
    html,
    level_menu,
    row,
    slider,
    styled,
)
from factorscope.workbench.widgets.remedies import METHOD_NAMES, on_screen
from factorscope.workbench.widgets.view_switch import ViewSwitch


class LoadingsPanel(Panel):
    def __init__(self, part: LoadingsPart) -> None:
        self._part = part
        self._chart, self._phi = ChartHost("loadings"), ChartHost("factor-correlations")
        self._level = level_menu(part.shared)
        cut = slider(part, "loading_cut", "Bold from", 0, 1, 0.01)
        self._chart.follow("cut", cut)
        rotations = {name: name for name in ROTATE} | {"target": "Q as target"}
        rotation = choice(part, "efa_rotation", "Rotation", rotations)
        self._method = Menu(part, "efa_method", "Method")
        self._errors = html("estimates")
        self._switch = ViewSwitch(
            {
                "Chart": (
                    "The loadings and the factor correlations.",
                    row(self._chart, self._phi, style="loadings"),
                ),
                "SEs": ("The same numbers, each with its standard error.", self._errors),
            }
        )
        self._switch.on_change(part.session.ask_for_redraw)
        controls = [self._level.widget, self._method.widget, rotation, cut, self._switch.buttons]
        super().__init__(controls, self._switch.stage)
        styled(self.widget, "loadings-panel")

    def draw(self, read: Reader) -> str:
        self._method.offer(
            {None: "automatic", **METHOD_NAMES, "wlsmv": "WLSMV"}, self._part.efa_method
        )
        self._level.draw(read)
        result = self._part.efa(read)
        self._chart.show(self.figure(read))
        oblique = result.spec.rotation in OBLIQUE and len(result.factors) > 1
        self._phi.show(
            matrix_heatmap(result.phi, caption="Factor correlations") if oblique else None
        )
        self._errors.value = _standard_errors(result, read) if self._switch.chosen == "SEs" else ""
        k, method = len(result.factors), result.spec.method
        factors = plural(k, "principal component")
        if method != "pca":
            factors = f"{plural(k, 'common factor')} by {EFA_METHODS[method]}"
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


def _standard_errors(result: Efa, read: Reader) -> str:
    if result.spec.method not in ("ml", "wlsmv"):
        return "For standard errors, choose ML or WLSMV as the Method."
    try:
        parameters = read.result(TableSpec(result.spec, "parameters"))
    except DataError as error:
        return escape(on_screen(str(error)))
    return rotated_tables(parameters, result.sample.items.tolist(), result.factors)
