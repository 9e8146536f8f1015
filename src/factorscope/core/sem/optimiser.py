"""Climb an objective by Fisher scoring, then by Newton's method (Jennrich and Sampson 1976).

Steps are halved until they lead uphill, and damped as by Marquardt (1963). Nothing is bounded.
"""

from typing import Protocol, TypeVar

import numpy as np
from scipy.linalg.lapack import dposv

from factorscope.core.abandoning import rounds
from factorscope.core.linalg import Array

_MAX_STEPS, _MAX_HALVINGS = 200, 25
_LEAST_DAMPING = 1e-10
# Limits on the Newton decrement per case, which is about twice what a full step would gain.
_NEAR, _CONVERGED = 0.02, 1e-13

State = TypeVar("State", bound="Objective")


class Objective(Protocol):
    """A sum over `n` cases, evaluated at one set of parameter values."""

    @property
    def n(self) -> int: ...

    @property
    def value(self) -> float:
        """The objective, or -inf where it is not defined."""

    def gradient(self) -> Array: ...

    def observed_information(self) -> Array:
        """Return minus the Hessian."""

    def approximate_information(self) -> Array:
        """Return a positive semidefinite stand-in for it."""

    def moved(self: State, step: Array) -> State:
        """Evaluate at the parameters plus `step`."""


def maximise(state: State, use_newton: bool = True) -> tuple[State, bool]:
    """Return the highest state reached, and whether it is a stationary point."""
    if not np.isfinite(state.value):
        return state, False
    damping, decrement = _LEAST_DAMPING, np.inf
    for _ in rounds(_MAX_STEPS):
        gradient = state.gradient()
        if not gradient.size:
            return state, True

        solved = False
        if use_newton and decrement < _NEAR:  # Further out, scoring is the safer of the two.
            step, solved = _damped_step(state.observed_information(), gradient, damping)
        if not solved:
            step, solved = _damped_step(state.approximate_information(), gradient, damping)
        decrement = gradient @ step / state.n
        if solved and decrement < _CONVERGED:
            return state, True

        state, length = _line_search(state, step)
        if length == 0 and damping > 1:
            break
        if solved and length > 0.2:
            damping = max(damping / 10, _LEAST_DAMPING)
        else:
            damping = max(damping * 10, 1e-6)
    return state, False


def _damped_step(information: Array, gradient: Array, damping: float) -> tuple[Array, bool]:
    """Solve for the step, and say whether the damped matrix (overwritten) was definite."""
    size = np.abs(information.diagonal())  # Damping in proportion to it suits any units.
    information.flat[:: len(gradient) + 1] += np.where(size > 0, damping * size, 1)
    _, step, failed = dposv(information, gradient)
    return step, not failed


def _line_search(state: State, step: Array) -> tuple[State, float]:
    """Halve the step until it loses no more than rounding. The length is 0 if it never does."""
    rounding = 1e-13 * state.n + 1e-14 * abs(state.value)
    for halvings in range(_MAX_HALVINGS):
        length = 0.5**halvings
        trial = state.moved(length * step)
        if trial.value >= state.value - rounding:
            return trial, length
    return state, 0
