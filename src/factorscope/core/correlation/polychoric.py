"""Two-step polychoric correlations, with polyserial and Pearson entries for continuous items."""

from copy import copy
from functools import cache

import numpy as np
from scipy.special import ndtr, ndtri

from factorscope.core.blocks import each, row_blocks
from factorscope.core.correlation.contingency import (
    MAX_CATEGORIES,
    encode,
    from_pairs,
    pair_tables,
    shuffle,
)
from factorscope.core.correlation.pearson import Pearson
from factorscope.core.linalg import Array

_FAR = 12.0  # Stands in for an infinite threshold.
_LIMIT = np.arctanh(0.999)
_STEP = 0.5  # The longest step in z = artanh(rho) that the quadrature can follow.


class Polychoric:
    """Latent correlations of (rows, items) values with NaN holes, under case weights.

    A correlation that a resample leaves undefined comes back as NaN.
    """

    def __init__(self, values: Array) -> None:
        codes, sizes = encode(values)
        self.is_ordinal = sizes <= MAX_CATEGORIES
        self._codes, self._sizes = codes[self.is_ordinal], sizes[self.is_ordinal]
        self.table_cells = (len(self._sizes) * int(self._sizes.max(initial=0))) ** 2
        self._continuous = values[:, ~self.is_ordinal]
        self._pearson = Pearson(self._continuous) if self._continuous.size else None

    def __call__(self, weights: Array) -> Array:
        (p, _), width = self._codes.shape, self._sizes.max()
        tables, counts = pair_tables(self._codes, self._sizes, weights)
        shares = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)
        i, j = np.triu_indices(p, 1)
        tables = tables.reshape(-1, width, width)
        first, second = shares[:, i].reshape(-1, width), shares[:, j].reshape(-1, width)
        blocks = row_blocks(len(tables), 4 * width * width)
        fitted = each(lambda some: fit_tables(tables[some], first[some], second[some]), blocks)
        rho = np.concatenate([np.empty(0), *fitted])
        among = from_pairs(rho.reshape(len(weights), -1), p)
        return among if self._pearson is None else self._mix(among, self._pearson, shares, weights)

    def shuffled(self, rng: np.random.Generator) -> "Polychoric":
        """Return the estimator for each item's answers in an order of their own."""
        other = copy(self)
        other._codes = shuffle(self._codes, self._codes < self._sizes[:, None], rng)
        if self._pearson:
            other._continuous = shuffle(self._continuous.T, ~np.isnan(self._continuous.T), rng).T
            other._pearson = Pearson(other._continuous)
        return other

    def _mix(self, among: Array, pearson: Pearson, shares: Array, weights: Array) -> Array:
        ordinal, other = np.flatnonzero(self.is_ordinal), np.flatnonzero(~self.is_ordinal)
        result = np.empty((len(weights), len(self.is_ordinal), len(self.is_ordinal)))
        result[:, ordinal[:, None], ordinal] = among
        result[:, other[:, None], other] = pearson(weights)
        for matrix, w, margins in zip(result, weights, shares, strict=True):
            for item, codes, size, share in zip(
                ordinal, self._codes, self._sizes, margins, strict=True
            ):
                used = (w > 0) & (codes < size)
                rho = _polyserial(self._continuous[used], codes[used].astype(int), share, w[used])
                matrix[item, other] = matrix[other, item] = rho
        return result


def attenuation(answers: Array, weights: Array) -> Array:
    """Return the correlation of one item's answers with its latent response, under case weights."""
    values = np.unique(answers[~np.isnan(answers)])
    if len(values) > MAX_CATEGORIES:
        return np.ones(weights.shape[:-1])
    counts = weights @ (answers[:, None] == values).astype(float)
    shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1)
    deviations = values - (shares @ values)[..., None]
    covariance = np.vecdot(shares, deviations * normal_scores(shares, category_edges(shares)))
    return covariance / np.sqrt(np.maximum(np.vecdot(shares, deviations**2), 1e-300))


def category_edges(shares: Array) -> Array:
    """Return the edges of all categories on the last axis, the two outer ones included."""
    below = np.concatenate([np.zeros_like(shares[..., :1]), shares.cumsum(axis=-1)], axis=-1)
    return np.clip(ndtri(np.where(below > 1 - 1e-12, 1, below)), -_FAR, _FAR)


def normal_scores(shares: Array, edges: Array) -> Array:
    """Return the latent mean of each category."""
    return -np.diff(np.exp(-edges * edges / 2)) / (np.sqrt(2 * np.pi) * np.maximum(shares, 1e-300))


@cache
def _cells(width: int) -> Array:
    """Return the matrix that turns a function of the inner grid points into cell differences."""
    difference = np.eye(width, width - 1) - np.eye(width, width - 1, -1)
    return np.kron(difference, difference)


@cache
def _nodes(count: int) -> list[tuple[float, float]]:
    points, weights = np.polynomial.legendre.leggauss(count)
    return list(zip((points + 1) / 2, weights / 2, strict=True))


def _fill_empty_cells(tables: Array, first: Array, second: Array) -> Array:
    """Give an empty cell of a 2 x 2 table half its count under independence, and at most .5.

    The usual flat .5 is more than two rare answers are expected to share, so it would turn
    their never meeting into a positive correlation.
    """
    is_two_by_two = ((first > 0).sum(axis=1) == 2) & ((second > 0).sum(axis=1) == 2)
    expected = tables.sum(axis=(1, 2), keepdims=True) * first[:, :, None] * second[:, None]
    is_empty = (tables == 0) & is_two_by_two[:, None, None]
    return np.where(is_empty, np.minimum(expected / 2, 0.5), tables)


def fit_tables(tables: Array, first: Array, second: Array) -> Array:
    """Maximise each table's likelihood by Newton steps in z = artanh(rho), all tables at once.

    The derivative of the bivariate normal distribution function in rho is its density
    (Plackett 1954). So cell probabilities start from independence and are carried along each
    step by a short quadrature, and the distribution function itself is never needed.
    """
    m, width, _ = tables.shape
    defined = ((tables.sum(axis=1) > 0).sum(axis=1) > 1) & (
        (tables.sum(axis=2) > 0).sum(axis=1) > 1
    )
    tables = _fill_empty_cells(tables, first, second)
    h, k = category_edges(first), category_edges(second)
    x, y = normal_scores(first, h), normal_scores(second, k)
    spread = np.vecdot(first, x * x) * np.vecdot(second, y * y) * tables.sum(axis=(1, 2))
    guess = np.vecdot(x, (tables @ y[..., None])[..., 0]) / np.maximum(spread, 1e-300)

    active = np.flatnonzero(defined)
    h, k = h[active, 1:-1].T[:, None], k[active, 1:-1].T[None]
    grid = np.stack([(h - k) ** 2, (h + k) ** 2]).reshape(2, (width - 1) ** 2, len(active)) / -8
    counts = np.ascontiguousarray(tables[active].reshape(len(active), width * width).T)
    chance = (first[active].T[:, None] * second[active].T[None]).reshape(counts.shape)
    result, z, cells = np.full(m, np.nan), np.zeros(len(active)), _cells(width)
    step = np.clip(np.arctanh(np.clip(guess[active], -0.9, 0.9)), -_STEP, _STEP)
    for _ in range(60):
        if not active.size:
            break
        longest = np.abs(step).max()
        nodes = _nodes(2 if longest < 0.01 else 4 if longest < 0.15 else 7)
        chance += cells @ sum(_density(grid, z + at * step, share * step) for at, share in nodes)
        z = z + step
        step = np.clip(z + _newton_step(grid, z, counts, chance, cells), -_LIMIT, _LIMIT) - z
        result[active] = z + step
        going = np.abs(step) > 1e-4
        if not going.all():
            active, z, step = active[going], z[going], step[going]
            grid, counts, chance = (a.compress(going, axis=-1) for a in (grid, counts, chance))
    return np.tanh(result)


def _density(grid: Array, z: Array, scale: Array | float = 1.0) -> Array:
    """Return the derivative in z of the distribution function at the grid points, scaled."""
    grow = np.exp(2 * z)
    power = grid[0] * (1 + grow)
    power += grid[1] * (1 + 1 / grow)
    density = np.exp(np.maximum(power, -600, out=power), out=power)
    density *= scale / (2 * np.pi * np.cosh(z))
    return density


def _newton_step(grid: Array, z: Array, counts: Array, chance: Array, cells: Array) -> Array:
    density, grow = _density(grid, z), np.exp(2 * z)
    slope = cells @ density
    bend = cells @ (density * (grid[0] * (2 * grow) - grid[1] * (2 / grow) - np.tanh(z)))
    inverse = 1 / np.maximum(chance, 1e-9)
    score = slope * inverse
    information = score * score - bend * inverse
    tail = np.nonzero((chance < 1e-9) & (counts > 0) & (slope != 0))
    if tail[0].size:
        # An answer pair too unlikely for the quadrature takes the asymptotic form of its score.
        score[tail] = bend[tail] / slope[tail] - 2 * np.sign(z[tail[1]])
        information[tail] = 2 * np.abs(score[tail])
    total = np.einsum("cm,cm->m", counts, information)
    return np.clip(np.einsum("cm,cm->m", counts, score) / np.maximum(total, 1e-9), -_STEP, _STEP)


def _polyserial(values: Array, codes: Array, shares: Array, weights: Array) -> Array:
    """Return the ML correlation of each continuous column with one ordinal item's latent."""
    edges = category_edges(shares)
    w = weights[:, None] * ~np.isnan(values)
    bounds = edges[[codes, codes + 1]][..., None]
    with np.errstate(divide="ignore", invalid="ignore"):
        w /= w.sum(axis=0)
        x = np.nan_to_num(values - np.nansum(w * values, axis=0))
        x /= np.sqrt((w * x * x).sum(axis=0))
        scores = normal_scores(shares, edges)
        z = np.arctanh(np.clip(scores[codes] @ (w * x) / (shares @ scores**2), -0.9, 0.9))
    if (shares > 0).sum() < 2:
        return np.full_like(z, np.nan)
    for _ in range(60):
        # The bounds of the latent residual, and their derivatives in z.
        u, du = bounds * np.cosh(z) - x * np.sinh(z), bounds * np.sinh(z) - x * np.cosh(z)
        side = np.where(u[0] > 0, -1, 1)  # Take differences in the nearer tail.
        chance = np.maximum(side * (ndtr(side * u[1]) - ndtr(side * u[0])), 1e-300)
        density = np.exp(-u * u / 2) / (np.sqrt(2 * np.pi) * chance)
        score = np.diff(density * du, axis=0)[0]
        information = score * score - np.diff(density * u * (1 - du * du), axis=0)[0]
        step = (w * score).sum(axis=0) / np.maximum((w * information).sum(axis=0), 1e-9)
        z, previous = np.clip(z + np.clip(step, -_STEP, _STEP), -_LIMIT, _LIMIT), z
        if not (np.abs(z - previous) > 1e-4).any():
            break
    return np.tanh(z)
