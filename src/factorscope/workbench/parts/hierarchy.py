"""The settings and results of the Hierarchy panel: pruning, and intervals on the edges."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from factorscope.analyses.edge_intervals import EdgeIntervals, EdgeIntervalsSpec, signed_draws
from factorscope.analyses.hierarchy import HierarchySpec
from factorscope.analyses.pruning import CRITERIA, Pruning, PruningSpec
from factorscope.analyses.spec import Computer, Spec
from factorscope.errors import check_share
from factorscope.export.findings import Finding
from factorscope.workbench.part import PanelPart, Values, reads
from factorscope.workbench.parts import shared_settings
from factorscope.workbench.parts.factors import Factors
from factorscope.workbench.parts.outcomes import Outcomes
from factorscope.workbench.parts.replication import ReplicationPart
from factorscope.workbench.runtime.readers import Pending, Reader
from factorscope.workbench.settings import (
    Setting,
    choice_setting,
    flag_setting,
    share_setting,
)

if TYPE_CHECKING:
    from factorscope.workbench.panels.panel import Panel


class HierarchyPart(PanelPart):
    title = "Hierarchy"

    edge_cut = share_setting(0.3, "Hide edges weaker than this. It changes only the picture.")
    redundancy = share_setting(
        0.9, "Factors at different levels that correlate this much are redundant."
    )
    criterion = choice_setting(
        "direct",
        CRITERIA,
        "Direct compares each factor with the deepest of its chain; adjacent, with the next.",
    )
    hide_pruned = flag_setting("Show only the factors that are kept.")
    bootstrap = flag_setting("Resample the rows to put an interval on each edge.")
    conf = Setting(0.95, partial(check_share, ends=False), "The confidence level of each interval.")

    @reads("pruning")
    def pruning(self, read: Reader) -> Pruning:
        """The hierarchy's redundant factors."""
        fitted = self.shared.hierarchy(read)
        manual = self.session.part(Factors).manual(read, self.shared.plain_hierarchy(read))
        # Pruning takes less time than a round trip through the worker.
        return Computer(fitted)(PruningSpec(fitted.spec, self.redundancy, self.criterion, manual))

    @reads("edge_intervals")
    def edge_intervals(self, read: Reader) -> EdgeIntervals:
        """Bootstrap intervals for the hierarchy's edges, from the resamples so far."""
        fitted = self.shared.hierarchy(read)
        # Names, flips, confidence and threshold need no new draw, so they restart nothing.
        draws = EdgeIntervalsSpec(fitted.spec.plain, self.shared.n_boot, seed=self.shared.seed)
        spec = replace(draws, hierarchy=fitted.spec, conf=self.conf, threshold=self.redundancy)
        return EdgeIntervals(spec, fitted, signed_draws(read.so_far(draws).draws, fitted))

    def intervals_if_any(self, read: Reader) -> EdgeIntervals | None:
        """The intervals, if the bootstrap is switched on and has begun."""
        try:
            return self.edge_intervals(read) if self.bootstrap and self.shared.has_rows else None
        except Pending:
            return None

    def view(self, read: Reader) -> Values:
        replication = self.session.part(ReplicationPart)
        splits = replication.if_finished(read)
        weak = splits.weak(replication.replication_threshold) if splits else []
        colours, _ = self.session.part(Outcomes).colours(read)
        return self._edges_view(read) | {"hide_pruned": self.hide_pruned, "weak": weak} | colours

    def _edges_view(self, read: Reader) -> Values:
        return {"cut": self.edge_cut, "k_min": self.shared.levels(read)[0]}

    def findings(self, read: Reader, asked: bool) -> Iterator[Finding]:
        yield Finding(self.pruning(read), self.view(read))
        has_edges = self.shared.levels(read)[1] > 1
        if has_edges and (intervals := self.intervals_if_any(read)) is not None:
            yield Finding(intervals, self._edges_view(read))

    def choices(self, read: Reader) -> list[str]:
        return self.session.part(Outcomes).colours(read)[1]

    @classmethod
    def settings_for(cls, spec: Spec[Any]) -> Values | None:
        if isinstance(spec, HierarchySpec):
            return shared_settings.of_hierarchy(spec)
        if isinstance(spec, PruningSpec):
            own: Values = {"criterion": spec.criterion, "manual": spec.manual}
        elif isinstance(spec, EdgeIntervalsSpec):
            own = {"bootstrap": True, "n_boot": spec.n_boot, "conf": spec.conf, "seed": spec.seed}
        else:
            return None
        return shared_settings.of_hierarchy(spec.hierarchy) | {"redundancy": spec.threshold} | own

    def panel(self) -> "Panel":
        from factorscope.workbench.panels.hierarchy import HierarchyPanel

        return HierarchyPanel(self)
