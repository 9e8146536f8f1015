"""Errors and warnings, and the argument checks that raise them."""

import warnings
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any


class DataError(ValueError):
    """Input that cannot be analysed. The message names the cause and a remedy."""


class FactorscopeWarning(UserWarning):
    """A result that needs care. The same text is in the result's `notes`."""


class ConvergenceWarning(FactorscopeWarning):
    """A fit stopped before it reached its optimum."""


class HeywoodWarning(FactorscopeWarning):
    """An item's unique variance reached its lower bound."""


def warn_all(cautions: Iterable[Warning]) -> None:
    """Issue warnings at the line that called the public function."""
    for caution in cautions:
        warnings.warn(caution, stacklevel=3)


def listing(names: Iterable[object], limit: int = 8) -> str:
    """Join names for a message, cutting a long list short."""
    shown = [str(name) for name in names]
    rest = f" and {len(shown) - limit:,} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + rest


def plural(count: int, noun: str) -> str:
    """Return, for example, '1 row' or '2,800 rows'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(value: object, known: Iterable[object]) -> str:
    """Return a sentence that offers the nearest known name, if one is near."""
    names = {str(name).casefold(): name for name in known}
    near = get_close_matches(str(value).casefold(), names, n=1, cutoff=0.5)
    return f" Did you mean {names[near[0]]!r}?" if near else ""


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Refuse a value that is not among the choices."""
    if not (isinstance(value, str | Integral) and value in choices):
        options = listing(map(repr, choices), 12)
        raise DataError(
            f"{name} must be one of {options}; got {value!r}.{suggestion(value, choices)}"
        )


def check_whole(name: str, value: Any, low: int, high: int | None = None, why: str = "") -> int:
    """Return a whole number that lies within its limits."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or int(value) < low or (high is not None and int(value) > high):
        limits = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
        reason = f" ({why})" if why else ""
        raise DataError(f"{name} must be a whole number {limits}{reason}; got {value!r}.")
    return int(value)


def check_share(name: str, value: Any, *, ends: bool = True) -> float:
    """Return a number from 0 to 1; with `ends=False`, strictly between them."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else -1.0
    if not (0 <= number <= 1 if ends else 0 < number < 1):
        limits = "from 0 to 1" if ends else "between 0 and 1"
        raise DataError(f"{name} must be a number {limits}; got {value!r}.")
    return number
