"""The settings and results of the How many panel."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from factorscope.analyses.recommendation import Recommendation
from factorscope.analyses.retention import Retention
from factorscope.analyses.retention_fit import (
    ALL_CRITERIA,
    FEWEST_SHOWN,
    RetentionSpec,
    check_criteria,
)
from factorscope.analyses.retention_profile import ComparisonProfile, ProfileSpec
from factorscope.analyses.spec import Spec
from factorscope.errors import check_choice, check_share, check_whole
from factorscope.export.findings import Finding
from factorscope.workbench.part import PanelPart, Values, reads
from factorscope.workbench.parts import shared_settings
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.settings import (
    Setting,
    count_setting,
    depth_setting,
)

if TYPE_CHECKING:
    from factorscope.workbench.panels.panel import Panel

_PROFILE_OPTIONS = ("n_samples", "n_pop", "alpha")


def _check_profile_design(name: str, value: Mapping[str, Any]) -> Values:
    design = dict(value)
    for option, given in design.items():
        check_choice(f"Each key of {name}", option, _PROFILE_OPTIONS)
        if option != "alpha":
            design[option] = check_whole(option, given, 1)
        elif given is not None:
            design[option] = check_share(option, given, ends=False)
    return design


class RetentionPart(PanelPart):
    title = "How many"

    criteria = Setting(ALL_CRITERIA, check_criteria, "The criteria to compute.")
    retention_k = depth_setting("The most factors that the criteria consider.")
    n_iter = count_setting(500, "How many random data sets parallel analysis compares with.")
    profile_design: Setting[Values | None] = Setting(
        None, _check_profile_design, "Show comparison data alone, with these options."
    )

    @property
    def spec(self) -> RetentionSpec:
        shared = self.shared
        return RetentionSpec(
            shared.sample, self.retention_k, self.criteria, self.n_iter, shared.seed
        )

    @property
    def profile_spec(self) -> ProfileSpec:
        k_max = self.retention_k or ProfileSpec.k_max
        return ProfileSpec(
            self.shared.data, k_max, seed=self.shared.seed, **self.profile_design or {}
        )

    @reads("retention")
    def retention(self, read: Reader) -> Retention:
        """What the chosen criteria suggest, as far as they have come."""
        return read.so_far(self.spec)

    @reads("comparison_data")
    def profile(self, read: Reader) -> ComparisonProfile:
        """The comparison-data profile under `profile_design`, as far as it has come."""
        return read.so_far(self.profile_spec)

    @reads("recommendation")
    def recommendation(self, read: Reader) -> Recommendation:
        """How many factors to keep, and why not more."""
        return read.result(self.spec.recommendation)

    @reads("retention_k")
    def limit(self, read: Reader) -> int:
        """The most factors considered."""
        if self.profile_design is not None:
            return self.profile_spec.k_max
        if self.retention_k:
            return self.retention_k
        found = read.outcome(self.spec.recommendation).value
        return found.limit if found else FEWEST_SHOWN

    def findings(self, read: Reader, asked: bool) -> Iterator[Finding]:
        yield Finding(self.retention(read) if self.profile_design is None else self.profile(read))

    @classmethod
    def settings_for(cls, spec: Spec[Any]) -> Values | None:
        if isinstance(spec, RetentionSpec):
            own: Values = {"criteria": spec.criteria, "n_iter": spec.n_iter}
        elif isinstance(spec, ProfileSpec):
            own = {"profile_design": {name: getattr(spec, name) for name in _PROFILE_OPTIONS}}
        else:
            return None
        common = {"retention_k": spec.k_max, "seed": spec.seed}
        return shared_settings.of_sample(spec.sample) | common | own

    def panel(self) -> "Panel":
        from factorscope.workbench.panels.retention import RetentionPanel

        return RetentionPanel(self)
