"""Varimax: run to its optimum by planar rotations, or stopped where R stops it."""

from functools import cache

import numpy as np

from factorscope.core.linalg import Array, diagonal, signs

# Starts are compared once their angles settle to _ROUGH; only the winner goes on to _FINE.
_ROUGH, _FINE = 2e-2, 1e-8
_MAX_SWEEPS = 2000
_MAX_NEWTON_FACTORS = 30  # Its curvature matrix grows with the fourth power of k.


@cache
def fixed_starts(k: int, count: int) -> Array:
    """Return the identity and `count - 1` arbitrary orthogonal matrices that never change."""
    draws = np.random.default_rng(k).standard_normal((count, k, k))
    draws[0] = np.eye(k)
    return np.linalg.qr(draws).Q


def varimax(loadings: Array, n_starts: int) -> tuple[Array, Array]:
    """Rotate (fits, items, factors) loadings by Kaiser-normalised varimax.

    Returns the loadings and whether each fit converged.
    """
    n_fits, p, k = loadings.shape
    unit, length = _normalise(loadings)
    if k > 2:  # With two factors, one planar rotation is the global optimum.
        tried = (unit[:, None] @ fixed_starts(k, n_starts)).reshape(-1, p, k)
        tried = _sweep(tried.astype(np.float32), _ROUGH)[0]
        best = _criterion(tried).reshape(n_fits, n_starts).argmax(axis=1)
        # The search ran in single precision; take the exact rotation nearest to its winner.
        u, _, vt = np.linalg.svd(unit.mT @ tried[np.arange(n_fits) * n_starts + best])
        unit = unit @ (u @ vt)
        if k <= _MAX_NEWTON_FACTORS:
            unit = _newton(unit)
    unit, converged = _sweep(unit, _FINE)
    return unit * length, converged


def varimax_r(loadings: Array) -> tuple[Array, Array]:
    """Rotate by the SVD iteration, with the early stop behind published R output."""
    unit, length = _normalise(loadings)
    rotated = unit.copy()
    previous = np.zeros(len(unit))
    active = np.arange(len(unit))
    for _ in range(1000):
        x, z = unit[active], rotated[active]
        squares = z * z
        u, s, vt = np.linalg.svd(x.mT @ (z * (squares - squares.mean(axis=1, keepdims=True))))
        rotated[active] = x @ (u @ vt)
        total = s.sum(axis=1)
        growing = total > previous[active] * (1 + 1e-5)
        previous[active] = total
        active = active[growing]
        if not active.size:
            break
    return rotated * length, ~np.isin(np.arange(len(unit)), active)


def varimax_criterion(loadings: Array) -> Array:
    """Return the summed variance of the squared, Kaiser-normalised loadings."""
    return _criterion(_normalise(loadings)[0]) / loadings.shape[1]


def _normalise(loadings: Array) -> tuple[Array, Array]:
    # The floor keeps an item that loads on nothing from steering by its rounding error.
    length = np.maximum(np.linalg.norm(loadings, axis=2, keepdims=True), 1e-8)
    return loadings / length, length


@cache
def _rounds(k: int) -> list[tuple[Array, Array]]:
    """Group all pairs of factors into rounds in which no factor appears twice."""
    first, second = np.triu_indices(k, 1)
    turn = (first + second) % k
    return [(first[turn == r], second[turn == r]) for r in np.unique(turn)]


def _sweep(unit: Array, tolerance: float) -> tuple[Array, Array]:
    """Turn every plane of two factors to its best angle until none moves.

    With a plane's loadings as complex numbers z, the best angle is a quarter of the
    argument of sum(z^4) - sum(z^2)^2 / p (Kaiser 1958). Each fit stops on its own, so
    its answer does not depend on the others in the stack.
    """
    n_fits, p, k = unit.shape
    work = unit.transpose(2, 0, 1).copy()
    result = np.empty_like(work)
    active = np.arange(n_fits)
    ones = np.ones(p, dtype=np.result_type(unit, 1j))
    for _ in range(_MAX_SWEEPS):
        moved = np.zeros(len(active))
        for first, second in _rounds(k):
            z = np.empty((len(first), len(active), p), dtype=ones.dtype)
            z.real, z.imag = work[first], work[second]
            power = (z * z).reshape(-1, p)
            total = power @ ones
            power *= power
            pull = (power @ ones - total * total / p).reshape(len(first), -1)
            # The offset holds still a plane in which every angle is as good as any other.
            angle = np.arctan2(pull.imag, pull.real + 1e-6) / 4
            z *= np.exp(-1j * angle)[..., None]
            work[first], work[second] = z.real, z.imag
            moved = np.maximum(moved, np.abs(angle).max(axis=0))
        done = ~(moved > tolerance)
        if done.any():
            result[:, active[done]] = work[:, done]
            work, active = work[:, ~done], active[~done]
            if not active.size:
                break
    result[:, active] = work
    converged = np.ones(n_fits, dtype=bool)
    converged[active] = False
    return result.transpose(1, 2, 0), converged


def _criterion(unit: Array) -> Array:
    squares = unit * unit
    totals = np.einsum("bik->bk", squares)
    return np.einsum("bik,bik->b", squares, squares) - (totals**2).sum(axis=1) / unit.shape[1]


@cache
def _planes(k: int) -> Array:
    """Return (k, k, planes): column j of each plane's skew-symmetric generator at [j]."""
    first, second = np.triu_indices(k, 1)
    basis = np.zeros((k, k, len(first)))
    basis[second, first, np.arange(len(first))] = 1
    return basis - basis.transpose(1, 0, 2)


def _newton(unit: Array) -> Array:
    """Finish by Newton steps in all planes at once, where sweeps would creep along a ridge."""
    _, p, k = unit.shape
    basis = _planes(k)
    flat = basis.reshape(k * k, -1)
    result = unit.copy()
    active = np.arange(len(unit))
    for _ in range(30):
        z = result[active]
        squares, cross = z * z, z.mT @ z
        means = diagonal(cross) / p
        slope = (z * (squares - means[:, None])).mT @ z
        blocks = 3 * (squares.mT[:, :, None] * z.mT[:, None]).reshape(-1, k * k, p) @ z
        blocks = blocks.reshape(-1, k, k, k) - means[..., None, None] * cross[:, None]
        blocks -= 2 / p * cross[..., None] * cross[:, :, None] + (slope + slope.mT)[:, None] / 2
        curvature = -flat.T @ (blocks @ basis).reshape(len(z), k * k, -1)
        diagonal(curvature)[...] += 1e-6
        gradient = flat.T @ slope.reshape(len(z), -1, 1)
        step = np.linalg.solve(curvature, gradient)
        size = np.abs(step).max(axis=(1, 2))
        # Near a saddle the step points downhill; the other way leads off it.
        step *= signs(gradient.mT @ step) / np.maximum(1, size / 0.15)[:, None, None]
        half = (flat @ step).reshape(-1, k, k).mT / 2
        turned = z @ np.linalg.solve(np.eye(k) - half, np.eye(k) + half)
        worse = _criterion(turned) < _criterion(z) - 1e-12
        if worse.any():
            turned[worse] = _sweep(z[worse], _ROUGH)[0]
        result[active] = turned
        active = active[size > 2e-5]
        if not active.size:
            break
    return result
