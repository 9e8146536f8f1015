"""The updates that differ under local dependence (Jin, Chen, Yan and Zhang 2026)."""

from math import log

import numpy as np
from scipy.special import expit

from factorscope.core.linalg import Array, diagonal
from factorscope.core.variational.glasso import glasso
from factorscope.core.variational.updates import Dependence, Design, Moments, Scores, State


def update_coupled_loadings(
    data: Moments, design: Design, state: State, scores: Scores, prior: Array
) -> Array:
    """Step 6 with a full O: move each loading to its optimum, cell by cell and row by row.

    The gradient in M is O (F - MH) - prior M. Going through the cells of row j solves the
    triangular system O_jj tril(H) + diag(prior_j), after the moves D_i of the earlier rows have
    taken the sum of O_ji D_i H off the gradient. An item has n_j / n of the
    likelihood's weight, which is the same as n / n_j times the prior's.
    """
    m, o, h = state.loadings, state.residual_precision, scores.products
    prior = prior / data.item_shares[:, None]
    gradient = o @ (scores.with_items - m @ h) - prior * m
    systems = o.diagonal()[:, None, None] * np.tril(h) * design.free[..., None]
    diagonal(systems)[...] += prior
    inverses = np.linalg.inv(systems) * design.free[:, None]
    moves = (inverses @ gradient[..., None])[..., 0]
    for move, earlier, gain in zip(moves, np.tril(o, -1), inverses @ h, strict=True):
        move -= gain.dot(earlier.dot(moves))
    return m + moves


def edge_spikes(data: Moments, x0: float) -> Array:
    """Return each pair's spike penalty, which grows with the standard error of its covariance."""
    return x0 * np.sqrt(data.n / data.answered)


def update_edge_inclusion(
    data: Moments, dependence: Dependence, state: State, spikes: Array
) -> tuple[Array, float]:
    """Step 8: each edge's probability of being in the slab, and the mode of their rate tau."""
    tau, slab, codes = state.edge_rate, dependence.slab, dependence.codes
    evidence = data.answered * (spikes - slab) * np.abs(state.residual_precision)
    log_odds = log(tau / (1 - tau)) + np.log(slab / spikes) + evidence
    pip = np.where(codes == -1, expit(log_odds), codes)
    np.fill_diagonal(pip, 0)
    (a, b), undecided = dependence.prior, np.triu(codes == -1, 1)
    tau = (pip[undecided].sum() + a - 1) / max(a + b - 2 + undecided.sum(), 1)
    return pip, min(max(tau, 1e-12), 1 - 1e-12)


def residual_covariance(data: Moments, m: Array, v: Array, scores: Scores) -> Array:
    """Return S = (Y'Y - FM' - MF' + MHM') / n + diag(row sums of v)."""
    half = (m @ scores.products / 2 - scores.with_items) @ m.T
    return (data.products + half + half.T) / data.n + np.diag(v.sum(axis=1))


def update_residual_precision(
    dependence: Dependence, s: Array, start: Array, pip: Array, spikes: Array, tolerance: float
) -> Array:
    """Step 9: O is the graphical lasso of S, with each edge's expected penalty."""
    penalty = np.where(dependence.codes == 0, np.inf, dependence.slab * pip + spikes * (1 - pip))
    np.fill_diagonal(penalty, dependence.diagonal)
    return glasso(s, penalty, start, tolerance / 100, share=0.05)
