"""Split-half coefficients, the weakest factor of each level and the floor."""

from factorscope.analyses.replication_groups import MOST_GROUPS
from factorscope.charts.figure import Figure
from factorscope.charts.replication import replication_figure
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.parts.hierarchy import HierarchyPart
from factorscope.workbench.parts.replication import ReplicationPart
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import Menu, row, slider
from factorscope.workbench.widgets.factor_card import FactorCard


class ReplicationPanel(Panel):
    def __init__(self, part: ReplicationPart) -> None:
        self._part = part
        self._card = FactorCard(part.session)
        self._chart = ChartHost("replication", self._card.select)
        self._by = Menu(part, "by", "Halves")
        threshold = slider(part, "replication_threshold", "Threshold", 0.5, 1, 0.01)
        self._chart.follow("threshold", threshold)
        body = row(self._chart, self._card.widget, style="split")
        super().__init__([threshold, self._by.widget], body)

    def draw(self, read: Reader) -> str:
        part = self._part
        columns = {
            name: f"groups of {name}"
            for name, n in part.shared.group_counts.items()
            if 2 <= n <= MOST_GROUPS
        }
        self._by.offer({None: "random halves", **columns}, part.by)
        self._chart.show(self.figure(read))
        result = read.so_far(part.spec(read))
        self._card.draw(read, part.session.part(HierarchyPart).pruning(read), result)
        if part.if_finished(read) is None:
            return f"So far {result.n_splits} of {part.n_splits} splits; the rest are on their way."
        threshold = part.replication_threshold
        floor = result.floor(threshold)
        where = f"between {result.groups}" if result.groups else "between random halves of the rows"
        if result.groups and result.has_many_groups:
            where = f"between all {len(result.groups.labels)} groups of {result.groups.name}"
        if not floor:
            text = f"There is no level whose every factor agrees {where}"
        elif result.floor_in_words(threshold) == str(floor):
            text = f"Level {floor} is the deepest whose every factor agrees {where}"
        else:
            text = f"Every factor agrees {where} down to at least level {floor}, the last tried"
        if not result.groups:
            support = result.floor_support(threshold)[floor]
            text += f"; {support:.0%} of redraws of these splits say the same"
        if result.has_many_groups:
            text += f"; {result.weakest_in_words(threshold)}"
        return f"{text}."

    def figure(self, read: Reader) -> Figure:
        part = self._part
        return replication_figure(
            part.comparability(read), **part.view(read), selected=part.shared.selected
        )
