"""The Schmid-Leiman form of an oblique solution, with omega hierarchical."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

from factorscope.analyses.efa import Efa, EfaSpec
from factorscope.analyses.preparation import SampleSpec
from factorscope.analyses.result import Result
from factorscope.analyses.spec import Computer, Spec
from factorscope.core.exploratory.schmid_leiman import omegas, orthogonalise, second_order
from factorscope.core.linalg import Array, signs
from factorscope.data.copies import cached_copy
from factorscope.errors import (
    ConvergenceWarning,
    DataError,
    FactorscopeWarning,
    HeywoodWarning,
    listing,
)
from factorscope.text import decimal

if TYPE_CHECKING:
    from factorscope.workbench.bench import Workbench


@dataclass(frozen=True)
class SchmidLeimanSpec(Spec["SchmidLeiman"]):
    verb: ClassVar[str] = "schmid_leiman"

    efa: EfaSpec

    def __post_init__(self) -> None:
        if self.efa.n_factors < 2 or not self.efa.factoring.rotator.oblique:
            raise DataError(
                "A Schmid-Leiman solution needs factors that correlate. Fit at least two, better "
                'three, with an oblique rotation such as "oblimin".'
            )

    @property
    def sample(self) -> SampleSpec:
        return self.efa.sample

    def arguments(self) -> dict[str, object]:
        return {"self": self.efa}

    def compute(self, computer: Computer) -> "SchmidLeiman":
        efa = computer(self.efa)
        gamma, converged, heywood = second_order(efa.solution.phi[0])
        gamma = gamma * signs((efa.solution.loadings[0] @ gamma).sum())
        return SchmidLeiman(self, efa, gamma, converged, heywood)


@dataclass(frozen=True, eq=False, repr=False)
class SchmidLeiman(Result):
    """A general factor `g`, and group factors that are uncorrelated with it and each other."""

    spec: SchmidLeimanSpec
    efa: Efa
    gamma: Array
    converged: bool
    on_bound: Array

    @cached_copy
    def second_order(self) -> pd.Series:
        """The loadings of the correlated factors on the general one."""
        return pd.Series(self.gamma, self.efa.factors, name="loading", copy=True)

    @cached_copy
    def loadings(self) -> pd.DataFrame:
        """Items by the general factor, then the group factors."""
        general = "g"
        while general in self.efa.factors:
            general += "'"
        values = orthogonalise(self.efa.solution.loadings[0], self.gamma)
        return pd.DataFrame(values, self.efa.sample.items, [general, *self.efa.factors])

    @property
    def omega(self) -> float:
        """The share of the total score's variance that all factors explain."""
        return self._omegas[0]

    @property
    def omega_h(self) -> float:
        """The share of the total score's variance that the general factor explains."""
        return self._omegas[1]

    @property
    def ecv(self) -> float:
        """The general factor's share of the squared loadings."""
        squares = (self.loadings**2).sum()
        return float(squares.iloc[0] / squares.sum())

    @property
    def reversed(self) -> list[str]:
        """The items that load negatively on the general factor; the total score reverses them."""
        return self.loadings.index[self.loadings.iloc[:, 0] < 0].tolist()

    @property
    def cautions(self) -> list[Warning]:
        own: list[Warning] = []
        if len(self.gamma) == 2:
            text = "Two factors do not identify a general one, so their loadings on it were set"
            own.append(FactorscopeWarning(f"{text} equal. Omega hierarchical rests on that."))
        if not self.converged:
            own.append(ConvergenceWarning("No general factor could be fitted to these factors."))
        if self.on_bound.any():
            same = listing(np.array(self.efa.factors)[self.on_bound])
            text = f"Heywood case: the general factor is {same} itself"
            own.append(HeywoodWarning(f"{text}, so omega hierarchical means little."))
        return self.efa.cautions + own

    @property
    def notes(self) -> list[str]:
        own = []
        if self.reversed:
            own.append(f"Reversed in the total score: {listing(self.reversed)}.")
        if self.efa.sample.cor == "polychoric":
            own.append("The omegas are those of the latent responses, not of the summed answers.")
        return [*own, *super().notes]

    def summary(self) -> str:
        """Give the omegas and the explained common variance in a line."""
        return (
            f"ω hierarchical = {decimal(self.omega_h)}, ω total = {decimal(self.omega)}, "
            f"ECV = {decimal(self.ecv)}"
        )

    def explore(self) -> "Workbench":
        """Open the solution that this one was derived from."""
        return self.efa.explore()

    @property
    def _omegas(self) -> tuple[float, float]:
        general = self.loadings.to_numpy()[:, 0]
        return omegas(general, self.efa.uniquenesses.to_numpy(), self.efa.sample.matrix)

    def _heading(self) -> list[str]:
        return ["Schmid-Leiman solution", self.efa.describe(), self.summary()]

    def _table(self) -> pd.DataFrame:
        return self.loadings
