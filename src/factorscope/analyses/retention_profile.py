"""How well simulated data with k factors reproduce the observed eigenvalues."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from factorscope.analyses.preparation import prepare
from factorscope.analyses.result import Result
from factorscope.analyses.sample import Sample
from factorscope.core.exploratory.populations import ComparisonData
from factorscope.core.linalg import Array
from factorscope.data.embeddings import Embeddings
from factorscope.errors import DataError, check_share, check_whole, plural, warn_all
from factorscope.execution.memory import require_memory
from factorscope.execution.replicates import check_resampling, finish, map_chunks
from factorscope.execution.threads import n_workers


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonProfile(Result):
    """The distance between observed and simulated eigenvalues, for each number of factors."""

    sample: Sample
    observed: Array
    simulated: Array  # (k, samples, items)
    n_pop: int
    alpha: float | None
    seed: int

    @cached_property
    def distances(self) -> Array:
        """(k, samples) root mean square differences from the observed eigenvalues."""
        return np.sqrt(((self.simulated - self.observed) ** 2).mean(axis=2))

    @cached_property
    def rmsr(self) -> pd.DataFrame:
        """The whole distribution: one row per sample, one column per k."""
        return pd.DataFrame(self.distances.T, columns=self._ks)

    @cached_property
    def eigenvalues(self) -> pd.DataFrame:
        """By rank, the `observed` eigenvalues and the median simulated ones for each k."""
        ranks = pd.RangeIndex(1, len(self.observed) + 1, name="rank")
        medians = dict(zip(self._ks, np.median(self.simulated, axis=1), strict=True))
        return pd.DataFrame({"observed": self.observed, **medians}, ranks)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Per k: `median_rmsr`, that as a share of k = 1 (`profile`) and its relative drop."""
        median = np.median(self.distances, axis=1)
        drop = np.append(np.nan, 1 - median[1:] / median[:-1])
        columns = {"median_rmsr": median, "profile": median / median[0], "improvement": drop}
        return pd.DataFrame(columns, self._ks)

    @cached_property
    def n_factors(self) -> int | None:
        """With `alpha`: the last k that a one-tailed Mann-Whitney test finds better than k - 1."""
        if self.alpha is None:
            return None
        n = self.distances.shape[1]
        for k in range(1, len(self.distances)):
            wins = np.searchsorted(np.sort(self.distances[k]), self.distances[k - 1]).sum()
            if ndtr((n * n / 2 - wins + 0.5) / np.sqrt(n * n * (2 * n + 1) / 12)) >= self.alpha:
                return k
        return len(self.distances)

    @property
    def saturated(self) -> bool:
        """Whether the rule ran to the last k tried, so that its verdict is only a lower bound."""
        return self.n_factors == len(self.distances)

    @property
    def cautions(self) -> list[Warning]:
        return self.sample.cautions

    @property
    def notes(self) -> list[str]:
        notes = [*self.sample.notes, *super().notes]
        if isinstance(self.sample.source, Embeddings):
            notes.append(
                "Embeddings have so many dimensions that each further factor fits detectably "
                "better, and the stopping rule runs to the last k. Read the profile's bend instead."
            )
        return notes

    @property
    def _ks(self) -> pd.RangeIndex:
        return pd.RangeIndex(1, len(self.simulated) + 1, name="k")

    def _heading(self) -> list[str]:
        verdict = "The profile is the result; pass alpha for a verdict."
        if self.n_factors is not None:
            count = f"{'at least ' * self.saturated}{plural(self.n_factors, 'factor')}"
            verdict = f"At alpha = {self.alpha:g} the rule gives {count}."
        design = f"{plural(self.simulated.shape[1], 'sample')} from {self.n_pop:,} cases"
        return [f"Comparison data: {design}, seed {self.seed}", self.sample.describe(), verdict]

    def _table(self) -> pd.DataFrame:
        return self.table


def growing_profile(
    data: Any,
    k_max: int,
    n_samples: int,
    n_pop: int,
    alpha: float | None,
    seed: int,
    pausing: bool = False,
) -> Iterator[tuple[float, ComparisonProfile]]:
    """Yield the share done and the profile so far, as one k after another is simulated.

    With `pausing`, nothing runs between two yields.
    """
    check_whole("k_max", k_max, 1)
    check_resampling("n_samples", n_samples, seed)
    if alpha is not None:
        check_share("alpha", alpha, ends=False)
    sample = prepare(data, "pearson", "listwise")
    if sample.rows is None:
        raise DataError("Comparison data copy the items' distributions, and a matrix has none.")
    n, p = sample.rows.values.shape
    check_whole("n_pop", n_pop, 2 * p, 10**6)
    if p < 3:
        raise DataError(f"Comparison data need at least 3 items, and there are {p}.")
    if n <= p:
        cases = "dimensions" if isinstance(sample.source, Embeddings) else "complete rows"
        raise DataError(f"Comparison data need more {cases} than items; found {n} for {p} items.")
    require_memory(6 * n_pop * p, "Lower n_pop")
    require_memory(n_samples * (min(n, n_pop) + 6 * p * p), "Lower n_samples")
    design = ComparisonData(sample.rows.values, sample.matrix, n_samples, n_pop, seed)
    ks = list(range(1, min(k_max, p // 3) + 1))
    done: list[Array] = []
    step = n_workers() if pausing else len(ks)
    for start in range(0, len(ks), step):
        for eigenvalues in map_chunks(design.eigenvalues, ks[start : start + step]):
            done.append(eigenvalues)
            if not pausing or len(done) in (start + step, len(ks)):
                simulated = np.array(done)
                yield (
                    len(done) / len(ks),
                    ComparisonProfile(sample, design.observed, simulated, n_pop, alpha, seed),
                )


def comparison_data(
    data: Any,
    k_max: int = 10,
    *,
    n_samples: int = 500,
    n_pop: int = 10_000,
    alpha: float | None = None,
    seed: int = 0,
) -> ComparisonProfile:
    """Compare the eigenvalues with those of simulated data that have 1 to `k_max` factors.

    Parameters
    ----------
    data
        Responses, of which the complete rows are used, or `Embeddings`.
    k_max
        The most factors to try; never more than a third of the items.
    n_samples, n_pop
        How many samples are drawn, and the size of the population they come from.
    alpha
        If given, add factors while each fits significantly better at this level.
    """
    result = finish(growing_profile(data, k_max, n_samples, n_pop, alpha, seed), "Comparison data")
    warn_all(result.cautions)
    return result
