"""Compute what the screen asks for in a worker thread, and drop what it no longer asks for."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from inspect import isgeneratorfunction
from itertools import count
from time import monotonic
from types import TracebackType
from typing import Any

from factorscope.core.abandoning import Abandoned, still_wanted
from factorscope.execution.threads import one_blas_thread
from factorscope.workbench.runtime.cache import Cache, Task

_PAUSE = 0.15
_PAINT = 0.08  # After its first partial result, a task leaves the cores to the browser this long.


@dataclass(frozen=True)
class Outcome:
    """How far a task has come. A long task has a partial `value` before it is done."""

    value: Any = None
    done: bool = False
    share: float = 0.0
    error: Exception | None = None
    origin: TracebackType | None = None


@dataclass(eq=False)
class _Job:
    steps: Iterator[Outcome]
    outcome: Outcome = Outcome()
    turn: int = 0
    waiters: int = 0
    starts_at: float = 0.0  # On the monotonic clock.
    resumes_at: float = 0.0

    @property
    def due_at(self) -> float:
        return 0.0 if self.waiters else max(self.starts_at, self.resumes_at)


class Runner:
    """Runs tasks a step at a time, taking turns, so that a quick one never waits for a long one.

    A task is a plain function, or a generator of (share done, result so far). Outcomes are
    looked up by task, which holds every setting, so a stale one cannot be mistaken for a
    current one.
    """

    def __init__(self, notify: Callable[[], None]) -> None:
        self.cache = Cache()
        self._notify = notify
        self._jobs: dict[Task, _Job] = {}
        self._changed = threading.Condition()
        self._working = False
        self._turns = count(1)

    def peek(self, task: Task) -> Outcome:
        """Return what is known of a task, without starting it."""
        if job := self._jobs.get(task):
            return job.outcome
        value = self.cache.peek(task)
        return Outcome() if value is None else Outcome(value, done=True)

    def want(self, tasks: Iterable[Task], unhurried: Collection[Task] = ()) -> None:
        """Work on these tasks, first things first, and cancel all that nobody waits for.

        The `unhurried` ones begin after a pause, which leaves the cores to the picture in view.
        """
        with self._changed:
            awaited = {task: job for task, job in self._jobs.items() if job.waiters}
            self._jobs = awaited | {task: self._job(task) for task in tasks}
            urgent = any(
                not job.outcome.done for task, job in self._jobs.items() if task not in unhurried
            )
            for task, job in self._jobs.items():
                if task not in unhurried:
                    job.starts_at = 0.0
                elif not job.turn and (urgent or not job.starts_at):
                    job.starts_at = monotonic() + _PAUSE
            self._start()

    def wait(self, task: Task) -> Outcome:
        """Block until a task is done. An interrupt ends the wait and harms nothing."""
        with self._changed:
            job = self._jobs[task] = self._job(task)
            job.waiters += 1
            self._start()
            try:
                while not job.outcome.done:
                    self._changed.wait(0.1)
            finally:
                job.waiters -= 1
        return job.outcome

    def _job(self, task: Task) -> _Job:
        return self._jobs.get(task) or _Job(self._steps(task), self.peek(task))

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
            self._notify()

    def _holds(self, job: _Job) -> bool:
        with self._changed:
            return job in self._jobs.values()

    def _steps(self, task: Task) -> Iterator[Outcome]:
        function, *arguments = task
        try:
            if isgeneratorfunction(function):
                for share, value in function(self.cache, *arguments):
                    if share < 1:
                        yield Outcome(value, share=share)
                self.cache.put(task, value)
            else:
                value = self.cache(*task)
        except Exception as error:  # Whoever asked for the task shows or raises it.
            yield Outcome(done=True, error=error, origin=error.__traceback__)
        else:
            yield Outcome(value, done=True)
