"""The ways to ask for a result: Python waits for it, and the screen never does."""

from abc import ABC, abstractmethod
from copy import copy
from typing import Any, TypeVar

from factorscope.analyses.spec import Spec
from factorscope.workbench.runtime.runner import Outcome, Runner

R = TypeVar("R")


class Pending(Exception):
    """A reader that does not wait was asked for a result that is not there yet."""


class Reader(ABC):
    """Gives results by spec. Code that takes a reader serves Python and the screen alike."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    @abstractmethod
    def outcome(self, spec: Spec[R]) -> Outcome[R]:
        """Return how far a spec has come. A failure is returned, not raised."""

    def so_far(self, spec: Spec[R]) -> R:
        """Return as much of a result as there is."""
        outcome = self.outcome(spec)
        if outcome.error:
            raise outcome.error.with_traceback(outcome.origin)  # Or it grows at every redraw.
        if outcome.value is None:
            raise Pending
        return outcome.value

    def result(self, spec: Spec[R]) -> R:
        """Return a finished result."""
        if not self.outcome(spec).done:
            raise Pending
        return self.so_far(spec)

    @property
    def unhurried(self) -> "Reader":
        """The reader for work that must not hold up the picture in view."""
        return self

    @property
    def for_extras(self) -> "Reader":
        """The reader for what a picture can do without."""
        return self.unhurried


class WaitingReader(Reader):
    """Blocks until a result is complete, so it never raises `Pending`."""

    def outcome(self, spec: Spec[R]) -> Outcome[R]:
        return self._runner.wait(spec)


class StillReader(WaitingReader):
    """Waits for a picture, but takes its extras only if they are there."""

    @property
    def for_extras(self) -> Reader:
        return NonWaitingReader(self._runner)


class NonWaitingReader(Reader):
    """Serves one redraw: it answers at once, and notes what the worker is to compute."""

    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self._asked: dict[Spec[Any], Outcome[Any]] = {}
        self._urgent: set[Spec[Any]] = set()
        self._is_urgent = True

    def outcome(self, spec: Spec[R]) -> Outcome[R]:
        if self._is_urgent:
            self._urgent.add(spec)
        # The first answer stands, so that all of one redraw shows the same moment.
        return self._asked.setdefault(spec, self._runner.peek(spec))

    @property
    def unhurried(self) -> Reader:
        twin = copy(self)  # It shares the notes.
        twin._is_urgent = False
        return twin

    @property
    def progress(self) -> float | None:
        """The share done of the slowest spec so far asked for; None if all are done."""
        shares = (outcome.share for outcome in self._asked.values() if not outcome.done)
        return min(shares, default=None)

    def submit(self) -> None:
        """Leave the worker with exactly what was asked for."""
        self._runner.want(self._asked, unhurried=self._asked.keys() - self._urgent)
