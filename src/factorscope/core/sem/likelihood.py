"""The normal likelihood of complete or incomplete rows, with derivatives in the covariance.

A row's observed part has the precision P - Z Z', where P is that of all items and Z has one
column per hole. So complete data are the case without any Z, and holes add small corrections.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from factorscope.core.blocks import add_up, row_blocks
from factorscope.core.linalg import Array
from factorscope.core.missing import Holes, IncompleteRows
from factorscope.core.sem.information import trace_products


class Likelihood:
    """The complete rows' moments, and the other rows as they are."""

    def __init__(
        self, n_whole: int, mean: Array, covariance: Array, holes: Holes | None = None
    ) -> None:
        self.n_whole, self.mean, self.covariance, self.holes = n_whole, mean, covariance, holes
        self.n = n_whole + (holes.n if holes else 0)

    def at(self, sigma: Array, mean: Array | None = None) -> "Point":
        """Evaluate at a covariance matrix, with the means that are best for it."""
        root, failed = dpotrf(sigma, lower=1)
        mean = self.mean if mean is None else mean
        if failed:
            return Point(self, -np.inf, mean, sigma, sigma, sigma)
        precision = dpotri(root, lower=1)[0]
        precision = precision + np.tril(precision, -1).T
        log_determinant = 2 * self.n * np.log(root.diagonal()).sum()
        lost, products, answers = np.zeros_like(sigma), 0, self.n * len(mean)
        if self.holes:
            rest = self.holes.expect(mean[None], precision[None])
            lost = precision @ rest.unsure[0] @ precision
            total = rest.sums[0] + self.n_whole * (self.mean - mean)
            step = np.linalg.solve(self.n * precision - lost, precision @ total)
            if step @ precision @ step > 1e-14:
                mean = mean + step
                rest = self.holes.expect(mean[None], precision[None])
            log_determinant += rest.log_determinant[0]
            products, answers = rest.products[0], answers - self.holes.lacking.sum()
        shift = self.mean - mean
        products += self.n_whole * (self.covariance + np.outer(shift, shift))
        loglik = -(answers * np.log(2 * np.pi) + log_determinant + np.vdot(precision, products)) / 2
        return Point(self, float(loglik), mean, precision, precision @ products @ precision, lost)


@dataclass(frozen=True)
class Point:
    """The likelihood at one covariance matrix. `u` and `v` are as in `trace_products`."""

    data: Likelihood
    loglik: float
    mean: Array
    precision: Array
    pulls: Array  # The sum over rows of r r', with r = P (y - mean).
    lost: Array  # The sum over rows of Z Z'.

    @property
    def slope(self) -> Array:
        """Twice the derivative of the log-likelihood in the covariance matrix."""
        return self.pulls + self.lost - self.data.n * self.precision

    @property
    def mean_information(self) -> Array:
        return self.data.n * self.precision - self.lost

    def expected(self, u: Array, v: Array) -> Array:
        """Return the expected information."""
        if not self.data.holes:
            return self.data.n * trace_products(u, v, self.precision)
        (pu, pv), width = self.precision @ np.array([u, v]), u.shape[1]

        def part(block: IncompleteRows) -> list[Array]:
            total = np.zeros((width, width))
            for group in block.groups:
                h, times = group.patterns.shape[1], np.bincount(group.pattern_of)
                for some in row_blocks(len(times), width * h * h // 8 + 1, 1):
                    project = self._projection(group.patterns[some])
                    # The holes go first, so that each line below fills one stretch of memory.
                    a = project(pu).swapaxes(0, 1) * np.sqrt(times[some])[:, None]
                    b = project(pv).swapaxes(0, 1)
                    terms = np.empty((h * (h + 1) // 2, *a.shape[1:]))
                    np.multiply(np.sqrt(2) * a, b, out=terms[:h])
                    for i in range(1, h):
                        pairs = terms[h + i * (i - 1) // 2 :][:i]
                        np.multiply(a[i], b[:i], out=pairs)
                        pairs += b[i] * a[:i]
                    total += (flat := terms.reshape(-1, width)).T @ flat
            return [total]

        total = trace_products(u, v, self.precision, self.data.n * self.precision - 2 * self.lost)
        return total + add_up(part, self.data.holes.blocks)[0]

    def observed(self, u: Array, v: Array) -> Array:
        """Return the observed information, less the term in the covariance's second derivative."""
        if not self.data.holes:
            return trace_products(
                u, v, self.precision, 2 * self.pulls - self.data.n * self.precision
            )
        (pu, pv), width = self.precision @ np.array([u, v]), u.shape[1]

        def part(block: IncompleteRows) -> tuple[Array, Array]:
            filled = block.values - self.mean
            block.fill(filled[None], self.precision[None])
            ru, rv = (filled @ pu)[:, None], (filled @ pv)[:, None]
            squares, with_means = np.zeros((width, width)), np.zeros(u.shape)
            for rows, patterns, _, pattern_of in block.groups:
                for some in row_blocks(len(pattern_of), width * patterns.shape[1], 64):
                    project = self._projection(patterns[pattern_of[some]])
                    terms = project(pu) * rv[rows][some]
                    terms += project(pv) * ru[rows][some]
                    squares += (flat := terms.reshape(-1, width)).T @ flat
                    with_means += project(self.precision).reshape(-1, len(u)).T @ flat
            return squares, with_means

        squares, with_means = add_up(part, self.data.holes.blocks)
        total = 2 * trace_products(u, v, self.precision, self.pulls) - self.expected(u, v) - squares
        return total - with_means.T @ np.linalg.solve(self.mean_information, with_means)

    def _projection(self, holes: Array) -> Callable[[Array], Array]:
        """For (rows, holes) item numbers, return the map from P X to each row's Z' X."""
        root = np.linalg.cholesky(self.precision[holes[:, :, None], holes[:, None]])
        whitener = np.linalg.inv(root)
        return lambda image: whitener @ image.take(holes, axis=0)
