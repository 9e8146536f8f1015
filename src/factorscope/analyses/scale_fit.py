"""One scale's keyed answers, and their statistics."""

from functools import cached_property

import numpy as np
import pandas as pd

from factorscope.analyses.preparation import MIN_ROWS, refuse_constants
from factorscope.core import reliability
from factorscope.core.correlation.contingency import MAX_CATEGORIES
from factorscope.core.correlation.pearson import Pearson, weighted_products, weighted_sds
from factorscope.core.correlation.polychoric import Polychoric
from factorscope.core.linalg import Array, smooth
from factorscope.errors import DataError, listing

_MOSTLY_COMPLETE = 0.9  # With fewer complete rows than this, leaving out the rest wastes too much.


def keyed(values: Array, signs: Array, limits: Array) -> Array:
    """Reverse the items with a negative sign between their (items, 2) limits."""
    return np.where(signs < 0, limits.sum(axis=1) - values, values)


def mean_scores(answers: Array) -> Array:
    """Return each row's mean answer, or NaN if it answers fewer than half of the items."""
    counts = (~np.isnan(answers)).sum(axis=1)
    return np.nansum(answers, axis=1) / np.where(2 * counts >= answers.shape[1], counts, np.nan)


class ScaleFit:
    """The reliability of one scale, from (rows, items) answers that are already keyed."""

    def __init__(self, answers: Array, items: list[str], limits: Array, ordinal: bool) -> None:
        self.items, self.limits, self.ordinal = items, limits, ordinal
        self.scores = mean_scores(answers)
        holes = np.isnan(answers)
        is_scored = ~np.isnan(self.scores)
        # The shares of scored people with the lowest, and the highest, answer throughout.
        self.floor, self.ceiling = (
            (holes | np.isclose(answers, end, rtol=1e-12, atol=0)).all(axis=1)[is_scored].sum()
            / max(is_scored.sum(), 1)
            for end in limits.T
        )
        complete, answered = ~holes.any(axis=1), ~holes.all(axis=1)
        self.is_pairwise = bool(complete.sum() < _MOSTLY_COMPLETE * answered.sum())
        self.used = answered if self.is_pairwise else complete
        self.n_left_out = int(answered.sum() - self.used.sum())
        self.values = answers[self.used]
        self.n = self._count_rows()
        refuse_constants(self.values, pd.Index(items))
        self.means = np.nanmean(self.values, axis=0)
        self.sds = np.nanstd(self.values, axis=0, ddof=1)

        everyone = np.ones((1, len(self.values)))
        self.covariance = self._covariances(everyone)[0]
        if np.isnan(self.covariance).any():
            pairs = self._pairs(np.isnan(self.covariance))
            raise DataError(f"One item is constant on the rows that hold both of {pairs}.")
        self._fitted = self._latent_correlations(everyone)[0] if ordinal else self.covariance
        self.loadings = reliability.one_factor(self._fitted[None])[0]
        self.alpha = float(reliability.alpha(self.covariance))
        self.item_rest_r = reliability.item_rest_correlations(self.covariance)
        self.omega = self._omega(self.loadings, np.arange(len(items)))

    @cached_property
    def if_dropped(self) -> tuple[Array, Array]:
        """Alpha and omega without each item in turn, on the same rows."""
        alphas: list[float] = []
        omegas: list[float] = []
        rests = reliability.all_but_one(len(self.items))
        for some in np.array_split(rests, 1 + len(rests) ** 3 // 2**22):  # Bounds the memory.
            cells = some[:, :, None], some[:, None]
            alphas += reliability.alpha(self.covariance[cells]).tolist()
            omegas += map(self._omega, reliability.one_factor(self._fitted[cells]), some)
        return np.array(alphas), np.array(omegas)

    def resampled_omega(self, weights: Array) -> Array:
        """Return omega for each row of case weights over all rows of the data."""
        if np.isnan(self.omega):
            return np.full(len(weights), np.nan)
        if not self.used.all():
            weights = weights[:, self.used]
        if self.ordinal:
            fits = reliability.one_factor(self._latent_correlations(weights), self.loadings)
            pairs = zip(fits, weights, strict=True)
            return np.array([reliability.ordinal_omega(fit, self.values, w) for fit, w in pairs])
        covariances = self._covariances(weights)
        sds = np.sqrt(covariances.diagonal(axis1=1, axis2=2))
        return reliability.omega(reliability.one_factor(covariances, self.loadings), sds)

    def _omega(self, loadings: Array, which: Array) -> float:
        if len(which) < reliability.FEWEST_FOR_OMEGA:
            return np.nan
        if self.ordinal:
            values = self.values[:, which]
            return reliability.ordinal_omega(loadings, values, np.ones(len(values)))
        return float(reliability.omega(loadings, np.sqrt(self.covariance.diagonal()[which])))

    def _covariances(self, weights: Array) -> Array:
        correlations = _smoothed(Pearson(self.values)(weights), self.is_pairwise)
        sds = weighted_sds(self.values, self.means, weights)
        return correlations * sds[:, :, None] * sds[:, None]

    def _latent_correlations(self, weights: Array) -> Array:
        if len(self.items) < reliability.FEWEST_FOR_OMEGA:
            return self._covariances(weights)
        if not self._polychoric.is_ordinal.all():
            many = listing(np.array(self.items)[~self._polychoric.is_ordinal])
            raise DataError(
                f"Ordinal omega needs at most {MAX_CATEGORIES} categories, and {many} have more. "
                "Use ordinal=False."
            )
        return _smoothed(self._polychoric(weights), True)

    @cached_property
    def _polychoric(self) -> Polychoric:
        return Polychoric(self.values)

    def _count_rows(self) -> int:
        """Return the number of rows or, if each pair has its own, their harmonic mean."""
        if len(self.values) < MIN_ROWS:
            raise DataError(f"Fewer than {MIN_ROWS} people answered {listing(self.items)}.")
        if not self.is_pairwise:
            return len(self.values)
        answered = 1.0 - np.isnan(self.values)
        together = weighted_products(answered, np.ones((1, len(answered))))[0]
        if (together < MIN_ROWS).any():
            pairs = self._pairs(together < MIN_ROWS)
            raise DataError(
                f"Fewer than {MIN_ROWS} people answered both of {pairs}. Drop one of each pair."
            )
        return round(1 / np.mean(1 / together[np.triu_indices(len(together), 1)]))

    def _pairs(self, mask: Array) -> str:
        pairs = np.argwhere(np.triu(mask, 1))
        return listing((f"{self.items[i]} and {self.items[j]}" for i, j in pairs), 4)


def _smoothed(matrices: Array, may_be_indefinite: bool) -> Array:
    if may_be_indefinite:
        defined = np.isfinite(matrices).all(axis=(1, 2))
        matrices[defined] = smooth(matrices[defined])[0]
    return matrices
