"""The tree, with weak replicators marked and redundant chains greyed or collapsed."""

from factorscope.analyses.edge_intervals import EdgeIntervals
from factorscope.analyses.pruning import CRITERIA, Pruning
from factorscope.charts.figure import Figure
from factorscope.charts.tree import tree_figure
from factorscope.errors import plural
from factorscope.text import decimal
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.state import State
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import (
    choice,
    column,
    html,
    row,
    slider,
    table_html,
    toggle,
)
from factorscope.workbench.widgets.factor_card import FactorCard


class HierarchyPanel(Panel):
    def __init__(self, state: State) -> None:
        self._card = FactorCard(state)
        self._chart = ChartHost("hierarchy", self._card.select)
        cut = slider(state, "edge_cut", "Edge cut", 0, 1, 0.01)
        self._chart.follow("cut", cut)
        controls = [
            cut,
            slider(state, "redundancy", "Redundancy", 0.7, 1, 0.01),
            choice(state, "criterion", "Rule", {name: name for name in CRITERIA}),
            toggle(state, "hide_pruned", "Hide pruned"),
            toggle(state, "bootstrap", "Bootstrap"),
        ]
        self._bootstrap = row(
            slider(state, "n_boot", "Resamples", 100, 2000, 100),
            slider(state, "conf", "Confidence", 0.8, 0.99, 0.01),
        )
        self._table = html("table")
        controls.append(self._bootstrap)
        super().__init__(
            state, controls, column(row(self._chart, self._card.widget, style="split"), self._table)
        )

    def draw(self) -> str:
        state = self.state
        self._bootstrap.layout.display = None if state.bootstrap else "none"
        pruning, intervals = state.pruning, state.edge_intervals_so_far()
        self._chart.show(self._figure(pruning, intervals))
        self._card.draw(pruning, state.finished_replication)
        self._table.value = "" if intervals is None else _unsure_edges(intervals)
        notes = [] if intervals is None else intervals.notes
        if state.bootstrap and not state.has_rows:
            notes = ["The bootstrap needs the responses."]
        self.notes = [*pruning.notes, *notes]
        return (
            "Each row is a separate solution and each line a correlation between scores. "
            f"In {plural(len(pruning.paths), 'chain')} of near-identical ones, {pruning.verdict}."
        )

    def figure(self) -> Figure:
        return self._figure(self.state.pruning, self.state.edge_intervals_so_far())

    def _figure(self, pruning: Pruning, intervals: EdgeIntervals | None) -> Figure:
        state, replication = self.state, self.state.finished_replication
        return tree_figure(
            pruning.hierarchy,
            pruning,
            cut=state.edge_cut,
            hide_pruned=state.hide_pruned,
            k_min=state.k_range[0],
            weak=replication.weak(state.replication_threshold) if replication else (),
            intervals=intervals,
            selected=state.selected,
        )


def _unsure_edges(intervals: EdgeIntervals) -> str:
    edges = intervals.edges[intervals.straddles]
    limit = decimal(intervals.threshold)
    if edges.empty:
        return (
            f"<p>No interval contains {limit}, so sampling error does not put the pruning in"
            " doubt.</p>"
        )
    name = intervals.hierarchy.name
    rows = [
        [name(e.source), name(e.target), *map(decimal, (e.r, e.lo, e.hi)), f"{e.n_ok:,}"]
        for e in edges.itertuples()
    ]
    table = table_html(["From", "To", "r", "Lower", "Upper", "Resamples"], rows)
    return (
        f"<p>These intervals contain {limit}, so another sample might be pruned"
        f" differently.</p>{table}"
    )
