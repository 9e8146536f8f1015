"""Full-information maximum likelihood for the saturated normal model, by EM."""

from functools import cached_property

import numpy as np

from factorscope.core.linalg import Array, diagonal, ridged_inverse, to_correlation
from factorscope.core.missing import Holes
from factorscope.core.pearson import Pearson, row_blocks, weighted_products

_TOLERANCE, _MAX_STEPS = 1e-8, 2000


class Fiml:
    """Correlations of (rows, items) values with NaN holes, under case weights.

    A resample that does not identify them, or in which EM does not converge, gives NaN.
    """

    def __init__(self, values: Array) -> None:
        self._pairwise = Pearson(values)
        self._centre, self._scale = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
        mask = np.isnan(values)
        self._complete = ~mask.any(axis=1)
        self._whole = (values[self._complete] - self._centre) / self._scale
        self._blocks = []
        incomplete = np.flatnonzero(~self._complete)
        for block in row_blocks(len(incomplete), values.shape[1]):
            rows = incomplete[block]
            z = np.nan_to_num((values[rows] - self._centre) / self._scale, copy=False)
            self._blocks.append((rows, z, ~mask[rows], Holes(mask[rows])))

    def __call__(self, weights: Array) -> Array:
        everyone = len(weights) == 1 and (weights == 1).all()
        return to_correlation(self.full_moments[1][None] if everyone else self.moments(weights)[1])

    @cached_property
    def full_moments(self) -> tuple[Array, Array]:
        """The means and covariances of all rows."""
        means, covariances = self.moments(np.ones((1, self._complete.size)))
        return means[0], covariances[0]

    def moments(self, weights: Array) -> tuple[Array, Array]:
        """Return the means and covariances (divisor n) for each row of weights."""
        pairwise = self._pairwise(weights)
        n = weights.sum(axis=1)[:, None]
        sums = weights[:, self._complete] @ self._whole
        products = weighted_products(self._whole, weights[:, self._complete])
        means = np.zeros_like(sums)
        # Pairwise correlations are a close start, if they are made safely positive definite.
        covariances = np.nan_to_num(pairwise)
        diagonal(covariances)[...] += np.maximum(0.01 - np.linalg.eigvalsh(covariances)[:, :1], 0)
        failed = np.isnan(pairwise.sum(axis=(1, 2)))
        active = np.flatnonzero(~failed)
        for _ in range(_MAX_STEPS):
            if not active.size:
                break
            first, second = self._expect(means[active], covariances[active], weights[active])
            mean = (sums[active] + first) / n[active]
            covariance = (products[active] + second) / n[active, None]
            covariance -= mean[:, :, None] * mean[:, None]
            change = np.abs(covariance - covariances[active]).max(axis=(1, 2))
            means[active], covariances[active] = mean, covariance
            active = active[change > _TOLERANCE]
        failed[active] = True
        covariances[failed] = np.nan
        return means * self._scale + self._centre, covariances * np.outer(self._scale, self._scale)

    def _expect(self, means: Array, covariances: Array, weights: Array) -> tuple[Array, Array]:
        """Return the expected sums and cross-products of the incomplete rows."""
        precision = ridged_inverse(covariances)
        first, second = np.zeros_like(means), np.zeros_like(covariances)
        for rows, z, observed, holes in self._blocks:
            w = weights[:, rows]
            filled = (z - means[:, None]) * observed
            second += holes.fill(filled, precision, w)
            filled += means[:, None]
            first += (w[:, None] @ filled)[:, 0]
            second += (filled * w[..., None]).mT @ filled
        return first, second
