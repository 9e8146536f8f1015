"""How many factors: parallel analysis, MAP, VSS and comparison data."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from factorscope.analyses.null_eigenvalues import null_replicates
from factorscope.analyses.preparation import prepare
from factorscope.analyses.recommendation import Recommendation
from factorscope.analyses.result import Result
from factorscope.analyses.retention_profile import ComparisonProfile, growing_profile
from factorscope.analyses.sample import Sample
from factorscope.core.exploratory.retention import (
    minimum_average_partial,
    scree,
    very_simple_structure,
)
from factorscope.core.linalg import Array
from factorscope.core.summaries import quantiles
from factorscope.data.embeddings import Embeddings
from factorscope.errors import DataError, check_choice, check_whole, warn_all
from factorscope.execution.replicates import check_resampling, failure_caution, finish

CRITERIA = {
    "pa_pc": "Parallel analysis, components",
    "pa_fa": "Parallel analysis, factors",
    "map": "MAP",
    "vss": "VSS",
    "cd": "Comparison data",
}
TITLES = {**CRITERIA, "vss1": "VSS-1", "vss2": "VSS-2"}
PARALLEL = ("pa_pc", "pa_fa")
STARTERS = (*PARALLEL, "map")  # The criteria that the recommendation starts from.
FEWEST_SHOWN, MOST_SOUGHT = 8, 100  # Between these, `k_max` follows the data.
_CLOSE = 0.01, 0.15  # The shares of null draws above an eigenvalue that make it a close call.
CD_DESIGN = (500, 10_000, 0.30)  # Samples, population and alpha.


@dataclass(frozen=True, eq=False, repr=False)
class Retention(Result):
    """The recommended number of factors, what each criterion suggests, and the values behind it."""

    sample: Sample
    criteria: tuple[str, ...]
    seed: int
    observed: Array  # (2, k): eigenvalues of R and of the reduced R.
    partials: Array | None  # MAP, from 0 components on.
    simplicity: Array | None  # VSS, (2, k).
    nulls: Array | None = None  # (draws, 2, k)
    profile: ComparisonProfile | None = None
    omitted: tuple[str, ...] = ()
    recommendation: Recommendation | None = None  # None only while a workbench is computing.

    @property
    def n_factors(self) -> int:
        """The one recommendation. It is 0 if the data have no factor structure."""
        return self._recommended.n_factors

    @property
    def runner_up(self) -> int | None:
        """The other answer, if the call is close."""
        return self._recommended.runner_up

    @property
    def verdict(self) -> str:
        """The recommendation in a few words."""
        return self._recommended.verdict

    @property
    def reason(self) -> str:
        """Why not more factors, and whether the runner-up is close."""
        return self._recommended.reason

    @property
    def _recommended(self) -> Recommendation:
        assert self.recommendation is not None
        return self.recommendation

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
        k = self.suggested[criterion]
        return f"at least {k}" if criterion in self.at_least else str(k)

    def null_shares(self, criterion: str) -> Array:
        """Return the share of null draws that reach each observed eigenvalue."""
        assert self.nulls is not None
        i = PARALLEL.index(criterion)
        return (self.nulls[:, i] >= self.observed[i]).mean(axis=0)

    @property
    def cautions(self) -> list[Warning]:
        lost = [] if self.nulls is None else failure_caution(self.nulls[:, 0], "null draw")
        return self.sample.cautions + lost

    @property
    def notes(self) -> list[str]:
        notes = [*self.sample.notes, *super().notes, *self.omitted]
        for name in PARALLEL:
            if (k := self.suggested.get(name)) is not None:
                beaten = self.null_shares(name)
                notes += [
                    f"{CRITERIA[name]}: factor {j + 1} is a close call; {beaten[j]:.0%} of the "
                    "null draws reach its eigenvalue, against a limit of 5%."
                    for j in (k - 1, k)
                    if 0 <= j < self.k_max and _CLOSE[0] <= beaten[j] <= _CLOSE[1]
                ]
        if self.profile is not None and isinstance(self.sample.source, Embeddings):
            notes += self.profile.notes
        elif self.profile is not None and self.profile.sample.n_obs != self.sample.n_obs:
            notes.append(f"Comparison data use the {self.profile.sample.n_obs:,} complete rows.")
        return notes

    def _heading(self) -> list[str]:
        each = " · ".join(f"{TITLES[name]}: {self.wording(name)}" for name in self.suggested)
        draws = "" if self.nulls is None else f" · {len(self.nulls):,} null draws, seed {self.seed}"
        return [self.verdict, self.reason, self.sample.describe() + draws, each]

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


def starting_criteria(sample: Sample, criteria: tuple[str, ...]) -> Retention:
    """Set up the criteria that the recommendation starts from: those chosen, or else all three."""
    chosen = tuple(name for name in STARTERS if name in criteria) or STARTERS
    return without_simulation(sample, MOST_SOUGHT, chosen, 0)


def recommend(starters: Retention, nulls: Array | None, k_max: int | None) -> Recommendation:
    """Start the recommendation at the largest suggestion. Its solutions are fitted on first use."""
    if nulls is not None:
        starters = replace(starters, nulls=nulls[..., : starters.k_max])
    allowed = starters.range[1]
    next_is_close = allowed < starters.k_max and any(
        starters.null_shares(name)[allowed] <= _CLOSE[1]
        for name in PARALLEL
        if starters.suggested.get(name) == allowed
    )
    names = dict.fromkeys("MAP" if c == "map" else "parallel analysis" for c in starters.criteria)
    limit = k_max or max(FEWEST_SHOWN, allowed + 1)
    return Recommendation(starters.sample, " or ".join(names), allowed, next_is_close, limit)


def suggest_k(
    data: Any,
    k_max: int | None = None,
    *,
    criteria: Iterable[str] | str = tuple(CRITERIA),
    n_iter: int = 500,
    cor: str = "pearson",
    missing: str = "pairwise",
    n_obs: int | None = None,
    seed: int = 0,
) -> Retention:
    """Recommend a number of factors, and give what each criterion suggests.

    Parameters
    ----------
    data, cor, missing, n_obs
        As in `ackwards`.
    k_max
        The most factors to consider. By default 8, or as many more as the answer needs.
    criteria
        Any of "pa_pc" and "pa_fa" (parallel analysis), "map", "vss" and "cd" (comparison data).
    n_iter
        The number of null draws in parallel analysis.

    Examples
    --------
    >>> import factorscope as fs
    >>> advice = fs.suggest_k(fs.datasets.bfi(), criteria=["pa_fa", "map"])
    >>> advice.n_factors, advice.suggested
    (5, {'pa_fa': 6, 'map': 5})
    """
    check_resampling("n_iter", n_iter, seed)
    criteria = check_criteria("criteria", criteria)
    if k_max is not None:
        check_whole("k_max", k_max, 1)
    sample = prepare(data, cor, missing, n_obs)
    starters, nulls = starting_criteria(sample, criteria), None
    if set(PARALLEL) & set(starters.criteria):
        nulls = null_replicates(sample, "pa_fa" in starters.criteria, seed).take(
            n_iter, "Null draws"
        )
    found = recommend(starters, nulls, k_max)
    result = without_simulation(sample, found.limit, criteria, seed)
    result = replace(result, recommendation=found)
    if nulls is not None and set(PARALLEL) & set(result.criteria):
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
