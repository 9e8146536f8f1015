"""The settings and result of the Compare panel: pinned models."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any

from factorscope.analyses.cfa_fit import CfaSpec, as_measurement, selected_structure
from factorscope.analyses.efa import EfaSpec
from factorscope.analyses.model_comparison import Comparison, ComparisonSpec
from factorscope.analyses.options import ModelMissing
from factorscope.analyses.preparation import SampleSpec
from factorscope.analyses.result import Result
from factorscope.analyses.spec import Computer, Spec
from factorscope.analyses.vbfa_fit import Tuning, VbfaSpec
from factorscope.data.source import Source
from factorscope.errors import DataError, check_whole
from factorscope.export.findings import Finding
from factorscope.models.codes import Codes
from factorscope.models.measurement import Measurement
from factorscope.workbench.part import PanelPart, Values, action, reads
from factorscope.workbench.parts import shared_settings
from factorscope.workbench.parts.design import DesignPart, check_codes, check_tuning
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.settings import (
    Setting,
    flag_setting,
    text_setting,
)

if TYPE_CHECKING:
    from factorscope.workbench.panels.panel import Panel

FitSpec = CfaSpec | EfaSpec | VbfaSpec


@dataclass(frozen=True)
class PinnedDesign:
    """A variational model: a `VbfaSpec` without the data and their handling."""

    q: Codes
    orthogonal: bool
    bifactor: bool
    ld: bool
    qe: Codes | None
    tuning: Tuning


Pinned = str | int | PinnedDesign  # Syntax, an EFA's number of factors, or a variational model.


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


@dataclass(frozen=True)
class _Fittable(Spec[tuple[Comparison, dict[str, str]]]):
    """Compares the models that can be fitted, and says why the others cannot."""

    data: Source
    models: tuple[tuple[str, Pinned], ...]
    missing: ModelMissing
    robust: bool

    def compute(self, computer: Computer) -> tuple[Comparison, dict[str, str]]:
        fits, refused = [], {}
        for name, model in self.models:
            try:
                spec = self._spec(model)
                fit: Spec[Any] = spec
                computer(fit)
                fits.append((name, spec))
            except DataError as error:
                refused[name] = str(error)
        if refused and not fits:
            raise DataError(next(iter(refused.values())))
        return computer(ComparisonSpec(tuple(fits))), refused

    def _spec(self, model: Pinned) -> FitSpec:
        if isinstance(model, str):
            structure = as_measurement(model, list(self.data.labels))
            return CfaSpec(self.data, structure, self.missing, self.robust)
        if isinstance(model, int):
            missing = "listwise" if self.robust else self.missing
            return EfaSpec(SampleSpec(self.data, "pearson", missing), model, "ml", "none")
        return VbfaSpec(self.data, missing=self.missing, **vars(model))


class ComparePart(PanelPart):
    title = "Compare"

    models: Setting[dict[str, Pinned]] = Setting(
        {},
        _check_models,
        "Pinned models by name: syntax, or an EFA's number of factors.",
        to_json=_models_json,
    )
    selected_model = text_setting("The model whose paths and residuals are shown.")
    robust = flag_setting("Satorra-Bentler scaling, on complete rows only.")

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
            q = shared.hierarchy(read).to_q(level, design="simple")
            self._add(name or f"level {level}", Measurement.of_q(q.loc[:, q.any()]).syntax)
        elif model == "efa":
            level = shared.level(read)
            self._add(name or f"EFA {level}", level)
        elif model == "design":
            design = self.session.part(DesignPart)
            self._add(
                name or "design", selected_structure(design.vbfa(read), design.pip_threshold).syntax
            )
        else:
            as_measurement(model, list(shared.data.labels))
            self._add(name or "model", model)

    @action
    def pin_variant(self, kind: str) -> None:
        """Pin the selected model's orthogonal, one-factor, higher-order or bifactor variant."""
        if not isinstance(self.chosen, str):
            raise DataError("Select a confirmatory model to make a variant of.")
        self._add(
            kind, as_measurement(self.chosen, list(self.shared.data.labels)).variant(kind).syntax
        )

    @action
    def unpin(self) -> None:
        """Remove the selected model."""
        with self.session.together():
            self.models = {
                name: m for name, m in self.models.items() if name != self.selected_model
            }
            self.selected_model = next(iter(self.models), None)

    def _add(self, title: str, model: Pinned) -> None:
        titles = (title if i == 1 else f"{title} {i}" for i in count(1))
        name = next(name for name in titles if self.models.get(name, model) == model)
        with self.session.together():
            self.models, self.selected_model = {**self.models, name: model}, name

    def comparison_and_refusals(self, read: Reader) -> tuple[Comparison, dict[str, str]]:
        models = tuple(self.models.items())
        return read.result(
            _Fittable(self.shared.data, models, self.shared.model_missing, self.robust)
        )

    @reads("comparison")
    def comparison(self, read: Reader) -> Comparison:
        """The pinned models that can be fitted, compared."""
        return self.comparison_and_refusals(read)[0]

    def findings(self, read: Reader, asked: bool) -> Iterator[Finding]:
        if self.models:
            comparison, refused = self.comparison_and_refusals(read)
            yield Finding(comparison)
            if refused:
                raise DataError(
                    " ".join(f"{name} could not be fitted. {why}" for name, why in refused.items())
                )

    def scored(self, read: Reader) -> Result:
        fits = self.comparison(read).fits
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
