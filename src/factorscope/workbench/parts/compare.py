"""The settings and result of the Compare panel: pinned models."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING, Any

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.cfa_estimators import NAMES, robust_estimator
from factorscope.analyses.cfa_fit import CfaSpec, as_measurement, selected_structure
from factorscope.analyses.efa import Efa, EfaSpec
from factorscope.analyses.model_comparison import Comparison, ComparisonSpec
from factorscope.analyses.options import Estimator
from factorscope.analyses.result import Result
from factorscope.analyses.spec import Spec
from factorscope.analyses.vbfa import Vbfa
from factorscope.data.dataset import Dataset
from factorscope.errors import DataError, check_choice, check_whole
from factorscope.export.findings import Finding
from factorscope.models.measurement import VARIANTS, Measurement
from factorscope.models.syntax import Parameter
from factorscope.workbench.part import PanelPart, Values, action, reads, writes
from factorscope.workbench.parts import shared_settings
from factorscope.workbench.parts.design import DesignPart, check_codes, check_tuning
from factorscope.workbench.parts.pinned_fits import (
    AutomaticEstimator,
    FitSpec,
    Pinned,
    PinnedDesign,
    PinnedFits,
    PinnedFitsSpec,
    covariates_of,
    on_items,
    with_freed,
    with_poles,
)
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.settings import (
    Setting,
    check_flag,
    text_setting,
)

if TYPE_CHECKING:
    from factorscope.workbench.panels.panel import Panel


def _check_estimator(name: str, value: Any) -> Any:
    check_choice(name, value, ["auto", *NAMES])
    return None if value == "auto" else value


def _estimator_of(spec: FitSpec) -> str | None:
    if isinstance(spec, EfaSpec):
        return "wlsmv" if spec.method == "wlsmv" else "ml"
    return spec.estimator if isinstance(spec, CfaSpec) else None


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
    estimator: Setting[Estimator | None] = Setting(
        None,
        _check_estimator,
        "ML assumes normal items. MLM (complete rows) and MLR (all rows) correct for non-normal"
        " ones. WLSMV treats answers as ordered steps, and is automatic for up to four categories.",
    )
    syntax_draft: Setting[str] = Setting(
        "", lambda _, text: str(text), "A model in lavaan syntax, kept here until you change it."
    )

    @property
    def chosen(self) -> Pinned | None:
        """The selected model."""
        return None if self.selected_model is None else self.models.get(self.selected_model)

    def automatic(self, *further: str) -> tuple[Estimator, str]:
        """The estimator that the data and the models call for, and why if that is not plain."""
        shared, models = self.shared, (*self.models.values(), *further)
        return self.session.runner.cache(
            AutomaticEstimator(shared.data, self.unticked, models, shared.sample.missing)
        )

    @reads("estimator")
    def estimator_in_force(self, read: Reader) -> Estimator:
        return self.estimator or self.automatic()[0]

    @reads("robust")
    def robust(self, read: Reader) -> bool:
        """Whether ML is corrected for non-normal items."""
        return self.estimator in ("mlm", "mlr")

    @writes("robust")
    def _set_robust(self, flag: object) -> None:
        corrected = robust_estimator("ml", self.shared.missing)
        self.estimator = corrected if check_flag("robust", flag) else "ml"

    @action
    def pin(self, model: str | Cfa | Efa | Vbfa, name: str = "") -> None:
        """Pin a fit, lavaan syntax, the selected "level", that level's "efa", or the "design".

        A fit's model is fitted again to the workbench's data. The first brings its estimator.
        """
        shared, read = self.shared, self.session.waiting
        if isinstance(model, Cfa | Efa | Vbfa):
            self._pin_fit(model, name)
        elif not isinstance(model, str):
            raise DataError(f"Pin a fit or lavaan syntax; got {type(model).__name__}.")
        elif model == "level":
            level = shared.level(read)
            self._add(name or f"level {level}", self.level_model(level, read).syntax)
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
        data = self.shared.data
        as_measurement(syntax, list(data.labels), covariates=covariates_of(data))
        self._add(name or "model", syntax)

    def _pin_fit(self, fit: Cfa | Efa | Vbfa, name: str) -> None:
        model, is_first = _pinned(fit.spec), not self.models
        own = _estimator_of(fit.spec)
        with self.session.together():
            if isinstance(model, str):
                self.pin_syntax(model, name)
            else:
                self._add(name or (f"EFA {model}" if isinstance(model, int) else "design"), model)
            if is_first and self.estimator is None and own not in (None, self.automatic()[0]):
                self.estimator = own

    def pin_freed(self, parameter: Parameter) -> None:
        """Pin the selected model with one more parameter estimated."""
        self._add(
            f"{self.selected_model} + {parameter}", with_freed(self._written(), parameter).syntax
        )

    def _written(self) -> Measurement:
        if not isinstance(self.chosen, str):
            raise DataError("Select a confirmatory model to make a variant of.")
        return on_items(self.chosen, self.shared.data, self.unticked)[0]

    @action
    def pin_usual(self) -> None:
        """Pin the selected level, the variants that it has enough factors for, and its EFA."""
        level = self.shared.level(self.session.waiting)
        model, title = self.level_model(level, self.session.waiting), f"level {level}"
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

    def outdated(self, read: Reader) -> list[str]:
        """The pinned levels whose names, signs or items are not those of the tree."""
        levels = {f"level {k}": k for k in range(1, self.shared.levels(read)[1] + 1)}
        return [
            name
            for name, model in self.models.items()
            if name in levels and model != self.level_model(levels[name], read).syntax
        ]

    def level_model(self, level: int, read: Reader) -> Measurement:
        """The level's model: each item on its main factor, with the tree's names and signs."""
        tree = self.shared.hierarchy(read)
        q = tree.to_q(level, design="simple")
        return with_poles(q.loc[:, q.any()], tree.level_loadings(level))

    @action
    def pin_variant(self, kind: str) -> None:
        """Pin the selected model's orthogonal, one-factor, higher-order or bifactor variant."""
        self._add(kind, self._written().variant(kind).syntax)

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
    def unticked(self) -> frozenset[str]:
        """The columns of the data that are not among the items."""
        original = self.shared.original
        extra = original.extra.columns if isinstance(original, Dataset) else ()
        return frozenset({*original.labels, *extra} - set(self.shared.data.labels))

    def fits(self, read: Reader) -> PinnedFits:
        shared, models = self.shared, tuple(self.models.items())
        missing, estimator = shared.sample.missing, self.estimator_in_force(read)
        return read.result(PinnedFitsSpec(shared.data, self.unticked, models, missing, estimator))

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
        if not self.models:
            return []
        notes = [f"Model {name}: {note}" for name, note in self.fits(read).notes.items()]
        return [*self.estimator_reasons(), *notes]

    def estimator_reasons(self) -> list[str]:
        reason = "" if self.estimator else self.automatic()[1]
        return [reason] if reason else []

    def scored(self, read: Reader) -> Result:
        fits = (self.fits(read).holding(self.selected_model) or self.comparison(read)).fits
        return fits.get(self.selected_model or "") or next(iter(fits.values()))

    @classmethod
    def settings_for(cls, spec: Spec[Any]) -> Values | None:
        if isinstance(spec, CfaSpec) and spec.by is None:
            spec = ComparisonSpec((("model", spec),))
        if not isinstance(spec, ComparisonSpec):
            return None
        fits = dict(spec.fits)
        if any(isinstance(fit, CfaSpec) and fit.by is not None for fit in fits.values()):
            raise DataError("Compare fits one group. Explore one of these fits, to open Groups.")
        # Syntax picks its items from the data, and the other models take them all.
        lead = next((fit for fit in fits.values() if not isinstance(fit, CfaSpec)), spec)
        # An exploratory fit takes on the correction of the confirmatory ones.
        deciding = min(fits.values(), key=lambda fit: not isinstance(fit, CfaSpec))
        own = {
            "models": {name: _pinned(fit) for name, fit in fits.items()},
            "selected_model": next(iter(fits)),
            "estimator": _estimator_of(deciding),
        }
        return shared_settings.of_sample(lead.sample) | own

    def panel(self) -> "Panel":
        from factorscope.workbench.panels.compare import ComparePanel

        return ComparePanel(self)
