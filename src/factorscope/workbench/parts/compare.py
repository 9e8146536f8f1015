"""The settings and result of the Compare panel: pinned models."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING, Any

from factorscope.analyses.cfa_fit import CfaSpec, as_measurement, selected_structure
from factorscope.analyses.efa import EfaSpec
from factorscope.analyses.model_comparison import Comparison, ComparisonSpec
from factorscope.analyses.result import Result
from factorscope.analyses.spec import Spec
from factorscope.data.dataset import Dataset
from factorscope.errors import DataError, check_whole
from factorscope.export.findings import Finding
from factorscope.models.measurement import VARIANTS, Measurement
from factorscope.workbench.part import PanelPart, Values, action, reads
from factorscope.workbench.parts import shared_settings
from factorscope.workbench.parts.design import DesignPart, check_codes, check_tuning
from factorscope.workbench.parts.pinned_fits import (
    FitSpec,
    Pinned,
    PinnedDesign,
    PinnedFits,
    PinnedFitsSpec,
    on_items,
    with_poles,
)
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.settings import (
    Setting,
    flag_setting,
    text_setting,
)

if TYPE_CHECKING:
    from factorscope.workbench.panels.panel import Panel


def _check_models(name: str, value: Mapping[str, Any]) -> dict[str, Pinned]:
    models: dict[str, Pinned] = {}
    for key, model in dict(value).items():
        if isinstance(model, Mapping):
            qe = None if model["qe"] is None else check_codes(name, model["qe"])
            flags = {flag: bool(model[flag]) for flag in ("orthogonal", "bifactor", "ld")}
            tuning = check_tuning(name, model["tuning"])
            model = PinnedDesign(q=check_codes(name, model["q"]), qe=qe, tuning=tuning, **flags)
        elif not isinstance(model, str | PinnedDesign):
            model = check_whole(f"{name}[{key!r}]", model, 1)
        models[str(key)] = model
    return models


def _models_json(models: Mapping[str, Pinned]) -> Values:
    return {
        name: vars(m) | {"tuning": m.tuning.changes()} if isinstance(m, PinnedDesign) else m
        for name, m in models.items()
    }


def _pinned(spec: FitSpec) -> Pinned:
    if isinstance(spec, CfaSpec):
        return spec.model.syntax
    if isinstance(spec, EfaSpec):
        return spec.n_factors  # The rotation changes nothing that is compared.
    return PinnedDesign(spec.q, spec.orthogonal, spec.bifactor, spec.ld, spec.qe, spec.tuning)


class ComparePart(PanelPart):
    title = "Compare"

    models: Setting[dict[str, Pinned]] = Setting(
        {},
        _check_models,
        "Pinned models by name: syntax, or an EFA's number of factors.",
        to_json=_models_json,
    )
    selected_model = text_setting("The model whose tests, paths and residuals are shown.")
    robust = flag_setting(
        "Correct the tests for non-normal items (Satorra-Bentler), on complete rows only."
    )
    syntax_draft: Setting[str] = Setting(
        "", lambda _, text: str(text), "A model in lavaan syntax, kept here until you change it."
    )

    @property
    def chosen(self) -> Pinned | None:
        """The selected model."""
        return None if self.selected_model is None else self.models.get(self.selected_model)

    @action
    def pin(self, model: str, name: str = "") -> None:
        """Pin lavaan syntax, or the selected "level", that level's "efa", or the "design"."""
        shared, read = self.shared, self.session.waiting
        if model == "level":
            level = shared.level(read)
            self._add(name or f"level {level}", self._level_model(level).syntax)
        elif model == "efa":
            level = shared.level(read)
            self._add(name or f"EFA {level}", level)
        elif model == "design":
            design = self.session.part(DesignPart)
            self._add(
                name or "design", selected_structure(design.vbfa(read), design.pip_threshold).syntax
            )
        else:
            self.pin_syntax(model, name)

    def pin_syntax(self, syntax: str, name: str = "") -> None:
        as_measurement(syntax, list(self.shared.data.labels))
        self._add(name or "model", syntax)

    @action
    def pin_usual(self) -> None:
        """Pin the selected level, the variants that it has enough factors for, and its EFA."""
        level = self.shared.level(self.session.waiting)
        model, title = self._level_model(level), f"level {level}"
        usual: dict[str, Pinned] = {title: model.syntax}
        if level > 1:  # At level 1, all of them are the same model.
            for kind in VARIANTS:
                with suppress(DataError):
                    name = kind if kind == "one-factor" else f"{title} {kind}"
                    usual[name] = model.variant(kind).syntax
            usual[f"EFA {level}"] = level
        with self.session.together():
            names = [self._add(name, pinned) for name, pinned in usual.items()]
            self.selected_model = names[0]

    def _level_model(self, level: int) -> Measurement:
        tree = self.shared.hierarchy(self.session.waiting)
        q = tree.to_q(level, design="simple")
        return with_poles(q.loc[:, q.any()], tree.level_loadings(level))

    @action
    def pin_variant(self, kind: str) -> None:
        """Pin the selected model's orthogonal, one-factor, higher-order or bifactor variant."""
        if not isinstance(self.chosen, str):
            raise DataError("Select a confirmatory model to make a variant of.")
        model, _ = on_items(self.chosen, list(self.shared.data.labels), self._unticked)
        self._add(kind, model.variant(kind).syntax)

    @action
    def unpin(self) -> None:
        """Remove the selected model."""
        with self.session.together():
            self.models = {
                name: m for name, m in self.models.items() if name != self.selected_model
            }
            self.selected_model = next(iter(self.models), None)

    def _add(self, title: str, model: Pinned) -> str:
        titles = (title if i == 1 else f"{title} {i}" for i in count(1))
        name = next(name for name in titles if self.models.get(name, model) == model)
        with self.session.together():
            self.models, self.selected_model = {**self.models, name: model}, name
        return name

    @property
    def _unticked(self) -> frozenset[str]:
        original = self.shared.original
        extra = original.extra.columns if isinstance(original, Dataset) else ()
        return frozenset({*original.labels, *extra} - set(self.shared.data.labels))

    def fits(self, read: Reader) -> PinnedFits:
        shared, models = self.shared, tuple(self.models.items())
        return read.result(
            PinnedFitsSpec(shared.data, self._unticked, models, shared.model_missing, self.robust)
        )

    @reads("comparison")
    def comparison(self, read: Reader) -> Comparison:
        """The largest set of pinned models that can be compared with each other."""
        fits = self.fits(read)
        if not fits.comparisons:
            raise DataError(next(iter(fits.refused.values()), "No model is pinned in Compare."))
        return fits.comparisons[0]

    def findings(self, read: Reader, asked: bool) -> Iterator[Finding]:
        if self.models:
            fits = self.fits(read)
            yield from map(Finding, fits.comparisons)
            if refused := [f"{m} could not be fitted. {why}" for m, why in fits.refused.items()]:
                # An error stands in for the `choices`, so it carries them.
                raise DataError(" ".join([*refused, *self.choices(read)]))

    def choices(self, read: Reader) -> list[str]:
        notes = self.fits(read).notes if self.models else {}
        return [f"Model {name}: {note}" for name, note in notes.items()]

    def scored(self, read: Reader) -> Result:
        fits = (self.fits(read).holding(self.selected_model) or self.comparison(read)).fits
        return fits.get(self.selected_model or "") or next(iter(fits.values()))

    @classmethod
    def settings_for(cls, spec: Spec[Any]) -> Values | None:
        if isinstance(spec, CfaSpec):
            spec = ComparisonSpec((("model", spec),))
        if not isinstance(spec, ComparisonSpec):
            return None
        fits = dict(spec.fits)
        # Syntax picks its items from the data, and the other models take them all.
        lead = next((fit for fit in fits.values() if not isinstance(fit, CfaSpec)), spec)
        own = {
            "models": {name: _pinned(fit) for name, fit in fits.items()},
            "selected_model": next(iter(fits)),
            "robust": any(isinstance(fit, CfaSpec) and fit.robust for fit in fits.values()),
        }
        return shared_settings.of_sample(lead.sample) | own

    def panel(self) -> "Panel":
        from factorscope.workbench.panels.compare import ComparePanel

        return ComparePanel(self)
