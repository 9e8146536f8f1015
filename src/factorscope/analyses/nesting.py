"""Whether one confirmatory model is nested in another, and the test of their difference."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from factorscope.analyses.cfa import Cfa
from factorscope.core.fit_indices import discrepancy
from factorscope.core.linalg import Array, to_correlation
from factorscope.core.sem.information import null_space
from factorscope.core.sem.objective import Optimum, fit_to_matrix
from factorscope.core.sem.start import past_markers, starting_values
from factorscope.execution.threads import one_blas_thread

_EXACT = 1e-7  # A discrepancy below this is a perfect fit.


@one_blas_thread()
def nested_test(restricted: Cfa, general: Cfa) -> dict[str, str | float]:
    """Return the models' relation and any difference test; nothing if they are not nested."""
    reproduction = _reproduce(general, restricted)
    if reproduction is None:
        return {}
    a, b = restricted.fit, general.fit
    df, chisq = a["df"] - b["df"], a["chisq"] - b["chisq"]
    if not df:
        return {"relation": "equivalent"}
    if restricted.robust:  # Satorra and Bentler (2001)
        scaling = (a["df"] * a["scaling"] - b["df"] * b["scaling"]) / df
        chisq = chisq / scaling if scaling > 0 else np.nan
    sound = restricted.admissible and general.admissible and chisq > -1e-4
    p = float(chdtrc(df, max(chisq, 0))) if sound else np.nan
    boundary = _is_at_boundary(reproduction)
    return {"relation": "nested", "chisq": chisq, "df": df, "p": p, "boundary": boundary}


def _reproduce(general: Cfa, restricted: Cfa) -> Optimum | None:
    """Fit one model exactly to the other's implied matrix, if it can (Bentler and Satorra 2010)."""
    order = restricted.sample.items.get_indexer(general.sample.items)
    target, cells = restricted.optimum.implied.sigma[np.ix_(order, order)], general.model.cells
    units = np.sqrt(np.outer(target.diagonal(), target.diagonal()))

    def starts() -> Iterator[Array]:
        yield general.optimum.implied.theta
        yield past_markers(cells, target, starting_values(cells, target))

    for start in starts():
        fit = fit_to_matrix(cells, target, start)
        if discrepancy(target / units, fit.implied.sigma / units) < _EXACT:
            return fit
    return None


def _is_at_boundary(fit: Optimum) -> bool:
    """Say whether the factors' covariance matrix or the information is singular there."""
    p = len(fit.implied.sigma)
    factors = fit.implied.c[p:, p:]
    if factors.size and (
        factors.diagonal().min() <= 0 or np.linalg.eigvalsh(to_correlation(factors))[0] < 1e-3
    ):
        return True
    return null_space(fit.expected_information(), 1e-6).size > 0
