"""Edit a Q matrix and watch the variational fit follow."""

from math import isnan

import ipywidgets as ui
import pandas as pd

from factorscope.analyses.vbfa import Vbfa, known_fit
from factorscope.charts.figure import Figure
from factorscope.charts.heatmap import matrix_heatmap
from factorscope.charts.loadings import vbfa_figure
from factorscope.charts.retention import sweep_figure
from factorscope.export.html import text_table
from factorscope.text import decimal
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.parts.design import STRUCTURES, DesignPart
from factorscope.workbench.runtime.readers import Pending, Reader
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import (
    button,
    choice,
    column,
    html,
    row,
    slider,
    toggle,
)
from factorscope.workbench.widgets.q_grid import QGrid


class DesignPanel(Panel):
    def __init__(self, part: DesignPart) -> None:
        self._part = part
        self._loadings, self._phi, self._sweep = map(
            ChartHost, ("design", "design-correlations", "sweep")
        )
        self._edges = html("table")
        self._grids: dict[str, QGrid] = {}
        self._slots = {"q": ui.Box(), "qe": ui.Box()}
        self._shown: dict[str, pd.DataFrame] = {}
        self._fits: list[Vbfa] = []  # The latest two, for the change in BIC.
        self._propose = button(
            "", "Replace the grid by anchors from the selected level.", part.propose_q
        )
        controls = [
            choice(part, "structure", "Factors are", {name: name for name in STRUCTURES}),
            slider(part, "pip_threshold", "Keep from PIP", 0.05, 0.95, 0.05),
            toggle(part, "ld", "Residual edges"),
            toggle(part, "sweep", "Try more factors"),
            row(
                self._propose,
                slider(part, "soft_anchor", "Or by membership: free from", 0.3, 1, 0.05),
                slider(part, "soft_exclude", "zero below", 0, 0.5, 0.05),
            ),
        ]
        body = column(
            row(self._loadings, column(self._phi, self._edges), style="gallery"), self._sweep
        )
        super().__init__(controls, body, editor=self._slots["q"])
        heading = html("sentences")
        heading.value = "Residual edges: which pairs of items may go together beyond the factors."
        self._pairs = column(heading, self._slots["qe"])
        self.widget.children = [*self.widget.children, self._pairs]

    def draw(self, read: Reader) -> str:
        part = self._part
        self._propose.description = f"Start from level {part.shared.level(read)}"
        self._pairs.layout.display = None if part.ld else "none"
        self._show_grid("q", part.q(read))
        if part.ld:
            self._show_grid("qe", part.qe(read))
        fit, tau = part.vbfa(read), part.pip_threshold
        if not self._fits or fit is not self._fits[-1]:
            self._fits = [*self._fits[-1:], fit]
        self._loadings.show(vbfa_figure(fit, tau=tau, wording=False))
        correlated = fit.structure == "oblique" and len(fit.phi) > 1
        self._phi.show(
            matrix_heatmap(fit.phi, caption="Factor correlations") if correlated else None
        )
        edges = [
            [e.first, e.second, decimal(e.partial_r), decimal(e.pip)]
            for e in fit.residual_edges(tau).itertuples()
        ]
        self._edges.value = (
            text_table(["Residual of", "with", "Partial r", "PIP"], edges) if edges else ""
        )
        try:
            self._sweep.show(sweep_figure(part.pefa(read)) if part.sweep else None)
        except Pending:
            self._sweep.show(None)
        self.notes = fit.notes
        if part.shared.sample.cor != "pearson":
            self.notes = [*fit.notes, "This model always uses Pearson correlations."]
        return self._summary(fit, tau)

    def _summary(self, fit: Vbfa, tau: float) -> str:
        stats, before = fit.fit_stats(tau), self._fits[0]
        if isnan(stats["bic"]):
            return "This design is not identified, so it has no fit statistics."
        text = f"BIC = {stats['bic']:,.1f}"
        if before is not fit and before.spec.sample == fit.spec.sample:
            gain = before.fit_stats(tau)["bic"] - stats["bic"]
            if not isnan(gain):
                verdict = "better" if gain >= 0 else "worse"
                text += f" ({abs(gain):,.1f} {verdict} than before this change)"
        text += f"; {known_fit(stats)}."
        return text if fit.status == "ok" else f"{fit.status.capitalize()}. {text}"

    def figure(self, read: Reader) -> Figure:
        return vbfa_figure(self._part.vbfa(read), tau=self._part.pip_threshold)

    def _show_grid(self, name: str, table: pd.DataFrame) -> None:
        if name not in self._grids:
            self._grids[name] = grid = QGrid(table, symmetric=name == "qe")
            self._slots[name].children = [grid]
            grid.observe(lambda _: self._edited(name), "grid")
        self._grids[name].wording = self._part.shared.data.labels
        # Only a change made elsewhere goes to the grid, which may be ahead of the state.
        if not table.equals(self._shown.get(name)):
            self._shown[name] = self._grids[name].value = table

    def _edited(self, name: str) -> None:
        table = self._grids[name].value
        if not table.equals(self._shown[name]):
            with self._part.session.together():
                self._shown[name] = table
                self._part.session.set(name, table)
