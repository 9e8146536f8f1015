"""Reword a message for the screen: where it names an argument, name the control."""

import re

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
_NAMES = "|".join(_CONTROLS)
_VALUE = r"""\{.*?\]\}|\[[^\]]*\]|"[^"]*"|'[^']*'|\.\.\.|\w+"""
_ARGUMENT = re.compile(rf"\b({_NAMES})=(?:{_VALUE})?|\b(n_obs|missing_codes)\b")
_MARK = "\0"
_ADVICE = re.compile(
    rf"(^|[.;] )[^.;{_MARK}]*\b(?:[Pp]ass|[Gg]ive) {_MARK}(\w+){_MARK}(?:fs\.\w+|[^.])*"
)


def on_screen(message: str) -> str:
    """Return a message whose remedies are controls of the Data panel."""
    message = message.replace("set encoding=", "use encoding=")
    marked = _ARGUMENT.sub(lambda found: f"{_MARK}{found[1] or found[2]}{_MARK}", message)
    marked = _ADVICE.sub(_remedy, marked)
    return re.sub(rf"{_MARK}({_NAMES}){_MARK}", lambda found: _CONTROLS[found[1]][0], marked)


def _remedy(advice: re.Match[str]) -> str:
    before, remedy = advice[1], _CONTROLS[advice[2]][1]
    if before != "; ":
        remedy = remedy[0].upper() + remedy[1:]
    return f"{before}{remedy} in the Data panel"
