"""A fitted confirmatory factor model."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from factorscope.analyses.cfa_indices import Scalings, degrees_of_freedom, fit_statistics
from factorscope.analyses.observed import Observed
from factorscope.analyses.reliability import INDICES, reliability
from factorscope.analyses.result import Result
from factorscope.analyses.sample import Sample
from factorscope.core.linalg import Array, to_correlation
from factorscope.core.missing import impute
from factorscope.core.sem.inference import (
    Sandwich,
    independence_scaling,
    modification_indices,
    satorra_bentler,
)
from factorscope.core.sem.information import inverse, null_space
from factorscope.core.sem.objective import Optimum
from factorscope.core.sem.ram import Cells
from factorscope.data.copies import cached_copy
from factorscope.data.dataset import Dataset
from factorscope.data.simulation import recovery
from factorscope.errors import ConvergenceWarning, HeywoodWarning, listing, plural
from factorscope.execution.threads import all_cores
from factorscope.models.measurement import Measurement
from factorscope.models.syntax import Parameter
from factorscope.text import fit_line

if TYPE_CHECKING:
    from factorscope.analyses.cfa_fit import CfaSpec


@dataclass(frozen=True, eq=False, repr=False)
class Cfa(Result):
    """Estimates are on the items' own scales; `loadings` and `phi` are standardised."""

    spec: "CfaSpec"
    sample: Sample
    observed: Observed
    optimum: Optimum

    @property
    def model(self) -> Measurement:
        return self.spec.model

    @property
    def robust(self) -> bool:
        return self.spec.robust

    @property
    def n_obs(self) -> int:
        return self.observed.likelihood.n

    @property
    def syntax(self) -> str:
        """The model as lavaan syntax."""
        return self.model.syntax

    @property
    def converged(self) -> bool:
        return self.optimum.converged

    @property
    def admissible(self) -> bool:
        """False if the fit failed, or has a negative variance or a correlation beyond 1."""
        return self.status == "ok"

    @cached_property
    def status(self) -> str:
        """Either "ok" or what is wrong with the fit."""
        if not self.converged:
            return "did not converge"
        s, names = self.optimum.implied.s, np.array(self.model.variables)
        if (negative := s.diagonal() < 0).any():
            return f"inadmissible: negative variance of {listing(names[negative])}"
        live = s.diagonal() > 0
        correlations = to_correlation(s[np.ix_(live, live)])
        if len(beyond := np.argwhere(np.abs(correlations) > 1)):
            return f"inadmissible: {' and '.join(names[live][beyond[0]])} correlate beyond 1"
        if np.linalg.eigvalsh(correlations)[0] < -1e-9:
            return "inadmissible: the correlations of the factors or residuals cannot all hold"
        return "ok" if self._identified else "not identified at these estimates"

    @cached_copy
    def parameters(self) -> pd.DataFrame:
        """Every parameter with its estimate, SE and standardised value. Fixed ones have SE 0."""
        cells, implied = self.model.cells, self.optimum.implied
        with np.errstate(divide="ignore", invalid="ignore"):
            standardised = implied.standardised()
        is_free, errors = cells.parameter >= 0, np.zeros(len(cells.parameter))
        errors[is_free] = self._standard_errors[cells.parameter[is_free]]
        rows, columns = (
            list(self.model.parameters),
            [cells.values(implied.theta), errors, standardised],
        )
        if self.observed.has_holes:
            rows += [Parameter(item, "~1", "") for item in self.model.items]
            columns = list(np.hstack([columns, self._intercepts()]))
        est, se, std = columns
        return pd.DataFrame(_names(rows) | {"est": est, "se": se, "std": std})

    @cached_copy
    def loadings(self) -> pd.DataFrame:
        """Standardised loadings of the items, on the factors that have any."""
        p, sd = len(self.model.items), self.optimum.implied.sds
        values = self.optimum.implied.a[:p, p:] * sd[p:] / sd[:p, None]
        return pd.DataFrame(values, self.sample.items, self.model.factors).loc[
            :, values.any(axis=0)
        ]

    @cached_copy
    def phi(self) -> pd.DataFrame:
        """The correlations of all factors."""
        values = self.optimum.implied.c / np.outer(
            self.optimum.implied.sds, self.optimum.implied.sds
        )
        p = len(self.model.items)
        return pd.DataFrame(values[p:, p:], self.model.factors, self.model.factors)

    @cached_copy
    def residuals(self) -> pd.DataFrame:
        """Observed minus implied correlations."""
        values = to_correlation(self.observed.covariance) - to_correlation(
            self.optimum.implied.sigma
        )
        return pd.DataFrame(values, self.sample.items, self.sample.items)

    @cached_copy
    def fit(self) -> dict[str, float]:
        """Fit statistics; NaN if the fit did not converge.

        `robust` adds the scaled test and the indices that end in `_scaled` and `_robust`.
        """
        return fit_statistics(self.observed, self.optimum, self._scalings())

    @cached_copy
    @all_cores()
    def modification_indices(self) -> pd.DataFrame:
        """Per fixed parameter, the drop in chi-square (`mi`) and its change (`epc`) if freed."""
        model = self.model
        table = pd.DataFrame(_names(_fixed_parameters(model) if self.converged else []), dtype=str)
        variables = pd.Index(model.variables)
        extra = Cells.all_free(
            len(model.items),
            len(variables),
            is_path=(table["op"] == "=~").to_numpy(),
            row=variables.get_indexer(table["rhs"]),
            column=variables.get_indexer(table["lhs"]),
        )
        mi, epc = modification_indices(self.optimum, extra)
        return (
            table.assign(mi=mi, epc=epc)
            .dropna()
            .sort_values("mi", ascending=False, ignore_index=True)
        )

    @cached_copy
    @all_cores()
    def scores(self) -> pd.DataFrame:
        """Regression scores of the rows fitted, each from the answers that it has."""
        rows, source = self.sample.need_rows("Scoring"), self.sample.source
        assert isinstance(source, Dataset)
        point, p = self.optimum.point, len(self.model.items)
        deviations = impute(rows.values, point.mean, point.precision)
        values = np.full((len(rows.used), len(self.model.factors)), np.nan)
        values[rows.used] = deviations @ (point.precision @ self.optimum.implied.c[:p, p:])
        return pd.DataFrame(values, source.responses.index, self.model.factors)

    @cached_copy
    def reliability(self) -> pd.DataFrame:
        """Per factor and for the `total`: alpha, omega, omega_h, ecv, puc and h.

        Alpha and the omegas are for the sum of the items. If that needs some items reversed, a
        column `reversed` names them. All are NaN if the fit found no unique optimum.
        """
        if not (self.converged and self._identified):
            names = pd.Index([*self.model.factors, "total"], name="factor")
            return pd.DataFrame(np.nan, names, INDICES)
        return reliability(self.model, self.optimum.implied, self.observed.covariance)

    @property
    def recovery(self) -> pd.DataFrame | None:
        """For simulated data, how closely each true factor came back."""
        return recovery(self.sample.source, self.loadings)

    @property
    def cautions(self) -> list[Warning]:
        if self.admissible:
            return []
        kind = HeywoodWarning if self.converged else ConvergenceWarning
        return [kind(f"This fit cannot be interpreted ({self.status}). Simplify the model.")]

    @property
    def notes(self) -> list[str]:
        scaled = {
            p.lhs for p in self.model.parameters if p.op == "~~" and p.lhs == p.rhs and p.fixed == 1
        }
        twice = [
            p.lhs
            for p in self.model.parameters
            if p.op == "=~" and p.fixed == 1 and p.lhs in scaled
        ]
        advice = [
            f"{f} has both a loading and its variance fixed at 1, which restricts the model. To"
            " only set its scale, fix one of them."
            for f in dict.fromkeys(twice)
        ]
        return [*self.sample.notes, *super().notes, *advice]

    def describe(self) -> str:
        """Say what was fitted to what."""
        estimator = (
            "FIML" if self.observed.has_holes else "ML, Satorra-Bentler" if self.robust else "ML"
        )
        return f"N = {self.n_obs:,} · {len(self.model.items)} items · {estimator}"

    def _intercepts(self) -> list[Array]:
        """Return the means' estimates, SEs and standardised values."""
        point, p = self.optimum.point, len(self.model.items)
        errors = np.sqrt(inverse(point.mean_information).diagonal())
        return [point.mean, errors, point.mean / self.optimum.implied.sds[:p]]

    def _scalings(self) -> Scalings | None:
        if not self.robust:
            return None
        df, data = degrees_of_freedom(self.optimum), self.observed
        if df == 0 or not self.converged:  # There is no test to scale.
            return Scalings(1.0, 1.0)
        rows = self.sample.need_rows("robust").values
        null = independence_scaling(rows, data.mean, data.covariance)
        return Scalings(self._sandwich.trace / df, null)

    @cached_property
    def _information(self) -> Array:
        """The expected information; exact only for complete rows."""
        return self.optimum.approximate_information()

    @cached_property
    def _identified(self) -> bool:
        return not null_space(self._information).size

    @cached_property
    @all_cores()
    def _sandwich(self) -> Sandwich:
        return satorra_bentler(self.optimum, self.sample.need_rows("robust").values)

    @cached_property
    @all_cores()
    def _standard_errors(self) -> Array:
        if not (self.converged and self._identified):
            return np.full(len(self._information), np.nan)
        if self.robust:
            covariance = self._sandwich.covariance
        elif self.observed.has_holes:  # Only the observed information is valid under MAR.
            covariance = inverse(self.optimum.observed_information())
        else:
            covariance = inverse(self._information)
        variances = covariance.diagonal()
        return np.sqrt(np.where(variances > 0, variances, np.nan))

    def _heading(self) -> list[str]:
        title = f"Confirmatory factor analysis, {plural(len(self.model.factors), 'factor')}"
        lines = [title if self.admissible else f"{title}: {self.status}", self.describe()]
        if self.converged:
            lines.append(fit_line(self.fit))
        return lines

    def _table(self) -> pd.DataFrame:
        return self.parameters.set_index(["lhs", "op", "rhs"])


def _names(parameters: list[Parameter]) -> dict[str, object]:
    return {part: [getattr(p, part) for p in parameters] for part in ("lhs", "op", "rhs")}


def _fixed_parameters(model: Measurement) -> list[Parameter]:
    """Return the items' loadings and the covariances that the model does not estimate."""
    possible = [Parameter(f, "=~", item) for f, item in product(model.factors, model.items)]
    for variables in (model.items, model.factors):
        possible += [Parameter(a, "~~", b) for a, b in combinations(variables, 2)]
    free = {p.cell for p in model.parameters if p.fixed is None}
    return [p for p in possible if p.cell not in free]
