"""How many factors: parallel analysis, MAP, VSS and comparison data."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from factorscope.analyses.recommendation import Recommendation
from factorscope.analyses.result import Result
from factorscope.analyses.retention_profile import ComparisonProfile
from factorscope.analyses.sample import Sample
from factorscope.core.linalg import Array
from factorscope.core.summaries import quantiles
from factorscope.data.copies import cached_copy
from factorscope.data.embeddings import Embeddings
from factorscope.execution.replicates import failure_caution

if TYPE_CHECKING:
    from factorscope.analyses.retention_fit import RetentionSpec

CRITERIA = {
    "pa_pc": "Parallel analysis, components",
    "pa_fa": "Parallel analysis, factors",
    "map": "MAP",
    "vss": "VSS",
    "cd": "Comparison data",
}
TITLES = {**CRITERIA, "vss1": "VSS-1", "vss2": "VSS-2"}
PARALLEL = ("pa_pc", "pa_fa")
CLOSE = 0.01, 0.15  # The shares of null draws above an eigenvalue that make it a close call.


@dataclass(frozen=True, eq=False, repr=False)
class Retention(Result):
    """The recommended number of factors, what each criterion suggests, and the values behind it."""

    spec: "RetentionSpec"
    sample: Sample
    criteria: tuple[str, ...]  # Those of the spec that these data allow.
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

    @cached_copy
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

    @cached_copy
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
                    if 0 <= j < self.k_max and CLOSE[0] <= beaten[j] <= CLOSE[1]
                ]
        if self.profile is not None and isinstance(self.sample.source, Embeddings):
            notes += self.profile.notes
        elif self.profile is not None and self.profile.sample.n_obs != self.sample.n_obs:
            notes.append(f"Comparison data use the {self.profile.sample.n_obs:,} complete rows.")
        return notes

    def _heading(self) -> list[str]:
        each = " · ".join(f"{TITLES[name]}: {self.wording(name)}" for name in self.suggested)
        draws = (
            ""
            if self.nulls is None
            else f" · {len(self.nulls):,} null draws, seed {self.spec.seed}"
        )
        return [self.verdict, self.reason, self.sample.describe() + draws, each]

    def _table(self) -> pd.DataFrame:
        return self.table.dropna(axis=1, how="all")
