"""The checked rows and the correlation matrix that every analysis starts from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from factorscope.analyses.dependence import singular_cause
from factorscope.core.correlation.fiml import Fiml
from factorscope.core.correlation.pearson import Pearson, item_means, weighted_sds
from factorscope.core.correlation.wide import wide_eigensystems
from factorscope.core.exploratory.factoring import (
    STARTS_REPORTED,
    STARTS_RESAMPLED,
    Factoring,
    Solution,
    fit_components,
    fit_levels,
)
from factorscope.core.fit_indices import efa_df
from factorscope.core.linalg import Array, dependent_columns, smooth
from factorscope.data.dataset import Dataset
from factorscope.data.embeddings import Embeddings
from factorscope.data.source import Source, group_column
from factorscope.errors import DataError, check_choice, check_whole, plural
from factorscope.execution.threads import all_cores

Estimator = Callable[[Array], Array]

MAX_ITEMS = 10_000  # Their correlation matrix alone takes 800 MB.
CORRELATIONS = {"pearson": "Pearson", "spearman": "Spearman", "polychoric": "polychoric"}
MISSING = {"pairwise": "pairwise", "listwise": "listwise", "fiml": "FIML"}
METHODS = {
    "pca": "principal components",
    "minres": "minres",
    "ml": "maximum likelihood",
    "pa": "principal axes",
}
EFA_METHODS = METHODS | {"wlsmv": "diagonally weighted least squares (WLSMV)"}


def check_count(name: str, k: int, source: Source) -> int:
    """Return a number of factors that is at most the number of items."""
    p = check_whole("The number of items", len(source.labels), 2)
    return check_whole(name, k, 1, p, f"there are {p:,} items")


@dataclass(frozen=True, eq=False)
class Cases:
    """The responses that an analysis uses."""

    values: Array
    used: Array  # A mask over the source's rows.
    estimator: Estimator
    pair_counts: Array

    def correlate(self, weights: Array) -> Array:
        """Return one matrix per row of case weights; it holds NaN if it is undefined."""
        matrices = self.estimator(weights)
        defined = np.isfinite(matrices).all(axis=(1, 2))
        matrices[defined] = smooth(matrices[defined])[0]
        return matrices

    @property
    def is_complete(self) -> bool:
        return bool(self.pair_counts.min() == len(self.values))

    @cached_property
    def cells(self) -> int:
        """About how many floats one resample takes to correlate and to fit."""
        n, p = self.values.shape
        if isinstance(self.estimator, Pearson):
            return 2 * n + 24 * p * p
        # Pair tables or filled-in rows. The rest keeps slow estimators' chunks short.
        return 8 * n * p + 240 * p * p

    @cached_property
    @all_cores()
    def moments(self) -> tuple[Array, Array]:
        """Means and standard deviations."""
        if isinstance(self.estimator, Fiml):  # Observed means are biased if holes are not random.
            n = len(self.values)
            means, covariances = self.estimator.full_moments
            return means, np.sqrt(covariances.diagonal() * n / (n - 1))
        means, counts = item_means(self.values)
        sds = weighted_sds(self.values, means, np.ones((1, len(self.values))))[0]
        return means, sds * np.sqrt(counts / (counts - 1))


@dataclass(frozen=True, eq=False)
class Sample:
    """A source under one choice of correlation and missing-data policy."""

    source: Source
    cor: str
    missing: str
    estimate: Array | None  # None for wide data, whose matrix is made only if it is needed.
    n_obs: int | None
    rows: Cases | None = None
    notes: list[str] = field(default_factory=list)
    cautions: list[Warning] = field(default_factory=list)

    @cached_property
    def items(self) -> pd.Index:
        return pd.Index(list(self.source.labels), name="item")

    @cached_property
    def matrix(self) -> Array:
        if self.estimate is not None:
            return self.estimate
        assert self.rows is not None
        check_whole("The number of items", len(self.items), 2, MAX_ITEMS)
        return self.rows.estimator(np.ones((1, len(self.rows.values))))[0]

    def fit(self, levels: Sequence[int], factoring: Factoring) -> list[Solution]:
        """Fit each number of factors to the whole sample."""
        if self.estimate is None and self.rows is not None:
            return self._fit_wide(
                np.ones((1, len(self.rows.values))), levels, factoring, STARTS_REPORTED
            )
        return fit_levels(self.matrix[None], levels, factoring, STARTS_REPORTED)

    def refit(self, weights: Array, k: int, factoring: Factoring) -> Solution:
        """Fit k factors to each resample; one whose matrix is undefined counts as not converged."""
        if self.estimate is None:
            return self._fit_wide(weights, [k], factoring, STARTS_RESAMPLED)[0]
        matrices = self.need_rows("Resampling").correlate(weights)
        defined = np.isfinite(matrices).all(axis=(1, 2))
        matrices[~defined] = self.matrix
        fit = fit_levels(matrices, [k], factoring, STARTS_RESAMPLED)[0]
        return replace(fit, converged=fit.converged & defined)

    def _fit_wide(
        self, weights: Array, levels: Sequence[int], factoring: Factoring, n_starts: int
    ) -> list[Solution]:
        assert self.rows is not None and factoring.method == "pca"
        roots, vectors = wide_eigensystems(self.rows.values, weights, max(levels))
        return [fit_components(roots, vectors, k, factoring.rotator, n_starts) for k in levels]

    @cached_property
    def dependent(self) -> list[str]:
        """The items that make the matrix singular."""
        return self.items[dependent_columns(self.matrix)].tolist()

    @cached_property
    def singular_cause(self) -> str:
        """Why the matrix is singular and what to do, worded to follow "because"."""
        values = self.rows.values if self.rows and isinstance(self.source, Dataset) else None
        return singular_cause(self.matrix, values, self.items.tolist(), self.dependent)

    def describe(self) -> str:
        """Say what was analysed: the N used, the items and the kind of correlation."""
        if isinstance(self.source, Embeddings):
            return f"{len(self.items):,} items · embeddings in {self.n_obs:,} dimensions"
        size = "N not given" if self.n_obs is None else f"N = {self.n_obs:,}"
        if self.rows is None:
            return f"{size} · {len(self.items):,} items · correlation matrix"
        fewest, most = self.rows.pair_counts.min(), self.rows.pair_counts.max()
        if not self.rows.is_complete:
            size += f" ({fewest:,.0f}–{most:,.0f} per pair)"
        kind = f"{CORRELATIONS[self.cor]}, {MISSING[self.missing]}"
        return f"{size} · {len(self.items):,} items · {kind}"

    @property
    def effective_n(self) -> float | None:
        """The N for sampling error: with holes, the harmonic mean of the pairs' counts."""
        if self.rows is None:
            return self.n_obs
        return float(1 / (1 / self.rows.pair_counts).mean())

    def need_rows(self, verb: str) -> Cases:
        """Return the respondents' rows, or explain that `verb` cannot work without them."""
        if self.rows is None or isinstance(self.source, Embeddings):
            kind = "a correlation matrix has" if self.rows is None else "embeddings have"
            raise DataError(f"{verb} needs respondents, and {kind} none. Use the responses.")
        return self.rows

    def check_model(self, name: str, k: int, factoring: Factoring) -> int:
        """Return a number of factors that this method can fit to these data."""
        check_choice("method", factoring.method, EFA_METHODS)
        k, p = self.check_k(name, k), len(self.items)
        if factoring.method == "pca":
            return k
        if efa_df(p, k) < 0:
            most = sum(efa_df(p, fewer) >= 0 for fewer in range(1, k))
            raise DataError(
                f"{name} is {k}, but {p} items identify at most {plural(most, 'common factor')} "
                f'(the degrees of freedom would be {efa_df(p, k)}). Lower it or use method="pca".'
            )
        if self.n_obs is not None and self.n_obs <= p:
            raise DataError(
                f"Too few rows: common factors of {p} items need more than {p} cases, and there "
                f'are {self.n_obs}. Use method="pca".'
            )
        if self.dependent:
            raise DataError(f"The correlation matrix is singular because {self.singular_cause}")
        return k

    def check_k(self, name: str, k: int) -> int:
        """Return a number of components that these data can hold."""
        k = check_count(name, k, self.source)
        if self.n_obs is not None and k >= self.n_obs:
            raise DataError(
                f"Too few rows: {self.n_obs} rows hold at most {self.n_obs - 1} factors, and "
                f"{name} is {k}. Lower {name} or add rows."
            )
        if (
            self.estimate is not None
            and self.dependent
            and k > (rank := np.linalg.matrix_rank(self.matrix, 1e-9, True))
        ):
            raise DataError(
                f"{name} is {k}, but the items span only {plural(int(rank), 'dimension')} because "
                f"{self.singular_cause} Or lower {name}."
            )
        return k

    def column(self, option: str, name: str) -> pd.Series:
        """Return the grouping column that an option names, on the rows used."""
        assert isinstance(self.source, Dataset) and self.rows is not None
        return group_column(self.source, option, name).iloc[self.rows.used]
