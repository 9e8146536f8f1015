"""Numbers and ranges as a paper prints them."""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby
from keyword import iskeyword
from math import isnan, nan
from os.path import commonprefix
from unicodedata import east_asian_width

# The statistics that a robust fit reports in their scaled version, as "chisq_scaled" and so on.
SCALED = ("chisq", "p", "rmsea", "cfi", "tli")


def decimal(value: float, digits: int = 2) -> str:
    """Format a coefficient without its leading zero: .93, -.41."""
    if isnan(value):
        return "n/a"
    return f"{value:z.{digits}f}".replace("0.", ".", 1) if abs(value) < 1 else f"{value:.{digits}f}"


def setting(value: float) -> str:
    """Format a threshold or a cut with all the digits that it was given: .90, .995."""
    return decimal(value, max(2, len(f"{value:f}".rstrip("0").partition(".")[2])))


def spans(numbers: Iterable[int]) -> str:
    """Join sorted whole numbers into runs: 1-3, 5."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda x: x[1] - x[0])]
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def shorten(text: str, width: int) -> str:
    """Cut text to `width` characters, marking the cut."""
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def distinct_labels(names: Iterable[object], width: int) -> list[str]:
    """Cut names to `width` characters, keeping the part that tells each from the others.

    Names that fit stay whole, and different names get different labels.
    """
    texts = [str(name) for name in names]
    different = list(dict.fromkeys(texts))
    labels = _telling_parts(different, width)
    taken = {text for text in different if len(text) <= width}
    for text in different:
        if len(text) <= width:
            continue
        label, number = labels[text], 1
        while label in taken:  # so narrow that only a number can tell them apart
            number += 1
            label = f"{labels[text][: max(width - len(str(number)) - 1, 0)]}#{number}"
        labels[text] = label
        taken.add(label)
    return [labels[text] for text in texts]


def _telling_parts(texts: list[str], width: int) -> dict[str, str]:
    """Shorten different texts; those that start alike lose what they share first."""
    families: dict[str, list[str]] = {}
    for text in texts:
        families.setdefault(text[: max(width // 2, 1)], []).append(text)
    labels = {text: shorten(text, width) for text in texts}
    for start, family in families.items():
        if len(family) == 1 or width < 4 or max(map(len, family)) <= width:
            continue
        shared = _shared_start(family)
        # Cut between words, unless the shared part of the word would crowd out the rest.
        cut = len(re.sub(r"[^\W_]+$", "", shared))
        if len(shared) - cut > width // 3:
            cut = len(shared) - width // 4
        if cut == 0:
            cut = len(shared)
        # Several families can end alike ("... item 1"), so their starts must stay too.
        others = [other for other in families if other != start]
        head = max((len(_shared_start([start, other])) + 1 for other in others), default=0)
        head = min(max(head, width // 3), len(start)) if others else 0
        rests = _telling_parts([text[cut:] for text in family], width - head - 1)
        for text in family:
            if len(text) > width:
                rest = rests[text[cut:]].removeprefix("…")
                labels[text] = text[: min(width - len(rest) - 1, cut)].rstrip() + "…" + rest
    return labels


def _shared_start(texts: list[str]) -> str:
    return commonprefix(texts)  # noqa: RUF071 (these are not paths)


def text_width(text: str) -> float:
    """Estimate how many average characters wide a text is."""
    return sum(2 if east_asian_width(c) in "WF" else 1.25 if c.isupper() else 0.95 for c in text)


def p_value(p: float) -> str:
    """Format a p value with its relation: 'p = .031', 'p < .001'."""
    return "p < .001" if p < 0.001 else f"p = {decimal(p, 3)}"


def fit_line(fit: Mapping[str, float]) -> str:
    """Join whichever of the usual fit statistics are present; for a robust fit, the scaled ones."""
    scaled = {key: fit[f"{key}_scaled"] for key in SCALED if f"{key}_scaled" in fit}
    shown = {**fit, **scaled}
    kind = dict.fromkeys(scaled, "scaled ")
    parts = []
    if not isnan(shown.get("chisq", nan)):
        parts.append(f"{kind.get('chisq', '')}χ²({shown['df']:g}) = {shown['chisq']:,.1f}")
    if not isnan(shown.get("p", nan)):
        parts.append(p_value(shown["p"]))
    for key in ("rmsea", "cfi", "tli", "srmr"):
        if key in shown:
            parts.append(f"{kind.get(key, '')}{key.upper()} = {decimal(shown[key], 3)}")
    return ", ".join(parts)


class Code(str):
    """Text that `call` writes as it is, and not as a string."""

    def __repr__(self) -> str:
        return str(self)


def call(function: str, /, *arguments: str, **options: object) -> str:
    """Write a call as Python. `arguments` are code; `options` are values, left out if None."""
    given = {name: _literal(value) for name, value in options.items() if value is not None}
    if all(name.isascii() and name.isidentifier() and not iskeyword(name) for name in given):
        keywords = [f"{name}={value!r}" for name, value in given.items()]
    else:
        keywords = [f"**{given!r}"]
    return f"{function}({', '.join([*arguments, *keywords])})"


def _literal(value: object) -> object:
    """Return a value in plain Python types, whose repr is code."""
    if isinstance(value, Mapping):
        return {_literal(key): _literal(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return (tuple if isinstance(value, tuple) else list)(map(_literal, value))
    return value.item() if hasattr(value, "item") else value


def in_a_row(names: list[str]) -> str:
    """Join short names by spaces, or by commas if a name has a space of its own."""
    return (", " if any(" " in name for name in names) else " ").join(names)


def coefficient(value: float, digits: int = 2) -> str:
    """Format a coefficient with a true minus sign."""
    return decimal(value, digits).replace("-", "−")
