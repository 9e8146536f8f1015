"""Partially confirmatory factor analysis by variational Bayes (Jin and Chen 2025).

This module orders the updates and follows the path of spikes. The formulas are in
`updates`, `edges` and `elbo`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf

from factorscope.core.abandoning import rounds
from factorscope.core.linalg import Array, to_correlation
from factorscope.core.variational import edges, updates
from factorscope.core.variational.elbo import elbo
from factorscope.core.variational.fixed_point import fixed_point
from factorscope.core.variational.start import orientation, start
from factorscope.core.variational.updates import Dependence, Design, Moments, Scores, Spike, State

_HEAD_START, _TRIAL = 4, 20


@dataclass(frozen=True)
class Posterior:
    """A fit. `scorer` turns complete standardised rows into factor scores."""

    loadings: Array
    pip: Array
    phi: Array
    precision: Array
    edge_pip: Array
    scorer: Array
    elbo: float | None
    stages: list[tuple[int, bool]]  # Iterations and convergence.


class Iteration(NamedTuple):
    """The next state, and what was computed on the way to it."""

    state: State
    scores: Scores
    pip: Array
    edge_pip: Array | None = None


@dataclass(frozen=True)
class Variational:
    """One model of one data set."""

    data: Moments
    design: Design
    dependence: Dependence | None
    tolerance: float

    def fit(self, spikes: Sequence[float], max_steps: int) -> Posterior:
        """Follow the path of spike variances, each stage starting where the last one ended."""
        state, edge_path, stages = start(self.data.products, self.design), [0.0], []
        if self.dependence:
            edge_path = list(self.dependence.spikes)
            state = self._head_start(state, Spike(self.data, self.design, spikes[0]), edge_path[0])
        for stage in range(max(len(spikes), len(edge_path))):
            v0, x0 = (path[min(stage, len(path) - 1)] for path in (spikes, edge_path))
            spike = Spike(self.data, self.design, v0)
            last, steps, converged = self._run_stage(state, spike, x0, max_steps)
            state = last.state
            stages.append((steps, converged))
        return self._posterior(last, spike, stages)

    def _iterate(self, state: State, spike: Spike) -> Iteration:
        """Make one round of updates with independent residuals."""
        data, design = self.data, self.design
        scores = updates.update_scores(data, design, state)
        g = updates.update_factor_precision(data, design, scores)
        w = updates.update_residual_precisions(data, design, state, scores)
        pip, rho = updates.update_inclusion(design, state, spike)
        v = updates.update_variances(data, design, w, updates.prior_precisions(pip, spike))
        m = updates.update_loadings(data, design, state.loadings, v, w, scores)
        return Iteration(State(m, v, w, g, rho, state.edge_rate), scores, pip)

    def _iterate_with_edges(self, state: State, spike: Spike, x0: float) -> Iteration:
        """Make one round of updates under local dependence."""
        data, design, dependence = self.data, self.design, self.dependence
        assert dependence
        scores = updates.update_scores(data, design, state)
        g = updates.update_factor_precision(data, design, scores)
        pip, rho = updates.update_inclusion(design, state, spike)
        prior, o = updates.prior_precisions(pip, spike), state.residual_precision
        v = updates.update_variances(data, design, o.diagonal(), prior)
        m = edges.update_coupled_loadings(data, design, state, scores, prior)
        spikes = edges.edge_spikes(data, x0)
        edge_pip, tau = edges.update_edge_inclusion(data, dependence, state, spikes)
        s = edges.residual_covariance(data, m, v, scores)
        o = edges.update_residual_precision(dependence, s, o, edge_pip, spikes, self.tolerance)
        return Iteration(State(m, v, o, g, rho, tau), scores, pip, edge_pip)

    def _head_start(self, ahead: State, spike: Spike, x0: float) -> State:
        """Give the factors the fewest steps alone after which edges do not outnumber the items.

        Edges seize what the loadings have not yet reached, and keep it, so that a long scale can
        end with no loadings. But loadings that have settled hide true edges.
        """
        assert self.dependence
        undecided = np.triu(self.dependence.codes == -1)
        for _ in rounds(_HEAD_START):
            ahead = self._iterate(ahead, spike).state
            state = ahead._replace(residual_precision=np.diag(ahead.residual_precision))
            for _ in rounds(_TRIAL):
                trial = self._iterate_with_edges(state, spike, x0)
                state = trial.state
            assert trial.edge_pip is not None
            if (trial.edge_pip[undecided] > 0.5).sum() <= len(undecided):
                break
        return state

    def _run_stage(
        self, first: State, spike: Spike, x0: float, max_steps: int
    ) -> tuple[Iteration, int, bool]:
        """Iterate at one pair of spikes. `fixed_point` sees the state as one vector."""
        layout, last = _Layout(first), None

        def step(vector: Array) -> Array:
            nonlocal last
            state = layout.unpack(vector)
            if self.dependence:
                last = self._iterate_with_edges(state, spike, x0)
            else:
                last = self._iterate(state, spike)
            return layout.pack(last.state)

        def merit() -> float:
            assert last
            return self._elbo(last, spike)

        steps, converged = fixed_point(
            step,
            layout.pack(first),
            lambda vector: _is_valid(layout.unpack(vector)),
            self.tolerance,
            max_steps,
            None if self.dependence else merit,
        )[1:]
        assert last
        return last, steps, converged

    def _elbo(self, at: Iteration, spike: Spike) -> float:
        return elbo(self.data, self.design, at.state, at.scores, at.pip, spike)

    def _posterior(
        self, last: Iteration, spike: Spike, stages: list[tuple[int, bool]]
    ) -> Posterior:
        state, phi = last.state, self.design.identity
        sign, precision = orientation(state.loadings, self.design.q), state.residual_precision
        if not self.design.orthogonal:
            phi = to_correlation(last.scores.products + phi) * np.outer(sign, sign)
        return Posterior(
            loadings=state.loadings * sign + 0.0,  # Adding 0 turns -0 into 0.
            pip=last.pip,
            phi=phi,
            precision=precision if self.dependence else np.diag(precision),
            edge_pip=np.zeros(self.data.products.shape) if last.edge_pip is None else last.edge_pip,
            scorer=last.scores.weights * last.scores.scale * sign,
            elbo=None if self.dependence else self._elbo(last, spike),
            stages=stages,
        )


class _Layout:
    """The places of a state's four arrays in a vector, which ends with the two rates."""

    def __init__(self, state: State) -> None:
        ends = np.cumsum([0, *(array.size for array in state[:4])]).tolist()
        self._m, self._v, self._o, self._g = map(slice, ends, ends[1:])
        self._like = state

    def pack(self, state: State) -> Array:
        return np.concatenate((*state[:4], state[4:]), axis=None)

    def unpack(self, vector: Array) -> State:
        like = self._like
        return State(
            vector[self._m].reshape(like.loadings.shape),
            vector[self._v].reshape(like.variances.shape),
            vector[self._o].reshape(like.residual_precision.shape),
            vector[self._g].reshape(like.factor_precision.shape),
            vector.item(-2),
            vector.item(-1),
        )


def _is_valid(state: State) -> bool:
    """Say whether an extrapolated state is inside the parameter space."""
    o = state.residual_precision
    definite = o.min() > 0 if o.ndim == 1 else not dpotrf(o)[1]
    rates_inside = 0 < state.loading_rate < 1 and 0 < state.edge_rate < 1
    return bool(definite and rates_inside and state.variances.min() >= 0)
