"""Bootstrap intervals for a hierarchy's edges."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from factorscope.analyses.hierarchy import Hierarchy
from factorscope.analyses.result import Result
from factorscope.core.exploratory.hierarchy import resampled_edges
from factorscope.core.linalg import Array
from factorscope.core.resampling import bootstrap
from factorscope.core.summaries import mean_and_sd, quantiles
from factorscope.errors import check_share, plural
from factorscope.execution.replicates import Replicates, check_resampling, failure_caution
from factorscope.text import decimal


@dataclass(frozen=True, eq=False, repr=False)
class EdgeIntervals(Result):
    """Percentile intervals, for one edge at a time."""

    hierarchy: Hierarchy
    draws: Array  # (resamples, edges); NaN where a resample could not be fitted.
    conf: float
    threshold: float
    seed: int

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

    @cached_property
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
            f"Bootstrap edges: {plural(self.n_boot, 'resample')}, seed {self.seed}",
            self.hierarchy.describe(),
            f"{self.conf:.0%} percentile intervals, per edge and not familywise; "
            f"{self.straddles.sum()} straddle {decimal(self.threshold)}. "
            "Primary and straddling edges:",
        ]

    def _table(self) -> pd.DataFrame:
        shown = self.edges[self.edges["is_primary"] | self.straddles]
        return shown.drop(columns="is_primary").set_index(["source", "target"])


def edge_replicates(hierarchy: Hierarchy, seed: int) -> Replicates:
    """Set up the bootstrap of a hierarchy's rows; nothing is computed yet."""
    cells = hierarchy.sample.need_rows("The bootstrap").cells + len(hierarchy.factors) ** 2
    return Replicates(
        partial(_resamples, hierarchy, seed),
        cells,
        250 if hierarchy.model.method == "pca" else 50,
        len(hierarchy.factors) ** 2 // 2,
        "n_boot",
    )


def _resamples(hierarchy: Hierarchy, seed: int, which: range) -> Array:
    sample = hierarchy.sample
    rows = sample.need_rows("The bootstrap")
    matrices = rows.correlate(bootstrap(len(rows.values), seed, which))
    edges = resampled_edges(hierarchy.tree, sample.matrix, matrices, hierarchy.model)
    return edges[:, *hierarchy.edge_positions()]


def boot_edges(
    hierarchy: Hierarchy, n_boot: int, conf: float, threshold: float, seed: int
) -> EdgeIntervals:
    """Check the options and run the bootstrap."""
    check_resampling("n_boot", n_boot, seed)
    check_share("conf", conf, ends=False)
    check_share("threshold", threshold)
    draws = edge_replicates(hierarchy, seed).take(n_boot, "Resamples")
    return EdgeIntervals(hierarchy, draws, conf, threshold, seed)
