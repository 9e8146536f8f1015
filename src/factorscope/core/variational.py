"""Partially confirmatory factor analysis by variational Bayes (Jin and Chen 2025).

Letters follow the papers: loading means M with variances v, residual precision O (diagonal w),
factor precision G, score covariance V, and the scores' moments F = Y'E and H = E'E + nV.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import log

import numpy as np
from scipy.linalg.lapack import dgesv, dpotrf
from scipy.special import betaln, expit, gammaln, multigammaln, xlogy

from factorscope.core.abandoning import rounds
from factorscope.core.blocks import add_up
from factorscope.core.fixed_point import fixed_point
from factorscope.core.glasso import glasso
from factorscope.core.linalg import Array, diagonal, to_correlation
from factorscope.core.missing import Block, Holes

_HEAD_START, _TRIAL = 4, 20


@dataclass(frozen=True)
class Dependence:
    """The spike-and-slab prior on residual edges."""

    codes: Array  # (items, items) of 1, 0 and -1
    spikes: Sequence[float]
    slab: float
    diagonal: float
    prior: tuple[float, float]


@dataclass(frozen=True)
class Posterior:
    """A fit. `scorer` turns complete rows into factor scores."""

    loadings: Array
    pip: Array
    phi: Array
    precision: Array
    edge_pip: Array
    scorer: Array
    incomplete: Array  # The numbers of the other rows,
    scores: Array  # and their scores.
    correlations: Array
    elbo: float | None
    stages: list[tuple[int, bool]]  # Iterations and convergence.


@dataclass(frozen=True)
class Moments:
    """Standardised data, reduced to the complete rows' cross-products and the other rows.

    A fit writes its estimates into the holes.
    """

    n: int
    products: Array
    holes: Holes | None = None


class Variational:
    """One model. All that changes between iterations is packed in one vector."""

    def __init__(
        self, data: Moments, q: Array, orthogonal: bool, dependence: Dependence | None
    ) -> None:
        self._data, self._q, self._orthogonal, self._dependence = data, q, orthogonal, dependence
        self._free, self._open, self._sure = 1.0 * (q != 0), 1.0 * (q == -1), 1.0 * (q == 1)
        self._n_open = self._open.sum()
        p, k = q.shape
        self._eye, self._ones = np.eye(k), np.ones(k)
        self._blocks = data.holes.blocks if data.holes else []
        self._incomplete = np.concatenate([np.arange(0), *(block.rows for block in self._blocks)])
        # The expected Y'Y. Without local dependence, the iteration keeps up only its diagonal.
        self._products = data.products
        self._cells = np.nonzero(q)
        # M, v, O or w, G, the two inclusion rates, and the incomplete rows' scores.
        shapes = [
            (p, k),
            (p, k),
            (p, p) if dependence else (p,),
            (k, k),
            (2,),
            (len(self._incomplete), k),
        ]
        ends = np.cumsum([0, *(np.prod(shape) for shape in shapes)]).tolist()
        self._layout = [
            (slice(a, b), shape) for a, b, shape in zip(ends, ends[1:], shapes, strict=False)
        ]

    def fit(self, spikes: Sequence[float], tolerance: float, max_steps: int) -> Posterior:
        """Follow the path of spike variances, each stage starting where the last one ended."""
        edges = self._dependence.spikes if self._dependence else [0.0]
        self._tolerance, p, stages = tolerance, len(self._q), []
        x = self._head_start(spikes[0], edges[0]) if self._dependence else self._start()
        for i in range(max(len(spikes), len(edges))):
            v0, x0 = (path[min(i, len(path) - 1)] for path in (spikes, edges))
            merit = None if self._dependence else partial(self._elbo, v0)
            x, steps, converged = fixed_point(
                partial(self._step, v0, x0),
                x,
                self._valid,
                tolerance,
                max_steps,
                merit,
                self._layout[-1][0].start,
            )
            stages.append((steps, converged))
        m, _, o, _, _, e = self._unpack(x)
        if self._blocks and not self._dependence:
            [filled] = add_up(lambda block: [block.values.T @ block.values], self._blocks)
            self._products += filled - np.diag(filled.diagonal())
        sign = np.where(m.sum(axis=0) < 0, -1.0, 1.0)
        return Posterior(
            loadings=m * sign + 0.0,
            pip=self._pip,
            phi=self._eye
            if self._orthogonal
            else to_correlation(self._h + self._eye) * np.outer(sign, sign),
            precision=o if self._dependence else np.diag(o),
            edge_pip=self._edge_pip if self._dependence else np.zeros((p, p)),
            scorer=self._scorer * sign,
            incomplete=self._incomplete,
            scores=e * sign,
            correlations=to_correlation(self._products),
            elbo=None if self._dependence else self._elbo(v0, x),
            stages=stages,
        )

    def _start(self) -> Array:
        # With the published .2, many open cells outweigh the anchors and lead to poorer optima.
        m = 0.8 * self._sure + min(0.2, 4 / len(self._q)) * self._open
        scores = np.ones((len(self._incomplete), m.shape[1]))
        parts = m, 0.16 * self._free, np.ones(len(m)), self._eye, [0.5, 0.5], scores
        return np.concatenate(parts, axis=None)

    def _head_start(self, v0: float, x0: float) -> Array:
        """Give the factors the fewest steps alone after which edges do not outnumber the items.

        Edges seize what the loadings have not yet reached, and keep it, so that a long scale can
        end with no loadings. But loadings that have settled hide true edges.
        """
        assert self._dependence
        plain = Variational(self._data, self._q, self._orthogonal, None)
        ahead = plain._start()
        for _ in rounds(_HEAD_START):
            ahead = plain._step(v0, x0, ahead)
            m, v, w, *rest = plain._unpack(ahead)
            x = np.concatenate((m, v, np.diag(w), *rest), axis=None)
            for _ in rounds(_TRIAL):
                x = self._step(v0, x0, x)
            if np.triu((self._edge_pip > 0.5) & (self._dependence.codes == -1)).sum() <= len(m):
                break
        return x

    def _unpack(self, x: Array) -> list[Array]:
        return [x[span].reshape(shape) for span, shape in self._layout]

    def _valid(self, x: Array) -> bool:
        _, v, o, _, rates, _ = self._unpack(x)
        definite = not dpotrf(o)[1] if self._dependence else o.min() > 0
        return bool(definite and v.min() >= 0 and 0 < min(rates) <= max(rates) < 1)

    def _step(self, v0: float, x0: float, x: Array) -> Array:
        m, v, o, g, (rho, tau), e = self._unpack(x)
        n, k, eye = self._data.n, len(g), self._eye
        w, om = (o.diagonal(), o @ m) if self._dependence else (o, o[:, None] * m)

        covariance = dgesv(m.T.dot(om) + g + eye * w.dot(v), eye)[2]
        scorer = om.dot(covariance)
        f = self._data.products.dot(scorer)
        if self._blocks:
            e = e.copy()
            f += self._complete(e, m, o, scorer)
        h = scorer.T.dot(f) + n * covariance
        scale = np.sqrt(n / h.diagonal())
        f *= scale
        h *= scale[:, None] * scale
        self._scorer, self._h, self._spread = scorer * scale, h, (covariance, scale)
        if not self._orthogonal:
            g = dgesv(h + eye, (n + k + 2) * eye)[2]

        if not self._dependence:
            misfit = self._products.diagonal() + (m * (m.dot(h) - 2 * f) + n * v).dot(self._ones)
            o = w = (n + 2) / (0.2 + misfit)
        odds = (m * m + v) * ((1 / v0 - 1) / 2) + (log(v0) / 2 + log(rho / (1 - rho)))
        self._pip = pip = expit(odds) * self._open
        rho = (1 + pip.sum()) / (2 + self._n_open)
        pip += self._sure
        prior = 1 / v0 + pip * (1 - 1 / v0)
        v = self._free / (prior + n * w[:, None])
        if self._dependence:
            m = self._coupled_loadings(m, o, f, h, prior)
            o, tau = self._residual_precision(m, v, o, f, h, tau, x0)
        else:
            # Factor by factor, each from its pull F and the latest loadings of the others.
            both, mix = np.concatenate((m.T, f.T)), np.concatenate((n * eye - h, eye), axis=1)
            gain = v.T * w
            for j in range(k):
                both[j] = gain[j] * mix[j].dot(both)
            m = both[:k].T
        return np.concatenate((m, v, o, g, (rho, tau), e * scale), axis=None)

    def _complete(self, e: Array, m: Array, o: Array, scorer: Array) -> Array:
        """Set the holes to their conditional means, renew the scores `e` and return their Y'E."""

        def part(block: Block) -> tuple[Array, Array]:
            y, means = block.values, e[block.span] @ m.T
            if self._dependence:
                deviations = (y - means)[None]
                unsure = block.uncertainty(block.fill(deviations, o[None]))[0][0]
                means += deviations[0]
            y.reshape(-1)[block.cells] = means.take(block.cells)
            scores = np.matmul(y, scorer, out=e[block.span])
            products = y.T @ y + unsure if self._dependence else np.einsum("ij,ij->j", y, y)
            return (scores.T @ y).T, products

        assert self._data.holes
        f, products = add_up(part, self._blocks)
        if not self._dependence:
            products = np.diag(products + self._data.holes.lacking / o)
        self._products = self._data.products + products
        return f

    def _coupled_loadings(self, m: Array, o: Array, f: Array, h: Array, prior: Array) -> Array:
        """Update cell by cell, row by row. Within a row, that is one triangular solve."""
        systems = o.diagonal()[:, None, None] * np.tril(h) * self._free[..., None]
        diagonal(systems)[...] += prior
        solvers = np.linalg.inv(systems) * self._free[:, None]
        moves = (solvers @ (o @ (f - m @ h) - prior * m)[..., None])[..., 0]
        for move, earlier, gain in zip(moves, np.tril(o, -1), solvers @ h, strict=True):
            move -= gain.dot(earlier.dot(moves))
        return m + moves

    def _residual_precision(
        self, m: Array, v: Array, o: Array, f: Array, h: Array, tau: float, x0: float
    ) -> tuple[Array, float]:
        assert self._dependence
        n, codes, x1 = self._data.n, self._dependence.codes, self._dependence.slab
        odds = log(tau / (1 - tau)) + log(x1 / x0) + n * (x0 - x1) * np.abs(o)
        self._edge_pip = g = np.where(codes == -1, expit(odds), codes)
        np.fill_diagonal(g, 0)
        (a, b), undecided = self._dependence.prior, np.triu(codes == -1, 1)
        tau = (g[undecided].sum() + a - 1) / max(a + b - 2 + undecided.sum(), 1)
        half = (m @ h / 2 - f) @ m.T
        residual = (self._products + half + half.T) / n + np.diag(v.sum(axis=1))
        penalty = np.where(codes == 0, np.inf, x1 * g + x0 * (1 - g))
        np.fill_diagonal(penalty, self._dependence.diagonal)
        o = glasso(residual, penalty, o, self._tolerance / 100, share=0.05)
        return o, min(max(tau, 1e-12), 1 - 1e-12)

    def _elbo(self, v0: float, x: Array) -> float:
        m, v, w, *_ = self._unpack(x)
        n, (p, k), (covariance, scale) = self._data.n, m.shape, self._spread

        def wishart(d: float, log_determinant: float) -> float:
            return d / 2 * log_determinant - d * k / 2 * log(2) - multigammaln(d / 2, k)

        total = -n * p / 2 * log(2 * np.pi)
        total += (log(0.1) - (n / 2 + 1) * np.log((n / 2 + 1) / w) + gammaln(n / 2 + 1)).sum()
        total += n / 2 * (np.linalg.slogdet(covariance).logabsdet + 2 * np.log(scale).sum() + k)
        if self._orthogonal:
            total -= self._h.trace() / 2
        else:
            total += wishart(k + 2, 0) - wishart(
                n + k + 2, np.linalg.slogdet(self._h + self._eye).logabsdet
            )
        z, second = self._pip[self._cells], (m * m + v)[self._cells]
        total += (
            np.log(v[self._cells]) + 1 - (1 - z) * log(v0) - second * ((1 - z) / v0 + z)
        ).sum() / 2
        z = self._pip[self._q == -1]
        return float(
            total
            + betaln(1 + z.sum(), 1 + (1 - z).sum())
            - (xlogy(z, z) + xlogy(1 - z, 1 - z)).sum()
        )
