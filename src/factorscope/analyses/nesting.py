"""Whether one confirmatory model is nested in another, and the test of their difference."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.cfa_fit import fit_cfa
from factorscope.analyses.cfa_parameters import estimates
from factorscope.analyses.group_nesting import reproduce_groups
from factorscope.core.fit_indices import discrepancy
from factorscope.core.linalg import to_correlation
from factorscope.core.sem.information import null_space, trace_products
from factorscope.core.sem.ml import NormalData, fit_ml
from factorscope.core.sem.ram import Implied
from factorscope.execution.threads import one_blas_thread
from factorscope.models.numbering import parameter_numbers, structure_of

_EXACT = 1e-7  # A discrepancy below this is a perfect fit.


@one_blas_thread()
def nested_test(restricted: Cfa, general: Cfa) -> dict[str, str | float]:
    """Return the models' relation and any difference test; nothing if they are not nested."""
    if restricted.groups:
        general = _in_order_of(restricted, general)
        reproductions = reproduce_groups(general, restricted, _EXACT)
        if not reproductions:
            return {}
        boundary = any(map(_has_singular_factors, reproductions))
    else:
        reproduction = _reproduce(general, restricted)
        if reproduction is None or not _allows_thresholds(general, restricted):
            return {}
        boundary = _is_at_boundary(reproduction)
    df = restricted.fit["df"] - general.fit["df"]
    if not df:
        return {"relation": "equivalent"}
    chisq = np.nan
    if restricted.converged and general.converged:
        chisq = restricted.fitted.difference(_in_order_of(restricted, general).fitted)
    sound = restricted.admissible and general.admissible and chisq > -1e-4
    p = float(chdtrc(df, max(chisq, 0))) if sound else np.nan
    return {"relation": "nested", "chisq": chisq, "df": df, "p": p, "boundary": boundary}


def _reproduce(general: Cfa, restricted: Cfa) -> Implied | None:
    """Fit one model exactly to the other's implied moments, if it can (Bentler and Satorra 2010).

    An exact fit is one by any estimator, so ML serves for ordinal items' latent responses too.
    """
    order = restricted.sample.items.get_indexer(general.sample.items)
    sigma = restricted.implied.sigma[np.ix_(order, order)]
    mean = restricted.fitted.groups[0].means[order]
    if not np.isfinite(sigma).all() or np.linalg.eigvalsh(to_correlation(sigma))[0] <= 0:
        return None
    model = general.model
    if model.rows("~1"):
        model = model.with_intercepts()
    model = replace(model, parameters=tuple(p for p in model.parameters if p.op != "|"))
    value, numbers = _values(general), parameter_numbers(model)
    own_estimates = np.empty(numbers.max() + 1)
    own_estimates[numbers[numbers >= 0]] = [
        value[p.cell] for p in model.parameters if p.fixed is None
    ]
    target = NormalData.of_moments(restricted.n_obs, mean, sigma)
    sds = np.sqrt(sigma.diagonal())
    units = np.outer(sds, sds)
    for start in (own_estimates, None):
        fit = fit_ml(structure_of(model), [target], "ml", start).groups[0]
        of_means = (((fit.means[: len(mean)] - mean) / sds) ** 2).sum()
        if discrepancy(sigma / units, fit.implied.sigma / units) + of_means < _EXACT:
            return fit.implied
    return None


def _allows_thresholds(general: Cfa, restricted: Cfa) -> bool:
    """Say whether the restricted fit's thresholds meet what the general model asks of them."""
    value = _values(restricted)
    shared: dict[str, float] = {}
    for p in general.model.rows("|"):
        wanted = shared.setdefault(p.label, value[p.cell]) if p.label else p.fixed
        if wanted is not None and not np.isclose(value[p.cell], wanted):
            return False
    return True


def _values(fit: Cfa) -> dict[tuple[str, ...], float]:
    cells = [p.cell for p in fit.completed.parameters]
    return dict(zip(cells, estimates(fit.completed, fit.fitted), strict=True))


def _in_order_of(first: Cfa, second: Cfa) -> Cfa:
    """Return the second fit with the first one's order of items, for a test of their Jacobians."""
    if first.model.observed == second.model.observed:
        return second
    model = replace(second.model, items=first.model.items, covariates=first.model.covariates)
    return fit_cfa(replace(second.spec, model=model), first.data)


def _has_singular_factors(implied: Implied) -> bool:
    p = len(implied.sigma)
    factors = implied.c[p:, p:]
    if not factors.size:
        return False
    return bool(
        factors.diagonal().min() <= 0 or np.linalg.eigvalsh(to_correlation(factors))[0] < 1e-3
    )


def _is_at_boundary(implied: Implied) -> bool:
    """Say whether the factors' covariance matrix or the information is singular there."""
    if _has_singular_factors(implied):
        return True
    free = implied.cells.free
    information = trace_products(*implied.directions(free), np.linalg.inv(implied.sigma))
    return null_space(free.constrained(information), 1e-6).size > 0
