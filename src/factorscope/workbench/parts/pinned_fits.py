"""Fit the pinned models, and compare those that can be compared."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.cfa_estimators import MISSING, has_few_categories, wlsmv_obstacle
from factorscope.analyses.cfa_fit import CfaSpec
from factorscope.analyses.defaults import POLYCHORIC_REASON
from factorscope.analyses.efa import EfaSpec
from factorscope.analyses.model_comparison import Comparison, ComparisonSpec
from factorscope.analyses.options import Estimator, Missing, ModelMissing
from factorscope.analyses.preparation import SampleSpec
from factorscope.analyses.spec import Computer, Spec
from factorscope.analyses.vbfa_fit import Tuning, VbfaSpec
from factorscope.data.dataset import Dataset
from factorscope.data.source import Source
from factorscope.errors import DataError, listing, plural
from factorscope.models.codes import Codes
from factorscope.models.measurement import Measurement
from factorscope.models.syntax import Parameter, parse, read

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


@dataclass(frozen=True)
class PinnedFits:
    """Each fitted model is in one comparison, if need be alone. The largest comes first."""

    comparisons: list[Comparison]
    notes: dict[str, str]  # By fitted model: how it differs from what was pinned, or from the rest.
    refused: dict[str, str]  # By model: why it has no fit.

    def holding(self, name: str | None) -> Comparison | None:
        return next((c for c in self.comparisons if name in c.fits), None)


@dataclass(frozen=True)
class PinnedFitsSpec(Spec[PinnedFits]):
    data: Source
    unticked: frozenset[str]  # Columns of the data that are not among the items.
    models: tuple[tuple[str, Pinned], ...]
    missing: Missing
    estimator: Estimator

    def compute(self, computer: Computer) -> PinnedFits:
        alike: dict[object, list[tuple[str, FitSpec]]] = {}
        notes: dict[str, list[str]] = {name: [] for name, _ in self.models}
        refused = {}
        for name, model in self.models:
            try:
                spec, dropped = self._spec(model)
                fit: Spec[Any] = spec
                items = frozenset(computer(fit).sample.items)
            except DataError as error:
                refused[name] = str(error)
                continue
            covariates = frozenset(spec.model.covariates if isinstance(spec, CfaSpec) else ())
            alike.setdefault((isinstance(spec, VbfaSpec), items, covariates), []).append(
                (name, spec)
            )
            if dropped:
                notes[name].append(f"Fitted without {listing(dropped, 5)} (unticked in Data).")
        comparisons: list[Comparison] = []
        for fits in alike.values():
            try:
                comparisons.append(computer(ComparisonSpec(tuple(fits))))
            except DataError:
                comparisons += _one_by_one(fits, computer, refused)
        comparisons.sort(key=lambda comparison: -len(comparison.fits))
        for comparison in comparisons[1:]:
            for name in comparison.fits:
                notes[name].append(_why_apart(comparison, comparisons[0]))
        joined = {name: " ".join(texts) for name, texts in notes.items() if texts}
        return PinnedFits(comparisons, joined, refused)

    def _spec(self, model: Pinned) -> tuple[FitSpec, list[str]]:
        if isinstance(model, PinnedDesign):
            likelihood: ModelMissing = "listwise" if self.missing == "listwise" else "fiml"
            return VbfaSpec(self.data, missing=likelihood, **vars(model)), []
        is_ordinal = self.estimator == "wlsmv"
        missing = missing_for(self.estimator, self.missing)
        if isinstance(model, str):
            structure, dropped = on_items(model, self.data, self.unticked)
            return CfaSpec(self.data, structure, missing, self.estimator), dropped
        sample = SampleSpec(self.data, "polychoric" if is_ordinal else "pearson", missing)
        return EfaSpec(sample, model, "wlsmv" if is_ordinal else "ml", "none"), []


@dataclass(frozen=True)
class AutomaticEstimator(Spec[tuple[Estimator, str]]):
    """One estimator for all the pinned models, so that they can be compared, and the reason."""

    data: Source
    unticked: frozenset[str]
    models: tuple[Pinned, ...]
    missing: Missing

    def compute(self, computer: Computer) -> tuple[Estimator, str]:
        written = []
        for model in self.models:
            if isinstance(model, str):
                with suppress(DataError):  # The model's row in the table says what is wrong.
                    written.append(on_items(model, self.data, self.unticked)[0])
        checked = list(written)
        if not written or any(isinstance(model, int) for model in self.models):
            checked.append(Measurement(tuple(self.data.labels), (), ()))  # An EFA takes all items.
        if not all(model.items and has_few_categories(self.data, model) for model in checked):
            return "ml", ""
        if self.missing == "fiml":
            return "ml", "Models are fitted by ML, because FIML needs a likelihood."
        if obstacle := next(filter(None, map(wlsmv_obstacle, written)), None):
            return "ml", f"Models are fitted by ML, because WLSMV cannot fit {obstacle}."
        return "wlsmv", f"Models are fitted by WLSMV, because {POLYCHORIC_REASON}."


def missing_for(estimator: Estimator, missing: Missing) -> ModelMissing:
    """Return what the shared treatment of missing answers means to an estimator."""
    if estimator == "wlsmv" and missing == "fiml":
        raise DataError("WLSMV has no FIML. Set Missing to pairwise under Settings.")
    return missing if missing == "listwise" else MISSING[estimator][0]


def _one_by_one(
    fits: list[tuple[str, FitSpec]], computer: Computer, refused: dict[str, str]
) -> list[Comparison]:
    """Compare as many as can be, and add to `refused` why each of the others cannot join."""
    kept: list[Comparison] = []
    for name, spec in fits:
        earlier = kept[0].spec.fits if kept else ()
        try:
            kept = [computer(ComparisonSpec((*earlier, (name, spec))))]
        except DataError as error:
            refused[name] = str(error)
    return kept


def _why_apart(own: Comparison, main: Comparison) -> str:
    (_, fit), (lead, other) = (next(iter(c.fits.items())) for c in (own, main))
    if type(fit) is not type(other):
        why = "variational fits are compared only with each other"
    elif (
        isinstance(fit, Cfa)
        and isinstance(other, Cfa)
        and (unshared := sorted({*fit.model.covariates} ^ {*other.model.covariates}))
    ):
        why = f"only one has {listing(unshared, 4)}. To test a covariate, fix its effect with 0*"
    elif len(lacking := other.sample.items.difference(fit.sample.items, sort=False)):
        why = f"it lacks {plural(len(lacking), 'item')} ({listing(lacking, 4)})"
    else:
        extra = fit.sample.items.difference(other.sample.items, sort=False)
        why = f"it also has {listing(extra, 4)}"
    return f"Not compared with {lead}: {why}."


def covariates_of(data: Source) -> list[str]:
    """Return the columns beside the items, which may stand on the right of a regression."""
    return [str(name) for name in data.extra.columns] if isinstance(data, Dataset) else []


def on_items(syntax: str, data: Source, unticked: frozenset[str]) -> tuple[Measurement, list[str]]:
    """Return a model without the unticked items, and those of them that it names."""
    written = [parameter for _, parameter in read(syntax)]
    factors = dict.fromkeys(p.lhs for p in written if p.op == "=~")
    items, others = list(data.labels), covariates_of(data)
    indicators = {p.rhs for p in written if p.op == "=~"}
    predictors = {p.rhs for p in written if p.op == "~"}.intersection(others) - indicators
    mentioned = dict.fromkeys(name for p in written for name in (p.lhs, p.rhs))
    dropped = [name for name in mentioned if name in unticked - predictors - factors.keys()]
    named = parse(syntax, [*items, *dropped], [name for name in others if name not in dropped])
    kept = [p for p in named if not {p.lhs, p.rhs} & set(dropped)]
    measured = {p.lhs for p in kept if p.op == "=~"}
    if empty := [factor for factor in factors if factor not in measured]:
        raise DataError(f"All items of {listing(empty)} are unticked in Data.")
    return Measurement.of(kept, items), dropped


def with_freed(model: Measurement, freed: Parameter) -> Measurement:
    """Return the model with one more parameter estimated. A loading joins its factor's line."""
    parameters = list(model.parameters)
    cells = [p.cell for p in parameters]
    if freed.cell in cells:
        parameters[cells.index(freed.cell)] = freed
    else:
        beside = [i for i, p in enumerate(parameters) if (p.lhs, p.op) == (freed.lhs, freed.op)]
        parameters.insert(beside[-1] + 1 if beside else len(parameters), freed)
    return replace(model, parameters=tuple(parameters))


def with_poles(q: pd.DataFrame, loadings: pd.DataFrame) -> Measurement:
    """Return Q's model, written so that each factor points the way that it does in `loadings`.

    A fit makes a factor's first loading positive, so an item that loads positively goes first.
    Where there is none, the strongest item is a marker at -1, which changes no fit.
    """
    model = Measurement.of_q(q)
    paths = []
    for factor in model.factors:
        own = loadings.loc[q.index[q[factor] == 1], factor]
        if own.max() > 0:
            first = Parameter(factor, "=~", own.index[own > 0][0])
        else:
            first = Parameter(factor, "=~", own.index[own.argmin()], -1.0)
        paths += [first, *(Parameter(factor, "=~", i) for i in own.index if i != first.rhs)]
    loose = [Parameter(item, "~~", item) for item in q.index[~q.any(axis=1)]]
    return Measurement.of(paths + loose, model.items)
