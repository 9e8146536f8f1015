"""Full-information maximum likelihood for the saturated normal model, by EM.

The steps are those of Little and Rubin (2002, 11.2), for many sets of case weights at once.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from factorscope.core.correlation.pearson import Pearson, weighted_products, weighted_sds
from factorscope.core.linalg import Array, diagonal, ridged_inverse, to_correlation
from factorscope.core.missing import Expected, Holes

_TOLERANCE, _MAX_STEPS = 1e-8, 2000


class _Statistics(NamedTuple):
    """Weighted sufficient statistics about a fixed centre."""

    n: Array  # (fits, 1)
    sums: Array  # (fits, p)
    products: Array  # (fits, p, p)

    def moments(self) -> tuple[Array, Array]:
        """Take the M-step: return the means, less the centre, and the covariances."""
        means = self.sums / self.n
        return means, self.products / self.n[..., None] - means[:, :, None] * means[:, None]


class Fiml:
    """Correlations of (rows, items) values with NaN holes, under case weights.

    A resample that does not identify them, or in which EM does not converge, gives NaN. With
    `allow_gaps`, a pair that is never observed together gets one of its equally likely values.
    """

    def __init__(self, values: Array, allow_gaps: bool = False) -> None:
        self._allow_gaps = allow_gaps
        self._pairwise, self.holes = Pearson(values), Holes(values)
        self._centre = self._pairwise.means
        self.observed_sds = weighted_sds(values, self._centre, np.ones((1, len(values))))[0]
        self._complete_rows = values[self.holes.complete]
        self._complete_rows -= self._centre

    def __call__(self, weights: Array) -> Array:
        everyone = len(weights) == 1 and (weights == 1).all()
        return to_correlation(self.full_moments[1][None] if everyone else self.moments(weights)[1])

    @cached_property
    def full_moments(self) -> tuple[Array, Array]:
        """The means and covariances of all rows."""
        means, covariances = self.moments(np.ones((1, self.holes.complete.size)))
        return means[0], covariances[0]

    def complete_moments(self) -> tuple[int, Array, Array]:
        """Return the number of complete rows, and their means and covariances (divisor n)."""
        n = len(self._complete_rows)
        shift = self._complete_rows.sum(axis=0) / max(n, 1)
        covariance = self._complete_rows.T @ self._complete_rows / max(n, 1) - np.outer(
            shift, shift
        )
        return n, self._centre + shift, covariance

    def moments(self, weights: Array) -> tuple[Array, Array]:
        """Return (fits, p) means and (fits, p, p) covariances (divisor n), for (fits, rows)."""
        own = weights[:, self.holes.complete]
        complete = _Statistics(
            own.sum(axis=1, keepdims=True),
            own @ self._complete_rows,
            weighted_products(self._complete_rows, own),
        )
        n, is_weighted = weights.sum(axis=1, keepdims=True), (weights != 1).any()
        # In units of the observed SDs, one ridge and one tolerance suit all items.
        units = np.outer(self.observed_sds, self.observed_sds)
        pairwise = self._pairwise(weights)
        means, scaled = np.zeros_like(complete.sums), _safely_definite(pairwise)
        is_gap = np.isnan(pairwise)
        failed = (is_gap.sum(axis=(1, 2)) > 0) & (not self._allow_gaps)

        active = np.flatnonzero(~failed)
        for _ in range(_MAX_STEPS):
            if not active.size:
                break
            statistics = _Statistics(*(part[active] for part in complete))
            if self.holes.n:
                precision = ridged_inverse(scaled[active]) / units
                case_weights = weights[active] if is_weighted else None
                expected = self.holes.expect(self._centre + means[active], precision, case_weights)
                statistics = _with_incomplete(statistics, expected, means[active], n[active])
            means[active], covariances = statistics.moments()
            updated = covariances / units
            # The likelihood is flat in a gap, whose value may drift for ever.
            change = np.abs((updated - scaled[active]) * ~is_gap[active]).max(axis=(1, 2))
            scaled[active] = updated
            active = active[change > _TOLERANCE]
        failed[active] = True
        scaled[failed] = np.nan
        return means + self._centre, scaled * units


def _safely_definite(pairwise: Array) -> Array:
    """Make a start of pairwise correlations, by raising their least eigenvalue to .01."""
    start = np.nan_to_num(pairwise)
    diagonal(start)[...] += np.maximum(0.01 - np.linalg.eigvalsh(start)[:, :1], 0)
    return start


def _with_incomplete(
    complete: _Statistics, expected: Expected, means: Array, n: Array
) -> _Statistics:
    """Add the incomplete rows' expected statistics, which makes `n` rows in all.

    They come as deviations d from the current means m. Over k rows, the products of d + m add
    up to sum(d d') + m t' + t m', where t = sum(d) + k m / 2.
    """
    k = n - complete.n
    cross = means[:, :, None] * (expected.sums + k * means / 2)[:, None]
    sums = expected.sums + k * means
    products = expected.products + expected.conditional_covariance + cross + cross.mT
    return _Statistics(n, complete.sums + sums, complete.products + products)
