"""A fitted confirmatory factor model."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from factorscope.analyses.cfa_data import ModelData
from factorscope.analyses.cfa_estimators import NAMES, has_few_categories, wlsmv_obstacle
from factorscope.analyses.cfa_parameters import names_of, parameter_table
from factorscope.analyses.cfa_scores import factor_scores, rows_to_score
from factorscope.analyses.options import Estimator
from factorscope.analyses.reliability import INDICES, reliability
from factorscope.analyses.result import Result
from factorscope.analyses.sample import Sample
from factorscope.core.linalg import Array, to_correlation
from factorscope.core.sem.fitted import Fitted
from factorscope.core.sem.ram import Implied
from factorscope.core.sem.structure import GroupEstimate
from factorscope.data.copies import cached_copy
from factorscope.data.dataset import Dataset
from factorscope.data.simulation import recovery
from factorscope.data.source import DataLike
from factorscope.errors import ConvergenceWarning, DataError, HeywoodWarning, listing, plural
from factorscope.execution.threads import all_cores, one_blas_thread
from factorscope.models.measurement import Measurement
from factorscope.models.numbering import cells_of
from factorscope.models.syntax import Parameter
from factorscope.text import fit_line

if TYPE_CHECKING:
    from factorscope.analyses.cfa_fit import CfaSpec


@dataclass(frozen=True, eq=False, repr=False)
class Cfa(Result):
    """Estimates are on the items' own scales; `loadings` and `phi` are standardised."""

    spec: "CfaSpec"
    data: ModelData
    completed: Measurement  # The model with the intercepts or thresholds that the data call for.
    fitted: Fitted
    place: int = 0  # Which of the fit's groups the estimates are of.

    @property
    def estimate(self) -> GroupEstimate:
        return self.fitted.groups[self.place]

    @property
    def groups(self) -> tuple[str, ...]:
        """The labels of the groups, in order; none without `by`."""
        return ()

    @property
    def group_sizes(self) -> dict[str, int]:
        """The number of rows fitted in each group."""
        return {}

    def in_group(self, group: object = None) -> "Cfa":
        """Return one group's estimates. Without groups, that is this fit."""
        if group is not None:
            raise DataError("This fit has no groups. Pass by= to fs.cfa, or leave group out.")
        return self

    @cached_copy
    def score_tests(self) -> pd.DataFrame:
        """The tests of the equalities across groups; none without groups."""
        return pd.DataFrame(columns=["lhs", "op", "rhs", "chisq", "p"])

    @property
    def model(self) -> Measurement:
        return self.spec.model

    @property
    def sample(self) -> Sample:
        return self.data.sample

    @property
    def estimator(self) -> Estimator:
        """The estimator in force: "ml", "mlm", "mlr" or "wlsmv"."""
        return self.spec.estimator

    @property
    def robust(self) -> bool:
        """Whether the test is scaled and the standard errors are robust."""
        return self.estimator != "ml"

    @property
    def has_holes(self) -> bool:
        """Whether any row that was fitted lacks an answer."""
        return self.data.has_holes

    @property
    def n_obs(self) -> int:
        return self.estimate.n

    @property
    def implied(self) -> Implied:
        return self.estimate.implied

    @property
    def syntax(self) -> str:
        """The model as lavaan syntax."""
        return self.model.syntax

    @property
    def converged(self) -> bool:
        return self.fitted.converged

    @property
    def admissible(self) -> bool:
        """False if the fit failed, or has a negative variance or a correlation beyond 1."""
        return self.status == "ok"

    @cached_property
    def status(self) -> str:
        """Either "ok" or what is wrong with the fit."""
        if not self.converged:
            return "did not converge"
        s, names = self.implied.s, np.array(self.model.variables)
        if (negative := s.diagonal() < 0).any():
            return f"inadmissible: negative variance of {listing(names[negative])}"
        live = s.diagonal() > 0
        correlations = to_correlation(s[np.ix_(live, live)])
        if len(beyond := np.argwhere(np.abs(correlations) > 1)):
            return f"inadmissible: {' and '.join(names[live][beyond[0]])} correlate beyond 1"
        if np.linalg.eigvalsh(correlations)[0] < -1e-9:
            return "inadmissible: the correlations of the factors or residuals cannot all hold"
        return "ok" if self.fitted.is_identified else "not identified at these estimates"

    @cached_copy
    @one_blas_thread()
    @all_cores()
    def parameters(self) -> pd.DataFrame:
        """Every parameter's estimate, SE, test, 95% interval, and standardised value with its SE.

        Those that are not estimated have SE 0 and no test.
        """
        return parameter_table(self.completed, self.fitted, self.place)

    @cached_copy
    def loadings(self) -> pd.DataFrame:
        """Standardised loadings of the items, on the factors that have any."""
        model, sd = self.model, self.implied.sds
        cells = cells_of(model, model.rows("=~"))
        values = np.zeros_like(self.implied.a)
        values[cells.row, cells.column] = self.implied.a[cells.row, cells.column] / cells.units(sd)
        values = values[: len(model.items), len(model.observed) :]
        table = pd.DataFrame(values, pd.Index(model.items, name="item"), model.factors)
        return table.loc[:, values.any(axis=0)]

    @cached_copy
    def phi(self) -> pd.DataFrame:
        """The correlations of all factors."""
        values = self.implied.c / np.outer(self.implied.sds, self.implied.sds)
        p = len(self.model.observed)
        return pd.DataFrame(values[p:, p:], self.model.factors, self.model.factors)

    @cached_copy
    def residuals(self) -> pd.DataFrame:
        """Observed minus implied correlations, of the items and any covariates."""
        observed = to_correlation(self.estimate.covariance)
        values = observed - to_correlation(self.implied.sigma)
        return pd.DataFrame(values, self.sample.items, self.sample.items)

    @cached_copy
    @one_blas_thread()
    @all_cores()
    def fit(self) -> dict[str, float]:
        """Fit statistics; NaN if the fit did not converge.

        A robust estimator adds the scaled test and the indices that end in `_scaled` and
        `_robust`. WLSMV has no likelihood, and so no AIC or BIC.
        """
        return self.fitted.indices

    @cached_copy
    @all_cores()
    def modification_indices(self) -> pd.DataFrame:
        """Per fixed parameter, the drop in chi-square (`mi`) and its change (`epc`) if freed.

        The chi-square is the one before scaling.
        """
        candidates = _fixed_parameters(self.model) if self.converged else []
        mi, epc = np.empty((2, 0))
        if candidates:
            mi, epc = self.fitted.modification_indices(self.place, cells_of(self.model, candidates))
        table = pd.DataFrame(names_of(candidates), dtype=str).assign(mi=mi, epc=epc)
        return table.dropna().sort_values("mi", ascending=False, ignore_index=True)

    @cached_copy
    def scores(self) -> pd.DataFrame:
        """The scores of the rows fitted, each from the answers that it has; see `predict`."""
        rows, source = self.sample.need_rows("Scoring"), self.sample.source
        assert isinstance(source, Dataset)
        values = np.full((len(rows.used), len(self.model.factors)), np.nan)
        values[rows.used] = factor_scores(self.data, self.estimate, rows.values)[0]
        return pd.DataFrame(values, source.responses.index, self.model.factors)

    def predict(self, data: DataLike) -> pd.DataFrame:
        """Score new people, each from the answers that they gave and any covariates.

        These are regression scores or, after WLSMV, the factors' most probable values. A row
        without any answer, or without a covariate, has no score.
        """
        rows = rows_to_score(self.spec.data, self.data, self.estimate, data)
        return pd.DataFrame(self._scored(rows), rows.index, self.model.factors)

    def _scored(self, rows: pd.DataFrame) -> Array:
        answered = rows[list(self.model.items)].notna().any(axis=1).to_numpy()
        usable = answered & rows[list(self.model.covariates)].notna().all(axis=1).to_numpy(bool)
        values = np.full((len(rows), len(self.model.factors)), np.nan)
        if usable.any():
            given = rows.to_numpy()[usable]
            values[usable] = factor_scores(self.data, self.estimate, given)[0]
        return values

    @cached_copy
    def determinacy(self) -> pd.Series:
        """The correlation that the model implies between each factor and its scores."""
        rows = self.sample.rows
        values = rows.values if rows else np.zeros((1, len(self.model.observed)))
        found = factor_scores(self.data, self.estimate, values)[1]
        return pd.Series(found, pd.Index(self.model.factors, name="factor"), name="determinacy")

    @cached_copy
    def reliability(self) -> pd.DataFrame:
        """Per factor and for the `total`: alpha, omega, omega_h, ecv, puc and h.

        Alpha and the omegas are for the sum of the items. If that needs some items reversed, a
        column `reversed` names them. After WLSMV the omegas are categorical (Green and Yang 2009).
        All are NaN if the fit found no unique optimum.
        """
        if not (self.converged and self.fitted.is_identified):
            names = pd.Index([*self.model.factors, "total"], name="factor")
            return pd.DataFrame(np.nan, names, INDICES)
        return reliability(self.model, self.estimate, self.data)

    @property
    def recovery(self) -> pd.DataFrame | None:
        """For simulated data, how closely each true factor came back."""
        return recovery(self.sample.source, self.loadings)

    @property
    def cautions(self) -> list[Warning]:
        if self.admissible:
            return list(self.sample.cautions)
        kind = HeywoodWarning if self.converged else ConvergenceWarning
        own = kind(f"This fit cannot be interpreted ({self.status}). Simplify the model.")
        return [*self.sample.cautions, own]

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
        if (obstacle := wlsmv_obstacle(self.model)) and has_few_categories(
            self.spec.data, self.model
        ):
            advice.append(
                f"The items are treated as continuous, because WLSMV cannot fit {obstacle}. With"
                " so few categories, that understates the loadings."
            )
        return [*self.sample.notes, *super().notes, *advice]

    def describe(self) -> str:
        """Say what was fitted to what."""
        estimator = "ML, Satorra-Bentler" if self.estimator == "mlm" else NAMES[self.estimator]
        if self.has_holes:
            treatment = "FIML" if self.spec.missing == "fiml" else self.sample.missing
            estimator = treatment if self.estimator == "ml" else f"{estimator}, {treatment}"
        parts = [f"N = {self.n_obs:,}", f"{len(self.model.items)} items"]
        if self.model.covariates:
            parts.append(plural(len(self.model.covariates), "covariate"))
        return " · ".join([*parts, estimator])

    def _heading(self) -> list[str]:
        title = f"Confirmatory factor analysis, {plural(len(self.model.factors), 'factor')}"
        lines = [f"{title}: {'converged' if self.admissible else self.status}", self.describe()]
        if self.converged:
            lines.append(fit_line(self.fit))
        return [*lines, "Standardised estimates; .parameters has all, with tests and intervals."]

    def _table(self) -> pd.DataFrame:
        """Return the loadings, then the regressions and correlations that are estimated."""
        shown = [
            p.op in ("=~", "~", "~~") and p.lhs != p.rhs and p.fixed != 0
            for p in self.completed.parameters
            if p.group == self.place
        ]
        return self.parameters[shown].set_index(["lhs", "op", "rhs"])[["std", "std_se"]]


def _fixed_parameters(model: Measurement) -> list[Parameter]:
    """Return the loadings, covariances and covariates' effects that the model does not estimate."""
    possible = [Parameter(f, "=~", item) for f, item in product(model.factors, model.items)]
    for variables in (model.items, model.factors):
        possible += [Parameter(a, "~~", b) for a, b in combinations(variables, 2)]
    possible += [
        Parameter(outcome, "~", covariate)
        for outcome, covariate in product([*model.factors, *model.items], model.covariates)
    ]
    free = {p.cell for p in model.parameters if p.fixed is None}
    return [p for p in possible if p.cell not in free]
