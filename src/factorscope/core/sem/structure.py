"""A model in numbers: per group, its cells, intercepts and thresholds, and their parameters.

Each group numbers its own parameters from 0: those of its cells, then of its intercepts, then of
its thresholds. `Structure.places` says which of the model's parameters each is, so that parameters
held equal across groups are one. A group's objective then needs to know nothing of the others.
"""

from dataclasses import dataclass

import numpy as np

from factorscope.core.linalg import Array
from factorscope.core.sem.ram import Cells, Entries, Implied


@dataclass(frozen=True)
class Locations(Entries):
    """Intercepts or thresholds. Each array has one value per entry."""

    variable: Array  # An item's thresholds stand together, lowest first, in the items' order.
    fixed: Array  # NaN where free.
    parameter: Array  # -1 where fixed; otherwise counted from 0 among these entries.

    @classmethod
    def none(cls) -> "Locations":
        return cls(np.empty(0, dtype=int), np.empty(0), np.empty(0, dtype=int))

    def values(self, theta: Array) -> Array:
        return np.where(self.parameter < 0, self.fixed, self.constraint_matrix @ theta)


@dataclass(frozen=True)
class GroupStructure:
    """One group's model.

    Attributes
    ----------
    intercepts
        Of items and factors; a variable without an entry has the intercept 0. With no entries at
        all, the means are not modelled: those of continuous items are then free.
    n_covariates
        How many of the observed variables, at their end, are covariates. Their variances,
        covariances and means are taken as they are in the sample, and have no cells or entries.
    unit_variances
        The delta parameterisation of ordinal items: each residual variance is no parameter, but
        whatever leaves the latent response a variance of 1. Its cell is there, fixed at 0.
    """

    cells: Cells
    intercepts: Locations
    thresholds: Locations
    n_covariates: int = 0
    unit_variances: bool = False

    @property
    def n_parameters(self) -> int:
        return sum(part.n_parameters for part in (self.cells, self.intercepts, self.thresholds))

    def split(self, theta: Array) -> list[Array]:
        """Cut the group's parameters into those of its cells, intercepts and thresholds."""
        return np.split(theta, np.cumsum([self.cells.n_parameters, self.intercepts.n_parameters]))


@dataclass(frozen=True)
class Structure:
    groups: tuple[GroupStructure, ...]
    places: tuple[Array, ...]  # Per group, the model's number for each of its parameters.

    @property
    def n_parameters(self) -> int:
        return max(int(own.max(initial=-1)) for own in self.places) + 1

    def pooled_vector(self, vectors: list[Array]) -> Array:
        """Add up the groups' gradients."""
        total = np.zeros(self.n_parameters)
        for own, vector in zip(self.places, vectors, strict=True):
            np.add.at(total, own, vector)
        return total

    def pooled_matrix(self, matrices: list[Array]) -> Array:
        """Add up the groups' information matrices."""
        if len(matrices) == 1 and (self.places[0] == np.arange(len(matrices[0]))).all():
            return matrices[0]
        total = np.zeros((self.n_parameters, self.n_parameters))
        for own, matrix in zip(self.places, matrices, strict=True):
            np.add.at(total, np.ix_(own, own), matrix)
        return total


@dataclass(frozen=True)
class GroupEstimate:
    """One group's fitted model, beside what was observed.

    `implied` is complete: its S holds the covariates' covariances, and any residual variances that
    follow from `unit_variances`. For ordinal items, `covariance` is their polychoric matrix.
    """

    implied: Implied
    means: Array  # Implied, of all variables, the factors too.
    n: int
    observed_mean: Array
    covariance: Array
