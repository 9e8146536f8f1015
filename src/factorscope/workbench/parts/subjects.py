"""The settings and result of the Subjects panel."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from factorscope.analyses.efa import EfaSpec
from factorscope.analyses.hierarchy import HierarchySpec
from factorscope.analyses.result import Result
from factorscope.analyses.spec import Spec
from factorscope.analyses.stability import Stability
from factorscope.analyses.stability_fit import StabilitySpec
from factorscope.core.exploratory.matching import congruence
from factorscope.core.exploratory.rotation import ROTATE
from factorscope.data.dataset import Dataset
from factorscope.errors import DataError, check_choice
from factorscope.export.findings import Finding
from factorscope.workbench.part import PanelPart, Values, reads, writes
from factorscope.workbench.parts import shared_settings
from factorscope.workbench.parts.ungrouped import Regrouped, RegroupedSpec
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.settings import (
    Setting,
    choice_setting,
    share_setting,
    text_setting,
)

if TYPE_CHECKING:
    from factorscope.workbench.panels.panel import Panel

Anchors = tuple[Hashable, ...] | Dataset
_SAME_NAME = ("n_boot", "cluster", "strata", "anchors", "min_congruence", "margin", "seed")


def _check_anchors(name: str, value: Iterable[Hashable] | Dataset) -> Anchors:
    return value if isinstance(value, Dataset) else tuple(value)


class SubjectsPart(PanelPart):
    title = "Subjects"

    top_share = share_setting(
        0.1, "The share of subjects that counts as the top. Nothing is refitted."
    )
    cluster = text_setting("Resample the groups of this column whole.")
    strata = text_setting("Resample within the groups of this column.")
    ungrouped = choice_setting(
        "keep",
        ("keep", "drop"),
        "Rows with no cluster or stratum. Kept, each is its own cluster; all form a stratum.",
    )
    found_subjects: Setting[tuple[Hashable, ...]] = Setting(
        (), lambda _, ids: tuple(ids), "The subjects that are marked in every view.", stored=False
    )
    subjects: Setting[tuple[Hashable, ...]] = Setting(
        (), lambda _, ids: tuple(ids), "The subjects shown in detail.", stored=False
    )
    anchors: Setting[Anchors | None] = Setting(
        None, _check_anchors, "The subjects to score; None scores all.", stored=False
    )
    stability_rotation = choice_setting(
        None, ROTATE, "Score an EFA with this rotation instead of the tree's level."
    )
    min_congruence = share_setting(0.85, "A resample's factor counts from this congruence on.")
    margin = share_setting(0.1, "How far a match must be ahead of the next best.")

    def _reference(self, read: Reader) -> EfaSpec | HierarchySpec:
        shared, level = self.shared, self.shared.level(read)
        if self.stability_rotation is None:
            return shared.hierarchy(read).down_to(level).spec
        return EfaSpec(shared.sample, level, shared.frame.method, self.stability_rotation)

    @reads("stability")
    def stability(self, read: Reader) -> Stability:
        """Score stability at the selected level, from the resamples so far."""
        reference, cluster, strata = self._reference(read), self.cluster, self.strata
        if (groups := self.regrouped(read)) and groups.note:
            whole, cluster, strata = reference, groups.cluster, groups.strata
            reference = replace(whole, sample=replace(whole.sample, data=groups.data))
            if self.ungrouped == "drop":
                self._check_same_factors(whole, reference, read)
        spec = StabilitySpec(
            reference,
            n_boot=self.shared.n_boot,
            cluster=cluster,
            strata=strata,
            anchors=self.anchors,
            min_congruence=self.min_congruence,
            margin=self.margin,
            seed=self.shared.seed,
        )
        return read.so_far(spec)

    def regrouped(self, read: Reader) -> Regrouped | None:
        """The data and their groups, once the rows without a group have been dealt with."""
        data = self.shared.data
        if not isinstance(data, Dataset) or not (self.cluster or self.strata):
            return None
        return read.result(RegroupedSpec(data, self.cluster, self.strata, self.ungrouped == "drop"))

    def _check_same_factors(self, whole: Spec[Any], fewer: Spec[Any], read: Reader) -> None:
        """On fewer rows, factors can change places or poles, and a name would then mislead."""
        k = self.shared.level(read)
        before, after = (read.result(spec).loadings.to_numpy()[:, -k:] for spec in (whole, fewer))
        if congruence(before, after).diagonal().min() < self.min_congruence:
            raise DataError(
                "Without the rows that have no cluster or stratum, this level's factors change or"
                ' swap places. Set Blank rows to "keep", or choose a shallower level.'
            )

    def factor_titles(self, read: Reader) -> dict[str, str]:
        """The factors on offer."""
        if self.stability_rotation is None:
            return self.shared.factor_titles(read)
        return {f"F{j}": f"F{j}" for j in range(1, self.shared.level(read) + 1)}

    @reads("subject_factor")
    def factor(self, read: Reader) -> str:
        """The factor whose subjects are shown. It follows the selection in the hierarchy."""
        prefix = f"m{self.shared.level(read)}f"
        selected = self.shared.selected or ""
        number = selected.removeprefix(prefix) if selected.startswith(prefix) else "1"
        return f"{prefix}{number}" if self.stability_rotation is None else f"F{number}"

    @writes("subject_factor")
    def _select(self, factor: str) -> None:
        if self.stability_rotation is not None:
            read = self.session.waiting
            check_choice("subject_factor", factor, self.factor_titles(read))
            factor = f"m{self.shared.level(read)}f{factor.removeprefix('F')}"
        self.shared.selected = factor

    def findings(self, read: Reader, asked: bool) -> Iterator[Finding]:
        if asked or self.is_changed:
            result, factor = self.stability(read), self.factor(read)
            if not result.followed[factor]:
                raise DataError(f"{result.verdict(factor)}.")
            yield Finding(result, {"top": self.top_share, "factor": factor, "view": "overview"})

    def choices(self, read: Reader) -> list[str]:
        groups = self.regrouped(read)
        return (
            [f"In the resamples of subjects' scores: {groups.note}"]
            if groups and groups.note
            else []
        )

    def scored(self, read: Reader) -> Result:
        reference: Spec[Any] = self._reference(read)
        return read.result(reference)

    def data_changed(self, same_items: bool) -> None:
        self.cluster = self.shared.column_or_none(self.cluster)
        self.strata = self.shared.column_or_none(self.strata)
        if not same_items:
            self.anchors = None

    @classmethod
    def settings_for(cls, spec: Spec[Any]) -> Values | None:
        if not isinstance(spec, StabilitySpec):
            return None
        own, reference = {name: getattr(spec, name) for name in _SAME_NAME}, spec.reference
        if isinstance(reference, HierarchySpec):
            return shared_settings.of_hierarchy(reference) | own
        return shared_settings.of_efa(reference) | {"stability_rotation": reference.rotation} | own

    def panel(self) -> "Panel":
        from factorscope.workbench.panels.subjects import SubjectsPanel

        return SubjectsPanel(self)
