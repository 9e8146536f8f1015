"""The normal likelihood of complete or incomplete rows, and its derivatives in the covariance.

Let W be the inverse covariance matrix of a row's answers, padded with zeros at its holes m, and
r = W (y - mean). The row's log-likelihood (Arbuckle 1996) has the differentials

    dl = tr[(r r' - W) dSigma] / 2 + r' dmean,      dW = -W dSigma W.

No row's W is ever formed. With P = inv(Sigma), the inverse of a partitioned matrix gives

    W = P - P[:, m] inv(P[m, m]) P[m, :],      ln|Sigma of the answers| = ln|Sigma| + ln|P[m, m]|,

and r = P (y - mean) once y's holes are set to their conditional means. So each sum over rows is
that of complete data, with a correction for the holes that one E-step supplies.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from factorscope.core.correlation.fiml import Fiml
from factorscope.core.linalg import Array
from factorscope.core.missing import Expected, Holes
from factorscope.core.sem.hole_terms import expected_term, observed_terms, score_term
from factorscope.core.sem.information import trace_products


class Likelihood:
    """The complete rows' (p,) mean and (p, p) covariance (divisor n), and the other rows."""

    def __init__(
        self, n_complete: int, mean: Array, covariance: Array, holes: Holes | None = None
    ) -> None:
        self.n_complete, self.mean, self.covariance = n_complete, mean, covariance
        self.holes = holes
        self.n = n_complete + (holes.n if holes else 0)

    @classmethod
    def of_incomplete(cls, fiml: Fiml) -> "Likelihood":
        """Share the rows that a saturated fit has already sorted."""
        return cls(*fiml.complete_moments(), fiml.holes)

    @cached_property
    def answers_per_item(self) -> Array:
        counts = np.full(len(self.mean), self.n)
        return counts - self.holes.per_item if self.holes else counts

    def at(self, sigma: Array, mean: Array | None = None, free_means: bool = True) -> "Point":
        """Evaluate at a covariance matrix and, if they are free, the means that are best for it.

        A good guess of `mean` saves a pass over the rows. If `sigma` is not positive definite,
        the log-likelihood is -inf and the point's matrices mean nothing.
        """
        mean = self.mean if mean is None else mean
        root, failed = dpotrf(sigma, lower=1)
        if failed:
            return Point(self, -np.inf, mean, sigma, sigma, sigma, mean)
        lower = dpotri(root, lower=1)[0]
        precision = lower + np.tril(lower, -1).T

        expected = self.expect(mean, precision)
        missing_information = np.zeros_like(sigma)
        if self.holes:
            missing_information = precision @ expected.conditional_covariance @ precision
        if self.holes and free_means:
            # The likelihood is quadratic in the means, so one Newton step finds the best.
            mean_information = self.n * precision - missing_information
            step = np.linalg.solve(mean_information, precision @ expected.sums)
            if step @ precision @ step > 1e-14:
                mean = mean + step
                expected = self.expect(mean, precision)

        constant = self.answers_per_item.sum() * np.log(2 * np.pi)
        log_determinants = 2 * self.n * np.log(root.diagonal()).sum() + expected.log_determinant
        squared_distances = np.vdot(precision, expected.products)
        loglik = -(constant + log_determinants + squared_distances) / 2
        score_products = precision @ expected.products @ precision
        mean_score = precision @ expected.sums
        return Point(
            self, float(loglik), mean, precision, score_products, missing_information, mean_score
        )

    def expect(self, mean: Array, precision: Array) -> Expected:
        """Take the E-step over all rows, for one fit: the sums have no axis of fits."""
        offset = self.mean - mean
        sums = self.n_complete * offset
        products = self.n_complete * (self.covariance + np.outer(offset, offset))
        if not self.holes:
            return Expected(sums, products, np.zeros_like(products), np.zeros(()))
        incomplete = self.holes.expect(mean[None], precision[None])
        return Expected(
            sums + incomplete.sums[0],
            products + incomplete.products[0],
            incomplete.conditional_covariance[0],
            incomplete.log_determinant[0],
        )

    def independence_loglik(self, variances: Array) -> float:
        """Return the maximum for uncorrelated items, given the variances of their answers."""
        return float(-self.answers_per_item @ (np.log(2 * np.pi * variances) + 1) / 2)


@dataclass(frozen=True)
class Point:
    """The likelihood at one covariance matrix.

    `u` and `v` are (p, q): cell a has the derivative D_a = u_a v_a' + v_a u_a' of Sigma.
    """

    data: Likelihood
    loglik: float
    mean: Array  # (p,)
    precision: Array  # (p, p): P.
    score_products: Array  # (p, p): R, the sum over rows of r r'.
    missing_information: Array  # (p, p): M, the sum over rows of P - W.
    mean_score: Array  # (p,): s, the sum over rows of r.

    @property
    def covariance_score(self) -> Array:
        """G, the (p, p) sum over rows of r r' - W, so that dl = tr(G dSigma) / 2."""
        return self.score_products + self.missing_information - self.data.n * self.precision

    @property
    def mean_information(self) -> Array:
        """The (p, p) information of the means: the sum over rows of W."""
        return self.data.n * self.precision - self.missing_information

    def gradient(self, u: Array, v: Array) -> Array:
        """Return the (q,) derivatives tr(G D_a) / 2 = u_a' G v_a."""
        return np.einsum("ia,ia->a", u, self.covariance_score @ v)

    def expected_information(self, u: Array, v: Array) -> Array:
        """Return the (q, q) sum over rows of tr(W D_a W D_b) / 2.

        With W = P - Z Z', this is tr(P D_a (n P - 2 M) D_b) / 2 and a term in Z alone.
        """
        n, precision, holes = self.data.n, self.precision, self.data.holes
        if not holes:
            return n * trace_products(u, v, precision)
        with_precision = trace_products(
            u, v, precision, n * precision - 2 * self.missing_information
        )
        return with_precision + expected_term(holes, precision, u, v)

    def observed_blocks(self, u: Array, v: Array) -> tuple[Array, Array]:
        """Return minus the Hessian's blocks for cells, (q, q), and for means and cells, (p, q).

        The first lacks the term in Sigma's second derivative. It is the sum over rows of
        r' D_a W D_b r, less the expected information; the part of that sum with P in place of W
        is tr(P D_a R D_b). The second is the sum over rows of W D_a r.
        """
        n, precision, holes, s = self.data.n, self.precision, self.data.holes, self.mean_score
        cross = precision @ (u * (s @ v) + v * (s @ u))
        if not holes:
            return trace_products(u, v, precision, 2 * self.score_products - n * precision), cross
        among_cells, with_means = observed_terms(holes, self.mean, precision, u, v)
        with_precision = 2 * trace_products(u, v, precision, self.score_products)
        return with_precision - self.expected_information(u, v) - among_cells, cross - with_means

    def observed_information(self, u: Array, v: Array) -> Array:
        """Return the block for cells when the means follow Sigma to their best values."""
        at_fixed_means, cross = self.observed_blocks(u, v)
        if not self.data.holes:
            return at_fixed_means
        return at_fixed_means - cross.T @ np.linalg.solve(self.mean_information, cross)

    def casewise_scores(self, values: Array, u: Array, v: Array) -> tuple[Array, Array]:
        """Return the gradients of (rows, p) values in the cells, (rows, q), and in the means.

        A row's score for cell a is tr[(r r' - W) D_a] / 2 = (r' u_a)(r' v_a) - u_a' W v_a.
        """
        precision, deviations = self.precision, values - self.mean
        blocks = Holes(values).blocks if self.data.holes else []
        for block in blocks:
            filled = block.values - self.mean
            block.fill(filled[None], precision[None])
            deviations[block.rows] = filled
        r = deviations @ precision
        scores = r @ u
        scores *= r @ v
        scores -= np.einsum("ia,ia->a", u, precision @ v)
        for block in blocks:
            scores[block.rows] += score_term(block, precision, u, v)
        return scores, r
