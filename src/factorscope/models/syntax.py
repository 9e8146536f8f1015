"""Read the measurement part of lavaan syntax."""

import re
from collections.abc import Iterator
from itertools import islice
from math import isfinite
from typing import NamedTuple

from factorscope.errors import DataError, suggestion
from factorscope.text import shorten

MAX_CHARACTERS, MAX_TERMS, MAX_FACTORS = 500_000, 10_000, 100

_NAME = r"`[^`]+`|[^\W\d][\w.]*|\.[^\W\d][\w.]*"
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_TERM = re.compile(rf"\s*(?:({_NUMBER}|{_NAME})\s*\*\s*)?({_NAME})\s*(\+|$)")
_TOKEN = re.compile(r"`[^`]*`|[#!].*|;|[^`#!;]+|`")
_UNSUPPORTED = {
    ":=": "defined parameters",
    "==": "constraints (give the parameters one label instead)",
    "~*~": "scaling factors",
    "<~": "composites",
    "|": "thresholds",
    "<": "inequalities",
    ">": "inequalities",
    "(": "modifier functions",
    ":": "blocks and interactions",
}


class Parameter(NamedTuple):
    """A loading (`=~`) or a covariance (`~~`). Free ones that share a label are held equal."""

    lhs: str
    op: str
    rhs: str
    fixed: float | None = None
    label: str | None = None

    def __str__(self) -> str:
        return f"{self.lhs} {self.op} {self.rhs}"

    @property
    def is_restricted(self) -> bool:
        return self.fixed is not None or self.label is not None

    @property
    def cell(self) -> tuple[str, ...]:
        """What names the parameter, whichever way round a covariance is written."""
        if self.op == "=~":
            return self.op, self.lhs, self.rhs
        return self.op, *sorted((self.lhs, self.rhs))


def quoted(name: str) -> str:
    """Return a name as the syntax needs it: in backticks unless it is a plain word."""
    return name if re.fullmatch(_NAME, name) and name != "NA" else f"`{name}`"


def read(text: str) -> list[tuple[int, Parameter]]:
    """Return the parameters that a model names, each with its line, whatever the items are."""
    if len(text) > MAX_CHARACTERS:
        raise DataError(f"The model has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    terms = (
        (number, parameter)
        for number, line in _statements(text)
        for parameter in _read(number, line)
    )
    found = list(islice(terms, MAX_TERMS + 1))
    if len(found) > MAX_TERMS:
        raise DataError(f"The model names more than {MAX_TERMS:,} parameters, which is the limit.")
    # lavaan frees a labelled first loading by naming it twice: NA*x1 + a*x1.
    kept: list[tuple[int, Parameter]] = []
    for number, parameter in found:
        if kept and parameter.label and kept[-1][1] == parameter._replace(label=None):
            kept.pop()
        kept.append((number, parameter))
    return kept


def parse(text: str, items: list[str]) -> list[Parameter]:
    """Return the parameters that a model names. What is not understood is refused, by line."""
    found, known = read(text), set(items)
    factors = {parameter.lhs for _, parameter in found if parameter.op == "=~"}
    if len(factors) > MAX_FACTORS:
        raise DataError(f"The model has {len(factors):,} factors; the limit is {MAX_FACTORS}.")
    if not found:
        raise DataError("The model is empty. Write, for example: visual =~ x1 + x2 + x3")
    seen = set()
    for number, parameter in found:
        lhs, op, rhs = parameter[:3]
        problem = None
        if op == "=~" and lhs in known:
            problem = f"the factor {lhs!r} has the name of an item. Rename it."
        elif unknown := [name for name in (lhs, rhs) if name not in known and name not in factors]:
            problem = (
                f"{shorten(unknown[0], 80)!r} is not an item or a"
                f" factor.{suggestion(unknown[0], [*items, *factors])}"
            )
        elif op == "~~" and (lhs in factors) != (rhs in factors):
            problem = "a covariance of an item with a factor is not supported."
        elif parameter.cell in seen:
            problem = f"{parameter} appears twice."
        if problem:
            raise DataError(f"Line {number}: {problem}")
        seen.add(parameter.cell)
    return [parameter for _, parameter in found]


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Yield each statement with its first line: comments dropped, and continued lines joined."""
    start, pending = 0, list[str]()
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        tokens = ("\n" if t == ";" else t for t in _TOKEN.findall(line) if t[0] not in "#!")
        for part in filter(None, map(str.strip, "".join(tokens).split("\n"))):
            if pending and not (part[0] == "+" or pending[-1][-1] in "+~"):
                yield start, " ".join(pending)
                pending = []
            if not pending:
                start = number
            pending.append(part)
    if pending:
        yield start, " ".join(pending)


def _read(number: int, line: str) -> Iterator[Parameter]:
    bare = re.sub(r"`[^`]*`", lambda name: "_" * len(name[0]), line)
    operators = list(re.finditer("=~|~~|~", bare))
    refused = next((what for mark, what in _UNSUPPORTED.items() if mark in bare), None)
    if refused or any(found[0] == "~" for found in operators):
        raise DataError(
            f"Line {number}: {refused or 'regressions and intercepts'} are not supported; use =~"
            " and ~~."
        )
    if len(operators) != 1:
        raise DataError(f"Line {number}: expected one =~ or ~~ in {shorten(line, 80)!r}.")
    [operator] = operators
    left = list(_terms(number, line[: operator.start()]))
    right = [(*_modifier(text), rhs) for text, rhs in _terms(number, line[operator.end() :])]
    for extra, lhs in left:
        if extra:
            raise DataError(f"Line {number}: a value or a label belongs on the right-hand side.")
        for fixed, label, rhs in right:
            yield Parameter(lhs, operator[0], rhs, fixed, label)


def _modifier(text: str | None) -> tuple[float | None, str | None]:
    """Read what stands before a `*` as a fixed value or as a label."""
    if text and re.fullmatch(_NUMBER, text) and isfinite(float(text)):
        return float(text), None
    return None, None if text == "NA" else text


def _terms(number: int, text: str) -> Iterator[tuple[str | None, str]]:
    position = 0
    while term := _TERM.match(text, position):
        yield term[1], term[2].strip("`")
        if not term[3]:
            return
        position = term.end()
    rest = shorten(text[position:].strip(), 80)
    raise DataError(
        f"Line {number}: expected names joined by +, but found {repr(rest) if rest else 'nothing'}."
        " Put a name with spaces or symbols in `backticks`."
    )
