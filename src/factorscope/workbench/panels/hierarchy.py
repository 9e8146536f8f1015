"""The tree, with weak replicators marked and redundant chains greyed or collapsed."""

from factorscope.analyses.edge_intervals import EdgeIntervals
from factorscope.analyses.pruning import CRITERIA, Pruning
from factorscope.charts.figure import Figure
from factorscope.charts.tree import tree_figure
from factorscope.errors import plural
from factorscope.export.html import text_table
from factorscope.text import decimal
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.parts.factors import Factors
from factorscope.workbench.parts.hierarchy import HierarchyPart
from factorscope.workbench.parts.outcomes import Outcomes
from factorscope.workbench.parts.replication import ReplicationPart
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import (
    Menu,
    choice,
    column,
    html,
    row,
    slider,
    toggle,
)
from factorscope.workbench.widgets.factor_card import FactorCard


class HierarchyPanel(Panel):
    def __init__(self, part: HierarchyPart) -> None:
        self._part = part
        self._card = FactorCard(part.session)
        self._chart = ChartHost("hierarchy", self._card.select)
        cut = slider(part, "edge_cut", "Edge cut", 0, 1, 0.01)
        self._chart.follow("cut", cut)
        controls = [
            cut,
            slider(part, "redundancy", "Redundancy", 0.7, 1, 0.01),
            choice(part, "criterion", "Rule", {name: name for name in CRITERIA}),
            toggle(part, "hide_pruned", "Hide pruned"),
            toggle(part, "bootstrap", "Bootstrap"),
        ]
        self._bootstrap = row(
            slider(part.shared, "n_boot", "Resamples", 100, 2000, 100),
            slider(part, "conf", "Confidence", 0.8, 0.99, 0.01),
        )
        self._table = html("table")
        self._resampling = column(self._bootstrap, self._table, style="resampling")
        self._outside = part.session.part(Outcomes)
        self._colour = Menu(self._outside, "outcome", "Colour by")
        tree = column(self._chart, self._resampling, style="tree")
        side = column(self._colour.widget, self._card.widget, style="side")
        super().__init__(controls, row(tree, side, style="beside-card"))

    def draw(self, read: Reader) -> str:
        part = self._part
        self._resampling.layout.display = None if part.bootstrap else "none"
        self._offer_colours()
        pruning, intervals = part.pruning(read), part.intervals_if_any(read)
        self._chart.show(self._figure(read, pruning, intervals))
        self._card.draw(read, pruning, part.session.part(ReplicationPart).if_finished(read))
        self._table.value = "" if intervals is None else _unsure_edges(intervals)
        notes = [] if intervals is None else intervals.notes
        if part.bootstrap and not part.shared.has_rows:
            notes = ["The bootstrap needs the responses."]
        self.notes = [*self._waiting_notes(read), *pruning.notes, *notes]
        self.notes += self._outside.colours(read)[1]
        return (
            "Each row is a separate solution and each line a correlation between scores. "
            f"In {plural(len(pruning.paths), 'chain')} of near-identical ones, {pruning.verdict}."
        )

    def _offer_colours(self) -> None:
        outcomes, chosen = self._outside.outcomes, self._outside.outcome
        self._colour.offer({None: "none", **{name: name for name in outcomes}}, chosen)
        self._colour.widget.layout.display = None if outcomes or chosen else "none"

    def _waiting_notes(self, read: Reader) -> list[str]:
        fitted = self._part.shared.plain_hierarchy(read)
        marks = self._part.session.part(Factors).marks
        if deeper := [str(mark) for mark in marks if mark.level > fitted.k_max]:
            return [f"Kept for levels below those shown: {', '.join(deeper)}."]
        return []

    def figure(self, read: Reader) -> Figure:
        return self._figure(read, self._part.pruning(read), self._part.intervals_if_any(read))

    def _figure(self, read: Reader, pruning: Pruning, intervals: EdgeIntervals | None) -> Figure:
        view, selected = self._part.view(read), self._part.shared.selected
        return tree_figure(
            pruning.hierarchy, pruning, intervals=intervals, selected=selected, **view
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
    table = text_table(["From", "To", "r", "Lower", "Upper", "Resamples"], rows)
    return (
        f"<p>These intervals contain {limit}, so another sample might be pruned"
        f" differently.</p>{table}"
    )
