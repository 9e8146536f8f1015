"""The graphical lasso, from a warm start."""

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf, dpotri

from factorscope.core.linalg import Array

_DIRECT = 400  # With more free entries than this, the Newton system is solved iteratively.


def glasso(
    covariance: Array, penalty: Array, precision: Array, tolerance: float, share: float = 0
) -> Array:
    """Minimise -ln|O| + tr(SO) + sum(penalty |O|). An infinite penalty gives an exact zero.

    With the signs held, the loss is smooth, so this takes Newton steps on the entries that are
    or want to be non-zero, and stops an entry at zero rather than let it change sign. It ends
    when the steepest slope is under `tolerance`, or under this `share` of its first value.
    """
    loss, root = _loss(covariance, penalty, precision)
    for turn in range(100):
        inverse = dpotri(root, lower=1)[0]
        inverse = inverse + np.tril(inverse, -1).T
        slope = covariance - inverse
        side = np.where(
            precision != 0, np.sign(precision), -np.sign(slope) * (np.abs(slope) > penalty)
        )
        i, j = np.nonzero(np.triu(side))
        gradient = slope[i, j] + penalty[i, j] * side[i, j]
        steepest = np.abs(gradient).max()
        tolerance = tolerance if turn else max(tolerance, share * steepest)
        if steepest < tolerance:
            break
        step = _newton(inverse, precision, i, j, gradient)
        for length in 0.5 ** np.arange(30):
            tried = precision - length * step
            tried[tried * side < 0] = 0
            new_loss, new_root = _loss(covariance, penalty, tried)
            if new_loss <= loss + 1e-12:
                precision, loss, root = tried, new_loss, new_root
                break
        else:
            break
    return precision


def _loss(covariance: Array, penalty: Array, precision: Array) -> tuple[float, Array]:
    root, failed = dpotrf(precision, lower=1)
    if failed:
        return np.inf, root
    held = precision != 0
    fit = np.vdot(covariance, precision) - 2 * np.log(root.diagonal()).sum()
    return fit + penalty[held] @ np.abs(precision[held]), root


def _newton(inverse: Array, precision: Array, i: Array, j: Array, gradient: Array) -> Array:
    """Solve (W D W)[i, j] = gradient for a symmetric D that is zero elsewhere."""

    def spread(entries: Array) -> Array:
        half = np.zeros(inverse.shape, entries.dtype)
        half[i, j] = entries
        return half + half.T

    if len(i) <= _DIRECT:
        upper, lower = inverse[i], inverse[j]
        return spread(dposv(upper[:, i] * lower[:, j] + upper[:, j] * lower[:, i], gradient)[1])
    from scipy.sparse.linalg import LinearOperator, cg

    def sandwich(outer: Array, scale: Array) -> LinearOperator:
        # Single precision is enough for a direction, which the caller checks.
        outer, scale = outer.astype(np.float32), scale.astype(np.float32)
        return LinearOperator(
            (len(i),) * 2,
            lambda d: scale * (outer @ spread(scale * d) @ outer).take(cells),
            dtype=np.float32,
        )

    cells, size = i * len(inverse) + j, np.abs(gradient).max()
    system, guide = sandwich(inverse, np.ones(1)), sandwich(precision, np.where(i == j, 0.5, 1))
    step = cg(system, (gradient / size).astype(np.float32), rtol=1e-2, maxiter=200, M=guide)[0]
    return spread(size * step.astype(float))
