"""How many factors: parallel analysis, MAP, VSS and comparison data."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from factorscope.analyses.comparison_data import ComparisonProfile, growing_profile
from factorscope.analyses.preparation import prepare
from factorscope.analyses.replicates import Replicates, check_resampling, failure_caution, finish
from factorscope.analyses.result import Result
from factorscope.analyses.sample import Sample
from factorscope.core.linalg import Array, smooth
from factorscope.core.polychoric import Polychoric
from factorscope.core.resampling import streams
from factorscope.core.retention import (
    minimum_average_partial,
    scree,
    very_simple_structure,
    wishart_nulls,
)
from factorscope.core.spearman import Spearman
from factorscope.core.summaries import quantiles
from factorscope.data.embeddings import Embeddings
from factorscope.errors import DataError, check_choice, check_whole, warn_all

CRITERIA = {
    "pa_pc": "Parallel analysis, components",
    "pa_fa": "Parallel analysis, factors",
    "map": "MAP",
    "vss": "VSS",
    "cd": "Comparison data",
}
TITLES = {**CRITERIA, "vss1": "VSS-1", "vss2": "VSS-2"}
PARALLEL = ("pa_pc", "pa_fa")
CD_DESIGN = (500, 10_000, 0.30)  # Samples, population and alpha.


@dataclass(frozen=True, eq=False, repr=False)
class Retention(Result):
    """What each criterion suggests, and the values behind it."""

    sample: Sample
    criteria: tuple[str, ...]
    seed: int
    observed: Array  # (2, k): eigenvalues of R and of the reduced R.
    partials: Array | None  # MAP, from 0 components on.
    simplicity: Array | None  # VSS, (2, k).
    nulls: Array | None = None  # (draws, 2, k)
    profile: ComparisonProfile | None = None
    omitted: tuple[str, ...] = ()

    @property
    def k_max(self) -> int:
        return self.observed.shape[1]

    @cached_property
    def null_band(self) -> Array:
        """The 5th and 95th percentiles of the null eigenvalues, each (2, k)."""
        if self.nulls is None:
            return np.full((2, *self.observed.shape), np.nan)
        return quantiles(np.moveaxis(self.nulls, 0, -1), 0.05, 0.95)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Per k, every criterion's value; `pa_pc` and `pa_fa` are the null thresholds."""
        columns = {"eigenvalue": self.observed[0], "fa_eigenvalue": self.observed[1]}
        columns |= {c: self.null_band[1, i] for i, c in enumerate(PARALLEL) if c in self.criteria}
        if self.partials is not None:
            columns["map"] = self.partials[1:]
        if self.simplicity is not None:
            columns["vss1"], columns["vss2"] = self.simplicity
        table = pd.DataFrame(columns, pd.RangeIndex(1, self.k_max + 1, name="k"))
        if self.profile is not None:
            table["cd_rmsr"] = self.profile.table["median_rmsr"]
        order = ["eigenvalue", "pa_pc", "fa_eigenvalue", "pa_fa", "map", "vss1", "vss2", "cd_rmsr"]
        return table.reindex(columns=order)

    @cached_property
    def suggested(self) -> dict[str, int]:
        """The number of factors by criterion. Those in `at_least` are lower bounds."""
        found = {}
        for i, name in enumerate(PARALLEL):
            if name in self.criteria and self.nulls is not None:
                found[name] = int((self.observed[i] > self.null_band[1, i]).cumprod().sum())
        if self.partials is not None:
            found["map"] = int(np.nanargmin(self.partials))
        if self.simplicity is not None:
            found["vss1"], found["vss2"] = (self.simplicity.argmax(axis=1) + 1).tolist()
        if self.profile is not None and self.profile.n_factors is not None:
            found["cd"] = self.profile.n_factors
        return found

    @property
    def at_least(self) -> list[str]:
        """The criteria that ran into the last k tried."""
        capped = ["cd"] if self.profile is not None and self.profile.saturated else []
        return [name for name, k in self.suggested.items() if k == self.k_max or name in capped]

    @property
    def range(self) -> tuple[int, int]:
        """The smallest and the largest suggestion."""
        return min(self.suggested.values()), max(self.suggested.values())

    def wording(self, criterion: str) -> str:
        """Return one criterion's suggestion, such as '5' or 'at least 8'."""
        return f"{'at least ' * (criterion in self.at_least)}{self.suggested[criterion]}"

    @property
    def verdict(self) -> str:
        """The range in a few words."""
        low, high = self.range
        more = any(self.suggested[name] == high for name in self.at_least)
        return f"Criteria suggest {low}{f'–{high}' * (high > low)}{' or more' * more}"

    @property
    def cautions(self) -> list[Warning]:
        lost = [] if self.nulls is None else failure_caution(self.nulls[:, 0], "null draw")
        return self.sample.cautions + lost

    @property
    def notes(self) -> list[str]:
        notes = [*self.sample.notes, *super().notes, *self.omitted]
        for i, name in enumerate(PARALLEL):
            if self.nulls is not None and (k := self.suggested.get(name)) is not None:
                beaten = (self.nulls[:, i] >= self.observed[i]).mean(axis=0)
                notes += [
                    f"{CRITERIA[name]}: factor {j + 1} is a close call; {beaten[j]:.0%} of the "
                    "null draws reach its eigenvalue, against a limit of 5%."
                    for j in (k - 1, k)
                    if 0 <= j < self.k_max and 0.01 <= beaten[j] <= 0.15
                ]
        if self.profile is not None and isinstance(self.sample.source, Embeddings):
            notes += self.profile.notes
        elif self.profile is not None and self.profile.sample.n_obs != self.sample.n_obs:
            notes.append(f"Comparison data use the {self.profile.sample.n_obs:,} complete rows.")
        return notes

    def _heading(self) -> list[str]:
        each = " · ".join(f"{TITLES[name]}: {self.wording(name)}" for name in self.suggested)
        draws = "" if self.nulls is None else f" · {len(self.nulls):,} null draws, seed {self.seed}"
        return [f"{self.verdict} factors", self.sample.describe() + draws, each]

    def _table(self) -> pd.DataFrame:
        return self.table.dropna(axis=1, how="all")


def check_criteria(name: str, criteria: Iterable[str] | str) -> tuple[str, ...]:
    """Return criteria, given singly or as a list, in the usual order."""
    asked = [criteria] if isinstance(criteria, str) else list(criteria)
    for criterion in asked:
        check_choice(f"Each of {name}", criterion, CRITERIA)
    return tuple(criterion for criterion in CRITERIA if criterion in asked)


def without_simulation(
    sample: Sample, k_max: int, criteria: tuple[str, ...], seed: int
) -> Retention:
    """Compute what needs no random draws, and leave out the criteria that these data rule out."""
    p = len(sample.items)
    k = min(check_whole("k_max", k_max, 1), p - 1, (sample.n_obs or p) - 1)
    reasons = {}
    if sample.rows is None:
        reasons["cd"] = "they copy the items' distributions, and a correlation matrix has none"
        if sample.n_obs is None:
            reasons |= dict.fromkeys(PARALLEL, "it needs the sample size; pass n_obs")
        elif sample.cor == "polychoric":
            reasons |= dict.fromkeys(PARALLEL, "a polychoric null needs the responses")
    elif p < 3 or (~np.isnan(sample.rows.values).any(axis=1)).sum() <= p:
        reasons["cd"] = "they need at least 3 items, and more complete cases than items"
    omitted = tuple(f"{CRITERIA[c]} left out: {reasons[c]}." for c in criteria if c in reasons)
    criteria = tuple(c for c in criteria if c not in reasons)
    if not criteria:
        raise DataError(f"No criterion is left to compute. {' '.join(omitted) or 'Choose one.'}")
    return Retention(
        sample,
        criteria,
        seed,
        observed=scree(sample.matrix[None], common=True)[0, :, :k],
        partials=minimum_average_partial(sample.matrix, k) if "map" in criteria else None,
        simplicity=very_simple_structure(sample.matrix, k) if "vss" in criteria else None,
        omitted=omitted,
    )


def null_replicates(sample: Sample, common: bool, seed: int) -> Replicates:
    """Set up the null eigenvalues of parallel analysis; none is computed yet."""
    normal = sample.rows is None or sample.cor == "pearson"
    cells = 8 * len(sample.items) ** 2 if sample.rows is None or normal else sample.rows.cells
    return Replicates(
        partial(_nulls, sample, common, seed), cells, 250, 2 * len(sample.items), "n_iter"
    )


def _nulls(sample: Sample, common: bool, seed: int, which: range) -> Array:
    p, rows = len(sample.items), sample.rows
    if rows is None or not isinstance(rows.estimator, Spearman | Polychoric):
        return scree(wishart_nulls(p, round(sample.effective_n or 0), seed, which), common)
    everyone = np.ones((1, len(rows.values)))
    matrices = np.vstack([rows.estimator.shuffled(rng)(everyone) for rng in streams(seed, which)])
    defined = np.isfinite(matrices).all(axis=(1, 2))
    result = np.full((len(which), 2, p), np.nan)
    result[defined] = scree(smooth(matrices[defined])[0], common)
    return result


def suggest_k(
    data: Any,
    k_max: int = 8,
    *,
    criteria: Iterable[str] | str = tuple(CRITERIA),
    n_iter: int = 500,
    cor: str = "pearson",
    missing: str = "pairwise",
    n_obs: int | None = None,
    seed: int = 0,
) -> Retention:
    """Ask several criteria how many factors the data hold.

    Parameters
    ----------
    data, cor, missing, n_obs
        As in `ackwards`.
    k_max
        The most factors to consider; never more than the items can hold.
    criteria
        Any of "pa_pc" and "pa_fa" (parallel analysis), "map", "vss" and "cd" (comparison data).
    n_iter
        The number of null draws in parallel analysis.

    Examples
    --------
    >>> import factorscope as fs
    >>> fs.suggest_k(fs.datasets.bfi(), criteria=["pa_fa", "map"]).suggested
    {'pa_fa': 6, 'map': 5}
    """
    check_resampling("n_iter", n_iter, seed)
    sample = prepare(data, cor, missing, n_obs)
    result = without_simulation(sample, k_max, check_criteria("criteria", criteria), seed)
    if set(PARALLEL) & set(result.criteria):
        nulls = null_replicates(sample, "pa_fa" in result.criteria, seed).take(n_iter, "Null draws")
        result = replace(result, nulls=nulls[..., : result.k_max])
    if "cd" in result.criteria:
        try:
            profile = finish(
                growing_profile(sample.source, result.k_max, *CD_DESIGN, seed), "Comparison data"
            )
            result = replace(result, profile=profile)
        except DataError as error:  # An item can be constant on the complete rows alone.
            if result.criteria == ("cd",):
                raise
            result = replace(
                result, omitted=(*result.omitted, f"Comparison data left out. {error}")
            )
    warn_all(result.cautions)
    return result
