"""A measurement model: every parameter, named, with lavaan's defaults filled in."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, groupby

import numpy as np
import pandas as pd

from factorscope.core.sem.ram import Cells
from factorscope.errors import DataError, check_choice, listing
from factorscope.models.syntax import Parameter, quoted

VARIANTS = ("orthogonal", "one-factor", "higher-order", "bifactor")


@dataclass(frozen=True)
class Measurement:
    """A factor's (disturbance) variance is 1 by default, or free if a loading sets its scale."""

    items: tuple[str, ...]
    factors: tuple[str, ...]
    parameters: tuple[Parameter, ...]

    @classmethod
    def of(
        cls, named: Iterable[Parameter], items: Iterable[str], orthogonal: bool = False
    ) -> "Measurement":
        """Complete the named parameters. Only the items that they mention take part."""
        given = list(named)
        paths = [p for p in given if p.op == "=~"]
        factors = tuple(dict.fromkeys(p.lhs for p in paths))
        mentioned = {name for p in given for name in (p.lhs, p.rhs)}
        used = tuple(item for item in items if item in mentioned)
        indicators = {f: [p.rhs for p in paths if p.lhs == f] for f in factors}
        try:
            TopologicalSorter(indicators).prepare()
        except CycleError as error:
            raise DataError(
                f"These factors measure each other in a circle: {listing(error.args[1][1:])}."
            ) from None
        loaded = {p.rhs for p in paths}
        alone, marked = _single_indicators(paths), marked_factors(paths)
        top = [factor for factor in factors if factor not in loaded]
        defaults = [
            *(Parameter(item, "~~", item, 0.0 if item in alone else None) for item in used),
            *(Parameter(f, "~~", f, None if f in marked else 1.0) for f in factors),
            *(Parameter(a, "~~", b, 0.0 if orthogonal else None) for a, b in combinations(top, 2)),
        ]
        others = {p.cell: p for p in [*defaults, *given] if p.op == "~~"}.values()
        return cls(used, factors, (*paths, *others))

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
    def variables(self) -> list[str]:
        return [*self.items, *self.factors]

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

    @cached_property
    def cells(self) -> Cells:
        place = {name: i for i, name in enumerate(self.variables)}
        numbers: dict[object, int] = {}

        def number(p: Parameter) -> int:
            if p.fixed is not None:
                return -1
            return numbers.setdefault(p.label or p.cell, len(numbers))

        return Cells(
            n_items=len(self.items),
            n_variables=len(place),
            is_path=np.array([p.op == "=~" for p in self.parameters]),
            row=np.array([place[p.rhs] for p in self.parameters]),
            column=np.array([place[p.lhs] for p in self.parameters]),
            fixed=np.array([np.nan if p.fixed is None else p.fixed for p in self.parameters]),
            parameter=np.array([number(p) for p in self.parameters]),
        )

    @property
    def syntax(self) -> str:
        """The model as lavaan syntax, which means the same under lavaan's default scaling."""
        lines = []
        for factor, own in groupby((p for p in self.parameters if p.op == "=~"), lambda p: p.lhs):
            terms = [_term(p, explicit=i == 0) for i, p in enumerate(own)]
            lines.append(f"{quoted(factor)} =~ {' + '.join(terms)}")
        loaded = {p.rhs for p in self.parameters if p.op == "=~"}
        free_by_default = loaded.intersection(self.items) - _single_indicators(self.parameters)
        top = set(self.factors) - loaded
        for p in self.parameters:
            is_variance = p.lhs == p.rhs
            implicit = p.lhs in free_by_default if is_variance else {p.lhs, p.rhs} <= top
            if p.op == "~~" and (p.is_restricted or not implicit):
                lines.append(f"{quoted(p.lhs)} ~~ {_term(p, explicit=is_variance)}")
        return "\n".join(lines)

    def variant(self, kind: str) -> "Measurement":
        """Return a related model on the same items, with the same residuals and factor scales."""
        check_choice("variant", kind, VARIANTS)
        loadings = [p for p in self.parameters if p.op == "=~" and p.rhs in self.items]
        first_order = dict.fromkeys(p.lhs for p in loadings if p.fixed != 0)
        groups = [f for f in first_order if f in self.group_factors]
        loadings = [p for p in loadings if p.lhs in groups]
        residuals = [p for p in self.parameters if p.op == "~~" and p.lhs in self.items]
        # A single indicator's zero is a default, which holds only while it stays single.
        zeros = {Parameter(item, "~~", item, 0.0) for item in _single_indicators(self.parameters)}
        residuals = [p for p in residuals if p not in zeros]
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
            p for p in self.parameters if p.lhs == p.rhs and p.lhs in groups and p.fixed != 0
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


def _term(p: Parameter, explicit: bool) -> str:
    name = quoted(p.rhs)
    if p.fixed is not None:
        return f"{p.fixed:.15g}*{name}"
    if p.label:
        return f"NA*{name} + {p.label}*{name}" if explicit else f"{p.label}*{name}"
    return f"NA*{name}" if explicit else name
