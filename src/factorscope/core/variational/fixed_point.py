"""Run an iteration to its fixed point, skipping most of the slow final approach."""

from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dposv

from factorscope.core.abandoning import rounds
from factorscope.core.linalg import Array

_NEAR = 2e-3  # Extrapolation waits until a step is this small, and the basin is settled.
_MEMORY = 9
_LEAP = 0.01
_PATIENCE = 30
_WINDOW, _FLAT = 100, 1e-3


def fixed_point(
    step: Callable[[Array], Array],
    x: Array,
    valid: Callable[[Array], bool],
    tolerance: float,
    max_steps: int,
    merit: Callable[[], float] | None = None,
) -> tuple[Array, int, bool]:
    """Iterate until no entry moves by more than `tolerance`. Returns the point, steps and success.

    Near the end, Anderson's (1965) extrapolation from the last few steps takes over. Left
    alone it would also settle on a saddle, which the plain iteration passes by. So a leap is
    short, and is taken only if it leads on the way that the iteration is going.

    Factors that load on nothing can turn around each other for ever, so a run also ends when
    the `merit` of its latest step has long stopped changing.
    """
    images, moves, held = np.empty((_MEMORY, len(x))), np.empty((_MEMORY, len(x))), 0
    best = -np.inf
    least, found_at, resume_at, pause = np.inf, 0, 0, _PATIENCE
    for count in rounds(max_steps):
        image = step(x)
        move = image - x
        size = np.abs(move).max()
        if not size > tolerance:
            return image, count, bool(size <= tolerance)
        if merit and count % _WINDOW == 0:
            before, best = best, merit()
            if abs(best - before) < _FLAT:
                return image, count, True
        x = image
        if size < least:
            least, found_at = size, count
        elif count - found_at > _PATIENCE:
            # Leaps can circle in a slow passage; plain steps, for ever longer, lead out of it.
            resume_at, pause = count + pause, pause * 3 // 2
        if size > _NEAR or count < resume_at:
            held, least = 0, np.inf
            continue
        images[held % _MEMORY], moves[held % _MEMORY] = image, move
        held += 1
        if held < 3 or count % 2:
            continue
        changes = move - moves[:held]
        gram = changes.dot(changes.T)
        gram.flat[:: len(gram) + 1] = gram.diagonal() * (1 + 1e-9) + 1e-300
        shares = dposv(gram, changes.dot(move))[1]
        leap = shares.dot(images[:held]) - shares.sum() * image
        leap /= max(1, np.abs(leap).max() / _LEAP)
        if leap @ move > 0 and valid(image + leap):
            x = image + leap
    return image, max_steps, False
