"""The evidence lower bound of a variational fit without local dependence."""

from math import log, pi

import numpy as np
from scipy.special import betaln, gammaln, multigammaln, xlogy

from factorscope.core.linalg import Array
from factorscope.core.variational.updates import (
    GAMMA_RATE,
    GAMMA_SHAPE,
    Design,
    Moments,
    Scores,
    Spike,
    State,
    prior_precisions,
)


def elbo(
    data: Moments, design: Design, state: State, scores: Scores, pip: Array, spike: Spike
) -> float:
    """Return the bound for n rows with the cross-products `data.products`."""
    return float(
        _residual_terms(data, state)
        + _factor_terms(data.n, design, scores)
        + _loading_terms(design, state, pip, spike)
        + _inclusion_terms(pip[design.q == -1])
    )


def _residual_terms(data: Moments, state: State) -> float:
    """The expected log-likelihood, with the prior and entropy of the residual precisions."""
    w, shape = state.residual_precision, GAMMA_SHAPE + data.n / 2
    by_item = log(GAMMA_RATE) - shape * np.log(shape / w) + gammaln(shape)
    # The loadings' uncertainty costs fit in n_j rows only.
    unanswered = (data.n - data.item_counts) * w * state.variances.sum(axis=1) / 2
    return (by_item + unanswered - data.n / 2 * log(2 * pi)).sum()


def _factor_terms(n: int, design: Design, scores: Scores) -> float:
    """The scores' entropy and prior, with a Wishart prior on G unless it is fixed."""
    k = len(design.identity)
    covariance = scores.covariance * np.outer(scores.scale, scores.scale)
    entropy = n / 2 * (np.linalg.slogdet(covariance).logabsdet + k)
    if design.orthogonal:
        return entropy - scores.products.trace() / 2

    def log_normaliser(df: float, log_determinant: float) -> float:
        return df / 2 * log_determinant - df * k / 2 * log(2) - multigammaln(df / 2, k)

    log_determinant = np.linalg.slogdet(scores.products + design.identity).logabsdet
    return entropy + log_normaliser(k + 2, 0) - log_normaliser(n + k + 2, log_determinant)


def _loading_terms(design: Design, state: State, pip: Array, spike: Spike) -> float:
    """The loadings' entropy and expected prior. An anchor is the case PIP = 1."""
    m, v, free = state.loadings, state.variances, design.q != 0
    log_prior = -(1 - pip) * spike.log_sd - (m * m + v) * prior_precisions(pip, spike) / 2
    return (log_prior[free] + (np.log(v[free]) + 1) / 2).sum()


def _inclusion_terms(z: Array) -> float:
    """The open cells' beta-Bernoulli prior and entropy."""
    entropy = -(xlogy(z, z) + xlogy(1 - z, 1 - z)).sum()
    return betaln(1 + z.sum(), 1 + (1 - z).sum()) + entropy
