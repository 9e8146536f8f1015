"""Compute what the screen asks for in a worker thread, and drop what it no longer asks for."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from time import monotonic
from types import TracebackType
from typing import Any, Generic, TypeVar

from factorscope.analyses.spec import Spec
from factorscope.core.abandoning import Abandoned, still_wanted
from factorscope.execution.threads import one_blas_thread
from factorscope.workbench.runtime.cache import Cache

R = TypeVar("R")
_PAUSE = 0.15
_PAINT = 0.08  # After its first partial result, a job leaves the cores to the browser this long.


@dataclass(frozen=True)
class Outcome(Generic[R]):
    """How far a spec has come. Long work has a partial `value` before it is done."""

    value: R | None = None
    done: bool = False
    share: float = 0.0
    error: Exception | None = None
    origin: TracebackType | None = None


@dataclass(eq=False)
class _Job:
    steps: Iterator[Outcome[Any]]
    outcome: Outcome[Any]
    turn: int = 0
    waiters: int = 0
    starts_at: float = 0.0  # On the monotonic clock.
    resumes_at: float = 0.0

    @property
    def due_at(self) -> float:
        return 0.0 if self.waiters else max(self.starts_at, self.resumes_at)


class Runner:
    """Runs specs a step at a time, taking turns, so that a quick one never waits for a long one.

    Outcomes are looked up by spec, which holds every setting, so a stale one cannot be mistaken
    for a current one.
    """

    def __init__(self) -> None:
        self.cache = Cache()
        self.notify: Callable[[], None] = lambda: None  # The worker calls it after each step.
        self._wanted: dict[Spec[Any], _Job] = {}
        self._jobs: dict[Spec[Any], _Job] = {}
        self._changed = threading.Condition()
        self._working = False
        self._turns = count(1)

    def peek(self, spec: Spec[R]) -> Outcome[R]:
        """Return what is known of a spec, without starting it."""
        if job := self._jobs.get(spec):
            return job.outcome
        value = self.cache.peek(spec)
        return Outcome() if value is None else Outcome(value, done=True)

    def want(self, specs: Iterable[Spec[Any]], unhurried: Collection[Spec[Any]] = ()) -> None:
        """Work on these specs, first things first, and cancel all that nobody waits for.

        The `unhurried` ones begin after a pause, which leaves the cores to the picture in view.
        """
        with self._changed:
            awaited = {spec: job for spec, job in self._jobs.items() if job.waiters}
            self._wanted = {spec: self._job(spec) for spec in specs}
            self._jobs = awaited | self._wanted
            urgent = any(
                not job.outcome.done for spec, job in self._jobs.items() if spec not in unhurried
            )
            for spec, job in self._jobs.items():
                if spec not in unhurried:
                    job.starts_at = 0.0
                elif not job.turn and (urgent or not job.starts_at):
                    job.starts_at = monotonic() + _PAUSE
            self._start()

    def wait(self, spec: Spec[R]) -> Outcome[R]:
        """Block until a spec is done. An interrupt ends the wait and harms nothing."""
        with self._changed:
            job = self._job(spec)
            if job.outcome.done:
                return job.outcome
            self._jobs[spec] = job
            job.waiters += 1
            self._start()
            try:
                while not job.outcome.done:
                    self._changed.wait(0.1)
            finally:
                job.waiters -= 1
                if not job.waiters and spec not in self._wanted:
                    del self._jobs[spec]
        return job.outcome

    def _job(self, spec: Spec[Any]) -> _Job:
        return self._jobs.get(spec) or _Job(self._steps(spec), self.peek(spec))

    def _start(self) -> None:
        self._changed.notify_all()
        if not self._working and not all(job.outcome.done for job in self._jobs.values()):
            self._working = True
            threading.Thread(target=self._work, name="factorscope", daemon=True).start()

    def _work(self) -> None:
        while True:
            with self._changed:
                open_jobs = [job for job in self._jobs.values() if not job.outcome.done]
                if not open_jobs:
                    self._working = False
                    return
                due = [job for job in open_jobs if job.due_at <= monotonic()]
                if not due:
                    self._changed.wait(min(job.due_at for job in open_jobs) - monotonic())
                    continue
                job = min(due, key=lambda job: job.turn)
                job.turn = next(self._turns)
            still_wanted.set(partial(self._holds, job))
            try:
                with one_blas_thread():  # Beside a busy browser, BLAS threads wait for each other.
                    outcome = next(job.steps)
            except Abandoned:
                continue
            with self._changed:
                job.outcome, job.resumes_at = outcome, job.resumes_at or monotonic() + _PAINT
                self._changed.notify_all()
            self.notify()

    def _holds(self, job: _Job) -> bool:
        with self._changed:
            return job in self._jobs.values()

    def _steps(self, spec: Spec[Any]) -> Iterator[Outcome[Any]]:
        if (value := self.cache.peek(spec)) is not None:  # Another job needed it first.
            yield Outcome(value, done=True)
            return
        try:
            for share, value in spec.steps(self.cache):
                if share < 1:
                    yield Outcome(value, share=share)
            self.cache.put(spec, value)
        except Exception as error:  # Whoever asked for the spec shows or raises it.
            yield Outcome(done=True, error=error, origin=error.__traceback__)
        else:
            yield Outcome(value, done=True)
