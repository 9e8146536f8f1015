"""Exploratory factor analysis with one number of factors."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from factorscope.analyses.diagnostics import fit_cautions, fit_statistics
from factorscope.analyses.preparation import prepare
from factorscope.analyses.result import Result
from factorscope.analyses.sample import METHODS, Sample
from factorscope.analyses.scoring import score_weights, scores
from factorscope.core.exploratory.factoring import Factoring, Solution
from factorscope.core.exploratory.rotation import ROTATE
from factorscope.core.linalg import Array
from factorscope.data.simulation import recovery
from factorscope.errors import DataError, check_choice, plural, warn_all
from factorscope.models.designs import q_from_loadings
from factorscope.text import fit_line


@dataclass(frozen=True, eq=False, repr=False)
class Efa(Result):
    """A rotated solution with factors F1, F2, ... in order of explained variance."""

    sample: Sample
    model: Factoring
    solution: Solution

    @property
    def n_obs(self) -> int | None:
        return self.sample.n_obs

    @property
    def factors(self) -> list[str]:
        return [f"F{j + 1}" for j in range(self.solution.loadings.shape[2])]

    @cached_property
    def loadings(self) -> pd.DataFrame:
        """The pattern matrix."""
        return self._by_item(self.solution.loadings[0])

    @cached_property
    def structure(self) -> pd.DataFrame:
        """Correlations of items with factors."""
        return self._by_item(self.solution.loadings[0] @ self.solution.phi[0])

    @cached_property
    def weights(self) -> pd.DataFrame:
        """Score weights, whose scores correlate as `phi` does."""
        return self._by_item(self._weights)

    @cached_property
    def phi(self) -> pd.DataFrame:
        """Factor correlations."""
        return pd.DataFrame(self.solution.phi[0], self.factors, self.factors, copy=True)

    @cached_property
    def communalities(self) -> pd.Series:
        return pd.Series(self._common.diagonal(), self.sample.items, name="communality", copy=True)

    @cached_property
    def uniquenesses(self) -> pd.Series:
        """One minus the communalities."""
        return (1 - self.communalities).clip(lower=0).rename("uniqueness")

    @cached_property
    def variance(self) -> pd.Series:
        """Each factor's share of the total variance."""
        return (self.loadings * self.structure).mean().rename("variance")

    @cached_property
    def residuals(self) -> pd.DataFrame:
        """Observed minus implied correlations, with a zero diagonal."""
        residuals = self.sample.matrix - self._common
        np.fill_diagonal(residuals, 0)
        return pd.DataFrame(residuals, self.sample.items, self.sample.items)

    @cached_property
    def fit(self) -> dict[str, float]:
        """The fit statistics that apply; they do not depend on the rotation."""
        return fit_statistics(self.sample, self.model, self._common, len(self.factors))

    @property
    def converged(self) -> bool:
        return bool(self.solution.converged[0])

    @property
    def heywood(self) -> list[str]:
        """Items whose uniqueness is on its lower bound."""
        return self.sample.items[self.solution.heywood[0]].tolist()

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Scores of the rows that the model was fitted to."""
        self.sample.need_rows("Scoring")
        return self.predict(self.sample.source)

    def predict(self, data: Any) -> pd.DataFrame:
        """Score rows as `Hierarchy.predict` does."""
        return scores(self.sample, data, self._weights, self.factors)

    def to_q(self, **options: Any) -> pd.DataFrame:
        """Propose a Q matrix from the loadings; options are those of `q_from_loadings`."""
        return q_from_loadings(self.loadings, **options)

    @property
    def recovery(self) -> pd.DataFrame | None:
        """For simulated data, how closely each true factor came back."""
        return recovery(self.sample.source, self.loadings)

    def describe(self) -> str:
        """Say what was fitted to what."""
        return f"{self.sample.describe()} · {METHODS[self.model.method]}, {self.model.rotation}"

    @property
    def cautions(self) -> list[Warning]:
        own = fit_cautions(self.sample, len(self.factors), self.converged, self.solution.heywood[0])
        return self.sample.cautions + own

    @property
    def notes(self) -> list[str]:
        return [*self.sample.notes, *super().notes]

    @cached_property
    def _weights(self) -> Array:
        fit = self.solution.loadings[0], self.solution.weights[0], self.solution.phi[0]
        return score_weights(self.sample, self.model, [fit])

    @cached_property
    def _common(self) -> Array:
        loadings = self.solution.loadings[0]
        return loadings @ self.solution.phi[0] @ loadings.T

    def _by_item(self, values: Array) -> pd.DataFrame:
        return pd.DataFrame(values, self.sample.items, self.factors, copy=True)

    def _heading(self) -> list[str]:
        return [
            f"Exploratory factor analysis, {plural(len(self.factors), 'factor')}",
            self.describe(),
            f"{self.variance.sum():.1%} of the variance; {fit_line(self.fit)}",
        ]

    def _table(self) -> pd.DataFrame:
        return self.loadings.assign(uniqueness=self.uniquenesses)


def check_solution(sample: Sample, n_factors: int, model: Factoring) -> int:
    """Return a number of factors that this method and rotation can take."""
    check_choice("rotation", model.rotation, ROTATE)
    k = sample.check_model("n_factors", n_factors, model)
    if model.rotation == "bifactor" and k < 3:
        raise DataError(
            f"A bifactor rotation needs a general factor and at least two others, not {k} in all. "
            "Ask for 3 or more factors."
        )
    return k


def fit_efa(sample: Sample, n_factors: int, model: Factoring) -> Efa:
    """Fit one solution to a prepared sample."""
    k = check_solution(sample, n_factors, model)
    return Efa(sample, model, sample.fit([k], model)[0])


def efa(
    data: Any,
    n_factors: int,
    *,
    method: str = "minres",
    rotation: str = "oblimin",
    cor: str = "pearson",
    missing: str = "pairwise",
    n_obs: int | None = None,
) -> Efa:
    """Extract and rotate `n_factors` factors.

    Parameters
    ----------
    data, method, cor, missing, n_obs
        As in `ackwards`.
    rotation
        Orthogonal: "none", "varimax", "varimax-r", "quartimax", or "bifactor", whose first
        factor is the general one. Oblique: "oblimin", "geomin" or "promax".

    Examples
    --------
    >>> import factorscope as fs
    >>> fs.efa(fs.datasets.bfi(), 5).loadings["F1"].idxmax()
    'N1'
    """
    result = fit_efa(prepare(data, cor, missing, n_obs), n_factors, Factoring(method, rotation))
    warn_all(result.cautions)
    return result
