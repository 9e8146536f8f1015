"""The settings and result of the Loadings panel."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from factorscope.analyses.defaults import default_method
from factorscope.analyses.efa import Efa, EfaSpec
from factorscope.analyses.result import Result
from factorscope.analyses.sample import EFA_METHODS
from factorscope.analyses.spec import Computer, Spec
from factorscope.core.exploratory.rotation import ROTATE
from factorscope.errors import DataError
from factorscope.export.findings import Finding
from factorscope.models.codes import Codes
from factorscope.workbench.following import like_the_tree
from factorscope.workbench.part import PanelPart, Values, reads
from factorscope.workbench.parts import shared_settings
from factorscope.workbench.parts.design import DesignPart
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

    efa_method = choice_setting(
        None,
        EFA_METHODS,
        "How the factors are extracted. ML and WLSMV (for ordered answers) give standard errors."
        " Automatic follows the Method under Settings.",
    )
    efa_rotation = choice_setting(
        "oblimin",
        [*ROTATE, "target"],
        "How this level's loadings are rotated. The target is the Q grid of the Design panel.",
    )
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
        target = None
        if self.efa_rotation == "target":
            target = Codes.of(self.session.part(DesignPart).q(read))
        sample, k = self.shared.sample, len(target.columns) if target else self.shared.level(read)
        method = self.efa_method or self.shared.method or default_method(read.result(sample), k)
        if method == "wlsmv":
            sample = replace(sample, cor="polychoric")
        elif self.efa_method == "ml" and self.shared.cor is None:
            sample = replace(sample, cor="pearson")  # The likelihood is that of these.
        fitted = read.result(EfaSpec(sample, k, method, self.efa_rotation, target))
        return Computer(fitted)(self._arrangement(fitted, read))

    def _arrangement(self, fitted: Efa, read: Reader) -> EfaSpec:
        if self.own_order and not self.session.part(Factors).marks:
            explored = self.explored_efa
            return explored if explored and explored.plain == fitted.spec else fitted.spec
        try:
            hierarchy = self.shared.hierarchy(read)
            if len(fitted.factors) > hierarchy.k_max:
                return fitted.spec
            arranged = like_the_tree(fitted, hierarchy)
        except DataError:  # The Hierarchy panel says why there is no tree.
            return fitted.spec
        # A target names and orders its own factors.
        return replace(fitted.spec, flip=arranged.flip) if fitted.spec.target else arranged

    def findings(self, read: Reader, asked: bool) -> Iterator[Finding]:
        yield Finding(self.efa(read), {"cut": self.loading_cut})

    def choices(self, read: Reader) -> list[str]:
        if self.efa_method or self.shared.method:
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
        own: Values = {"efa_rotation": spec.rotation, "own_order": True, "explored_efa": spec}
        if spec.method == "wlsmv":  # The tree has no such method.
            own |= {"method": None, "efa_method": spec.method}
        if spec.target:
            own["q_codes"] = spec.target
        return shared_settings.of_efa(spec) | own

    def panel(self) -> "Panel":
        from factorscope.workbench.panels.loadings import LoadingsPanel

        return LoadingsPanel(self)
