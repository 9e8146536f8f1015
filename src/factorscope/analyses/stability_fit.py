"""Refit a solution on resamples, keeping the weights that score one fixed set of subjects."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, TypeAlias

import numpy as np
import pandas as pd

from factorscope.analyses.efa import Efa, EfaSpec
from factorscope.analyses.hierarchy import Hierarchy, HierarchySpec
from factorscope.analyses.options import Cor, Method, Missing, Rotation
from factorscope.analyses.preparation import SampleSpec
from factorscope.analyses.sample import METHODS, Sample
from factorscope.analyses.scoring import Calibration, needs_calibration, new_responses, standardise
from factorscope.analyses.spec import Computer, Spec, Steps
from factorscope.analyses.stability import Stability
from factorscope.core.correlation.pearson import weighted_products, weighted_sds
from factorscope.core.exploratory.factoring import Factoring
from factorscope.core.exploratory.hierarchy import level_columns
from factorscope.core.exploratory.matching import assign, congruence, runner_up
from factorscope.core.exploratory.rotation import ROTATE
from factorscope.core.linalg import Array, diagonal, matrix_power
from factorscope.core.resampling import Design, bootstrap
from factorscope.data.dataset import Dataset
from factorscope.data.source import DataLike, GroupLike, Source, with_groups
from factorscope.errors import (
    DataError,
    check_choice,
    check_share,
    listing,
    plural,
    warn_all,
)
from factorscope.execution.replicates import Replicates, check_resampling
from factorscope.execution.threads import all_cores

AnchorsLike: TypeAlias = Dataset | pd.DataFrame | pd.Series | Array | Sequence[Hashable]


@dataclass(frozen=True)
class StabilitySpec(Spec[Stability]):
    verb: ClassVar[str] = "score_stability"

    reference: EfaSpec | HierarchySpec  # Of a hierarchy, its deepest level.
    n_boot: int = 500
    cluster: str | None = None
    strata: str | None = None
    anchors: tuple[Hashable, ...] | Dataset | None = None  # Ids, a mask, or new subjects.
    min_congruence: float = 0.85
    margin: float = 0.1
    seed: int = 0

    def __post_init__(self) -> None:
        check_resampling("n_boot", self.n_boot, self.seed)
        check_share("min_congruence", self.min_congruence)
        check_share("margin", self.margin)
        check_choice("method", self.reference.method, METHODS)  # Resamples have no WLSMV.

    @property
    def sample(self) -> SampleSpec:
        return self.reference.sample

    def arguments(self) -> dict[str, object]:
        given = super().arguments()
        del given["reference"]
        if isinstance(self.reference, EfaSpec):
            return self.reference.arguments() | given
        return {"self": self.reference, **given}

    def steps(self, computer: Computer) -> Steps[Stability]:
        reference = self.reference
        if isinstance(reference, HierarchySpec):
            # Names change no number, and neither do flips at the levels above.
            own = tuple(f for f in reference.flip if f.startswith(f"m{reference.k_max}f"))
            reference = replace(reference.plain, flip=own)
        study = computer(StudySpec(reference, self.cluster, self.strata, self.anchors, self.seed))
        shown, result = 0.0, None
        for share, draws in computer.draw(study.replicates, self.n_boot, "Resamples"):
            # Each new result is ranked afresh, so one is made only when the resamples have tripled.
            if share >= min(3 * shown, 1):
                shown, result = share, Stability(self, study, draws)
            yield share, result


@dataclass(frozen=True)
class StudySpec(Spec["Study"]):
    """What decides each resample, whatever their number."""

    reference: EfaSpec | HierarchySpec
    cluster: str | None
    strata: str | None
    anchors: tuple[Hashable, ...] | Dataset | None
    seed: int

    def compute(self, computer: Computer) -> "Study":
        if isinstance(self.reference, EfaSpec):
            return Study(self, _reference(computer(self.reference), slice(None)))
        return Study(
            self, _reference(computer(self.reference), level_columns(self.reference.k_max))
        )


@dataclass(frozen=True, eq=False)
class Reference:
    """The full-sample solution that resamples are matched to."""

    sample: Sample
    factoring: Factoring
    loadings: Array
    weights: Array
    factors: list[str]
    description: str
    cautions: list[Warning]


def _reference(fit: Efa | Hierarchy, own: slice) -> Reference:
    loadings, weights = fit.loadings.to_numpy()[:, own], fit.weights.to_numpy()[:, own]
    return Reference(
        fit.sample, fit.factoring, loadings, weights, fit.factors[own], fit.describe(), fit.cautions
    )


class Study:
    """A reference, a resampling design and the subjects to score."""

    @all_cores()
    def __init__(self, spec: StudySpec, reference: Reference) -> None:
        sample = reference.sample
        self._rows = sample.need_rows("Score stability")
        self.reference, self._seed, self.notes = reference, spec.seed, list(sample.notes)
        columns = {"cluster": spec.cluster, "strata": spec.strata}
        self.groups = {
            option: sample.column(option, name)
            for option, name in columns.items()
            if name is not None
        }
        self._design = self._checked_design()
        self._calibration = None
        if needs_calibration(sample):
            self._calibration = Calibration(sample, reference.factoring)
        own = standardise(sample, sample.source)
        z, table = own.to_numpy(), _anchor_table(sample, own, spec.anchors)
        self.subjects = (
            table.index.set_names("subject") if table.index.nlevels == 1 else table.index
        )
        self.scorable = ~np.isnan(table.to_numpy()[:, 0])
        self.anchors = table.to_numpy() if self.scorable.all() else table.to_numpy()[self.scorable]
        if not len(self.anchors):
            raise DataError("No anchor subject has answered at least half of the items.")
        if unscored := len(table) - len(self.anchors):
            self.notes.append(
                f"{plural(unscored, 'subject')} with over half of the answers missing got no score."
            )
        # Scores get mean 0 and SD 1 over these rows, whose covariance is root' root.
        within = 1.0 * (self._rows.used & ~np.isnan(z[:, 0]))
        z = z if not np.isnan(z[:, 0]).any() else np.nan_to_num(z)
        n = within.sum()
        self._centre = within @ z / n
        if z.shape[1] > len(z):
            self._root = (z - self._centre) * within[:, None] / np.sqrt(n - 1)
        else:
            products = weighted_products(z, within[None])[0] - n * np.outer(
                self._centre, self._centre
            )
            self._root = matrix_power(products / (n - 1), 0.5)
        self._sds = self._spread(np.ones((1, len(self._rows.values))))

    @property
    def scheme(self) -> str:
        """What is resampled, in words."""
        sizes = {name: column.nunique() for name, column in self.groups.items()}
        units = f"{sizes['cluster']:,} whole clusters" if "cluster" in sizes else "rows"
        return units + (f" within {sizes['strata']:,} strata" if "strata" in sizes else "")

    @cached_property
    def reference_scores(self) -> Array:
        return self.scores(self.reference.weights.T)

    def scores(self, weights: Array) -> Array:
        """Return (fits, anchors) scores on the reference scale from (fits, items) weights."""
        weights = weights / np.linalg.norm(weights @ self._root.T, axis=1, keepdims=True)
        scores = weights @ self.anchors.T
        scores -= (weights @ self._centre)[:, None]
        return scores

    def case_weights(self, which: range) -> Array:
        """Return how often each row is drawn in these resamples."""
        return bootstrap(len(self._rows.values), self._seed, which, self._design)

    @cached_property
    def replicates(self) -> Replicates:
        """The resamples, which grow as more are asked for."""
        wide, reference = self.reference.sample.estimate is None, self.reference
        cells = 40 * reference.loadings.size if wide else self._rows.cells
        return Replicates(
            self._refit,
            cells,
            125 if reference.factoring.method == "pca" else 50,
            reference.loadings.size,
            "n_boot",
        )

    def _refit(self, which: range) -> Array:
        reference, cases = self.reference, self.case_weights(which)
        fit = reference.sample.refit(cases, len(reference.factors), reference.factoring)
        # By loadings only: matching on scores would build the agreement in.
        similarity = congruence(reference.loadings, fit.loadings)
        permutation = assign(similarity)
        matched = similarity @ permutation
        # A resample standardises by its own SDs, and the anchors are held in the reference's.
        sds = self._spread(cases) / self._sds
        sds = np.where(sds > 1e-6, sds, np.inf)[..., None]
        if self._calibration is None:
            weights = fit.weights / sds
        else:
            weights = self._calibration.weights(fit.loadings, fit.weights, fit.phi, cases, sds)
        weights = (weights @ permutation).mT
        converged = np.broadcast_to(fit.converged[:, None], matched.shape[:2])
        return np.dstack([weights, diagonal(matched), runner_up(matched), converged])

    def _spread(self, cases: Array) -> Array:
        return weighted_sds(self._rows.values, self._rows.moments[0], cases)

    def _checked_design(self) -> Design | None:
        if not self.groups:
            return None
        for name, column in self.groups.items():
            if gaps := column.isna().sum():
                raise DataError(
                    f"{name} is missing for {plural(gaps, 'row')}. Fill it in or drop them."
                )
        codes = {name: pd.factorize(column)[0] for name, column in self.groups.items()}
        clusters = codes.get("cluster", np.arange(len(self._rows.values)))
        strata = codes.get("strata", np.zeros_like(clusters))
        crossing = pd.Series(strata).groupby(clusters).transform("nunique").to_numpy() > 1
        if crossing.any():
            found = listing(self.groups["cluster"][crossing].unique(), 4)
            raise DataError(f"Each cluster must lie in one stratum, and these do not: {found}.")
        design = Design(clusters, strata)
        if (alone := int((design.sizes == 1).sum())) == len(design.sizes):
            raise DataError("With one cluster or row per stratum, every resample is the same.")
        if alone:
            self.notes.append(f"Strata with a single unit, which is in every resample: {alone:,}.")
        return design


def _anchor_table(
    sample: Sample, own: pd.DataFrame, anchors: tuple[Hashable, ...] | Dataset | None
) -> pd.DataFrame:
    if anchors is None:
        return own
    if isinstance(anchors, Dataset):
        return standardise(sample, anchors)
    is_mask = len(anchors) == len(own) and all(isinstance(entry, bool) for entry in anchors)
    if not is_mask and (unknown := [subject for subject in anchors if subject not in own.index]):
        raise DataError(f"anchors: no row has the id {listing(map(repr, unknown))}.")
    return own.loc[list(anchors)]


def _frozen_anchors(
    anchors: AnchorsLike | None, data: Source
) -> tuple[Hashable, ...] | Dataset | None:
    if anchors is None or isinstance(anchors, Dataset):
        return anchors
    if np.asarray(anchors, dtype=object).ndim == 2:
        return Dataset(new_responses(anchors, pd.Index(list(data.labels))))
    if isinstance(anchors, pd.Series) and anchors.dtype == bool and isinstance(data, Dataset):
        anchors = anchors.reindex(data.responses.index, fill_value=False)
    return tuple(pd.Series(anchors).tolist())


def stability_spec(
    reference: EfaSpec | HierarchySpec,
    *,
    cluster: GroupLike | None = None,
    strata: GroupLike | None = None,
    anchors: AnchorsLike | None = None,
    **options: Any,
) -> StabilitySpec:
    """Record groups and anchors, however they were given, in the form that a spec holds."""
    data, columns = with_groups(reference.sample.data, cluster=cluster, strata=strata)
    return StabilitySpec(
        replace(reference, sample=replace(reference.sample, data=data)),
        cluster=columns[0],
        strata=columns[1],
        anchors=_frozen_anchors(anchors, data),
        **options,
    )


def score_stability(
    data: DataLike,
    n_factors: int,
    *,
    method: Method = "pca",
    rotation: Rotation = "varimax",
    n_boot: int = 500,
    cluster: GroupLike | None = None,
    strata: GroupLike | None = None,
    anchors: AnchorsLike | None = None,
    min_congruence: float = 0.85,
    margin: float = 0.1,
    cor: Cor = "pearson",
    missing: Missing = "pairwise",
    seed: int = 0,
) -> Stability:
    """Refit on resamples, score the same subjects each time, and see how their ranks move.

    Parameters
    ----------
    data, n_factors, method, rotation, cor, missing
        As in `efa`.
    n_boot
        The number of resamples.
    cluster, strata
        A column name or one value per row. Clusters are drawn whole, within their strata.
    anchors
        The subjects to score: ids, a mask, or a table of new subjects. By default, all rows.
    min_congruence, margin
        A resample is left out for a factor whose loadings match with less congruence than
        this, or whose runner-up comes within the margin.

    Returns
    -------
    Stability
        Each subject's score and rank interval in `summary(factor)`, and the fits used in `counts`.

    Examples
    --------
    >>> import factorscope as fs
    >>> result = fs.score_stability(fs.datasets.bfi(), 5, n_boot=50)
    >>> round(float(result.summary("F1")["first_freq"].sum()), 6)
    1.0
    """
    check_choice("method", method, METHODS)
    check_choice("rotation", rotation, ROTATE)
    source, (cluster, strata) = with_groups(data, cluster=cluster, strata=strata)
    spec = stability_spec(
        EfaSpec(SampleSpec(source, cor, missing), n_factors, method, rotation),
        n_boot=n_boot,
        cluster=cluster,
        strata=strata,
        anchors=anchors,
        min_congruence=min_congruence,
        margin=margin,
        seed=seed,
    )
    result = Computer()(spec)
    warn_all(result.cautions)
    return result
