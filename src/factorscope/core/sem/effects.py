"""d_MACS: how far apart two groups' expected answers are at equal factor scores.

It is the root mean square of that gap over the focal group's factor distribution, in pooled SDs of
the item (Nye and Drasgow 2011). The signed version is the mean gap, focal minus reference.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from factorscope.core.linalg import Array

_NODES = 40  # Per dimension of the Gauss-Hermite rule.


@dataclass(frozen=True)
class ItemCurve:
    """One group's expected answer to an item, given the factors.

    An ordinal item's answer is the number of thresholds that its latent response exceeds.
    """

    intercept: float
    loadings: Array
    thresholds: Array  # Empty for a continuous item.
    residual_sd: float

    def expected(self, common: Array) -> Array:
        """Return an ordinal item's expected answer at these values of loadings @ factors."""
        response = self.intercept + common[..., None]
        return ndtr((response - self.thresholds) / self.residual_sd).sum(axis=-1)


def d_macs(
    reference: ItemCurve, focal: ItemCurve, mean: Array, covariance: Array, pooled_sd: float
) -> tuple[float, float]:
    """Return d_MACS and its signed version. `mean` and `covariance` are the focal factors'."""
    if len(reference.thresholds):
        gap, squared_gap = _ordinal_gap(reference, focal, mean, covariance)
    else:
        slope = focal.loadings - reference.loadings
        gap = focal.intercept - reference.intercept + slope @ mean
        squared_gap = gap**2 + slope @ covariance @ slope
    return float(np.sqrt(squared_gap) / pooled_sd), float(gap / pooled_sd)


def _ordinal_gap(
    reference: ItemCurve, focal: ItemCurve, mean: Array, covariance: Array
) -> tuple[float, float]:
    """Integrate over the two curves' common parts, which are bivariate normal."""
    loadings = np.array([reference.loadings, focal.loadings])
    variances, axes = np.linalg.eigh(loadings @ covariance @ loadings.T)
    nodes, weights = np.polynomial.hermite_e.hermegauss(_NODES)
    grid = np.array(np.meshgrid(nodes, nodes)).reshape(2, -1)
    mass = np.outer(weights, weights).ravel() / (2 * np.pi)
    common = (loadings @ mean)[:, None] + (axes * np.sqrt(variances.clip(0))) @ grid
    gap = focal.expected(common[1]) - reference.expected(common[0])
    return mass @ gap, mass @ gap**2


def answer_sd(standard_thresholds: Array) -> float:
    """Return the SD of answers scored 0, 1, 2, ... that cut a standard normal response."""
    shares = np.diff(ndtr(standard_thresholds), prepend=0, append=1)
    scores = np.arange(len(shares))
    return float(np.sqrt(shares @ (scores - shares @ scores) ** 2))
