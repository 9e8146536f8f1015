"""What every estimator gives, and the objective of several groups."""

from dataclasses import dataclass
from typing import Generic, Protocol, Self

from factorscope.core.linalg import Array
from factorscope.core.sem.optimiser import State
from factorscope.core.sem.ram import Cells
from factorscope.core.sem.structure import GroupEstimate, Structure


class Fitted(Protocol):
    """A model fitted by some estimator. What is slow is computed on first use."""

    @property
    def structure(self) -> Structure: ...

    @property
    def theta(self) -> Array: ...

    @property
    def converged(self) -> bool: ...

    @property
    def groups(self) -> tuple[GroupEstimate, ...]: ...

    @property
    def is_identified(self) -> bool:
        """Whether the information has full rank at the estimates."""

    @property
    def covariance(self) -> Array:
        """The estimator's own covariance matrix of `theta`; NaN if there is none."""

    @property
    def indices(self) -> dict[str, float]:
        """The tests and fit indices, under the keys of `Cfa.fit`."""

    def modification_indices(self, group: int, extra: Cells) -> tuple[Array, Array]:
        """Return the score statistic and expected change of each cell that is now fixed."""

    def release_tests(self, entries: list[tuple[int, ...]]) -> Array:
        """Return a score statistic for releasing each of some equalities across groups.

        An equality is given as its parameter's number within each group, or -1 where it has none.
        """

    def difference(self, general: Self) -> float:
        """Return the estimator's difference statistic against a model that nests this one."""


@dataclass(frozen=True)
class Sum(Generic[State]):
    """The objective of several groups: the sum of theirs."""

    structure: Structure
    parts: tuple[State, ...]

    @property
    def n(self) -> int:
        return sum(part.n for part in self.parts)

    @property
    def value(self) -> float:
        return sum(part.value for part in self.parts)

    def gradient(self) -> Array:
        return self.structure.pooled_vector([part.gradient() for part in self.parts])

    def observed_information(self) -> Array:
        return self.structure.pooled_matrix([part.observed_information() for part in self.parts])

    def approximate_information(self) -> Array:
        return self.structure.pooled_matrix([part.approximate_information() for part in self.parts])

    def moved(self, step: Array) -> "Sum[State]":
        pairs = zip(self.parts, self.structure.places, strict=True)
        return Sum(self.structure, tuple(part.moved(step[own]) for part, own in pairs))
