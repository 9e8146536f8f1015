"""Rows that have no cluster or stratum, which a resample cannot place."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from factorscope.analyses.spec import Computer, Spec
from factorscope.data.dataset import Dataset
from factorscope.errors import plural


@dataclass(frozen=True)
class Regrouped:
    data: Dataset
    cluster: str | None
    strata: str | None
    note: str  # Empty if every row has its groups.


@dataclass(frozen=True)
class RegroupedSpec(Spec[Regrouped]):
    """Leave such rows out, or make each its own cluster and all of them one stratum."""

    data: Dataset
    cluster: str | None
    strata: str | None
    leave_out: bool

    def compute(self, computer: Computer) -> Regrouped:
        extra, names = self.data.extra, [self.cluster, self.strata]
        holed = [n for n in dict.fromkeys(names) if n in extra.columns and extra[n].isna().any()]
        if not holed:
            return Regrouped(self.data, self.cluster, self.strata, "")
        blank = extra[holed].isna().any(axis=1).to_numpy()
        rows = f"{plural(int(blank.sum()), 'row')} with no {' or '.join(map(str, holed))}"
        if self.leave_out:
            return Regrouped(
                self.data.where(~blank), self.cluster, self.strata, f"Left out: {rows}."
            )
        cluster, strata, filled, treatment = self.cluster, self.strata, {}, []
        if cluster in holed:
            codes = pd.factorize(extra[cluster])[0]
            codes[codes < 0] = codes.max() + 1 + np.arange((codes < 0).sum())
            cluster = f"{cluster} (blanks alone)"
            filled[cluster] = codes
            treatment.append("each is its own cluster")
        if strata in holed:
            codes = pd.factorize(extra[strata], use_na_sentinel=False)[0]
            strata = f"{strata} (blanks together)"
            filled[strata] = codes
            treatment.append("they form a stratum")
        data = replace(self.data, extra=extra.assign(**filled), origin=None)
        return Regrouped(data, cluster, strata, f"Kept: {rows}; {', and '.join(treatment)}.")
