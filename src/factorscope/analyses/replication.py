"""Which factors come back in independent halves of the data (Everett 1983)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar

import numpy as np
import pandas as pd

from factorscope.analyses.hierarchy import MAX_LEVELS, Hierarchy, HierarchySpec
from factorscope.analyses.options import (
    Cor,
    HierarchyRotation,
    Method,
    Missing,
)
from factorscope.analyses.preparation import MIN_ROWS, SampleSpec
from factorscope.analyses.replication_groups import Groups, groups_of
from factorscope.analyses.result import Result
from factorscope.analyses.spec import Computer, Spec, Steps
from factorscope.core.exploratory.hierarchy import compare_halves, level_columns
from factorscope.core.exploratory.retention import marker_loadings
from factorscope.core.linalg import Array
from factorscope.core.resampling import halves
from factorscope.core.summaries import quantiles
from factorscope.data.copies import cached_copy
from factorscope.data.source import DataLike, GroupLike, with_groups
from factorscope.errors import (
    DataError,
    FactorscopeWarning,
    check_share,
    check_whole,
    plural,
    warn_all,
)
from factorscope.execution.replicates import Replicates, check_resampling, failure_caution
from factorscope.text import decimal, spans

_SUPPORT_DRAWS = 1000
_CLEAR = 0.9  # A floor with less support than this is a close call.


@dataclass(frozen=True)
class ComparabilitySpec(Spec["Comparability"]):
    verb: ClassVar[str] = "comparability"

    hierarchy: HierarchySpec
    n_splits: int = 200
    by: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_resampling("n_splits", self.n_splits, self.seed)

    @property
    def sample(self) -> SampleSpec:
        return self.hierarchy.sample

    def arguments(self) -> dict[str, object]:
        given = super().arguments()
        del given["hierarchy"]
        return self.hierarchy.arguments() | given

    def steps(self, computer: Computer) -> Steps["Comparability"]:
        hierarchy = computer(self.hierarchy)
        if self.by is None:
            groups, count, splits = None, self.n_splits, self._random_splits(computer)
        else:
            groups = groups_of(hierarchy, self.by)
            count, splits = len(groups.pairs), _split_replicates(hierarchy, self.seed, groups)
        for share, draws in computer.draw(splits, count, "Splits"):
            if groups and len(draws) < count:
                continue  # The worst pair may be still to come.
            result = Comparability(self, hierarchy, draws[..., : len(hierarchy.factors)], groups)
            if computer.stepwise and share == 1:
                result.floor_support()  # Its resampling belongs in the worker, not in the redraw.
            yield share, result

    def _random_splits(self, computer: Computer) -> Replicates:
        # Levels are fitted independently, so a deeper run that is done already holds this one.
        deepest = min(MAX_LEVELS, len(self.sample.data.labels))
        for k in range(self.hierarchy.k_max + 1, deepest + 1):
            deeper = computer.peek(_Splits(replace(self.hierarchy.plain, k_max=k), self.seed))
            if deeper is not None and len(deeper) >= self.n_splits:
                return deeper
        return computer(_Splits(self.hierarchy.plain, self.seed))


@dataclass(frozen=True)
class _Splits(Spec[Replicates]):
    """Random splits of a hierarchy's rows, which grow as more are asked for."""

    hierarchy: HierarchySpec
    seed: int

    def compute(self, computer: Computer) -> Replicates:
        return _split_replicates(computer(self.hierarchy), self.seed, None)


@dataclass(frozen=True, eq=False, repr=False)
class Comparability(Result):
    """How closely each factor of a hierarchy agrees between halves or groups of the data."""

    spec: ComparabilitySpec
    hierarchy: Hierarchy
    draws: Array  # (splits or pairs of groups, r and phi, factors); NaN where a fit failed.
    groups: Groups | None = None

    @property
    def n_splits(self) -> int:
        return len(self.draws)

    @property
    def n_obs(self) -> int | None:
        return self.hierarchy.n_obs

    @cached_copy
    def coefficients(self) -> pd.DataFrame:
        """One row per split and factor: score correlation `r` and congruence `phi`.

        Between groups, a split is a `pair` of them.
        """
        ids = self.hierarchy.factors
        table = pd.DataFrame(
            {
                "split": np.repeat(np.arange(1, self.n_splits + 1), len(ids)),
                "level": np.tile(self.hierarchy.tree.level, self.n_splits),
                "factor": ids * self.n_splits,
                "r": self.draws[:, 0].ravel(),
                "phi": self.draws[:, 1].ravel(),
            }
        )
        if self.groups:
            table["pair"] = np.repeat(self.groups.pair_names, len(ids))
        return table

    @cached_copy
    def summary(self) -> pd.DataFrame:
        """Per factor, the median and minimum over the `n_ok` splits that could be fitted."""
        lowest = np.fmin.reduce(self.draws)
        columns = {
            "level": self.hierarchy.tree.level,
            "r_median": self.medians[0],
            "r_min": lowest[0],
            "phi_median": self.medians[1],
            "phi_min": lowest[1],
            "n_ok": np.isfinite(self.draws[:, 0]).sum(axis=0),
        }
        if self.groups and self.has_many_groups:
            columns["weakest_pair"] = np.take(self.groups.pair_names, self.draws[:, 0].argmin(0))
        return pd.DataFrame(columns, index=pd.Index(self.hierarchy.factors, name="factor"))

    @cached_property
    def medians(self) -> Array:
        """The median r and phi of every factor."""
        return quantiles(np.moveaxis(self.draws, 0, -1), 0.5)[0]

    @property
    def has_many_groups(self) -> bool:
        return self.groups is not None and len(self.groups.labels) > 2

    @cached_property
    def deciding(self) -> Array:
        """The r and phi by which each factor is judged: its median, or its worst pair of groups."""
        if self.groups is None:
            return self.medians
        worst = self.draws[:, 0].argmin(axis=0)  # A pair that could not be fitted counts as worst.
        return self.draws[worst, :, np.arange(len(worst))].T

    def weakest_pair(self, k: int) -> str | None:
        """Name the two groups that agree least on a factor of level `k`; None without groups."""
        columns = level_columns(check_whole("k", k, 1, self.hierarchy.k_max))
        if self.groups is None:
            return None
        return self.groups.pair_names[self.draws[:, 0, columns].min(axis=1).argmin()]

    @cached_copy
    def level_minima(self) -> pd.Series:
        """Per level, the coefficient of its weakest factor: the median, or the worst pair's."""
        index = pd.RangeIndex(1, self.hierarchy.k_max + 1, name="k")
        name = "r_min" if self.has_many_groups else "r_median"
        return pd.Series(self._minima(self.deciding[0]), index, name=name)

    @cached_copy
    def trivial_levels(self) -> list[int]:
        """The levels with a factor that is a single item, which would replicate in any data."""
        loadings = self.hierarchy.tree.loadings
        levels = range(1, self.hierarchy.k_max + 1)
        return [k for k in levels if not marker_loadings(loadings[:, level_columns(k)], 2).all()]

    def replicating(self, threshold: float = 0.9) -> list[int]:
        """Return the levels whose every factor reaches `threshold` and is more than one item."""
        passing = self._passing(self.level_minima.to_numpy(), threshold)
        return (np.flatnonzero(passing) + 1).tolist()

    def floor(self, threshold: float = 0.9) -> int:
        """Return the deepest level that replicates, or 0."""
        return max(self.replicating(threshold), default=0)

    def floor_in_words(self, threshold: float = 0.9) -> str:
        """Return the floor as '5', or as 'at least 5' if a deeper level could also replicate."""
        floor = self.floor(threshold)
        return f"at least {floor}" if self._open_ended(floor) else str(floor)

    def floor_support(self, threshold: float = 0.9) -> pd.Series:
        """Return how often each depth is the floor when the splits are themselves resampled.

        This shows whether more splits could change the floor, not whether new data would.
        """
        passing = self._passing(self._resampled_minima, threshold)
        floors = (passing * np.arange(1, self.hierarchy.k_max + 1)).max(axis=-1)
        shares = np.bincount(floors, minlength=self.hierarchy.k_max + 1) / len(floors)
        return pd.Series(shares, pd.RangeIndex(len(shares), name="floor"), name="share")

    def weak(self, threshold: float = 0.9) -> list[str]:
        """Return the ids of the factors whose coefficient falls short of `threshold`."""
        return [self.hierarchy.factors[j] for j in np.flatnonzero(~(self.deciding[0] >= threshold))]

    def verdict(self, threshold: float = 0.9) -> str:
        """Say which levels replicate, which shallower ones fail, and whether the call is close."""
        floor, passing = self.floor(threshold), self.replicating(threshold)
        if len(passing) > 1:
            text = f"Levels {spans(passing)} replicate"
        else:
            text = f"Level {floor} replicates" if floor else "No level replicates"
        if self._open_ended(floor):
            text = f"At least {text.lower()}"
        elif len(passing) == 1:
            text = f"Only {text.lower()}"
        if self.groups:
            text += f" across {self.groups.name}"
        text += f" (r ≥ {decimal(threshold)})"
        if failing := [k for k in range(1, floor) if k not in passing]:
            text += f", but not level {spans(failing)}"
        if trivial := [k for k in self.trivial_levels if self.level_minima[k] >= threshold]:
            text += f"; level {spans(trivial)} agrees only with a single item for a factor"
        support = self.floor_support(threshold)
        if support[floor] < _CLEAR:
            text += f"; a close call with a floor of {support.drop(floor).idxmax()}"
        if self.has_many_groups:
            text += f"; {self.weakest_in_words(threshold)}"
        return text

    def weakest_in_words(self, threshold: float = 0.9) -> str:
        """Say which groups agree least just past the floor, or else at the last level."""
        k = min(self.floor(threshold) + 1, self.hierarchy.k_max)
        r = self.level_minima[k]
        found = "could not be compared" if np.isnan(r) else f"agree least (r = {decimal(r)})"
        return f"at level {k}, groups {self.weakest_pair(k)} {found}"

    def _passing(self, minima: Array, threshold: float) -> Array:
        counts = ~np.isin(np.arange(1, self.hierarchy.k_max + 1), self.trivial_levels)
        return (minima >= check_share("threshold", threshold)) & counts

    def _open_ended(self, floor: int) -> bool:
        """Say whether the floor is the last level tried, with items enough for another."""
        return floor == self.hierarchy.k_max and 2 * (floor + 1) <= len(self.hierarchy.sample.items)

    @cached_property
    def _resampled_minima(self) -> Array:
        if self.groups:  # Nothing was drawn at random.
            return self._minima(self.deciding[:1])
        values = self.draws[:, 0].T.astype(np.float32)
        rng, n = np.random.default_rng(self.spec.seed), self.n_splits
        step = max(1, 2**22 // values.size)
        sizes = [min(step, _SUPPORT_DRAWS - i) for i in range(0, _SUPPORT_DRAWS, step)]
        medians = [
            quantiles(values.take(rng.integers(n, size=(m, n)), axis=1), 0.5)[0] for m in sizes
        ]
        return self._minima(np.hstack(medians).T)

    def _minima(self, medians: Array) -> Array:
        starts = [level_columns(k).start for k in range(1, self.hierarchy.k_max + 1)]
        return np.minimum.reduceat(medians, starts, axis=-1)

    @property
    def cautions(self) -> list[Warning]:
        if self.groups and np.isnan(self.draws).any():
            failed = np.compress(np.isnan(self.draws).any(axis=(1, 2)), self.groups.pair_names)
            text = (
                f"Some levels could not be fitted in both of the groups {'; '.join(failed[:4])} "
                "(a singular matrix or no convergence). They count as not replicating."
            )
            return [*self.hierarchy.cautions, FactorscopeWarning(text)]
        return self.hierarchy.cautions + failure_caution(self.draws, "split")

    def _heading(self) -> list[str]:
        design = self.groups or f"{plural(self.n_splits, 'random split')}, seed {self.spec.seed}"
        return [
            f"Comparability: {design}",
            self.hierarchy.describe(),
            f"{self.verdict()}. The floor is {self.floor_in_words()}.",
        ]

    def _table(self) -> pd.DataFrame:
        return self.summary


def _split_replicates(hierarchy: Hierarchy, seed: int, groups: Groups | None) -> Replicates:
    """Set up the splits of a hierarchy's rows; none is computed yet."""
    rows = hierarchy.sample.need_rows("Comparability")
    n, p = rows.values.shape
    smaller = n // 2 if groups is None else int(groups.weights.sum(axis=1).min())
    spanned = hierarchy.k_max if hierarchy.factoring.method == "pca" else p
    if smaller < (needed := max(MIN_ROWS, spanned + 1)):
        part, remedy = "one half", "Add rows"
        if groups:
            smallest = groups.labels[groups.weights.sum(axis=1).argmin()]
            part, remedy = f"group {smallest} of {groups.name}", "Merge or leave out that group"
        raise DataError(
            f"Too few rows: {part} has {smaller}, and "
            f"this fit needs at least {needed}. {remedy}, or use PCA with a lower k_max."
        )
    return Replicates(
        partial(_splits, hierarchy, seed, groups),
        2 * rows.cells,
        50 if hierarchy.factoring.method == "pca" else 10,
        2 * len(hierarchy.factors),
        "n_splits",
    )


def _splits(hierarchy: Hierarchy, seed: int, groups: Groups | None, which: range) -> Array:
    sample = hierarchy.sample
    rows = sample.need_rows("Comparability")
    matrices = rows.correlate(groups.weights if groups else halves(len(rows.values), seed, which))
    if groups and (undefined := np.isnan(matrices).sum(axis=2)).any():
        group, item = np.unravel_index(undefined.argmax(), undefined.shape)
        raise DataError(
            f"{sample.items[int(item)]} is constant or unanswered where {groups.name} is "
            f"{groups.labels[group]}. Drop the item to compare these groups."
        )
    if groups:
        matrices = matrices[np.ravel([groups.pairs[i] for i in which])]
    return compare_halves(hierarchy.tree, sample.matrix, matrices, hierarchy.factoring)


def comparability(
    data: DataLike,
    k_max: int,
    *,
    n_splits: int = 200,
    by: GroupLike | None = None,
    method: Method = "pca",
    rotation: HierarchyRotation = "varimax",
    cor: Cor = "pearson",
    missing: Missing = "pairwise",
    seed: int = 0,
    labels: Mapping[str, str] | None = None,
    flip: Iterable[str] | str = (),
) -> Comparability:
    """Fit every level in both halves of many random splits and compare the factors.

    Parameters
    ----------
    data
        Responses: a DataFrame, a 2-D array or a `Dataset`.
    k_max
        The deepest level.
    n_splits
        The number of random splits.
    by
        A column name, or one value per row, whose groups replace the random halves. Every pair
        of up to 12 groups is compared, and a factor replicates only if its worst pair does.
    method, rotation, cor, missing, labels, flip
        As in `ackwards`.
    seed
        Split i depends only on this and on i.

    Returns
    -------
    Comparability
        Each factor's coefficients in `summary`, and the deepest level that replicates in `floor()`.

    Examples
    --------
    >>> import factorscope as fs
    >>> fs.comparability(fs.datasets.bfi(), 5, by="gender").floor()
    5
    """
    source, [column] = with_groups(data, by=by)
    sample = SampleSpec(source, cor, missing)
    computer = Computer()
    hierarchy = computer(HierarchySpec(sample, k_max, method, rotation)).with_labels(labels or {})
    result = computer(ComparabilitySpec(hierarchy.with_flipped(flip).spec, n_splits, column, seed))
    warn_all(result.cautions)
    return result
