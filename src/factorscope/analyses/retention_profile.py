"""How well simulated data with k factors reproduce the observed eigenvalues."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np
import pandas as pd

from factorscope.analyses.preparation import SampleSpec
from factorscope.analyses.result import Result
from factorscope.analyses.sample import Sample
from factorscope.analyses.spec import Computer, Spec, Steps
from factorscope.core.exploratory.populations import ComparisonData
from factorscope.core.linalg import Array
from factorscope.data.copies import cached_copy
from factorscope.data.embeddings import Embeddings
from factorscope.data.source import DataLike, Source, as_source
from factorscope.errors import DataError, check_share, check_whole, plural, warn_all
from factorscope.execution.memory import require_memory
from factorscope.execution.replicates import check_resampling, map_chunks
from factorscope.execution.threads import n_workers


@dataclass(frozen=True)
class ProfileSpec(Spec["ComparisonProfile"]):
    verb: ClassVar[str] = "comparison_data"
    progress_label: ClassVar[str] = "Comparison data"

    data: Source
    k_max: int = 10
    n_samples: int = 500
    n_pop: int = 10_000
    alpha: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_whole("k_max", self.k_max, 1)
        check_resampling("n_samples", self.n_samples, self.seed)
        check_whole("n_pop", self.n_pop, 2 * len(self.data.labels), 10**6)
        if self.alpha is not None:
            check_share("alpha", self.alpha, ends=False)

    @property
    def sample(self) -> SampleSpec:
        return SampleSpec(self.data, "pearson", "listwise")

    @property
    def n_levels(self) -> int:
        """How many numbers of factors are tried: never more than a third of the items."""
        return min(self.k_max, len(self.data.labels) // 3)

    def steps(self, computer: Computer) -> Steps["ComparisonProfile"]:
        sample = computer(self.sample)
        populations = self._populations(sample)
        ks, done = list(range(1, self.n_levels + 1)), []
        at_once = n_workers() if computer.stepwise else len(ks)
        for batch in (ks[start : start + at_once] for start in range(0, len(ks), at_once)):
            for eigenvalues in map_chunks(populations.eigenvalues, batch):
                done.append(eigenvalues)
                if not computer.stepwise:  # For the progress bar; the other chunks run on.
                    yield len(done) / (len(ks) + 1), None
            profile = ComparisonProfile(self, sample, populations.observed, np.array(done))
            if computer.stepwise:
                profile.n_factors  # noqa: B018  The tests belong in the worker, not in the redraw.
            yield len(done) / len(ks), profile

    def _populations(self, sample: Sample) -> ComparisonData:
        if sample.rows is None:
            raise DataError("Comparison data copy the items' distributions, and a matrix has none.")
        n, p = sample.rows.values.shape
        if p < 3:
            raise DataError(f"Comparison data need at least 3 items, and there are {p}.")
        if n <= p:
            cases = "dimensions" if isinstance(sample.source, Embeddings) else "complete rows"
            raise DataError(
                f"Comparison data need more {cases} than items; found {n} for {p} items."
            )
        require_memory(6 * self.n_pop * p, "Lower n_pop")
        require_memory(self.n_samples * (min(n, self.n_pop) + 6 * p * p), "Lower n_samples")
        return ComparisonData(
            sample.rows.values, sample.matrix, self.n_samples, self.n_pop, self.seed
        )


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonProfile(Result):
    """The distance between observed and simulated eigenvalues, for each number of factors."""

    spec: ProfileSpec
    sample: Sample
    observed: Array
    simulated: Array  # (k, samples, items)

    @cached_property
    def distances(self) -> Array:
        """(k, samples) root mean square differences from the observed eigenvalues."""
        return np.sqrt(((self.simulated - self.observed) ** 2).mean(axis=2))

    @cached_copy
    def rmsr(self) -> pd.DataFrame:
        """The whole distribution: one row per sample, one column per k."""
        return pd.DataFrame(self.distances.T, columns=self._ks)

    @cached_copy
    def eigenvalues(self) -> pd.DataFrame:
        """By rank, the `observed` eigenvalues and the median simulated ones for each k."""
        ranks = pd.RangeIndex(1, len(self.observed) + 1, name="rank")
        medians = dict(zip(self._ks, np.median(self.simulated, axis=1), strict=True))
        return pd.DataFrame({"observed": self.observed, **medians}, ranks)

    @cached_copy
    def table(self) -> pd.DataFrame:
        """Per k: `median_rmsr`, that as a share of k = 1 (`profile`) and its relative drop."""
        median = np.median(self.distances, axis=1)
        drop = np.append(np.nan, 1 - median[1:] / median[:-1])
        columns = {"median_rmsr": median, "profile": median / median[0], "improvement": drop}
        return pd.DataFrame(columns, self._ks)

    @cached_property
    def n_factors(self) -> int | None:
        """With `alpha`: the last k that a one-tailed Mann-Whitney test finds better than k - 1."""
        if self.spec.alpha is None or len(self.distances) < self.spec.n_levels:
            return None
        from scipy.stats import mannwhitneyu  # It takes longer to import than all of factorscope.

        for k, (fewer, more) in enumerate(pairwise(self.distances), 1):
            if mannwhitneyu(more, fewer, alternative="less").pvalue >= self.spec.alpha:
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
            count = plural(self.n_factors, "factor")
            if self.saturated:
                count = f"at least {count}"
            verdict = f"At alpha = {self.spec.alpha:g} the rule gives {count}."
        design = f"{plural(self.simulated.shape[1], 'sample')} from {self.spec.n_pop:,} cases"
        return [
            f"Comparison data: {design}, seed {self.spec.seed}",
            self.sample.describe(),
            verdict,
        ]

    def _table(self) -> pd.DataFrame:
        return self.table


def comparison_data(
    data: DataLike,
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

    Returns
    -------
    ComparisonProfile
        The suggestion in `n_factors`, and the misfit at each number of factors in `table`.
    """
    result = Computer()(ProfileSpec(as_source(data), k_max, n_samples, n_pop, alpha, seed))
    warn_all(result.cautions)
    return result
