"""Read lavaan syntax as the parameters that it names."""

from collections.abc import Collection, Iterable
from itertools import islice
from re import fullmatch
from typing import NamedTuple

from factorscope.errors import DataError, suggestion
from factorscope.models.formulas import Term, formulas, quoted
from factorscope.text import shorten

__all__ = ["Parameter", "parse", "quoted", "read"]

MAX_CHARACTERS, MAX_TERMS, MAX_FACTORS = 500_000, 10_000, 100


class Parameter(NamedTuple):
    """A loading (`=~`), regression (`~`), covariance (`~~`), intercept (`~1`) or threshold (`|`).

    Free ones that share a label are held equal.
    """

    lhs: str
    op: str
    rhs: str
    fixed: float | None = None
    label: str | None = None
    group: int = 0

    def __str__(self) -> str:
        return f"{self.lhs} ~ 1" if self.op == "~1" else f"{self.lhs} {self.op} {self.rhs}"

    @property
    def is_restricted(self) -> bool:
        return self.fixed is not None or self.label is not None

    @property
    def cell(self) -> tuple[str, ...]:
        """What names the parameter in its group, whichever way round a covariance is written."""
        if self.op == "~~" and self.rhs < self.lhs:
            return self.op, self.rhs, self.lhs
        return self.op, self.lhs, self.rhs


class _Mention(NamedTuple):
    line: int
    parameter: Parameter
    term: Term


def read(text: str) -> list[tuple[int, Parameter]]:
    """Return the parameters that a model names, each with its line, whatever the items are."""
    return [(mention.line, mention.parameter) for mention in _mentions(text)]


def parse(text: str, items: Iterable[str], covariates: Iterable[str] = ()) -> list[Parameter]:
    """Return the parameters that a model names. What is not understood is refused, by line.

    `covariates` are further names that may stand on the right of `~`.
    """
    mentions = _mentions(text)
    if not mentions:
        raise DataError("The model is empty. Write, for example: visual =~ x1 + x2 + x3")
    factors = dict.fromkeys(m.parameter.lhs for m in mentions if m.parameter.op == "=~")
    if len(factors) > MAX_FACTORS:
        raise DataError(f"The model has {len(factors):,} factors; the limit is {MAX_FACTORS}.")
    known, others = dict.fromkeys(items), dict.fromkeys(covariates)
    for line, parameter, _ in mentions:
        if problem := _problem(parameter, known, factors, others):
            raise DataError(f"Line {line}: {problem}")
    restated = _restated_variances(mentions, factors)
    return [m.parameter for m in mentions if m.parameter not in restated]


def _mentions(text: str) -> list[_Mention]:
    """Return each parameter once, with all that the model says about it."""
    if len(text) > MAX_CHARACTERS:
        raise DataError(f"The model has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    every = (
        _Mention(line, Parameter(lhs, op if term.name else "~1", term.name), term)
        for line, left, op, right in formulas(text)
        for lhs in left
        for term in right
    )
    found = list(islice(every, MAX_TERMS + 1))
    if len(found) > MAX_TERMS:
        raise DataError(f"The model names more than {MAX_TERMS:,} parameters, which is the limit.")
    merged: dict[tuple[str, ...], _Mention] = {}
    for line, parameter, term in found:
        first = merged.get(parameter.cell)
        # lavaan gives a parameter a second modifier by naming it again: 1*x1 + a*x1.
        if first:
            # `a + b ~~ a + b` names a covariance from both sides, which is no slip.
            mirrored = first.line == line and first.parameter != parameter
            if term.is_bare and first.term.is_bare and not mirrored:
                raise DataError(f"Line {line}: {parameter} appears twice.")
            values, labels = first.term.values + term.values, first.term.labels + term.labels
            term = term._replace(values=values, labels=labels)
        if len(set(term.values)) > 1 or len(set(term.labels)) > 1:
            what = "values" if len(set(term.values)) > 1 else "labels"
            raise DataError(f"Line {line}: {parameter} is given two different {what}.")
        merged[parameter.cell] = (first or _Mention(line, parameter, term))._replace(term=term)
    return _resolved(list(merged.values()))


def _resolved(mentions: list[_Mention]) -> list[_Mention]:
    """Give each parameter its value or its label. A value holds for all that share the label."""
    # An unlabelled parameter answers to its own name, as in equal("f=~x2")*x3.
    used = {label.replace(" ", ""): label for m in mentions for label in m.term.labels}
    labels = []
    for _, p, term in mentions:
        own_name = f"{p.lhs}{p.op}{p.rhs}".replace(" ", "")
        labels.append(term.labels[0] if term.labels else used.get(own_name))
    values: dict[str, float] = {}
    for (line, _, term), label in zip(mentions, labels, strict=True):
        value = term.values[0] if term.values else None
        if label and value is not None and values.setdefault(label, value) != value:
            raise DataError(f"Line {line}: the label {label!r} is fixed at two different values.")
        if label and "~" in label and labels.count(label) == 1:
            raise DataError(f"Line {line}: {label!r} names no other, unlabelled parameter.")
    resolved = []
    for mention, label in zip(mentions, labels, strict=True):
        value = values.get(label or "", mention.term.values[0] if mention.term.values else None)
        parameter = mention.parameter._replace(fixed=value, label=label if value is None else None)
        resolved.append(mention._replace(parameter=parameter))
    return resolved


def _problem(
    p: Parameter, items: Collection[str], factors: Collection[str], covariates: Collection[str]
) -> str | None:
    """Say what keeps a parameter from being part of a model of these variables."""
    if p.op == "=~" and p.lhs in items:
        return f"the factor {p.lhs!r} has the name of an item. Rename it."
    names = [p.lhs] if p.op in ("~1", "|") else [p.lhs, p.rhs]
    for place, name in enumerate(names):
        may_be_covariate = p.op == "~" and place == 1
        if name in items or name in factors or (may_be_covariate and name in covariates):
            continue
        shown = repr(shorten(name, 80))
        if name in covariates:
            return (
                f"{shown} is not an item, so it can stand only on the right of ~, as a covariate."
            )
        if may_be_covariate:
            hint = suggestion(name, [*items, *factors, *covariates])
            return f"{shown} is not an item, a factor or a numeric covariate.{hint}"
        return f"{shown} is not an item or a factor.{suggestion(name, [*items, *factors])}"
    if p.op == "~~" and (p.lhs in factors) != (p.rhs in factors):
        return "a covariance of an item with a factor is not supported."
    if p.op == "~" and p.lhs == p.rhs:
        return f"{p.lhs!r} is regressed on itself. For its variance, write ~~."
    if p.op == "|" and (p.lhs in factors or not fullmatch(r"t[1-9]\d*", p.rhs)):
        return "thresholds belong to items and are called t1, t2 and so on, as in x1 | t1 + t2."
    return None


def _restated_variances(mentions: list[_Mention], factors: Iterable[str]) -> set[Parameter]:
    """Return each plain `f ~~ f` of a factor that nothing else gives a scale.

    As in lavaan, it restates the default, where `f ~~ NA*f` would free the variance.
    """
    plain = {m.parameter for m in mentions if not m.term.values}
    loadings = [m.parameter for m in mentions if m.parameter.op == "=~"]
    labels = {f: {p.label for p in loadings if p.lhs == f and p.label} for f in factors}
    marked = {p.lhs for p in loadings if p.fixed}
    unscaled = [f for f in labels if Parameter(f, "~~", f) in plain and f not in marked]
    # Equal loadings carry the scale of one factor over to another.
    scaled_labels = {label for f in labels if f not in unscaled for label in labels[f]}
    restated = set()
    for factor in unscaled:
        if not labels[factor] & scaled_labels:
            restated.add(Parameter(factor, "~~", factor))
        scaled_labels |= labels[factor]
    return restated
