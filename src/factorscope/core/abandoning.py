"""Let whoever asked for a long iteration give it up."""

from collections.abc import Callable, Iterator
from contextvars import ContextVar

still_wanted: ContextVar[Callable[[], bool]] = ContextVar("still_wanted", default=lambda: True)


class Abandoned(BaseException):
    """Like an interrupt, this passes every handler of errors."""


def rounds(count: int) -> Iterator[int]:
    """Count from 1 to `count`, for as long as the result is wanted."""
    wanted = still_wanted.get()
    for number in range(1, count + 1):
        if not wanted():
            raise Abandoned
        yield number
