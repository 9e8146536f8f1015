"""Bootstrap intervals for a hierarchy's edges."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar

import numpy as np
import pandas as pd

from factorscope.analyses.hierarchy import Hierarchy, HierarchySpec
from factorscope.analyses.preparation import SampleSpec
from factorscope.analyses.result import Result
from factorscope.analyses.spec import Computer, Spec, Steps
from factorscope.core.exploratory.hierarchy import resampled_edges
from factorscope.core.linalg import Array
from factorscope.core.resampling import bootstrap
from factorscope.core.summaries import mean_and_sd, quantiles
from factorscope.data.copies import cached_copy
from factorscope.errors import check_share, plural
from factorscope.execution.replicates import Replicates, check_resampling, failure_caution
from factorscope.text import decimal


@dataclass(frozen=True)
class EdgeIntervalsSpec(Spec["EdgeIntervals"]):
    verb: ClassVar[str] = "boot_edges"

    hierarchy: HierarchySpec
    n_boot: int = 1000
    conf: float = 0.95
    threshold: float = 0.9
    seed: int = 0

    def __post_init__(self) -> None:
        check_resampling("n_boot", self.n_boot, self.seed)
        check_share("conf", self.conf, ends=False)
        check_share("threshold", self.threshold)

    @property
    def sample(self) -> SampleSpec:
        return self.hierarchy.sample

    def arguments(self) -> dict[str, object]:
        given = super().arguments()
        return {"self": given.pop("hierarchy"), **given}

    def steps(self, computer: Computer) -> Steps["EdgeIntervals"]:
        hierarchy = computer(self.hierarchy)
        resamples = computer(_Resamples(self.hierarchy.plain, self.seed))
        for share, draws in computer.draw(resamples, self.n_boot, "Resamples"):
            yield share, EdgeIntervals(self, hierarchy, signed_draws(draws, hierarchy))


def signed_draws(draws: Array, hierarchy: Hierarchy) -> Array:
    """Give the resampled edges of the unflipped tree the signs of a hierarchy's own."""
    if not hierarchy.spec.flip:
        return draws
    source, target = hierarchy.edge_positions()
    return draws * hierarchy.signs[source] * hierarchy.signs[target]


@dataclass(frozen=True, eq=False, repr=False)
class EdgeIntervals(Result):
    """Percentile intervals, for one edge at a time."""

    spec: EdgeIntervalsSpec
    hierarchy: Hierarchy
    draws: Array  # (resamples, edges); NaN where a resample could not be fitted.

    @property
    def conf(self) -> float:
        return self.spec.conf

    @property
    def threshold(self) -> float:
        return self.spec.threshold

    @property
    def n_boot(self) -> int:
        return len(self.draws)

    @cached_property
    def limits(self) -> Array:
        """The lower and the upper end of every edge's interval."""
        return quantiles(self.draws.T, (1 - self.conf) / 2, (1 + self.conf) / 2)

    @cached_property
    def straddles(self) -> Array:
        """Whether each interval contains the threshold, on either side of zero."""
        lo, hi, t = *self.limits, self.threshold
        return ((lo < t) & (t <= hi)) | ((lo <= -t) & (-t < hi))

    @cached_copy
    def edges(self) -> pd.DataFrame:
        """Each edge with `se`, `lo`, `hi`, `n_ok` and whether it `straddles` the threshold."""
        edges = self.hierarchy.edges
        return edges[["source", "target", "r"]].assign(
            se=mean_and_sd(self.draws.T)[1],
            lo=self.limits[0],
            hi=self.limits[1],
            n_ok=np.isfinite(self.draws).sum(axis=0),
            straddles=self.straddles,
            is_primary=edges["is_primary"],
        )

    @property
    def cautions(self) -> list[Warning]:
        return failure_caution(self.draws, "resample")

    def _heading(self) -> list[str]:
        return [
            f"Bootstrap edges: {plural(self.n_boot, 'resample')}, seed {self.spec.seed}",
            self.hierarchy.describe(),
            f"{self.conf:.0%} percentile intervals, per edge and not familywise; "
            f"{self.straddles.sum()} straddle {decimal(self.threshold)}. "
            "Primary and straddling edges:",
        ]

    def _table(self) -> pd.DataFrame:
        shown = self.edges[self.edges["is_primary"] | self.straddles]
        return shown.drop(columns="is_primary").set_index(["source", "target"])


@dataclass(frozen=True)
class _Resamples(Spec[Replicates]):
    """The bootstrap of a hierarchy's rows, which grows as more resamples are asked for."""

    hierarchy: HierarchySpec
    seed: int

    def compute(self, computer: Computer) -> Replicates:
        hierarchy = computer(self.hierarchy)
        n_pairs = len(hierarchy.factors) ** 2
        return Replicates(
            partial(_resamples, hierarchy, self.seed),
            cells=hierarchy.sample.need_rows("The bootstrap").cells + n_pairs,
            largest_chunk=250 if self.hierarchy.method == "pca" else 50,
            kept=n_pairs // 2,
            setting="n_boot",
        )


def _resamples(hierarchy: Hierarchy, seed: int, which: range) -> Array:
    sample = hierarchy.sample
    rows = sample.need_rows("The bootstrap")
    matrices = rows.correlate(bootstrap(len(rows.values), seed, which))
    edges = resampled_edges(hierarchy.tree, sample.matrix, matrices, hierarchy.factoring)
    return edges[:, *hierarchy.edge_positions()]
