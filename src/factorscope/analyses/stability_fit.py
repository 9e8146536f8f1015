"""Refit a solution on resamples, keeping the weights that score one fixed set of subjects."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from factorscope.analyses.efa import fit_efa
from factorscope.analyses.preparation import prepare
from factorscope.analyses.sample import Sample
from factorscope.analyses.scoring import Calibration, needs_calibration, standardise
from factorscope.analyses.stability import Stability
from factorscope.core.correlation.pearson import weighted_products, weighted_sds
from factorscope.core.exploratory.factoring import Factoring
from factorscope.core.exploratory.hierarchy import level_columns
from factorscope.core.exploratory.matching import assign, congruence, runner_up
from factorscope.core.linalg import Array, diagonal, matrix_power
from factorscope.core.resampling import Design, bootstrap
from factorscope.data.dataset import Dataset
from factorscope.data.source import set_aside
from factorscope.errors import DataError, check_share, listing, plural, warn_all
from factorscope.execution.replicates import Replicates, check_resampling
from factorscope.execution.threads import all_cores

if TYPE_CHECKING:
    from factorscope.analyses.hierarchy import Hierarchy


@dataclass(frozen=True, eq=False)
class Reference:
    """The full-sample solution that resamples are matched to."""

    sample: Sample
    model: Factoring
    loadings: Array
    weights: Array
    factors: list[str]
    names: Mapping[str, str]
    description: str
    cautions: list[Warning]


def level_reference(hierarchy: "Hierarchy", k: int) -> Reference:
    """Take one level of a hierarchy as the reference."""
    own, tree = level_columns(k), hierarchy.tree
    solution = tree.loadings[:, own], hierarchy.weights.to_numpy()[:, own], hierarchy.factors[own]
    return Reference(
        hierarchy.sample, hierarchy.model, *solution, hierarchy.names, hierarchy.describe(), []
    )


class Study:
    """A reference, a resampling design and the subjects to score."""

    @all_cores()
    def __init__(
        self,
        reference: Reference,
        cluster: Any = None,
        strata: Any = None,
        anchors: Any = None,
        min_congruence: float = 0.85,
        margin: float = 0.1,
        seed: int = 0,
    ) -> None:
        sample = reference.sample
        self._rows = sample.need_rows("Score stability")
        self.reference, self.seed, self.notes = reference, seed, list(sample.notes)
        self.min_congruence = check_share("min_congruence", min_congruence)
        self.margin = check_share("margin", margin)
        self.groups = {
            n: sample.column(n, given)
            for n, given in (("cluster", cluster), ("strata", strata))
            if given is not None
        }
        self._design = self._checked_design()
        self._calibration = None
        if needs_calibration(sample):
            self._calibration = Calibration(sample, reference.model)
        own = standardise(sample, sample.source)
        z, table = own.to_numpy(), _anchor_table(sample, own, anchors)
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
        return bootstrap(len(self._rows.values), self.seed, which, self._design)

    def replicates(self) -> Replicates:
        """Set up the resamples; none is computed yet."""
        wide, reference = self.reference.sample.estimate is None, self.reference
        cells = 40 * reference.loadings.size if wide else self._rows.cells
        return Replicates(
            self._refit,
            cells,
            125 if reference.model.method == "pca" else 50,
            reference.loadings.size,
            "n_boot",
        )

    def _refit(self, which: range) -> Array:
        reference, cases = self.reference, self.case_weights(which)
        fit = reference.sample.refit(cases, len(reference.factors), reference.model)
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


def _anchor_table(sample: Sample, own: pd.DataFrame, anchors: Any) -> pd.DataFrame:
    if anchors is None:
        return own
    if isinstance(anchors, Dataset) or np.ndim(anchors) == 2:
        return standardise(sample, anchors)
    if np.asarray(anchors).dtype == bool and np.shape(anchors) == (len(own),):
        return own.loc[anchors]
    ids = list(anchors) if pd.api.types.is_list_like(anchors) else [anchors]
    if unknown := [subject for subject in ids if subject not in own.index]:
        raise DataError(f"anchors: no row has the id {listing(map(repr, unknown))}.")
    return own.loc[ids]


def resample(reference: Reference, *, n_boot: int = 500, seed: int = 0, **design: Any) -> Stability:
    """Run the resamples of a study."""
    check_resampling("n_boot", n_boot, seed)
    study = Study(reference, seed=seed, **design)
    return Stability(study, study.replicates().take(n_boot, "Resamples"))


def score_stability(
    data: Any,
    n_factors: int,
    *,
    method: str = "pca",
    rotation: str = "varimax",
    n_boot: int = 500,
    cluster: Any = None,
    strata: Any = None,
    anchors: Any = None,
    min_congruence: float = 0.85,
    margin: float = 0.1,
    cor: str = "pearson",
    missing: str = "pairwise",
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

    Examples
    --------
    >>> import factorscope as fs
    >>> result = fs.score_stability(fs.datasets.bfi(), 5, n_boot=50)
    >>> round(float(result.summary("F1")["first_freq"].sum()), 6)
    1.0
    """
    sample = prepare(set_aside(data, cluster, strata), cor, missing)
    fit = fit_efa(sample, n_factors, Factoring(method, rotation))
    solution = fit.solution.loadings[0], fit.weights.to_numpy(), fit.factors
    result = resample(
        Reference(sample, fit.model, *solution, {}, fit.describe(), fit.cautions),
        n_boot=n_boot,
        seed=seed,
        cluster=cluster,
        strata=strata,
        anchors=anchors,
        min_congruence=min_congruence,
        margin=margin,
    )
    warn_all(result.cautions)
    return result
