"""The settings and results of the Replication panel."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from factorscope.analyses.defaults import levels_to_check
from factorscope.analyses.hierarchy import MAX_LEVELS
from factorscope.analyses.replication import Comparability, ComparabilitySpec
from factorscope.analyses.spec import Spec
from factorscope.errors import DataError
from factorscope.export.findings import Finding
from factorscope.workbench.part import PanelPart, Values, reads
from factorscope.workbench.parts import shared_settings
from factorscope.workbench.parts.retention import RetentionPart
from factorscope.workbench.runtime.readers import Pending, Reader
from factorscope.workbench.settings import (
    count_setting,
    share_setting,
    text_setting,
)

if TYPE_CHECKING:
    from factorscope.workbench.panels.panel import Panel


class ReplicationPart(PanelPart):
    title = "Replication"

    n_splits = count_setting(200, "Random halvings of the rows; more steady the replication check.")
    by = text_setting("Compare the groups of a column instead of random halves.")
    replication_threshold = share_setting(
        0.9, "A factor replicates if its halves correlate this much."
    )

    def spec(self, read: Reader) -> ComparabilitySpec:
        """Without names. Unless the user set a depth, it looks past the recommendation."""
        shared = self.shared
        deepest = shared.k_range[1] if shared.k_range else shared.k_max
        if deepest is None:
            found = self.session.part(RetentionPart).recommendation(read)
            deepest = levels_to_check(
                found.sample, found.n_factors, shared.frame.method, MAX_LEVELS
            )
        return ComparabilitySpec(shared.tree_spec(deepest), self.n_splits, self.by, shared.seed)

    @reads("comparability")
    def comparability(self, read: Reader) -> Comparability:
        """How well each factor replicates, over the splits so far."""
        splits = read.so_far(self.spec(read))
        named = self.shared.named(splits.hierarchy, read)
        if named is splits.hierarchy:
            return splits
        return replace(splits, spec=replace(splits.spec, hierarchy=named.spec), hierarchy=named)

    def if_finished(self, read: Reader) -> Comparability | None:
        """The complete result without names, for views that can do without it."""
        if not self.shared.has_rows:
            return None
        try:
            return read.for_extras.result(self.spec(read.for_extras))
        except (Pending, DataError):  # This panel says what is wrong.
            return None

    def view(self, read: Reader) -> Values:
        return {"threshold": self.replication_threshold, "k_min": self.shared.levels(read)[0]}

    def findings(self, read: Reader, asked: bool) -> Iterator[Finding]:
        if self.shared.has_rows:
            yield Finding(self.comparability(read), self.view(read))

    def data_changed(self, same_items: bool) -> None:
        self.by = self.shared.column_or_none(self.by)

    @classmethod
    def settings_for(cls, spec: Spec[Any]) -> Values | None:
        if not isinstance(spec, ComparabilitySpec):
            return None
        own = {"n_splits": spec.n_splits, "by": spec.by, "seed": spec.seed}
        return shared_settings.of_hierarchy(spec.hierarchy) | own

    def panel(self) -> "Panel":
        from factorscope.workbench.panels.replication import ReplicationPanel

        return ReplicationPanel(self)
