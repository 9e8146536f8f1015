"""A spec is the frozen record of one call: what it was given, and how its result is computed.

The cache key, the script, the methods text and `.explore()` all read a result's spec, so they
cannot disagree with it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Generic, TypeVar

from factorscope.core.linalg import Array
from factorscope.execution.progress import finish
from factorscope.execution.replicates import Replicates

R = TypeVar("R")
Steps = Iterator[tuple[float, R | None]]  # The share done, and the result so far if there is one.


@dataclass(frozen=True)
class Spec(Generic[R]):
    """Equal specs give equal results. Data in a spec are compared by identity.

    A subclass defines `compute` or, if the work is long, `steps`.
    """

    verb: ClassVar[str] = ""  # The public function or method that makes this call.
    progress_label: ClassVar[str] = ""  # Set where `steps` deserve a progress bar.

    def compute(self, computer: "Computer") -> R:
        """Return the result, asking `computer` for the results that it builds on."""
        raise NotImplementedError

    def steps(self, computer: "Computer") -> Steps[R]:
        """Yield the share done and the result so far. The last is the result, with share 1."""
        yield 1, self.compute(computer)

    def arguments(self) -> dict[str, object]:
        """Return the public call's keywords. A spec among them stands for its result.

        The keyword `self` makes the call a method of that result.
        """
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        sample = given.pop("sample", None)
        return given if sample is None else sample.arguments() | given


class Computer:
    """Computes specs, each at most once. A public function has one for the length of its call."""

    stepwise = False  # Whether long work pauses to yield partial results, as a screen needs.

    def __init__(self, *known: Any) -> None:
        """Start from some results that are already there."""
        self._results: dict[Spec[Any], Any] = {result.spec: result for result in known}

    def __call__(self, spec: Spec[R]) -> R:
        result = self.peek(spec)
        if result is None:
            steps = spec.steps(self)
            if spec.progress_label and not self.stepwise:
                result = finish(steps, spec.progress_label)
            else:
                *_, (_, result) = steps
            assert result is not None
            self.put(spec, result)
        return result

    def peek(self, spec: Spec[R]) -> R | None:
        """Return a result if it is already there."""
        return self._results.get(spec)

    def put(self, spec: Spec[R], result: R) -> None:
        self._results[spec] = result

    def draw(self, replicates: Replicates, count: int, label: str) -> Iterator[tuple[float, Array]]:
        """Yield the share done and the replicates so far; all at once, unless `stepwise`."""
        stacks = replicates.stream(count) if self.stepwise else [replicates.take(count, label)]
        for stack in stacks:
            stack.flags.writeable = False  # Results with fewer replicates share it.
            yield len(stack) / count, stack
