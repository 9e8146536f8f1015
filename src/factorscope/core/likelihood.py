"""The normal likelihood of complete or incomplete rows, with derivatives in the covariance.

A row's observed part has the precision P - Z Z', where P is that of all items and Z has one
column per hole. So complete data are the case without any Z, and holes add small corrections.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from factorscope.core.information import trace_products
from factorscope.core.linalg import Array
from factorscope.core.missing import Holes


class Likelihood:
    """The complete rows' moments, and the other rows as they are."""

    def __init__(
        self, n_whole: int, mean: Array, covariance: Array, rest: Array | None = None
    ) -> None:
        self.n_whole, self.mean, self.covariance = n_whole, mean, covariance
        self.rest = np.empty((0, len(mean))) if rest is None else rest
        self.n, self.mask = n_whole + len(self.rest), np.isnan(self.rest)
        self.holes = Holes(self.mask)

    @classmethod
    def of_rows(cls, values: Array) -> "Likelihood":
        incomplete = np.isnan(values).any(axis=1)
        whole = values[~incomplete]
        mean = whole.mean(axis=0) if len(whole) else np.nanmean(values, axis=0)
        whole -= mean
        return cls(len(whole), mean, whole.T @ whole / max(len(whole), 1), values[incomplete])

    def at(self, sigma: Array, mean: Array | None = None) -> "Point":
        """Evaluate at a covariance matrix, with the means that are best for it."""
        root, failed = dpotrf(sigma, lower=1)
        mean = self.mean if mean is None else mean
        if failed:
            return Point(self, -np.inf, mean, sigma, sigma, sigma, self.rest)
        precision = dpotri(root, lower=1)[0]
        precision = precision + np.tril(precision, -1).T
        log_determinant = 2 * self.n * np.log(root.diagonal()).sum()
        lost, filled = np.zeros_like(sigma), self.rest
        if len(self.rest):
            filled, unsure = self._fill(mean, precision)
            lost = precision @ unsure @ precision
            total = filled.sum(axis=0) + self.n_whole * (self.mean - mean)
            step = np.linalg.solve(self.n * precision - lost, precision @ total)
            if step @ precision @ step > 1e-15:
                mean = mean + step
                filled = self._fill(mean, precision)[0]
            log_determinant += self.holes.log_determinant(precision)
        shift = self.mean - mean
        products = self.n_whole * (self.covariance + np.outer(shift, shift)) + filled.T @ filled
        answers = self.n * len(mean) - self.mask.sum()
        loglik = -(answers * np.log(2 * np.pi) + log_determinant + np.vdot(precision, products)) / 2
        return Point(
            self, float(loglik), mean, precision, precision @ products @ precision, lost, filled
        )

    def _fill(self, mean: Array, precision: Array) -> tuple[Array, Array]:
        filled = np.where(self.mask, 0, self.rest - mean)
        return filled, self.holes.fill(filled[None], precision[None], np.ones((1, len(filled))))[0]


@dataclass(frozen=True)
class Point:
    """The likelihood at one covariance matrix. `u` and `v` are as in `trace_products`."""

    data: Likelihood
    loglik: float
    mean: Array
    precision: Array
    pulls: Array  # The sum over rows of r r', with r = P (y - mean).
    lost: Array  # The sum over rows of Z Z'.
    filled: Array

    @property
    def slope(self) -> Array:
        """Twice the derivative of the log-likelihood in the covariance matrix."""
        return self.pulls + self.lost - self.data.n * self.precision

    def expected(self, u: Array, v: Array) -> Array:
        """Return the expected information."""
        if not len(self.filled):
            return self.data.n * trace_products(u, v, self.precision)
        total = trace_products(u, v, self.precision, self.data.n * self.precision - 2 * self.lost)
        for _, z in self._roots(u.shape[1]):
            half = (z @ u)[:, :, None] * (z @ v)[:, None]
            first, second = np.triu_indices(z.shape[1])
            both = half[:, first, second] + half[:, second, first]
            terms = (both * np.where(first == second, 0.5**0.5, 1)[:, None]).reshape(-1, u.shape[1])
            total += terms.T @ terms
        return total

    def observed(self, u: Array, v: Array) -> Array:
        """Return the observed information, less the term in the covariance's second derivative."""
        if not len(self.filled):
            return trace_products(
                u, v, self.precision, 2 * self.pulls - self.data.n * self.precision
            )
        total = 2 * trace_products(u, v, self.precision, self.pulls) - self.expected(u, v)
        with_means = np.zeros_like(u)
        for rows, z in self._roots(u.shape[1]):
            r = (self.filled[rows] @ self.precision)[:, None]
            terms = ((z @ u) * (r @ v) + (z @ v) * (r @ u)).reshape(-1, u.shape[1])
            total -= terms.T @ terms
            with_means += z.reshape(-1, len(u)).T @ terms
        return total - with_means.T @ np.linalg.solve(self.mean_information, with_means)

    @property
    def mean_information(self) -> Array:
        return self.data.n * self.precision - self.lost

    def _roots(self, width: int) -> Iterator[tuple[Array, Array]]:
        """Yield incomplete rows with their Z', as (rows, holes, items)."""
        for rows, holes in self.data.holes.by_row(width):
            root = np.linalg.cholesky(self.precision[holes[:, :, None], holes[:, None]])
            yield rows, np.linalg.inv(root) @ self.precision[holes]
