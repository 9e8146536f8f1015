"""The tree, with weak replicators marked and redundant chains greyed or collapsed."""

from factorscope.analyses.comparability import Comparability
from factorscope.analyses.pruning import CRITERIA, Pruning
from factorscope.charts.figure import Figure
from factorscope.charts.tree import tree_figure
from factorscope.errors import plural
from factorscope.explorers.chart_host import ChartHost
from factorscope.explorers.controls import choice, row, slider, toggle
from factorscope.explorers.factor_card import FactorCard
from factorscope.explorers.panel import Panel
from factorscope.explorers.state import State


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
        ]
        super().__init__(state, controls, row(self._chart, self._card.widget, style="split"))

    def draw(self) -> str:
        pruning, replication = self.state.pruning, self.state.finished_replication
        self._chart.show(self._figure(pruning, replication))
        self._card.draw(pruning, replication)
        return (
            "Each row is a separate solution and each line a correlation between scores; "
            f"{pruning.verdict} ({plural(len(pruning.paths), 'chain')} of near-identical ones)."
        )

    def figure(self) -> Figure:
        return self._figure(self.state.pruning, self.state.finished_replication)

    def _figure(self, pruning: Pruning, replication: Comparability | None) -> Figure:
        state = self.state
        return tree_figure(
            pruning.hierarchy,
            pruning,
            cut=state.edge_cut,
            hide_pruned=state.hide_pruned,
            k_min=state.k_range[0],
            weak=replication.weak(state.replication_threshold) if replication else (),
            selected=state.selected,
        )
