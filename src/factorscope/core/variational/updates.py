"""The variational model (Jin and Chen 2025) and its coordinate updates.

Steps are numbered as in the manual's methods, and letters follow the papers. Y holds n rows of J
standardised items, and there are K factors. Only Y'Y is needed, so no update depends on n.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dgesv
from scipy.special import expit

from factorscope.core.linalg import Array

GAMMA_SHAPE, GAMMA_RATE = 1.0, 0.1  # The prior on each residual precision.


@dataclass(frozen=True)
class Moments:
    """What a fit needs of the data. With holes, Y'Y is its expectation given the answers."""

    n: int
    products: Array  # Y'Y
    answered: Array  # (J, J) rows that hold both items; the diagonal is each item's count.

    @cached_property
    def item_counts(self) -> Array:
        """n_j, the mean count of the pairs of item j, since loadings come from covariances."""
        return self.answered.mean(axis=1)

    @cached_property
    def item_shares(self) -> Array:
        """n_j / n"""
        return self.item_counts / self.n

    @cached_property
    def twice_shapes(self) -> Array:
        """Twice the shape of each residual precision's gamma posterior."""
        return 2 * GAMMA_SHAPE + self.item_counts


@dataclass(frozen=True)
class Dependence:
    """The spike-and-slab prior on residual edges."""

    codes: Array  # (J, J) of 1, 0 and -1
    spikes: Sequence[float]  # The path of x0.
    slab: float  # x1
    diagonal: float
    prior: tuple[float, float]  # Of the beta distribution of tau.


class Design:
    """A Q matrix, with its three kinds of cell as (J, K) arrays of 0 and 1."""

    def __init__(self, q: Array, orthogonal: bool) -> None:
        self.q, self.orthogonal = q, orthogonal
        self.anchor, self.open, self.free = 1.0 * (q == 1), 1.0 * (q == -1), 1.0 * (q != 0)
        self.n_open = self.open.sum()
        self.identity, self.ones = np.eye(q.shape[1]), np.ones(q.shape[1])


class Spike:
    """The narrow prior N(0, v0) of an open loading, as (J, K) arrays.

    Holes multiply the sampling variance of an item's loadings by about n / n_j. Its spike widens
    by as much, so that a loading must stand as many standard errors from 0 as in complete data.
    """

    def __init__(self, data: Moments, design: Design, v0: float) -> None:
        variance = np.outer(v0 / data.item_shares, design.ones)
        self.precision, self.log_sd = 1 / variance, np.log(variance) / 2
        self.excess = self.precision - 1  # Over the slab's precision.
        self.half_excess = self.excess / 2


class State(NamedTuple):
    """All that one iteration hands to the next."""

    loadings: Array  # M, the posterior means
    variances: Array  # v, their posterior variances
    residual_precision: Array  # w, or with local dependence the whole matrix O
    factor_precision: Array  # G
    loading_rate: float  # rho, the share of open loadings in the slab
    edge_rate: float  # tau, the same for residual edges


class Scores(NamedTuple):
    """The posterior of the factor scores: with s = `scale`, their means are E = Y `weights` s."""

    with_items: Array  # F = Y'E
    products: Array  # H = E'E + nV
    scale: Array  # s
    weights: Array  # OMV, before rescaling
    covariance: Array  # V, before rescaling


def update_scores(data: Moments, design: Design, state: State) -> Scores:
    """Steps 1 and 2: V = inv(M'OM + diag(v'w) + G) and E = YOMV, rescaled to diag(H) = n."""
    m, o, identity = state.loadings, state.residual_precision, design.identity
    w, om = (o, o[:, None] * m) if o.ndim == 1 else (o.diagonal(), o.dot(m))
    precision = m.T.dot(om) + identity * w.dot(state.variances) + state.factor_precision
    covariance = dgesv(precision, identity)[2]  # An inverse, without numpy's overhead.
    weights = om.dot(covariance)
    with_items = data.products.dot(weights)
    products = weights.T.dot(with_items) + data.n * covariance
    scale = np.sqrt(data.n / products.diagonal())
    with_items *= scale
    products *= scale[:, None] * scale
    return Scores(with_items, products, scale, weights, covariance)


def update_factor_precision(data: Moments, design: Design, scores: Scores) -> Array:
    """Step 3: G = (n + K + 2) inv(H + I), or I for orthogonal factors."""
    identity = design.identity
    if design.orthogonal:
        return identity
    return dgesv(scores.products + identity, (data.n + len(identity) + 2) * identity)[2]


def update_residual_precisions(
    data: Moments, design: Design, state: State, scores: Scores
) -> Array:
    """Step 4: the mean of each w_j, whose gamma posterior counts n_j rows."""
    m = state.loadings
    by_factor = m * (m.dot(scores.products) - 2 * scores.with_items) + data.n * state.variances
    squared_residuals = data.products.diagonal() + by_factor.dot(design.ones)
    return data.twice_shapes / (2 * GAMMA_RATE + data.item_shares * squared_residuals)


def update_inclusion(design: Design, state: State, spike: Spike) -> tuple[Array, float]:
    """Steps 5 and 7: each loading's probability of being in the slab (PIP), and their rate rho."""
    rho, second_moments = state.loading_rate, state.loadings * state.loadings + state.variances
    log_odds = second_moments * spike.half_excess + spike.log_sd + log(rho / (1 - rho))
    undecided = expit(log_odds) * design.open
    return undecided + design.anchor, (1 + np.vdot(undecided, design.open)) / (2 + design.n_open)


def prior_precisions(pip: Array, spike: Spike) -> Array:
    """Return PIP + (1 - PIP) / v0, each loading's expected prior precision."""
    return spike.precision - pip * spike.excess


def update_variances(data: Moments, design: Design, w: Array, prior: Array) -> Array:
    """Step 6: v_jk = 1 / (n_j w_j + prior precision) where Q is not 0."""
    return design.free / (prior + (data.item_counts * w)[:, None])


def update_loadings(
    data: Moments, design: Design, m: Array, v: Array, w: Array, scores: Scores
) -> Array:
    """Step 6: for each k in turn, M_jk = v_jk w_j (n_j / n) (F_jk - sum of H_kl M_jl, l != k).

    As diag(H) = n, the bracket is row k of [nI - H, I] times the stack of M' on F'.
    """
    identity = design.identity
    stack = np.concatenate((m.T, scores.with_items.T))
    bracket = np.concatenate((data.n * identity - scores.products, identity), axis=1)
    gain = v.T * (w * data.item_shares)
    for k in range(len(identity)):
        stack[k] = gain[k] * bracket[k].dot(stack)
    return stack[: len(identity)].T
