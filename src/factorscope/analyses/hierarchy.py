"""The bass-ackwards hierarchy (Goldberg 2006; Waller 2007)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from factorscope.analyses.diagnostics import fit_cautions, fit_statistics
from factorscope.analyses.options import (
    Cor,
    HierarchyRotation,
    Method,
    Missing,
    PruningRule,
    QDesign,
)
from factorscope.analyses.preparation import SampleSpec
from factorscope.analyses.result import Result
from factorscope.analyses.sample import METHODS, Sample, check_count
from factorscope.analyses.scoring import score_weights, scores
from factorscope.analyses.spec import Computer, Spec
from factorscope.characters import printable
from factorscope.core.exploratory.factoring import Factoring
from factorscope.core.exploratory.hierarchy import Tree, level_columns, link_levels
from factorscope.core.linalg import Array
from factorscope.data.copies import cached_copy
from factorscope.data.source import DataLike, as_source
from factorscope.errors import (
    DataError,
    check_choice,
    check_share,
    check_whole,
    warn_all,
)
from factorscope.models.designs import q_from_loadings
from factorscope.text import spans

if TYPE_CHECKING:
    from factorscope.analyses.edge_intervals import EdgeIntervals
    from factorscope.analyses.pruning import Pruning
    from factorscope.analyses.stability import Stability

ROTATIONS = ("varimax", "varimax-r", "oblimin", "geomin", "promax")
MAX_LEVELS = 50


@dataclass(frozen=True)
class HierarchySpec(Spec["Hierarchy"]):
    verb: ClassVar[str] = "ackwards"

    sample: SampleSpec
    k_max: int
    method: Method = "pca"
    rotation: HierarchyRotation = "varimax"
    names: tuple[tuple[str, str], ...] = ()  # Sorted pairs of a factor's id and its name.
    flip: tuple[str, ...] = ()  # Sorted ids of the factors whose poles are swapped.

    def __post_init__(self) -> None:
        check_count("k_max", self.k_max, self.sample.data)
        check_choice("method", self.method, METHODS)
        check_choice("rotation", self.rotation, ROTATIONS)

    @property
    def factoring(self) -> Factoring:
        return Factoring(self.method, self.rotation)

    @property
    def plain(self) -> "HierarchySpec":
        """The spec under which work is shared, since names and flips need no refit."""
        return replace(self, names=(), flip=())

    def arguments(self) -> dict[str, object]:
        given = super().arguments()
        del given["names"], given["flip"]
        if self.names:
            given["labels"] = dict(self.names)
        if self.flip:
            given["flip"] = list(self.flip)
        return given

    def compute(self, computer: Computer) -> "Hierarchy":
        if self != self.plain:
            return replace(computer(self.plain).with_flipped(self.flip), spec=self)
        sample = computer(self.sample)
        sample.check_model("k_max", self.k_max, self.factoring)
        levels = range(1, check_whole("k_max", self.k_max, 1, MAX_LEVELS) + 1)
        tree = link_levels(sample.fit(levels, self.factoring), sample.matrix)
        return Hierarchy(self, sample, tree)


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy(Result):
    """Solutions with 1 to `k_max` factors, linked by the correlations of their scores.

    Factor j of level k has the id `m{k}f{j}`.
    """

    spec: HierarchySpec
    sample: Sample
    tree: Tree

    @property
    def factoring(self) -> Factoring:
        return self.spec.factoring

    @property
    def names(self) -> dict[str, str]:
        """Factor names by id."""
        return dict(self.spec.names)

    @property
    def k_max(self) -> int:
        return self.tree.k_max

    @property
    def n_obs(self) -> int | None:
        return self.sample.n_obs

    @cached_copy
    def factors(self) -> list[str]:
        """Every factor id, level by level."""
        return [f"m{k}f{j}" for k in range(1, self.k_max + 1) for j in range(1, k + 1)]

    @cached_copy
    def loadings(self) -> pd.DataFrame:
        """Items by factors; under an oblique rotation, the pattern."""
        return pd.DataFrame(self.tree.loadings, self.sample.items, self.factors, copy=True)

    @cached_copy
    def weights(self) -> pd.DataFrame:
        """Items by factors: the weights that turn standardised answers into scores."""
        return pd.DataFrame(self._weights, self.sample.items, self.factors, copy=True)

    @cached_copy
    def edges(self) -> pd.DataFrame:
        """Score correlation `r` and congruence `phi` of all factors at different levels."""
        return self.edge_table(*self.edge_positions())

    @cached_copy
    def variance(self) -> pd.DataFrame:
        """Per level, the `cumulative` share of variance explained and its `gain`."""
        cumulative = np.bincount(self.tree.level, self.tree.shares)
        return self._by_level(cumulative=cumulative[1:], gain=np.diff(cumulative))

    @cached_copy
    def fit(self) -> pd.DataFrame:
        """Per level: the fit statistics that apply, `converged`, and the `heywood` items."""
        rows = []
        for k in range(1, self.k_max + 1):
            own = level_columns(k)
            loadings = self.tree.loadings[:, own]
            common = loadings @ self.tree.within[own, own] @ loadings.T
            rows.append(fit_statistics(self.sample, self.factoring, common, k))
        columns = pd.DataFrame(rows).to_dict("list") | {"converged": self.tree.converged}
        if self.factoring.method != "pca":
            columns["heywood"] = [self.sample.items[mask].tolist() for mask in self.tree.heywood]
        return self._by_level(**columns)

    def top_items(self, level: int | None = None, *, cut: float = 0.3) -> pd.DataFrame:
        """List each factor's items with an absolute loading of at least `cut`, largest first.

        `level` defaults to the deepest.
        """
        k = self.k_max if level is None else check_whole("level", level, 1, self.k_max)
        check_share("cut", cut)
        labels = list(self.sample.source.labels.items())
        rows = [
            (factor, self.name(factor), *labels[i], column[i])
            for factor, column in zip(self.factors, self.tree.loadings.T, strict=True)
            if factor.startswith(f"m{k}f")
            for i in np.argsort(-np.abs(column), kind="stable")
            if abs(column[i]) >= cut
        ]
        return pd.DataFrame(rows, columns=["factor", "name", "item", "label", "loading"])

    @cached_copy
    def scores(self) -> pd.DataFrame:
        """Scores of the rows that the hierarchy was fitted to."""
        self.sample.need_rows("Scoring")
        return self.predict(self.sample.source)

    def predict(self, data: DataLike) -> pd.DataFrame:
        """Score rows on every factor, keeping their index.

        Items are matched by name and standardised as in the training data (after a fit to a
        matrix, by the new rows' own means and SDs). A missing answer is replaced by its
        regression on the row's other answers; a row more than half empty gets NaN.
        """
        return scores(self.sample, data, self._weights, self.factors)

    def with_labels(self, mapping: Mapping[str, str]) -> "Hierarchy":
        """Return a copy whose factors carry these names in figures. Ids stay as they are."""
        self.positions(mapping.keys())
        names = {**self.names, **mapping}
        pairs = sorted((key, printable(str(name))) for key, name in names.items() if name)
        return replace(self, spec=replace(self.spec, names=tuple(pairs)))

    def with_flipped(self, factors: Iterable[str] | str) -> "Hierarchy":
        """Return a copy with these factors' poles swapped. A second flip swaps them back.

        Their loadings, weights, scores and edges change sign; nothing else changes.
        """
        ids = [factors] if isinstance(factors, str) else list(factors)
        sign = np.ones(len(self.factors))
        sign[self.positions(ids)] = -1
        flip = tuple(sorted(set(self.spec.flip) ^ set(ids)))
        return Hierarchy(replace(self.spec, flip=flip), self.sample, self.tree.signed(sign))

    @property
    def signs(self) -> Array:
        """For each factor, -1 if it is flipped and otherwise 1."""
        return np.where(np.isin(self.factors, self.spec.flip), -1.0, 1.0)

    def down_to(self, level: int) -> "Hierarchy":
        """Return the hierarchy of the first levels alone, which are fitted as they are here."""
        k = check_whole("level", level, 1, self.k_max)
        own = self.factors[: level_columns(k).stop]
        names = tuple(pair for pair in self.spec.names if pair[0] in own)
        flip = tuple(factor for factor in self.spec.flip if factor in own)
        spec = replace(self.spec, k_max=k, names=names, flip=flip)
        return Hierarchy(spec, self.sample, self.tree.down_to(k))

    def prune(
        self,
        threshold: float = 0.9,
        *,
        criterion: PruningRule = "direct",
        manual: Iterable[str] | str | None = None,
    ) -> "Pruning":
        """Flag factors that repeat another level's (Forbes 2023). Nothing is refitted.

        Parameters
        ----------
        threshold
            The absolute score correlation from which two factors are redundant.
        criterion
            "direct" compares each ancestor with the factor the climb started from;
            "adjacent" compares each factor with its parent only.
        manual
            Ids to flag as well.
        """
        from factorscope.analyses.pruning import PruningSpec

        by_hand = [manual] if isinstance(manual, str) else [] if manual is None else manual
        spec = PruningSpec(self.spec, threshold, criterion, tuple(dict.fromkeys(by_hand)))
        return Computer(self)(spec)

    def boot_edges(
        self, n_boot: int = 1000, *, conf: float = 0.95, threshold: float = 0.9, seed: int = 0
    ) -> "EdgeIntervals":
        """Refit on resampled rows and give every edge a percentile interval.

        Intervals hold for one edge at a time, not for the whole tree. Those that contain the
        redundancy `threshold` are marked.
        """
        from factorscope.analyses.edge_intervals import EdgeIntervalsSpec

        result = self._computer()(EdgeIntervalsSpec(self.spec, n_boot, conf, threshold, seed))
        warn_all(result.cautions)
        return result

    def score_stability(self, level: int | None = None, **options: Any) -> "Stability":
        """Run `fs.score_stability` on a level (by default the deepest), with its ids and names."""
        from factorscope.analyses.stability_fit import stability_spec

        reference = self if level is None else self.down_to(level)
        result = reference._computer()(stability_spec(reference.spec, **options))
        warn_all(result.cautions)
        return result

    def to_q(
        self, level: int | None = None, *, design: QDesign = "anchor-zero", n_anchors: int = 2
    ) -> pd.DataFrame:
        """Propose a Q matrix from a level's loadings; options are those of `q_from_loadings`."""
        return q_from_loadings(self.level_loadings(level), design=design, n_anchors=n_anchors)

    def level_loadings(self, level: int | None = None) -> pd.DataFrame:
        """Return the loadings of one level, by default the deepest, under its factor names."""
        k = self.k_max if level is None else check_whole("level", level, 1, self.k_max)
        table = self.loadings.iloc[:, level_columns(k)]
        named = table.rename(columns=self.names)
        return named if named.columns.is_unique else table

    def level_correlations(self, level: int | None = None) -> pd.DataFrame:
        """Return the correlations of one level's factors, named as in `level_loadings`."""
        names = self.level_loadings(level).columns
        own = level_columns(len(names))
        return pd.DataFrame(self.tree.within[own, own], names, names, copy=True)

    def name(self, factor: str) -> str:
        """Return a factor's name, or its id if it has none."""
        return self.names.get(factor, factor)

    def positions(self, factors: Iterable[str]) -> list[int]:
        """Return the columns of these factor ids."""
        if unknown := [factor for factor in factors if factor not in self.factors]:
            raise DataError(
                f"There is no factor {unknown[0]!r}; ids run from m1f1 to {self.factors[-1]}."
            )
        return [self.factors.index(factor) for factor in factors]

    def edge_positions(self) -> tuple[Array, Array]:
        """Return the source and target columns of all edges, one pair of levels after another."""
        level = self.tree.level
        source, target = np.nonzero(level[:, None] < level)
        order = np.lexsort((level[target], level[source]))
        return source[order], target[order]

    def edge_table(self, source: Array, target: Array) -> pd.DataFrame:
        """Tabulate the edges between these columns."""
        ids = np.array(self.factors, dtype=object)
        return pd.DataFrame(
            {
                "source": ids[source],
                "target": ids[target],
                "r": self.tree.r[source, target],
                "phi": self.tree.phi[source, target],
                "is_primary": self.tree.parent[target] == source,
                "source_level": self.tree.level[source],
                "target_level": self.tree.level[target],
            }
        )

    def describe(self) -> str:
        """Say what was fitted to what."""
        return f"{self.sample.describe()} · {METHODS[self.spec.method]}, {self.spec.rotation}"

    @property
    def cautions(self) -> list[Warning]:
        levels = zip(range(1, self.k_max + 1), self.tree.converged, self.tree.heywood, strict=True)
        return self.sample.cautions + [
            c for level in levels for c in fit_cautions(self.sample, *level)
        ]

    @property
    def notes(self) -> list[str]:
        return [*self.sample.notes, *super().notes]

    @cached_property
    def _weights(self) -> Array:
        fits = []
        for k in range(1, self.k_max + 1):
            own = level_columns(k)
            phi = self.tree.within[own, own]
            fits.append((self.tree.loadings[:, own], self.tree.weights[:, own], phi))
        return score_weights(self.sample, self.factoring, fits)

    def _computer(self) -> Computer:
        return Computer(self, replace(self.with_flipped(self.spec.flip), spec=self.spec.plain))

    def _by_level(self, **columns: Any) -> pd.DataFrame:
        return pd.DataFrame(columns, index=pd.RangeIndex(1, self.k_max + 1, name="k"))

    def _heading(self) -> list[str]:
        return [
            f"Bass-ackwards hierarchy, levels {spans(range(1, self.k_max + 1))}",
            self.describe(),
            (
                "A series of linked solutions, not a fitted hierarchical model: "
                "edges are score correlations."
            ),
        ]

    def _table(self) -> pd.DataFrame:
        return self.variance.rename(columns={"cumulative": "variance explained"}).join(self.fit)


def ackwards(
    data: DataLike,
    k_max: int,
    *,
    method: Method = "pca",
    rotation: HierarchyRotation = "varimax",
    cor: Cor = "pearson",
    missing: Missing = "pairwise",
    n_obs: int | None = None,
    labels: Mapping[str, str] | None = None,
    flip: Iterable[str] | str = (),
) -> Hierarchy:
    """Fit 1 to `k_max` factors and link the levels by their score correlations.

    Parameters
    ----------
    data
        Responses (a DataFrame, 2-D array or `Dataset`), a correlation matrix or `Embeddings`.
    k_max
        The deepest level.
    method
        "pca", or common factors by "minres", "ml" or "pa" (iterated principal axes).
    rotation
        "varimax" runs to the optimum. "varimax-r" stops where R does, to reproduce
        published output. "oblimin", "geomin" and "promax" let a level's factors correlate.
    cor, missing
        As in `correlations`.
    n_obs
        The sample size, if `data` is a matrix.
    labels
        Factor names by id, as for `Hierarchy.with_labels`.
    flip
        Ids of the factors whose poles are swapped, as for `Hierarchy.with_flipped`.

    Returns
    -------
    Hierarchy
        Every level's `loadings`, the `edges` between levels, and `scores`. `prune` finds the
        redundant factors.

    Examples
    --------
    >>> import factorscope as fs
    >>> h = fs.ackwards(fs.datasets.bfi(), 5)
    >>> h.top_items(5, cut=0.75)["item"].tolist()
    ['N1', 'N3', 'N2']
    """
    sample = SampleSpec(as_source(data, n_obs), cor, missing)
    result = Computer()(HierarchySpec(sample, k_max, method, rotation))
    warn_all(result.cautions)
    return result.with_labels(labels or {}).with_flipped(flip)
