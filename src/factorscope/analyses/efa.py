"""Exploratory factor analysis with one number of factors."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd

from factorscope.analyses.diagnostics import fit_cautions, fit_statistics
from factorscope.analyses.efa_errors import obstacle, parameter_table, standard_errors
from factorscope.analyses.efa_ordinal import OrdinalFit, fit_ordinal
from factorscope.analyses.options import (
    Cor,
    EfaMethod,
    EfaRotation,
    Missing,
    QDesign,
)
from factorscope.analyses.preparation import SampleSpec
from factorscope.analyses.result import Result
from factorscope.analyses.sample import EFA_METHODS, Sample, check_count
from factorscope.analyses.scoring import score_weights, scores
from factorscope.analyses.spec import Computer, Spec
from factorscope.characters import printable
from factorscope.core.exploratory.factoring import Factoring, Solution
from factorscope.core.exploratory.rotation import ROTATE
from factorscope.core.linalg import Array
from factorscope.data.copies import cached_copy
from factorscope.data.dataset import Dataset
from factorscope.data.simulation import recovery
from factorscope.data.source import DataLike, as_source
from factorscope.errors import DataError, check_choice, plural, warn_all
from factorscope.models.codes import Codes
from factorscope.models.designs import QLike, q_from_loadings
from factorscope.models.targets import as_target, check_target
from factorscope.text import fit_line

if TYPE_CHECKING:
    from factorscope.analyses.schmid_leiman import SchmidLeiman


@dataclass(frozen=True)
class EfaSpec(Spec["Efa"]):
    verb: ClassVar[str] = "efa"

    sample: SampleSpec
    n_factors: int
    method: EfaMethod = "minres"
    rotation: EfaRotation = "oblimin"
    target: Codes | None = None  # The Q matrix of a target rotation, a column for each factor.
    # These three speak of the ids as fitted.
    labels: tuple[tuple[str, str], ...] = ()
    flip: tuple[str, ...] = ()
    order: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_count("n_factors", self.n_factors, self.sample.data)
        check_choice("method", self.method, EFA_METHODS)
        check_choice("rotation", self.rotation, [*ROTATE, "target"])
        if self.method == "wlsmv" and self.sample.cor != "polychoric":
            raise DataError(
                f'method="wlsmv" fits polychoric correlations, not cor={self.sample.cor!r}. '
                "Leave cor out."
            )
        if self.rotation == "target" and self.target is None:
            raise DataError('rotation="target" needs a Q matrix. Pass it to fs.efa as target.')
        if self.target is not None:
            if self.rotation != "target":
                raise DataError(
                    f'target is for rotation="target", not {self.rotation!r}. Leave one out.'
                )
            check_target(self.target, self.n_factors)
        if self.rotation == "bifactor" and self.n_factors < 3:
            raise DataError(
                "A bifactor rotation needs a general factor and at least two others, not "
                f"{self.n_factors} in all. Ask for 3 or more factors."
            )
        for factor in (*dict(self.labels), *self.flip):
            check_choice("A factor in labels or flip", factor, self.ids)
        if self.order and sorted(self.order) != sorted(self.ids):
            raise DataError(f"order must list each of {self.ids[0]} to {self.ids[-1]} once.")
        if self.labels and len(set(self.titles)) < self.n_factors:
            raise DataError("labels must give each factor a name of its own.")

    @property
    def ids(self) -> list[str]:
        if self.target:
            return list(self.target.columns)
        return [f"F{j + 1}" for j in range(self.n_factors)]

    @property
    def titles(self) -> list[str]:
        """What the columns are called, from left to right."""
        return [dict(self.labels).get(factor, factor) for factor in self.order or self.ids]

    @property
    def plain(self) -> "EfaSpec":
        """The spec of the solution as fitted."""
        return replace(self, labels=(), flip=(), order=())

    def arguments(self) -> dict[str, object]:
        given = super().arguments()
        del given["labels"], given["flip"], given["order"]
        if self.target is None:
            del given["target"]
        shown = {"labels": dict(self.labels), "flip": list(self.flip), "order": list(self.order)}
        return given | {option: value for option, value in shown.items() if value}

    @property
    def factoring(self) -> Factoring:
        if self.target is None:
            return Factoring(self.method, self.rotation)
        target, items = self.target, list(self.sample.data.labels)
        if list(target.items) != items:
            target = as_target(target.table(), items)
        return Factoring(self.method, self.rotation, target.cells)

    @property
    def turn(self) -> Array:
        """The signed permutation that flips and reorders the factors as fitted."""
        sign = np.where(np.isin(self.ids, self.flip), -1.0, 1.0)
        return np.diag(sign)[:, [self.ids.index(factor) for factor in self.order or self.ids]]

    def compute(self, computer: Computer) -> "Efa":
        if self != self.plain:
            fitted = computer(self.plain)
            return Efa(self, fitted.sample, self._arranged(fitted.solution), fitted.ordinal)
        sample = computer(self.sample)
        k = sample.check_model("n_factors", self.n_factors, self.factoring)
        if self.method == "wlsmv":
            return Efa(self, sample, *fit_ordinal(sample, k, self.factoring))
        return Efa(self, sample, sample.fit([k], self.factoring)[0])

    def _arranged(self, solution: Solution) -> Solution:
        turn = self.turn
        return replace(
            solution,
            loadings=solution.loadings @ turn,
            weights=solution.weights @ turn,
            phi=turn.T @ solution.phi @ turn,
        )


@dataclass(frozen=True, eq=False, repr=False)
class Efa(Result):
    """A rotated solution with factors F1, F2, ... in order of explained variance.

    A target rotation keeps the names and order of its Q matrix.
    `labels`, `flip` and `order`, if given, rename, turn and move them in every table.
    """

    spec: EfaSpec
    sample: Sample
    solution: Solution
    ordinal: OrdinalFit | None = None  # Of a WLSMV fit.

    @property
    def factoring(self) -> Factoring:
        return self.spec.factoring

    @property
    def n_obs(self) -> int | None:
        return self.sample.n_obs

    @property
    def factors(self) -> list[str]:
        return self.spec.titles

    @cached_copy
    def loadings(self) -> pd.DataFrame:
        """The pattern matrix."""
        return self._by_item(self.solution.loadings[0])

    @cached_copy
    def structure(self) -> pd.DataFrame:
        """Correlations of items with factors."""
        return self._by_item(self.solution.loadings[0] @ self.solution.phi[0])

    @cached_copy
    def weights(self) -> pd.DataFrame:
        """Score weights, whose scores correlate as `phi` does."""
        return self._by_item(self._weights)

    @cached_copy
    def phi(self) -> pd.DataFrame:
        """Factor correlations."""
        return pd.DataFrame(self.solution.phi[0], self.factors, self.factors, copy=True)

    @cached_copy
    def communalities(self) -> pd.Series:
        return pd.Series(self._common.diagonal(), self.sample.items, name="communality", copy=True)

    @cached_copy
    def uniquenesses(self) -> pd.Series:
        """One minus the communalities."""
        return (1 - self.communalities).clip(lower=0).rename("uniqueness")

    @cached_copy
    def variance(self) -> pd.Series:
        """Each factor's share of the total variance."""
        return (self.loadings * self.structure).mean().rename("variance")

    @cached_copy
    def residuals(self) -> pd.DataFrame:
        """Observed minus implied correlations, with a zero diagonal."""
        observed = self.ordinal.data.matrix if self.ordinal else self.sample.matrix
        residuals = observed - self._common
        np.fill_diagonal(residuals, 0)
        return pd.DataFrame(residuals, self.sample.items, self.sample.items)

    @cached_copy
    def fit(self) -> dict[str, float]:
        """The fit statistics that apply; they do not depend on the rotation."""
        if self.ordinal:
            return self.ordinal.inference.indices
        return fit_statistics(self.sample, self.factoring, self._common, len(self.factors))

    @cached_copy
    def parameters(self) -> pd.DataFrame:
        """Loadings and factor correlations with standard errors, tests and 95% intervals."""
        oblique = self.factoring.rotator.oblique
        return parameter_table(self.loadings, self.solution.phi[0], self._errors, oblique)

    @cached_copy
    def loading_errors(self) -> pd.DataFrame:
        """The standard errors of `loadings`, in the same layout."""
        return self._by_item(self._errors[0])

    def schmid_leiman(self) -> "SchmidLeiman":
        """Split the correlated factors into a general factor and group factors, with omegas."""
        from factorscope.analyses.schmid_leiman import SchmidLeimanSpec

        result = Computer(self)(SchmidLeimanSpec(self.spec))
        warn_all(result.cautions)
        return result

    @property
    def converged(self) -> bool:
        return bool(self.solution.converged[0])

    @property
    def heywood(self) -> list[str]:
        """Items whose uniqueness is on its lower bound."""
        return self.sample.items[self.solution.heywood[0]].tolist()

    @cached_copy
    def scores(self) -> pd.DataFrame:
        """Scores of the rows that the model was fitted to."""
        self.sample.need_rows("Scoring")
        return self.predict(self.sample.source)

    def predict(self, data: DataLike) -> pd.DataFrame:
        """Score rows as `Hierarchy.predict` does."""
        return scores(self.sample, data, self._weights, self.factors)

    def to_q(self, *, design: QDesign = "anchor-zero", n_anchors: int = 2) -> pd.DataFrame:
        """Propose a Q matrix from the loadings; options are those of `q_from_loadings`."""
        return q_from_loadings(self.loadings, design=design, n_anchors=n_anchors)

    @property
    def recovery(self) -> pd.DataFrame | None:
        """For simulated data, how closely each true factor came back."""
        return recovery(self.sample.source, self.loadings)

    def describe(self) -> str:
        """Say what was fitted to what."""
        return f"{self.sample.describe()} · {EFA_METHODS[self.spec.method]}, {self.spec.rotation}"

    @property
    def cautions(self) -> list[Warning]:
        own = fit_cautions(self.sample, len(self.factors), self.converged, self.solution.heywood[0])
        return self.sample.cautions + own

    @property
    def notes(self) -> list[str]:
        own = self.ordinal.notes(self.sample.items.tolist()) if self.ordinal else []
        return [*self.sample.notes, *own, *super().notes]

    @cached_property
    def _errors(self) -> tuple[Array, Array]:
        if reason := obstacle(self.sample, self.factoring, len(self.factors), self.converged):
            raise DataError(reason)
        # The rotation's constraints speak of the factors as fitted.
        turn, moved = self.spec.turn, np.abs(self.spec.turn)
        fitted = self.solution.loadings[0] @ turn.T, turn @ self.solution.phi[0] @ turn.T
        of_loadings, of_phi = standard_errors(self.sample, self.factoring, *fitted, self.ordinal)
        return of_loadings @ moved, moved.T @ of_phi @ moved

    @cached_property
    def _weights(self) -> Array:
        fit = self.solution.loadings[0], self.solution.weights[0], self.solution.phi[0]
        return score_weights(self.sample, self.factoring, [fit])

    @cached_property
    def _common(self) -> Array:
        loadings = self.solution.loadings[0]
        return loadings @ self.solution.phi[0] @ loadings.T

    def _by_item(self, values: Array) -> pd.DataFrame:
        return pd.DataFrame(values, self.sample.items, self.factors, copy=True)

    def _heading(self) -> list[str]:
        return [
            f"Exploratory factor analysis, {plural(len(self.factors), 'factor')}",
            self.describe(),
            f"{self.variance.sum():.1%} of the variance; {fit_line(self.fit)}",
        ]

    def _table(self) -> pd.DataFrame:
        return self.loadings.assign(uniqueness=self.uniquenesses)


def efa(
    data: DataLike,
    n_factors: int,
    *,
    method: EfaMethod = "minres",
    rotation: EfaRotation | None = None,
    target: QLike | None = None,
    cor: Cor | None = None,
    missing: Missing = "pairwise",
    n_obs: int | None = None,
    labels: Mapping[str, str] | None = None,
    flip: Iterable[str] | str = (),
    order: Iterable[str] = (),
) -> Efa:
    """Extract and rotate `n_factors` factors.

    Parameters
    ----------
    data, missing, n_obs
        As in `ackwards`.
    method
        As in `ackwards`, or "wlsmv" for ordinal items. "ml" and "wlsmv" give standard errors.
    rotation
        Orthogonal: "none", "varimax", "varimax-r", "quartimax", or "bifactor", whose first
        factor is the general one. Oblique: "oblimin", "geomin", "promax" or "target". The
        default is "oblimin", or "target" if there is one.
    target
        A Q matrix with a column for each factor. Loadings in its 0 cells are made as small as
        possible; 1, -1 and NaN leave a cell free. The factors keep its names and order.
    cor
        As in `correlations`. The default is "pearson", and for "wlsmv" "polychoric".
    labels, flip, order
        Column names by id, the ids whose poles are swapped, and all ids from left to right.
        The ids are the factors of the same call without these three.

    Returns
    -------
    Efa
        The rotated `loadings`, the factors' correlations in `phi`, the `fit` and the `scores`.

    Examples
    --------
    >>> import factorscope as fs
    >>> fs.efa(fs.datasets.bfi(), 5).loadings["F1"].idxmax()
    'N1'
    """
    source = as_source(data, n_obs)
    if method == "wlsmv" and not isinstance(source, Dataset):
        raise DataError(
            'method="wlsmv" takes its weights from responses, and a matrix or embeddings have '
            'none. Use the responses, or method="minres".'
        )
    if method == "wlsmv" and missing == "fiml":
        raise DataError('method="wlsmv" has no FIML. Use missing="pairwise" or "listwise".')
    if cor is None:
        cor = "polychoric" if method == "wlsmv" else "pearson"
    if rotation is None:
        rotation = "oblimin" if target is None else "target"
    q = None if target is None else as_target(target, list(source.labels))
    sample = SampleSpec(source, cor, missing)
    names = tuple(sorted((key, printable(str(name))) for key, name in (labels or {}).items()))
    flipped = tuple(sorted([flip] if isinstance(flip, str) else flip))
    spec = EfaSpec(sample, n_factors, method, rotation, q, names, flipped, tuple(order))
    result = Computer()(spec)
    warn_all(result.cautions)
    return result
