"""A measurement model: every parameter, named, with lavaan's defaults filled in."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, groupby

import numpy as np
import pandas as pd

from factorscope.core.structural import Cells
from factorscope.data.syntax import Parameter, quoted
from factorscope.errors import DataError, check_choice, listing

VARIANTS = ("orthogonal", "one-factor", "higher-order", "bifactor")


@dataclass(frozen=True)
class Measurement:
    """Factor (disturbance) variances are fixed at 1 unless the model says otherwise."""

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
        loaded = [p.rhs for p in paths]
        alone = {
            own[0] for own in indicators.values() if len(own) == 1 and loaded.count(own[0]) == 1
        }
        top = [factor for factor in factors if factor not in loaded]
        defaults = [
            *(Parameter(item, "~~", item, 0.0 if item in alone else None) for item in used),
            *(Parameter(factor, "~~", factor, 1.0) for factor in factors),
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
    def cells(self) -> Cells:
        place = {name: i for i, name in enumerate(self.variables)}
        numbers: dict[object, int] = {}
        rows = [
            (
                p.op == "=~",
                place[p.rhs],
                place[p.lhs],
                np.nan if p.fixed is None else p.fixed,
                -1 if p.fixed is not None else numbers.setdefault(p.label or p.cell, len(numbers)),
            )
            for p in self.parameters
        ]
        return Cells(len(self.items), len(place), *map(np.array, zip(*rows, strict=True)))

    @property
    def syntax(self) -> str:
        """The model as lavaan syntax, which means the same under lavaan's default scaling."""
        lines = []
        for factor, own in groupby((p for p in self.parameters if p.op == "=~"), lambda p: p.lhs):
            terms = [_term(p, explicit=not i) for i, p in enumerate(own)]
            lines.append(f"{quoted(factor)} =~ {' + '.join(terms)}")
        loaded = {p.rhs for p in self.parameters if p.op == "=~"}
        for p in self.parameters:
            plain = p.fixed is None and not p.label
            among_top = p.lhs in self.factors and p.lhs != p.rhs and not {p.lhs, p.rhs} & loaded
            if p.op == "~~" and not (
                plain
                and (among_top or (p.lhs == p.rhs and p.lhs in loaded and p.lhs in self.items))
            ):
                lines.append(f"{quoted(p.lhs)} ~~ {_term(p, explicit=p.lhs == p.rhs)}")
        return "\n".join(lines)

    def variant(self, kind: str) -> "Measurement":
        """Return a related model on the same items, with the same residual covariances."""
        check_choice("variant", kind, VARIANTS)
        loadings = [p for p in self.parameters if p.op == "=~" and p.rhs in self.items]
        reach = pd.Series([p.lhs for p in loadings]).value_counts(sort=False)
        groups = [f for f, count in reach.items() if count < len(self.items)]
        loadings = [p for p in loadings if p.lhs in groups]
        pairs = [
            p for p in self.parameters if p.op == "~~" and p.lhs in self.items and p.lhs != p.rhs
        ]
        name = next(
            name
            for i in range(1, len(self.variables) + 2)
            if (name := "g" * i) not in (*self.items, *groups)
        )
        general = [Parameter(name, "=~", item) for item in self.items]
        if kind == "one-factor":
            return Measurement.of(general + pairs, self.items)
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
        placed = {p.rhs for p in loadings + added}
        idle = [Parameter(item, "~~", item) for item in self.items if item not in placed]
        return Measurement.of(loadings + added + pairs + idle, self.items, orthogonal=True)


def _term(p: Parameter, explicit: bool) -> str:
    name = quoted(p.rhs)
    if p.fixed is not None:
        return f"{p.fixed:.15g}*{name}"
    if p.label:
        return f"{f'NA*{name} + ' * explicit}{p.label}*{name}"
    return f"NA*{name}" if explicit else name
