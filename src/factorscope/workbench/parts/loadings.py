"""The settings and result of the Loadings panel."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from factorscope.analyses.defaults import default_method
from factorscope.analyses.efa import Efa, EfaSpec
from factorscope.analyses.result import Result
from factorscope.analyses.spec import Computer, Spec
from factorscope.core.exploratory.rotation import ROTATE
from factorscope.errors import DataError
from factorscope.export.findings import Finding
from factorscope.workbench.following import like_the_tree
from factorscope.workbench.part import PanelPart, Values, reads
from factorscope.workbench.parts import shared_settings
from factorscope.workbench.parts.factors import Factors
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.settings import (
    Setting,
    choice_setting,
    flag_setting,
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
    own_order = flag_setting("Keep F1, F2, ... as fitted, until the tree has a name or a flip.")
    explored_efa: Setting[EfaSpec | None] = Setting(
        None, lambda _, spec: spec, "The solution that was opened, with its labels.", stored=False
    )

    @reads("efa")
    def efa(self, read: Reader) -> Efa:
        """The selected level under `efa_rotation`, with the tree's names, order and signs."""
        sample, k = self.shared.sample, self.shared.level(read)
        method = self.shared.method or default_method(read.result(sample), k)
        fitted = read.result(EfaSpec(sample, k, method, self.efa_rotation))
        return Computer(fitted)(self._arrangement(fitted, read))

    def _arrangement(self, fitted: Efa, read: Reader) -> EfaSpec:
        if self.own_order and not self.session.part(Factors).marks:
            explored = self.explored_efa
            return explored if explored and explored.plain == fitted.spec else fitted.spec
        try:
            return like_the_tree(fitted, self.shared.hierarchy(read))
        except DataError:  # The Hierarchy panel says why there is no tree.
            return fitted.spec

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
        own = {"efa_rotation": spec.rotation, "own_order": True, "explored_efa": spec}
        return shared_settings.of_efa(spec) | own

    def panel(self) -> "Panel":
        from factorscope.workbench.panels.loadings import LoadingsPanel

        return LoadingsPanel(self)
