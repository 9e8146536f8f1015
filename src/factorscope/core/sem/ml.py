"""Maximum likelihood for one or more groups, with normal-theory or robust inference."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from factorscope.core.fit_indices import scaled_indices
from factorscope.core.linalg import Array
from factorscope.core.sem import robust, score_tests
from factorscope.core.sem.fitted import Sum
from factorscope.core.sem.information import generalised_inverse, inverse, null_space
from factorscope.core.sem.likelihood import Likelihood
from factorscope.core.sem.means import WithMeans, with_covariate_means
from factorscope.core.sem.ml_indices import (
    Tests,
    complete_data_statistic,
    likelihood_ratio_tests,
    normal_indices,
)
from factorscope.core.sem.normal_data import NormalData
from factorscope.core.sem.objective import Evaluation, has_cheap_hessian
from factorscope.core.sem.optimiser import maximise
from factorscope.core.sem.ram import Cells
from factorscope.core.sem.signs import positive_signs
from factorscope.core.sem.start import group_starts
from factorscope.core.sem.structure import GroupEstimate, Structure

__all__ = ["MlEstimator", "MlFit", "NormalData", "evaluate", "fit_ml"]

MlEstimator = Literal["ml", "mlm", "mlr"]


def fit_ml(
    structure: Structure,
    data: Sequence[NormalData],
    estimator: MlEstimator = "ml",
    start: Array | None = None,
) -> "MlFit":
    """Fit a model. If its fixed values allow no covariance matrix, `is_possible` is false."""
    if estimator == "mlm" and any(own.has_holes for own in data):
        raise ValueError("The Satorra-Bentler correction needs complete rows.")
    state = None if start is None else evaluate(structure, data, start)
    if start is None or state is None or not np.isfinite(state.value):
        state = evaluate(structure, data, _start(structure, data))
    best, converged = maximise(state, all(has_cheap_hessian(part) for part in state.parts))
    theta = positive_signs(structure, _parameters(best))
    if (theta != _parameters(best)).any():
        best = evaluate(structure, data, theta)
    return MlFit(best, tuple(data), estimator, converged)


def evaluate(
    structure: Structure, data: Sequence[NormalData], theta: Array, as_complete: bool = False
) -> Sum[Evaluation]:
    """Evaluate the likelihood; `as_complete` takes the saturated estimates for the data."""
    parts = []
    for group, places, own in zip(structure.groups, structure.places, data, strict=True):
        cells = group.cells.given(own.covariance, group.n_covariates)
        likelihood = Likelihood(own.n, own.mean, own.covariance) if as_complete else own.likelihood
        if group.intercepts.variable.size:
            intercepts = with_covariate_means(group.intercepts, own.mean, group.n_covariates)
            part: Evaluation = WithMeans.of(cells, intercepts, likelihood, theta[places])
        else:
            part = Evaluation.at(cells, likelihood, theta[places], own.mean)
        parts.append(part)
    return Sum(structure, tuple(parts))


def _parameters(state: Sum[Evaluation]) -> Array:
    theta = np.empty(state.structure.n_parameters)
    for part, places in zip(state.parts, state.structure.places, strict=True):
        theta[places] = part.theta if isinstance(part, WithMeans) else part.implied.theta
    return theta


def _start(structure: Structure, data: Sequence[NormalData]) -> Array:
    theta = group_starts(structure, [own.covariance for own in data], [own.n for own in data])
    pairs = zip(structure.groups, structure.places, strict=True)
    intercepts = np.unique(np.concatenate([group.split(own)[1] for group, own in pairs]))
    if intercepts.size:  # The likelihood is quadratic in them, so one step finds the best.
        state = evaluate(structure, data, theta, as_complete=True)
        information = state.approximate_information()[np.ix_(intercepts, intercepts)]
        theta[intercepts] = generalised_inverse(information) @ state.gradient()[intercepts]
    if any(own.has_holes for own in data) and all(own.together.all() for own in data):
        # The fit to the saturated estimates is close, and costs nothing in n.
        theta = _parameters(maximise(evaluate(structure, data, theta, as_complete=True))[0])
    return theta


@dataclass(frozen=True, eq=False)
class MlFit:
    """A maximum-likelihood fit, as `Fitted` describes it."""

    state: Sum[Evaluation]
    data: tuple[NormalData, ...]
    estimator: MlEstimator
    converged: bool

    @property
    def structure(self) -> Structure:
        return self.state.structure

    @cached_property
    def theta(self) -> Array:
        return _parameters(self.state)

    @property
    def is_possible(self) -> bool:
        return bool(np.isfinite(self.state.value))

    @cached_property
    def groups(self) -> tuple[GroupEstimate, ...]:
        """Each group's estimates. A pair that is never observed together has NaN as observed."""
        return tuple(
            GroupEstimate(
                part.implied,
                part.means,
                own.n,
                own.mean,
                np.where(own.together, own.covariance, np.nan),
            )
            for part, own in zip(self.state.parts, self.data, strict=True)
        )

    @property
    def _has_holes(self) -> bool:
        return any(own.has_holes for own in self.data)

    @cached_property
    def _expected(self) -> list[Array]:
        return [part.expected_information() for part in self.state.parts]

    @cached_property
    def _full(self) -> Sum[Evaluation]:
        """The state with all that the sandwich needs: with holes, the means' errors matter too."""
        if self.estimator == "mlr" and self._has_holes:
            return robust.with_intercepts(self.state)
        return self.state

    @cached_property
    def _information(self) -> Array:
        if self._has_holes or self.estimator == "mlr":
            return self._full.observed_information()
        return self.structure.pooled_matrix(self._expected)

    @cached_property
    def is_identified(self) -> bool:
        return not null_space(self._information).size

    @cached_property
    def _bread(self) -> Array:
        return (inverse if self.is_identified else generalised_inverse)(self._information)

    @cached_property
    def covariance(self) -> Array:
        q = len(self.theta)
        if not (self.converged and self.is_identified):
            return np.full((q, q), np.nan)
        return self._bread if self.estimator == "ml" else self._sandwich.covariance[:q, :q]

    @cached_property
    def _saturated(self) -> list[robust.Saturated]:
        pairs = zip(self.data, self.structure.groups, strict=True)
        return [robust.Saturated(own, group.n_covariates) for own, group in pairs]

    @cached_property
    def _sandwich(self) -> robust.Sandwich:
        if self.estimator == "mlm":
            return robust.satorra_bentler(self.state, self.data)
        return robust.huber_white(self._full, self._saturated, self._bread)

    @cached_property
    def _baseline(self) -> Sum[Evaluation]:
        parts = [robust.baseline_fit(own.data, own.n_covariates) for own in self._saturated]
        ends = np.cumsum([len(part.implied.theta) for part in parts])
        places = tuple(np.split(np.arange(ends[-1]), ends[:-1]))
        return Sum(Structure(self.structure.groups, places), tuple(parts))

    @cached_property
    def _tests(self) -> Tests:
        return likelihood_ratio_tests(self.state, self.data)

    @cached_property
    def indices(self) -> dict[str, float]:
        """The tests and fit indices; NaN without convergence."""
        stats = normal_indices(self.state, self.data, self._tests)
        if self.estimator != "ml":
            stats |= self._scaled_indices()
        if not self.converged:
            return dict.fromkeys(stats, np.nan) | {key: stats[key] for key in ("df", "n_params")}
        return stats

    def _scaled_indices(self) -> dict[str, float]:
        if self.estimator == "mlm":
            null_trace = robust.satorra_bentler(self._baseline, self.data).trace
        else:
            null_trace = sum(own.trace(True) - own.baseline_trace(True) for own in self._saturated)
        stats = _scaled(self._tests, self._sandwich.trace, null_trace)
        if not self._has_holes:
            return stats
        corrected = dict.fromkeys(stats, np.nan)
        # Complete data's misfit is unknown unless the saturated model has one best fit.
        if all(own.together.all() and np.isfinite(own.saturated) for own in self.data):
            corrected = self._complete_data_indices()
        return stats | {key: corrected[key] for key in stats if key.endswith("_robust")}

    def _complete_data_indices(self) -> dict[str, float]:
        """Estimate the indices that the data would have without holes (Zhang and Savalei 2023)."""
        model, baseline = self._full, robust.with_intercepts(self._baseline)
        chisq, null = (complete_data_statistic(fit, self.data) for fit in (model, baseline))
        traces = (robust.complete_data_trace(fit, self._saturated) for fit in (model, baseline))
        return _scaled(self._tests._replace(chisq=chisq, null=null), *traces)

    def modification_indices(self, group: int, extra: Cells) -> tuple[Array, Array]:
        places = self.structure.places[group]
        whole = generalised_inverse(self.structure.pooled_matrix(self._expected))
        part = self.state.parts[group]
        return score_tests.modification_indices(part, extra, whole[np.ix_(places, places)])

    def release_tests(self, entries: list[tuple[int, ...]]) -> Array:
        gradients = [part.gradient() for part in self.state.parts]
        return score_tests.release_tests(self.structure, gradients, self._expected, entries)

    def difference(self, general: "MlFit") -> float:
        """Return the likelihood ratio, which robust estimators scale (Satorra and Bentler 2001).

        It is NaN where that scaling factor is not positive, as happens in small samples.
        """
        ratio = max(2 * (general.state.value - self.state.value), 0)
        if self.estimator == "ml":
            return ratio
        df = self._tests.df - general._tests.df
        trace = self._sandwich.trace - general._sandwich.trace
        return ratio * df / trace if df > 0 and trace > 0 else np.nan


def _scaled(tests: Tests, trace: float, null_trace: float) -> dict[str, float]:
    chisq, df, null, null_df, n = tests
    scaling = trace / df if df > 0 else 1.0
    if scaling <= 0 or np.isnan(chisq):
        scaling = np.nan
    return scaled_indices(chisq, df, scaling, null, null_df, null_trace / null_df, n)
