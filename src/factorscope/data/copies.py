"""Hand out copies of tables, so that editing one changes no data set, result or cache."""

from collections.abc import Callable
from copy import copy
from typing import Any, Generic, TypeVar

import pandas as pd

T = TypeVar("T")

# From pandas 3 on, a shallow copy shares its numbers only until one side is edited.
_NEEDS_DEEP_COPY = pd.__version__.startswith("2.")


def detached(value: T) -> T:
    """Return a copy of a table, a list or a dict."""
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.copy(deep=_NEEDS_DEEP_COPY)
    return copy(value)


class Copied(Generic[T]):
    """A field of a frozen dataclass that is copied on its way in and on its way out."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            raise AttributeError(self._name)  # To a dataclass, this says that there is no default.
        return detached(vars(instance)[self._name])

    def __set__(self, instance: Any, value: T) -> None:
        vars(instance)[self._name] = detached(value)


class cached_copy(property, Generic[T]):
    """Like `functools.cached_property`, but each reader gets a copy."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        def read(instance: Any) -> T:
            kept = vars(instance)
            if compute.__name__ not in kept:
                kept[compute.__name__] = compute(instance)
            return detached(kept[compute.__name__])

        super().__init__(read)
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:  # type: ignore[override]
        return super().__get__(instance, owner)
