"""Full-information maximum likelihood for the saturated normal model, by EM."""

from functools import cached_property

import numpy as np

from factorscope.core.correlation.pearson import Pearson, weighted_products, weighted_sds
from factorscope.core.linalg import Array, diagonal, ridged_inverse, to_correlation
from factorscope.core.missing import Holes
from factorscope.core.sem.likelihood import Likelihood

_TOLERANCE, _MAX_STEPS = 1e-8, 2000


class Fiml:
    """Correlations of (rows, items) values with NaN holes, under case weights.

    A resample that does not identify them, or in which EM does not converge, gives NaN.
    """

    def __init__(self, values: Array) -> None:
        self._pairwise, self.holes = Pearson(values), Holes(values)
        self._centre = self._pairwise.means
        self.observed_sds = weighted_sds(values, self._centre, np.ones((1, len(values))))[0]
        self._whole = values[self.holes.complete]
        self._whole -= self._centre

    def __call__(self, weights: Array) -> Array:
        everyone = len(weights) == 1 and (weights == 1).all()
        return to_correlation(self.full_moments[1][None] if everyone else self.moments(weights)[1])

    @cached_property
    def full_moments(self) -> tuple[Array, Array]:
        """The means and covariances of all rows."""
        means, covariances = self.moments(np.ones((1, self.holes.complete.size)))
        return means[0], covariances[0]

    def likelihood(self) -> Likelihood:
        """Return the likelihood of all rows, for models of their covariances."""
        n = len(self._whole)
        shift = self._whole.sum(axis=0) / max(n, 1)
        covariance = self._whole.T @ self._whole / max(n, 1) - np.outer(shift, shift)
        return Likelihood(n, self._centre + shift, covariance, self.holes)

    def moments(self, weights: Array) -> tuple[Array, Array]:
        """Return the means and covariances (divisor n) for each row of weights."""
        pairwise, scale = self._pairwise(weights), np.outer(*[self.observed_sds] * 2)
        n, own = weights.sum(axis=1)[:, None], weights[:, self.holes.complete]
        sums, products = own @ self._whole, weighted_products(self._whole, own)
        means, plain = np.zeros_like(sums), (weights == 1).all()
        # Pairwise correlations are a close start, if they are made safely positive definite.
        scaled = np.nan_to_num(pairwise)
        diagonal(scaled)[...] += np.maximum(0.01 - np.linalg.eigvalsh(scaled)[:, :1], 0)
        failed = np.isnan(pairwise.sum(axis=(1, 2)))
        active = np.flatnonzero(~failed)
        for _ in range(_MAX_STEPS):
            if not active.size:
                break
            old, first, second = means[active], sums[active], products[active]
            if self.holes.n:
                precision = ridged_inverse(scaled[active]) / scale
                w = None if plain else weights[active]
                rest = self.holes.expect(self._centre + old, precision, w)
                count = n[active] - own[active].sum(axis=1, keepdims=True)
                shift = old[:, :, None] * (rest.sums + count * old / 2)[:, None]
                first += rest.sums + count * old
                second += rest.products + rest.unsure + shift + shift.mT
            mean = first / n[active]
            new = (second / n[active, None] - mean[:, :, None] * mean[:, None]) / scale
            change = np.abs(new - scaled[active]).max(axis=(1, 2))
            means[active], scaled[active] = mean, new
            active = active[change > _TOLERANCE]
        failed[active] = True
        scaled[failed] = np.nan
        return means + self._centre, scaled * scale
