"""Take lavaan syntax apart: statements, their two sides, and each term with its modifiers."""

import re
from collections.abc import Iterator
from math import isfinite, nan, sqrt
from typing import NamedTuple
from unicodedata import category

from factorscope.errors import DataError
from factorscope.text import shorten

OPERATORS = ("=~", "~~", "~", "|")

_WORD = r"\.?[^\W\d][\w.]*"
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_TOKEN = re.compile(
    rf"""(?P<comment>[#!][^\r\n]*)|(?P<newline>\r\n?|\n)|(?P<number>{_NUMBER})|(?P<word>{_WORD})
    |(?P<name>`[^`\r\n]+`)|(?P<string>"[^"`\r\n]+"|'[^'`\r\n]+')
    |(?P<symbol>=[ ]*~|~\*~|~~|<~|<-|:=|==|\|~|\S)""",
    re.VERBOSE,
)
_UNSUPPORTED = {
    ":=": "defined parameters (:=) are not supported.",
    "==": "constraints (==) are not supported. To hold parameters equal, give them one label.",
    "~*~": "scaling factors (~*~) are not supported.",
    "<~": "composites (<~) are not supported.",
    "|~": "instruments (|~) are not supported.",
    "<-": "this is R code. Give only the text between its quotation marks.",
    "<": "inequalities are not supported.",
    ">": "inequalities are not supported.",
    ":": "blocks (group:, level:) and interactions are not supported.",
}


class Token(NamedTuple):
    kind: str
    text: str


class Term(NamedTuple):
    """One term, as in `NA*a*x2`. A bare number has no name."""

    name: str
    values: tuple[float | None, ...] = ()  # None stands for NA, which frees the parameter
    labels: tuple[str, ...] = ()
    has_start: bool = False

    @property
    def is_bare(self) -> bool:
        return not (self.values or self.labels or self.has_start)


class Formula(NamedTuple):
    line: int
    left: list[str]
    op: str
    right: list[Term]


def quoted(name: str) -> str:
    """Return a name as the syntax needs it: in backticks unless it is a plain word."""
    return name if re.fullmatch(_WORD, _marks_as_letters(name)) and name != "NA" else f"`{name}`"


def formulas(text: str) -> Iterator[Formula]:
    """Yield the statements of a model. What is not understood is refused, by line."""
    for line, tokens in _statements(text):
        try:
            yield _formula(line, tokens)
        except DataError as error:
            raise DataError(f"Line {line}: {error}") from None


def _marks_as_letters(text: str) -> str:
    """Make word characters of vowel signs, accents and joiners, which `re` does not count."""
    marks = [c for c in set(text) if category(c).startswith("M") or c in "\u200c\u200d"]
    return text.translate(dict.fromkeys(map(ord, marks), "_"))


def _statements(text: str) -> Iterator[tuple[int, list[Token]]]:
    """Yield each statement with its first line: comments dropped, and continued lines joined."""
    joining = {Token("symbol", mark) for mark in (*OPERATORS, "+", "*", "?")}
    line, start, broken = 1, 1, False
    pending: list[Token] = []
    for found in _TOKEN.finditer(_marks_as_letters(text)):
        kind, written = str(found.lastgroup), text[found.start() : found.end()]
        if kind == "newline":
            line += 1
        if kind in ("comment", "newline") or written == ";":
            broken = True
            continue
        if kind in ("name", "string"):
            written = written[1:-1]
        elif kind == "symbol":
            written = written.replace(" ", "")
        token = Token(kind, written)
        if pending and broken and token not in joining and pending[-1] not in joining:
            yield start, pending
            pending = []
        if not pending:
            start = line
        pending.append(token)
        broken = False
    if pending:
        yield start, pending


def _formula(line: int, tokens: list[Token]) -> Formula:
    symbols = [(i, token.text) for i, token in enumerate(tokens) if token.kind == "symbol"]
    for _, symbol in symbols:
        if symbol in _UNSUPPORTED:
            raise DataError(_UNSUPPORTED[symbol])
    operators = [(i, symbol) for i, symbol in symbols if symbol in OPERATORS]
    if not operators:
        raise DataError(f"expected =~, ~ or ~~ in {_shown(tokens)}.")
    if len(operators) > 1:
        raise DataError(
            f"expected one operator, but found {len(operators)} in {_shown(tokens)}. Give each"
            " statement its own line, and do not end it with +."
        )
    [(place, op)] = operators
    left = [_term(part) for part in _split(tokens[:place], "+")]
    right = [_term(part) for part in _split(tokens[place + 1 :], "+")]
    if not all(term.is_bare and term.name for term in left):
        raise DataError("a value or a label belongs on the right-hand side.")
    if op != "~" and not all(term.name for term in right):
        raise DataError(
            f"a number alone is an intercept, which needs ~ and not {op}. Put a name that is a"
            " number in `backticks`."
        )
    return Formula(line, [term.name for term in left], op, right)


def _split(tokens: list[Token], mark: str) -> list[list[Token]]:
    """Split at each `mark` outside brackets. The plus of `+1*x` is a sign, and stays."""
    parts: list[list[Token]] = [[]]
    depth = 0
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if token.kind == "symbol":
            depth += {"(": 1, ")": -1}.get(token.text, 0)
        is_sign = not parts[-1] and following is not None and following.kind == "number"
        if token == ("symbol", mark) and depth == 0 and not is_sign:
            parts.append([])
        else:
            parts[-1].append(token)
    if depth:
        raise DataError(f"the brackets in {_shown(tokens)} do not match.")
    return parts


def _term(tokens: list[Token]) -> Term:
    *starts, rest = _split(tokens, "?")
    *modifiers, last = _split(rest, "*")
    if len(last) != 1 or last[0].kind not in ("word", "name", "number"):
        raise DataError(
            f"expected names joined by +, but found {_shown(last)}. Put a name with spaces or"
            " symbols in `backticks`."
        )
    if last[0].kind != "number":
        term = Term(last[0].text)
    elif float(last[0].text) in (0, 1):  # `x ~ 1` is the intercept, and `x ~ 0` fixes it at zero
        term = Term("", () if float(last[0].text) else (0.0,))
    else:
        number = shorten(last[0].text, 20)
        raise DataError(
            f"the number {number} stands alone. To fix a value, write {number}*name, or"
            f" {number}*1 for an intercept."
        )
    for start in starts:
        _number(start)
        term = term._replace(has_start=True)
    for modifier in modifiers:
        term = _modified(term, modifier)
    return term


def _modified(term: Term, tokens: list[Token]) -> Term:
    """Add what stands before a `*`: a value, NA, a label, or a function that gives one."""
    function = None
    if tokens[1:2] == [("symbol", "(")] and tokens[0].kind == "word" and tokens[0].text != "sqrt":
        function, tokens = tokens[0].text, tokens[2:-1]
    if function not in (None, "c", "start", "fixed", "label", "equal"):
        raise DataError(f"the modifier {shorten(str(function), 40)}() is not supported.")
    if ("symbol", ",") in tokens:
        raise DataError("a list of values, one for each group, is not supported in one group.")
    if function == "start":  # the fit makes its own start, and the estimates do not depend on it
        return term._replace(has_start=True)
    if tokens == [("word", "NA")]:
        return term._replace(values=(*term.values, None))
    if len(tokens) == 1 and tokens[0].kind in ("word", "name", "string"):
        return term._replace(labels=(*term.labels, tokens[0].text))
    return term._replace(values=(*term.values, _number(tokens)))


def _number(tokens: list[Token]) -> float:
    """Read a number, a fraction or a square root, with or without brackets."""
    text = "".join(t.text if t.kind == "symbol" else f" {t.text}" for t in tokens)
    form = rf"\(*([-+]?)\(*( sqrt\()? ({_NUMBER})(?:/ ({_NUMBER}))?\)*"
    value = nan
    if (found := re.fullmatch(form, text)) and (divisor := float(found[4] or 1)):
        value = float(found[3]) / divisor
        if found[2]:
            value = sqrt(value)
        if found[1] == "-":
            value = -value
    if not isfinite(value):
        raise DataError(f"expected a number or a label before *, but found {_shown(tokens)}.")
    return value


def _shown(tokens: list[Token]) -> str:
    if not tokens:
        return "nothing"
    return repr(shorten(" ".join(token.text for token in tokens[:80]), 80))
