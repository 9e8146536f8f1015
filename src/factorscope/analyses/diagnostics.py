"""Fit statistics and cautions for one exploratory solution."""

import numpy as np

from factorscope.analyses.sample import Sample
from factorscope.core.exploratory.factoring import Factoring
from factorscope.core.fit_indices import (
    efa_df,
    efa_indices,
    likelihood_indices,
    normal_loglik,
    srmr,
)
from factorscope.core.linalg import Array
from factorscope.data.embeddings import Embeddings
from factorscope.errors import ConvergenceWarning, HeywoodWarning, listing, plural


def fit_statistics(sample: Sample, factoring: Factoring, common: Array, k: int) -> dict[str, float]:
    """Return the statistics that mean something for this method and kind of data."""
    implied = common.copy()
    np.fill_diagonal(implied, 1)
    result = {"srmr": srmr(sample.matrix, implied)}
    if factoring.method == "pca":
        return result
    result = {"df": efa_df(len(implied), k), **result}
    if sample.effective_n is None or isinstance(sample.source, Embeddings):
        return result
    result = efa_indices(sample.matrix, implied, k, sample.effective_n) | result
    if sample.cor == "polychoric":  # The statistic is not chi-square distributed there.
        del result["p"]
    n, rows = sample.n_obs, sample.rows
    if (
        factoring.method == "ml"
        and sample.cor == "pearson"
        and n
        and (rows is None or rows.is_complete)
    ):
        # The full likelihood, on the items' own scales as in a confirmatory fit.
        sds = np.ones(len(implied)) if rows is None else rows.moments[1]
        loglik = (
            normal_loglik(sample.matrix, implied, n) - n * np.log(sds * np.sqrt(1 - 1 / n)).sum()
        )
        result |= likelihood_indices(
            float(loglik), len(sds) * (len(sds) + 1) // 2 - result["df"], n
        )
    return result


def fit_cautions(sample: Sample, k: int, converged: bool, heywood: Array) -> list[Warning]:
    """Report non-convergence, and name Heywood cases."""
    found: list[Warning] = []
    if not converged:
        found.append(
            ConvergenceWarning(
                f"The fit with {plural(k, 'factor')} did not converge, or one factor is empty. "
                "Try fewer factors."
            )
        )
    if heywood.any():
        found.append(
            HeywoodWarning(
                f"Heywood case with {plural(k, 'factor')}: {listing(sample.items[heywood])} has no "
                "unique variance left. That often means too many factors."
            )
        )
    return found
