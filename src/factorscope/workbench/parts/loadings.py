"""The settings and result of the Loadings panel."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from factorscope.analyses.defaults import default_method
from factorscope.analyses.efa import Efa, EfaSpec
from factorscope.analyses.result import Result
from factorscope.analyses.spec import Spec
from factorscope.core.exploratory.rotation import ROTATE
from factorscope.export.findings import Finding
from factorscope.workbench.part import PanelPart, Values, reads
from factorscope.workbench.parts import shared_settings
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.settings import (
    choice_setting,
    share_setting,
)

if TYPE_CHECKING:
    from factorscope.workbench.panels.panel import Panel


class LoadingsPart(PanelPart):
    title = "Loadings"

    efa_rotation = choice_setting("oblimin", ROTATE, "How this level's loadings are rotated.")
    loading_cut = share_setting(
        0.3, "Loadings from this size on are bold. It changes only the picture."
    )

    @reads("efa")
    def efa(self, read: Reader) -> Efa:
        """The selected level under `efa_rotation`."""
        sample, k = self.shared.sample, self.shared.level(read)
        method = self.shared.method or default_method(read.result(sample), k)
        return read.result(EfaSpec(sample, k, method, self.efa_rotation))

    def findings(self, read: Reader, asked: bool) -> Iterator[Finding]:
        yield Finding(self.efa(read), {"cut": self.loading_cut})

    def choices(self, read: Reader) -> list[str]:
        if self.shared.method is not None:
            return []
        if self.efa(read).spec.method == "pca":
            return ["All loadings are of components; these data allow no common factors."]
        return [
            "The hierarchy is of principal components, as in its literature; the solution under"
            " Loadings is of common factors, because components overstate loadings."
        ]

    def scored(self, read: Reader) -> Result:
        return self.efa(read)

    @classmethod
    def settings_for(cls, spec: Spec[Any]) -> Values | None:
        if not isinstance(spec, EfaSpec):
            return None
        return shared_settings.of_efa(spec) | {"efa_rotation": spec.rotation}

    def panel(self) -> "Panel":
        from factorscope.workbench.panels.loadings import LoadingsPanel

        return LoadingsPanel(self)
