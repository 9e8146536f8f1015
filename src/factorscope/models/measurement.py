"""The parameter table: every parameter, named and by group, with lavaan's defaults filled in."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, groupby

import pandas as pd

from factorscope.errors import DataError, check_choice, listing
from factorscope.models.syntax import Parameter, quoted

VARIANTS = ("orthogonal", "one-factor", "higher-order", "bifactor")


@dataclass(frozen=True)
class Measurement:
    """A factor's (disturbance) variance is 1 by default, or free if a loading sets its scale."""

    items: tuple[str, ...]
    factors: tuple[str, ...]
    parameters: tuple[Parameter, ...]
    covariates: tuple[str, ...] = ()  # Observed predictors, whose moments are taken as they are.

    @classmethod
    def of(
        cls, named: Iterable[Parameter], items: Iterable[str], orthogonal: bool = False
    ) -> "Measurement":
        """Complete one group's named parameters. Only the items that they mention take part."""
        given = list(named)
        loadings = [p for p in given if p.op == "=~"]
        regressions = [p for p in given if p.op == "~"]
        factors = tuple(dict.fromkeys(p.lhs for p in loadings))
        modelled = {p.lhs for p in given} | {p.rhs for p in given if p.op in ("=~", "~~")}
        used = tuple(item for item in items if item in modelled)
        covariates = tuple(dict.fromkeys(p.rhs for p in regressions if p.rhs not in modelled))
        _refuse_circles([*loadings, *regressions])
        alone, marked = _single_indicators(loadings), marked_factors(loadings)
        defaults = [
            *(Parameter(item, "~~", item, 0.0 if item in alone else None) for item in used),
            *(Parameter(f, "~~", f, None if f in marked else 1.0) for f in factors),
            *(
                Parameter(a, "~~", b, 0.0 if orthogonal and {a, b} <= set(factors) else None)
                for a, b in _correlated_by_default(given, factors)
            ),
        ]
        covariances = {p.cell: p for p in [*defaults, *given] if p.op == "~~"}.values()
        locations = [p for p in given if p.op in ("|", "~1")]
        return cls(used, factors, (*loadings, *regressions, *covariances, *locations), covariates)

    @classmethod
    def of_q(
        cls, q: pd.DataFrame, orthogonal: bool = False, pairs: Iterable[tuple[str, str]] = ()
    ) -> "Measurement":
        """Free the loadings that are 1. An item without any stays in, as independent."""
        items = q.index.tolist()
        if clash := [factor for factor in q.columns if factor in items]:
            raise DataError(f"The factor {clash[0]!r} has the name of an item. Rename it.")
        named = [Parameter(f, "=~", item) for f in q.columns for item in q.index[q[f] == 1]]
        named += [Parameter(a, "~~", b) for a, b in pairs]
        named += [Parameter(item, "~~", item) for item in q.index[~q.any(axis=1)]]
        return cls.of(named, items, orthogonal)

    @cached_property
    def observed(self) -> list[str]:
        return [*self.items, *self.covariates]

    @cached_property
    def variables(self) -> list[str]:
        return [*self.observed, *self.factors]

    @cached_property
    def n_groups(self) -> int:
        return max(p.group for p in self.parameters) + 1

    def rows(self, op: str) -> list[Parameter]:
        """Return the parameters of one kind."""
        return [p for p in self.parameters if p.op == op]

    def with_intercepts(self) -> "Measurement":
        """Model the means: unless named, an item's intercept is free and a factor's is 0."""
        return self._completed("~1", [Parameter(item, "~1", "") for item in self.items])

    def with_thresholds(self, counts: Mapping[str, int]) -> "Measurement":
        """Give each item this many thresholds, which are free unless named."""
        defaults = [
            Parameter(item, "|", f"t{j + 1}") for item in self.items for j in range(counts[item])
        ]
        known = {p.cell for p in defaults}
        for p in self.rows("|"):
            if p.cell not in known:
                raise DataError(
                    f"There is no threshold {p}: the answers to {p.lhs} give it"
                    f" {counts.get(p.lhs, 0)}."
                )
        return self._completed("|", defaults)

    def _completed(self, op: str, defaults: list[Parameter]) -> "Measurement":
        """Return the model with these rows of one kind in each group, where it has not its own."""
        every = [p._replace(group=group) for group in range(self.n_groups) for p in defaults]
        own = {(p.group, p.cell): p for p in [*every, *self.rows(op)]}.values()
        return replace(self, parameters=(*(p for p in self.parameters if p.op != op), *own))

    @cached_property
    def group_factors(self) -> tuple[str, ...]:
        """The factors that do not reach every item, whether directly or through other factors."""
        return tuple(f for f in self.factors if not self._reached_by(f) >= set(self.items))

    @cached_property
    def general_factor(self) -> str | None:
        """The factor that reaches every item and covaries with no other, if there are others.

        Of several, it is the one with the most free loadings: a factor whose loadings are all
        fixed or equal stands for a response style.
        """
        covariances = [p for p in self.parameters if p.op == "~~" and p.lhs != p.rhs]
        correlated = {name for p in covariances if p.fixed != 0 for name in (p.lhs, p.rhs)}
        correlated |= {p.lhs for p in self.rows("~") if p.fixed != 0 and p.rhs in self.factors}
        correlated |= {p.rhs for p in self.rows("~") if p.fixed != 0 and p.lhs in self.factors}
        candidates = [f for f in self.factors if f not in {*self.group_factors, *correlated}]
        if len(self.factors) < 2 or not candidates:
            return None
        free = [p for p in self.parameters if p.op == "=~" and p.fixed is None]
        return max(candidates, key=lambda f: len({p.label or p.cell for p in free if p.lhs == f}))

    def _reached_by(self, factor: str) -> set[str]:
        """Return the variables at the end of a chain of loadings, none of them fixed at zero."""
        paths = [p for p in self.parameters if p.op == "=~" and p.fixed != 0]
        reached, newest = set[str](), {factor}
        while newest := {p.rhs for p in paths if p.lhs in newest} - reached:
            reached |= newest
        return reached

    @property
    def syntax(self) -> str:
        """One group's model as lavaan syntax, which means the same under lavaan's defaults."""
        lines = []
        for factor, own in groupby(self.rows("=~"), lambda p: p.lhs):
            terms = [_term(p, explicit=i == 0) for i, p in enumerate(own)]
            lines.append(f"{quoted(factor)} =~ {' + '.join(terms)}")
        for outcome, own in groupby(self.rows("~"), lambda p: p.lhs):
            lines.append(f"{quoted(outcome)} ~ {' + '.join(_term(p) for p in own)}")
        loaded = {p.rhs for p in self.rows("=~")}
        free_by_default = loaded.intersection(self.items) - _single_indicators(self.parameters)
        pairs = set(map(frozenset, _correlated_by_default(self.parameters, self.factors)))
        for p in self.rows("~~"):
            is_variance = p.lhs == p.rhs
            implicit = p.lhs in free_by_default if is_variance else {p.lhs, p.rhs} in pairs
            if p.is_restricted or not implicit:
                lines.append(f"{quoted(p.lhs)} ~~ {_term(p, explicit=is_variance)}")
        lines += [f"{quoted(p.lhs)} | {_term(p)}" for p in self.rows("|")]
        lines += [f"{quoted(p.lhs)} ~ {_term(p)}" for p in self.rows("~1")]
        return "\n".join(lines)

    def variant(self, kind: str) -> "Measurement":
        """Return a related model on the same items, with the same residuals and factor scales."""
        check_choice("variant", kind, VARIANTS)
        if self.rows("~"):
            raise DataError("A model with regressions has no variants. Write each one as syntax.")
        loadings = [p for p in self.parameters if p.op == "=~" and p.rhs in self.items]
        first_order = dict.fromkeys(p.lhs for p in loadings if p.fixed != 0)
        groups = [f for f in first_order if f in self.group_factors]
        loadings = [p for p in loadings if p.lhs in groups]
        residuals = [p for p in self.parameters if p.op == "~~" and p.lhs in self.items]
        # A single indicator's zero is a default, which holds only while it stays single.
        zeros = {Parameter(item, "~~", item, 0.0) for item in _single_indicators(self.parameters)}
        residuals = [p for p in residuals if p not in zeros]
        residuals += [p for p in self.parameters if p.op in ("|", "~1") and p.lhs in self.items]
        name = "g"
        while name in (*self.items, *groups):
            name += "g"
        general = [Parameter(name, "=~", item) for item in self.items]
        if kind == "one-factor":
            return Measurement.of(general + residuals, self.items)
        if len(groups) < (needed := 3 if kind == "higher-order" else 2):
            raise DataError(
                f"The {kind} variant needs at least {needed} group factors; this model has"
                f" {len(groups)}."
            )
        added = {
            "orthogonal": [],
            "bifactor": general,
            "higher-order": [Parameter(name, "=~", f) for f in groups],
        }[kind]
        # A disturbance fixed at zero would leave nothing of a factor that loses its parent.
        variances = [
            p for p in self.rows("~~") if p.lhs == p.rhs and p.lhs in groups and p.fixed != 0
        ]
        named = loadings + added + residuals + variances
        return Measurement.of(named, self.items, orthogonal=True)


def marked_factors(parameters: Iterable[Parameter]) -> list[str]:
    """Return the factors that have a loading fixed at other than zero, which sets their scale."""
    return list(dict.fromkeys(p.lhs for p in parameters if p.op == "=~" and p.fixed))


def _single_indicators(parameters: Iterable[Parameter]) -> set[str]:
    """Return what measures one factor only, and is all that measures it."""
    paths = [p for p in parameters if p.op == "=~"]
    indicators, factors = Counter(p.lhs for p in paths), Counter(p.rhs for p in paths)
    return {p.rhs for p in paths if indicators[p.lhs] == factors[p.rhs] == 1}


def ends(p: Parameter) -> tuple[str, str]:
    """Return a parameter's row and column in A or S. A path runs from its column to its row."""
    return (p.lhs, p.rhs) if p.op == "~" else (p.rhs, p.lhs)


def _refuse_circles(paths: list[Parameter]) -> None:
    order = TopologicalSorter[str]()
    for path in paths:
        order.add(*reversed(ends(path)))
    try:
        order.prepare()
    except CycleError as error:
        names = listing(error.args[1][1:])
        if all(path.op == "=~" for path in paths):
            raise DataError(f"These factors measure each other in a circle: {names}.") from None
        raise DataError(f"The paths run in a circle through {names}. Remove one.") from None


def _correlated_by_default(
    parameters: Iterable[Parameter], factors: Iterable[str]
) -> list[tuple[str, str]]:
    """Pair the factors that nothing explains, and also the outcomes that predict nothing."""
    rows = list(parameters)
    indicators = {p.rhs for p in rows if p.op == "=~"}
    outcomes = dict.fromkeys(p.lhs for p in rows if p.op == "~")
    predictors = {p.rhs for p in rows if p.op == "~"}
    first = [f for f in factors if f not in indicators and f not in outcomes]
    last = [name for name in outcomes if name not in indicators and name not in predictors]
    return [*combinations(first, 2), *combinations(last, 2)]


def _term(p: Parameter, explicit: bool = False) -> str:
    name = "1" if p.op == "~1" else quoted(p.rhs)
    if p.fixed is not None:
        return f"({p.fixed:.15g})*{name}" if p.fixed < 0 else f"{p.fixed:.15g}*{name}"
    if p.label:
        label = p.label if quoted(p.label) == p.label else f'"{p.label}"'
        return f"NA*{name} + {label}*{name}" if explicit else f"{label}*{name}"
    return f"NA*{name}" if explicit else name
