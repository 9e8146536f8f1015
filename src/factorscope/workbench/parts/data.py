"""The Data panel's result: the items before any factoring."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from factorscope.analyses.item_check import ItemCheck, ItemCheckSpec
from factorscope.analyses.spec import Spec
from factorscope.export.findings import Finding
from factorscope.workbench.part import PanelPart, Values, reads
from factorscope.workbench.parts import shared_settings
from factorscope.workbench.runtime.readers import Reader

if TYPE_CHECKING:
    from factorscope.workbench.panels.panel import Panel


class DataPart(PanelPart):
    title = "Data"

    @reads("item_check")
    def item_check(self, read: Reader) -> ItemCheck:
        """Distributions, missingness and KMO."""
        return read.result(ItemCheckSpec(self.shared.sample))

    def findings(self, read: Reader, asked: bool) -> Iterator[Finding]:
        yield Finding(self.item_check(read))

    @classmethod
    def settings_for(cls, spec: Spec[Any]) -> Values | None:
        return shared_settings.of_sample(spec.sample) if isinstance(spec, ItemCheckSpec) else None

    def panel(self) -> "Panel":
        from factorscope.workbench.panels.data import DataPanel

        return DataPanel(self)
