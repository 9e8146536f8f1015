"""Edit a Q matrix and watch the variational fit follow."""

from contextlib import suppress
from html import escape
from math import isnan
from typing import Any

import ipywidgets as ui
import pandas as pd
import traitlets

from factorscope.analyses.vbfa import Vbfa, known_fit
from factorscope.charts.figure import Figure, plain
from factorscope.charts.heatmap import matrix_heatmap
from factorscope.charts.loadings import true_block, vbfa_figure
from factorscope.charts.retention import sweep_figure
from factorscope.export.html import text_table
from factorscope.text import decimal, distinct_labels
from factorscope.workbench.panels.design_change import LastChange, State
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.parts.design import STRUCTURES, DesignPart
from factorscope.workbench.runtime.readers import Pending, Reader
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import (
    button,
    choice,
    column,
    explained,
    html,
    level_menu,
    row,
    slider,
    styled,
    toggle,
)
from factorscope.workbench.widgets.q_grid import QGrid

# Each view but the first has the name of the setting that switches it on.
_VIEWS = {"loadings": "Loadings", "ld": "Residual edges", "sweep": "More factors"}
_ABOUT = {
    "loadings": "Each cell has its code and its loading. Click a cell to change the code. A bold "
    "loading is kept: its posterior inclusion probability (PIP), the chance that it is not "
    "zero, is high enough.",
    "ld": "A residual edge joins two items that go together beyond the factors. These are kept by "
    "their posterior inclusion probability (PIP), the chance that the edge is not zero. In the "
    "grid you can force a pair in or out.",
    "sweep": "Your design, fitted again with more factors whose cells are all open. Another factor "
    "is supported if it raises the evidence lower bound (ELBO), which says how well a model "
    "accounts for the data, and lowers the BIC. With residual edges there is no ELBO.",
}


class DesignPanel(Panel):
    def __init__(self, part: DesignPart) -> None:
        self._part = part
        self._phi, self._sweep = ChartHost("design-correlations"), ChartHost("sweep")
        self._about, self._edges = html("about"), html("table")
        self._grids: dict[str, QGrid] = {}
        self._slots = {"q": ui.Box(), "qe": ui.Box()}
        self._shown: dict[str, pd.DataFrame] = {}
        self._change, self._continues = LastChange(), False
        self._editor = column(*self._slots.values(), style="grids")
        body = column(self._about, self._phi, self._edges, self._sweep)
        super().__init__(self._controls(), body, editor=self._editor)
        styled(self.widget, "design")
        self._view.value = next(
            (name for name in ("sweep", "ld") if getattr(part, name)), "loadings"
        )
        self._view.observe(self._view_chosen, "value")
        part.observe(self._switched, ["ld", "sweep"])

    def _controls(self) -> list[ui.Widget]:
        part = self._part
        self._level = level_menu(part.shared)
        self._propose = button(
            "Start from level",
            "Replace the grid by anchors from the selected level.",
            part.propose_q,
        )
        self._view = explained(
            ui.Dropdown(options=[(text, name) for name, text in _VIEWS.items()]),
            "Show",
            "Which results of this design are in view.",
        )
        pip = slider(part, "pip_threshold", "Keep from PIP", 0.05, 0.95, 0.05)
        anchor = slider(part, "soft_anchor", "Or by membership: free from", 0.3, 1, 0.05)
        exclude = slider(part, "soft_exclude", "zero below", 0, 0.5, 0.05)
        for control in (pip, anchor, exclude):
            control.continuous_update = False  # One drag is one change.
        model = row(
            choice(part, "structure", "Factors", {name: name for name in STRUCTURES}),
            toggle(part, "ld", "Residual edges"),
            toggle(part, "sweep", "Try more factors"),
            pip,
            styled(self._view, "control", "design-view"),
        )
        start = row(self._level.widget, styled(self._propose, "propose"), anchor, exclude)
        return [column(start, model, style="design-controls")]

    def draw(self, read: Reader) -> str:
        part, view, tau = self._part, self._view.value, self._part.pip_threshold
        self._arrange(view)
        with suppress(Pending):  # A design of the user's own does not wait for the tree.
            self._level.draw(read)
            self._propose.description = f"Start from level {part.shared.level(read)}"
        self._show_grid("q", part.q(read))
        if view == "ld":
            self._show_grid("qe", part.qe(read))
        fit = self._fit_in_grid(read)
        self._phi.show(None if view != "loadings" else _correlations(fit))
        self._edges.value = _edge_table(fit, tau) if view == "ld" else ""
        try:
            self._sweep.show(sweep_figure(part.pefa(read)) if view == "sweep" else None)
        except Pending:
            self._sweep.show(None)
        self.notes = fit.notes
        if part.shared.sample.cor != "pearson":
            self.notes = [*fit.notes, "This model always uses Pearson correlations."]
        return self._summary(fit, tau, read)

    def figure(self, read: Reader) -> Figure:
        return vbfa_figure(self._part.vbfa(read), tau=self._part.pip_threshold)

    def _fit_in_grid(self, read: Reader) -> Vbfa:
        """Return the fit and put its numbers in the cells. Earlier numbers fade until then."""
        part, grid = self._part, self._grids["q"]
        try:
            self._change.note(State(part.spec(read), part.pip_threshold), self._continues)
            fit = part.vbfa(read)
        except Pending:
            grid.stale = True
            raise
        except Exception:
            grid.estimates = {}
            raise
        with grid.hold_sync():
            grid.estimates, grid.stale = _estimates(fit, part.pip_threshold), False
        return fit

    def _summary(self, fit: Vbfa, tau: float, read: Reader) -> str:
        stats = fit.fit_stats(tau)
        if isnan(stats["bic"]):
            return "This design is not identified, so it has no fit statistics."
        text = f"BIC = {stats['bic']:,.1f}"
        if effect := self._change.effect(stats["bic"], read):
            text += f" ({effect})"
        text += f"; {known_fit(stats)}."
        return text if fit.status == "ok" else f"{fit.status.capitalize()}. {text}"

    def _arrange(self, view: str) -> None:
        self._about.value = escape(_ABOUT[view])
        visible = {
            self._slots["q"]: view == "loadings",
            self._slots["qe"]: view == "ld",
            self._editor: view != "sweep",
        }
        for widget, is_visible in visible.items():
            widget.layout.display = None if is_visible else "none"

    def _view_chosen(self, change: traitlets.Bunch) -> None:
        with self._part.session.together():  # Its end redraws the panel.
            if change.new != "loadings":
                setattr(self._part, change.new, True)

    def _switched(self, change: traitlets.Bunch) -> None:
        if change.new:
            self._view.value = change.name
        elif self._view.value == change.name:
            self._view.value = "loadings"

    def _show_grid(self, name: str, table: pd.DataFrame) -> None:
        if name not in self._grids:
            self._grids[name] = grid = QGrid(table, symmetric=name == "qe")
            self._slots[name].children = [grid]
            grid.observe(lambda _: self._edited(name), "grid")
        # Only a change made elsewhere goes to the grid, which may be ahead of the state.
        if not table.equals(self._shown.get(name)):
            self._shown[name] = self._grids[name].value = table
        self._grids[name].set_wording(self._part.shared.data.labels)

    def _edited(self, name: str) -> None:
        grid = self._grids[name]
        table = grid.value
        if not table.equals(self._shown[name]):
            self._continues = grid.continues
            try:
                with self._part.session.together():
                    self._shown[name] = table
                    self._part.session.set(name, table)
            finally:
                self._continues = False


def _estimates(fit: Vbfa, tau: float) -> dict[str, Any]:
    """Return the numbers that the grid's cells can show."""
    layers = {
        "Loadings": fit.loadings.mask(fit.q == 0),
        "Inclusion probabilities": fit.pip.where(fit.q == -1),
    }
    for block in true_block(fit.sample.source, fit.loadings):
        if block.values.shape == fit.q.shape:
            layers["True loadings"] = block.values
    return {
        "factors": fit.q.columns.tolist(),
        "general": next((name for name in fit.q if name not in fit.spec.q.columns), None),
        "layers": {name: list(map(plain, table.to_numpy())) for name, table in layers.items()},
        "kept": (fit.pip >= tau).to_numpy().tolist(),
    }


def _correlations(fit: Vbfa) -> Figure | None:
    if fit.structure != "oblique" or len(fit.phi) == 1:
        return None
    return matrix_heatmap(fit.phi, caption="Factor correlations")


def _edge_table(fit: Vbfa, tau: float) -> str:
    items = fit.q.index.tolist()
    short = dict(zip(items, distinct_labels(items, 12), strict=True))
    edges = [
        [short[str(e.first)], short[str(e.second)], decimal(e.partial_r), decimal(e.pip)]
        for e in fit.residual_edges(tau).itertuples()
    ]
    if not edges:
        return "<p>No edge is kept: the factors explain how these items go together.</p>"
    return text_table(["Item", "with", "Partial r", "PIP"], edges)
