"""The kinds of setting, each a trait that checks its value."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import Any, TypeVar

import numpy as np
import traitlets

from factorscope.analyses.hierarchy import MAX_LEVELS
from factorscope.errors import DataError, check_choice, check_share, check_whole
from factorscope.execution.replicates import MAX_REPLICATES

T = TypeVar("T")
MAX_SEED = 2**32 - 1


class Setting(traitlets.TraitType[T, Any]):
    """A trait whose `check(name, value)` returns the value to keep or raises `DataError`.

    A value is replaced and never edited, so that a snapshot need not copy it.

    Parameters
    ----------
    help
        One line, which is also the control's tooltip.
    stored
        Whether it goes into a settings file. Data and subjects' ids must not.
    to_json, from_json
        Conversions for a value that JSON cannot hold.
    """

    def __init__(
        self,
        default: T,
        check: Callable[[str, Any], T],
        help: str,
        *,
        stored: bool = True,
        to_json: Callable[[Any], object] = lambda value: value,
        from_json: Callable[[Any], object] = lambda value: value,
    ) -> None:
        super().__init__(default, allow_none=default is None, help=help)
        self._check, self.stored = check, stored
        self.to_json, self.from_json = to_json, from_json

    def checked(self, value: object) -> T | None:
        """Return the value that would be kept."""
        return None if value is None and self.allow_none else self._check(str(self.name), value)

    def validate(self, obj: object, value: object) -> T | None:
        return self.checked(value)


def choice_setting(default: str | None, choices: Collection[str], help: str) -> Setting[Any]:
    def check(name: str, value: str) -> str:
        check_choice(name, value, choices)
        return value

    return Setting(default, check, help)


def count_setting(
    default: int, help: str, low: int = 1, high: int = MAX_REPLICATES
) -> Setting[int]:
    return Setting(default, lambda name, value: check_whole(name, value, low, high), help)


def depth_setting(help: str) -> Setting[int | None]:
    """A number of factors that is automatic while it is None."""
    return Setting(None, lambda name, value: check_whole(name, value, 1), help)


def share_setting(default: float, help: str) -> Setting[float]:
    return Setting(default, check_share, help)


def flag_setting(help: str) -> Setting[bool]:
    return Setting(False, check_flag, help)


def text_setting(help: str) -> Setting[str | None]:
    return Setting(None, _text, help)


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, int | np.bool_) or value not in (0, 1):
        raise DataError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def _text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise DataError(f"{name} must be text; got {value!r}.")
    return value


def check_texts(name: str, value: str | Iterable[object]) -> tuple[str, ...]:
    return tuple(_text(name, text) for text in ([value] if isinstance(value, str) else value))


def check_levels(name: str, value: object, most: int = MAX_LEVELS) -> tuple[int, int]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise DataError(f"{name} must be a pair such as (1, 6); got {value!r}.")
    deepest = check_whole(f"The end of {name}", value[1], 1, most)
    return check_whole(f"The start of {name}", value[0], 1, deepest), deepest


def level_of(factor: object) -> int:
    """Return the level in a factor id."""
    match = re.fullmatch(r"m([1-9]\d*)f([1-9]\d*)", str(factor))
    if not match or int(match[2]) > int(match[1]):
        raise DataError(f"{factor!r} is not a factor id such as 'm3f2'.")
    return int(match[1])


def check_factor(name: str, value: object) -> str:
    level_of(value)
    return str(value)


def check_factors(name: str, value: str | Iterable[object]) -> tuple[str, ...]:
    return tuple(check_factor(name, factor) for factor in check_texts(name, value))
