"""Standard errors of an exploratory solution: when they exist, and their table."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from factorscope.analyses.efa_ordinal import OrdinalFit
from factorscope.analyses.sample import Sample
from factorscope.core.exploratory.factoring import Factoring
from factorscope.core.exploratory.standard_errors import (
    ml_covariance,
    pairwise_ml_covariance,
    rotated_errors,
)
from factorscope.core.linalg import Array, matrix_power
from factorscope.data.embeddings import Embeddings
from factorscope.errors import DataError

MAX_LOADINGS = 5000  # Their covariance matrix takes 200 MB.


def obstacle(sample: Sample, factoring: Factoring, k: int, converged: bool) -> str | None:
    """Say why a solution has no standard errors, if that is known without computing them."""
    if factoring.method not in ("ml", "wlsmv"):
        return f'Standard errors need method="ml" or "wlsmv", not "{factoring.method}".'
    if k > 1 and factoring.rotator.criterion is None:
        return (
            f'rotation="{factoring.rotation}" minimises no criterion, so it has no standard errors.'
            ' Use another, such as "oblimin" or "varimax".'
        )
    if isinstance(sample.source, Embeddings):
        return "Standard errors need respondents, and embeddings have none."
    if sample.n_obs is None:
        return "Standard errors need the sample size. Pass n_obs."
    if factoring.method == "ml" and sample.cor != "pearson":
        return (
            f"Maximum-likelihood standard errors do not hold for {sample.cor} correlations. "
            'For ordinal items use method="wlsmv".'
        )
    if not converged:
        return "The fit did not converge, so it has no standard errors. Try fewer factors."
    if k * len(sample.items) > MAX_LOADINGS:
        return f"Standard errors are limited to {MAX_LOADINGS:,} loadings (items times factors)."
    return None


def standard_errors(
    sample: Sample, factoring: Factoring, loadings: Array, phi: Array, ordinal: OrdinalFit | None
) -> tuple[Array, Array]:
    """Return the standard errors of the loadings and of Phi, in the order as fitted."""
    try:
        if ordinal is None:
            unrotated = loadings @ matrix_power(phi, 0.5)
            covariance = _ml_covariance(sample, unrotated)
        elif not ordinal.inference.inference.is_identified:
            raise np.linalg.LinAlgError
        else:
            unrotated, covariance = ordinal.unrotated, ordinal.inference.covariance
        return rotated_errors(unrotated, covariance, loadings, phi, factoring.rotator)
    except np.linalg.LinAlgError:
        raise DataError(
            "These data do not identify the solution, so it has no standard errors. A factor may "
            "have fewer than three items; try fewer factors."
        ) from None


def _ml_covariance(sample: Sample, unrotated: Array) -> Array:
    rows = sample.rows
    if rows is None or rows.is_complete:
        assert sample.n_obs is not None
        return ml_covariance(unrotated, sample.n_obs)
    means, sds = rows.moments
    return pairwise_ml_covariance(unrotated, (rows.values - means) / sds, sample.matrix)


def parameter_table(
    loadings: pd.DataFrame, phi: Array, errors: tuple[Array, Array], oblique: bool
) -> pd.DataFrame:
    """List the loadings factor by factor, then any factor correlations, with Wald tests."""
    items, factors = loadings.index.tolist(), loadings.columns.tolist()
    first, second = np.triu_indices(len(factors) if oblique else 0, 1)
    std = np.concatenate([loadings.to_numpy().T.ravel(), phi[first, second]])
    se = np.concatenate([errors[0].T.ravel(), errors[1][first, second]])
    # With just enough zeros to fix a target rotation, those cells are exactly 0 in every sample.
    z = std / np.where(se > 1e-6, se, np.nan)
    return pd.DataFrame(
        {
            "lhs": [factor for factor in factors for _ in items] + [factors[j] for j in first],
            "op": ["=~"] * loadings.size + ["~~"] * len(first),
            "rhs": items * len(factors) + [factors[j] for j in second],
            "std": std,
            "std_se": se,
            "z": z,
            "p": 2 * ndtr(-np.abs(z)),
            "lo": std - ndtri(0.975) * se,
            "hi": std + ndtri(0.975) * se,
        }
    )
