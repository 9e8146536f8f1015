"""A fitted confirmatory factor model."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from factorscope.analyses.reliability import INDICES, reliability
from factorscope.analyses.result import Result
from factorscope.analyses.sample import Sample
from factorscope.core.fit_indices import (
    chi_square_indices,
    likelihood_indices,
    rmsea_interval,
    scaled_indices,
    srmr,
)
from factorscope.core.linalg import Array, to_correlation
from factorscope.core.missing import impute
from factorscope.core.sem.information import inverse, null_space
from factorscope.core.sem.structural import Cells, Optimum
from factorscope.core.sem.structural_tests import (
    independence_scaling,
    modification_indices,
    satorra_bentler,
)
from factorscope.data.copies import cached_copy
from factorscope.data.dataset import Dataset
from factorscope.data.simulation import recovery
from factorscope.errors import ConvergenceWarning, HeywoodWarning, listing, plural
from factorscope.execution.threads import all_cores
from factorscope.models.measurement import Measurement
from factorscope.text import fit_line

if TYPE_CHECKING:
    from factorscope.analyses.cfa_fit import CfaSpec, Observed


@dataclass(frozen=True, eq=False, repr=False)
class Cfa(Result):
    """Estimates are on the items' own scales; `loadings` and `phi` are standardised."""

    spec: "CfaSpec"
    observed: "Observed"
    optimum: Optimum

    @property
    def model(self) -> Measurement:
        return self.spec.model

    @property
    def robust(self) -> bool:
        return self.spec.robust

    @property
    def sample(self) -> Sample:
        return self.observed.sample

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
        est, sd = cells.values(implied.theta), self._sd
        own = np.sqrt(np.abs(implied.s.diagonal()))
        with np.errstate(divide="ignore", invalid="ignore"):
            scale = np.where(
                cells.row == cells.column, sd[cells.row] ** 2, own[cells.row] * own[cells.column]
            )
            std = est / np.where(cells.is_path, sd[cells.row] / sd[cells.column], scale)
        table = pd.DataFrame([p[:3] for p in self.model.parameters], columns=["lhs", "op", "rhs"])
        se = np.where(cells.parameter < 0, 0, np.append(self._standard_errors, 0)[cells.parameter])
        table = table.assign(est=est, se=se, std=std)
        if not self.observed.has_holes:
            return table
        means, errors = (
            self.optimum.point.mean,
            np.sqrt(inverse(self.optimum.point.mean_information).diagonal()),
        )
        intercepts = {
            "lhs": self.model.items,
            "op": "~1",
            "rhs": "",
            "est": means,
            "se": errors,
            "std": means / sd[: len(means)],
        }
        return pd.concat([table, pd.DataFrame(intercepts)], ignore_index=True)

    @cached_copy
    def loadings(self) -> pd.DataFrame:
        """Standardised loadings of the items, on the factors that have any."""
        p, sd = len(self.model.items), self._sd
        values = self.optimum.implied.a[:p, p:] * sd[p:] / sd[:p, None]
        return pd.DataFrame(values, self.sample.items, self.model.factors).loc[
            :, values.any(axis=0)
        ]

    @cached_copy
    def phi(self) -> pd.DataFrame:
        """The correlations of all factors."""
        values = self.optimum.implied.c / np.outer(self._sd, self._sd)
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
        data, p, n = self.observed, len(self.model.items), self.n_obs
        loglik, count = self.optimum.point.loglik, len(self.optimum.implied.theta)
        chisq, df = max(2 * (data.saturated - loglik), 0), p * (p + 1) // 2 - count
        null, null_df = 2 * (data.saturated - data.independent), p * (p - 1) // 2
        stats = chi_square_indices(chisq, df, null, null_df, n)
        stats |= rmsea_interval(chisq, df, n)
        stats["srmr"] = srmr(data.covariance, self.optimum.implied.sigma)
        if data.has_holes:  # The means are then part of the model, and of its residuals.
            means = ((data.mean - self.optimum.point.mean) ** 2 / data.covariance.diagonal()).sum()
            stats["srmr"] = float(np.sqrt((stats["srmr"] ** 2 * (p + 1) + 2 * means / p) / (p + 3)))
        stats |= likelihood_indices(loglik, count + p * data.has_holes, n) | {
            "deviance": -2 * loglik
        }
        if self.robust:
            scaling, null_scaling = 1.0, 1.0  # A saturated model has no test to scale.
            if self.converged and df:
                rows = self.sample.need_rows("robust").values
                scaling = self._sandwich[0] / df
                null_scaling = independence_scaling(rows, data.mean, data.covariance)
            stats |= scaled_indices(chisq, df, scaling, null, null_df, null_scaling, n)
        return {
            key: value if self.converged or key in ("df", "n_params") else np.nan
            for key, value in stats.items()
        }

    @cached_copy
    @all_cores()
    def modification_indices(self) -> pd.DataFrame:
        """Per fixed parameter, the drop in chi-square (`mi`) and its change (`epc`) if freed."""
        model = self.model
        free = {p.cell for p in model.parameters if p.fixed is None}
        named = [(f, "=~", item) for f, item in product(model.factors, model.items)]
        named += [
            (a, "~~", b)
            for group in (model.items, model.factors)
            for a, b in combinations(group, 2)
        ]
        named = (
            [(a, op, b) for a, op, b in named if not {(op, a, b), (op, b, a)} & free]
            if self.converged
            else []
        )
        table = pd.DataFrame(named, columns=["lhs", "op", "rhs"])
        column, row = (
            pd.Index(model.variables).get_indexer(table[side]) for side in ("lhs", "rhs")
        )
        extra = Cells(
            len(model.items),
            len(model.variables),
            (table["op"] == "=~").to_numpy(),
            row,
            column,
            row,
            row,
        )
        mi, epc = modification_indices(self.optimum, model.cells.free(), extra)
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
        return reliability(self.model, self.optimum.implied, self.observed.covariance, self._sd)

    @property
    def recovery(self) -> pd.DataFrame | None:
        """For simulated data, how closely each true factor came back."""
        return recovery(self.sample.source, self.loadings)

    @property
    def cautions(self) -> list[Warning]:
        kind = HeywoodWarning if self.converged else ConvergenceWarning
        return (
            []
            if self.admissible
            else [kind(f"This fit cannot be interpreted ({self.status}). Simplify the model.")]
        )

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

    @cached_property
    def _sd(self) -> Array:
        variances = self.optimum.implied.c.diagonal()
        return np.sqrt(np.where(variances > 0, variances, np.nan))

    @cached_property
    def _information(self) -> Array:
        """The expected information; exact only for complete rows."""
        return self.optimum.rough_information(self.model.cells.free())

    @cached_property
    def _identified(self) -> bool:
        return not null_space(self._information).size

    @cached_property
    @all_cores()
    def _sandwich(self) -> tuple[float, Array]:
        return satorra_bentler(
            self.optimum, self.model.cells.free(), self.sample.need_rows("robust").values
        )

    @cached_property
    @all_cores()
    def _standard_errors(self) -> Array:
        if not (self.converged and self._identified):
            return np.full(len(self._information), np.nan)
        information = (
            self.optimum.hessian(self.model.cells.free())
            if self.observed.has_holes
            else self._information
        )
        variances = (self._sandwich[1] if self.robust else inverse(information)).diagonal()
        return np.sqrt(np.where(variances > 0, variances, np.nan))

    def _heading(self) -> list[str]:
        title = f"Confirmatory factor analysis, {plural(len(self.model.factors), 'factor')}"
        return [
            title if self.admissible else f"{title}: {self.status}",
            self.describe(),
            *([fit_line(self.fit)] if self.converged else []),
        ]

    def _table(self) -> pd.DataFrame:
        return self.parameters.set_index(["lhs", "op", "rhs"])
