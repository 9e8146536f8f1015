"""Gradient descent on a stack of problems, with Barzilai-Borwein step lengths."""

from collections.abc import Callable

import numpy as np

from factorscope.core.linalg import Array


def descend(
    evaluate: Callable[[Array, Array], tuple[Array, Array]],
    start: Array,
    tolerance: float,
    retract: Callable[[Array], Array] = np.asarray,
    max_steps: int = 3000,
) -> tuple[Array, Array, Array]:
    """Minimise each problem from its (rows, columns) start. Returns points, losses, convergence.

    `evaluate(problems, points)` gives losses and gradients; `retract` puts a point back on its
    constraint. A step need only beat a running average of past losses (Zhang and Hager 2004),
    which lets the long steps through that make this method fast.
    """
    active = np.arange(len(start))
    points, losses = start.copy(), np.empty(len(start))
    x, (loss, gradient) = start, evaluate(active, start)
    rate, bar = np.full(len(x), 0.2), loss
    for turn in range(max_steps):
        steep = _dot(gradient, gradient)
        going = steep > tolerance**2
        if not going.all():
            points[active], losses[active] = x, loss
            active, x, loss, gradient = active[going], x[going], loss[going], gradient[going]
            rate, bar, steep = rate[going], bar[going], steep[going]
            if not active.size:
                break
        rate = np.minimum(rate, 0.5 / np.sqrt(steep))
        tried = retract(x - rate[:, None, None] * gradient)
        new_loss, new_gradient = evaluate(active, tried)
        good = new_loss <= bar - 1e-4 * rate * steep + 1e-13
        moved, turned = tried - x, new_gradient - gradient
        cross = np.abs(_dot(moved, turned)) + 1e-300
        proposed = (
            _dot(moved, moved) / cross if turn % 2 else cross / (_dot(turned, turned) + 1e-300)
        )
        rate = np.where(good, np.clip(proposed, 1e-6, 1e6), rate / 4)
        x = np.where(good[:, None, None], tried, x)
        gradient = np.where(good[:, None, None], new_gradient, gradient)
        loss = np.where(good, new_loss, loss)
        bar = 0.8 * bar + 0.2 * loss
    points[active], losses[active] = x, loss
    return points, losses, ~np.isin(np.arange(len(start)), active)


def _dot(a: Array, b: Array) -> Array:
    return np.einsum("bij,bij->b", a, b)
