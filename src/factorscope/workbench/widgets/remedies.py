"""Reword a message for the screen: where it names an argument, name the control."""

import re
from collections.abc import Mapping
from typing import Any

from factorscope.analyses.cfa_estimators import NAMES
from factorscope.analyses.sample import CORRELATIONS, MISSING

# Per argument: its control, and the remedy that stands in for advice to pass it.
_CONTROLS = {
    "sheet": ("the Sheet list", "choose a Sheet"),
    "encoding": ("the Encoding list", "choose an Encoding"),
    "items": ("the Items control", "choose the Items"),
    "id": ("the Id list", "choose the Id"),
    "scale": ("the Answer order control", "confirm the Answer order"),
    "missing_codes": ("the Missing codes box", "settle the Missing codes"),
    "n_obs": ("the Sample size box", "enter the Sample size"),
}
# Advice that the screen follows in another way, or not at all.
_PHRASES = {
    "set encoding=": "use encoding=",
    "free has ": "The freed parameters include ",
    ' Write, for example, "x3~1", "visual=~x2", "x1~~x1" or "x1|t1".': " Press Tie all in Groups.",
    "which is no parameter of the model.": "which this model lacks. Press Tie all in Groups.",
    "see d_MACS": "see the items' effects",
    "; pass alpha for a verdict": "",
    " For responses, use fs.read.": "",
    "Lower it or use method=": "Lower the Depth or use method=",
    "use PCA with a lower k_max": 'lower the Depth and use method="pca"',
    "fewer items, or cor=": "fewer items, or use cor=",
    "Leave cor out": "Set Correlations to automatic under Settings",
    "Add anchors, or raise max_iter": "Anchor more items in the grid",
    "Fit all with the same estimator= or robust=, and an efa with the matching method=": (
        "Choose one Estimator in Compare"
    ),
    "fewer items, or estimator=": "fewer items, or use estimator=",
    ", as pandas.get_dummies does": "",
    "each column of target": "each factor of the Q grid in Design",
    " fs.cfa(data, fit) refits one as a CFA.": "",
    'Compare fits by cfa, vbfa, efa(method="ml") or efa(method="wlsmv")': "Pin it again",
    "Make such columns items with fs.recode(data, items=...)": "Tick them in Data",
    " Name columns of Dataset.extra, or pass a table.": "",
    " For a table of loadings, use fs.propose_keys.": "",
    " A higher n_folds leaves more rows for each fit.": "",
    "by needs 2 to": "Replication needs 2 to",
}
# The drop-down lists: each one's label, where it is, and the text of each option.
METHOD_NAMES = {"pca": "PCA", "minres": "minres", "ml": "ML", "pa": "principal axes"}
_LISTS: dict[str, tuple[str, str, Mapping[Any, str]]] = {
    "method": ("Method", "under Settings", METHOD_NAMES),
    "cor": ("Correlations", "under Settings", CORRELATIONS),
    "missing": ("Missing", "under Settings", MISSING),
    "estimator": ("Estimator", "in Compare", NAMES),
    "rotation": ("Rotation", "in Loadings", {}),
}
_OPTION = re.compile(
    rf"""(?:\b([Uu]se) )?\b({"|".join(_LISTS)})=["']([\w-]+)["'](?: or "(\w+)")?"""
)
_COUNTS = {
    "k_max": "the depth",
    "n_factors": "the number of factors",
    "n_iter": "the number of random data sets",
    "n_splits": "the number of splits",
    "n_boot": "the number of resamples",
}
_COUNT = re.compile(rf"\b({'|'.join(_COUNTS)})\b")
_NAMES = "|".join(_CONTROLS)
_VALUE = r"""\{.*?\]\}|\[[^\]]*\]|"[^"]*"|'[^']*'|\.\.\.|\w+"""
_ARGUMENT = re.compile(rf"\b({_NAMES})=(?:{_VALUE})?|\b(n_obs|missing_codes)\b")
_MARK = "\0"
_ADVICE = re.compile(
    rf"(^|[.;] )[^.;{_MARK}]*\b(?:[Pp]ass|[Gg]ive) {_MARK}(\w+){_MARK}(?:fs\.\w+|[^.])*"
)


def on_screen(message: str) -> str:
    """Return a message whose remedies are controls."""
    for phrase, wording in _PHRASES.items():
        message = message.replace(phrase, wording)
    message = _COUNT.sub(_count, _OPTION.sub(_option, message))
    marked = _ARGUMENT.sub(lambda found: f"{_MARK}{found[1] or found[2]}{_MARK}", message)
    marked = _ADVICE.sub(_remedy, marked)
    return re.sub(rf"{_MARK}({_NAMES}){_MARK}", lambda found: _CONTROLS[found[1]][0], marked)


def _count(found: re.Match[str]) -> str:
    words = _COUNTS[found[1]]
    return words.capitalize() if found.start() == 0 else words


def _option(found: re.Match[str]) -> str:
    use, name, *values = found.groups()
    label, place, texts = _LISTS[name]
    if name == "method" and "wlsmv" in values:  # The tree has no such method.
        place, texts = "in Loadings", NAMES
    chosen = " or ".join(texts.get(value, value) for value in values if value)
    if use is None:
        return f"{label} set to {chosen}"
    return f"{'Set' if use == 'Use' else 'set'} {label} to {chosen} {place}"


def _remedy(advice: re.Match[str]) -> str:
    before, remedy = advice[1], _CONTROLS[advice[2]][1]
    if before != "; ":
        remedy = remedy[0].upper() + remedy[1:]
    return f"{before}{remedy} in the Data panel"
