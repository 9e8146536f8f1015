"""Split-half coefficients, the weakest factor of each level and the floor."""

from factorscope.charts.figure import Figure
from factorscope.charts.replication import replication_figure
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.state import State
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import Menu, row, slider
from factorscope.workbench.widgets.factor_card import FactorCard


class ReplicationPanel(Panel):
    def __init__(self, state: State) -> None:
        self._card = FactorCard(state)
        self._chart = ChartHost("replication", self._card.select)
        self._by = Menu(state, "by", "Compare")
        threshold = slider(state, "replication_threshold", "Threshold", 0.5, 1, 0.01)
        self._chart.follow("threshold", threshold)
        body = row(self._chart, self._card.widget, style="split")
        super().__init__(state, [threshold, self._by.widget], body)

    def draw(self) -> str:
        state = self.state
        pairs = {name: f"groups of {name}" for name, n in state.group_counts.items() if n == 2}
        self._by.offer({None: "random halves", **pairs})
        self._chart.show(self.figure())
        result = state.get(state.replication_task, partial=True)
        self._card.draw(state.pruning, result)
        if state.finished_replication is None:
            return (
                f"So far {result.n_splits} of {state.n_splits} splits; the rest are on their way."
            )
        threshold = state.replication_threshold
        floor = result.floor(threshold)
        where = f"between {result.groups}" if result.groups else "between random halves of the rows"
        if not floor:
            text = f"There is no level whose every factor agrees {where}"
        elif result.floor_in_words(threshold) == str(floor):
            text = f"Level {floor} is the deepest whose every factor agrees {where}"
        else:
            text = f"Every factor agrees {where} down to at least level {floor}, the last tried"
        if not result.groups:
            support = result.floor_support(threshold)[floor]
            text += f"; {support:.0%} of redraws of these splits say the same"
        return f"{text}."

    def figure(self) -> Figure:
        state = self.state
        result = state.get(state.replication_task, partial=True)
        return replication_figure(
            state.named(result),
            threshold=state.replication_threshold,
            k_min=state.k_range[0],
            selected=state.selected,
        )
