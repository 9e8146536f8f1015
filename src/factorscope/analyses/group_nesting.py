"""Fit one model of several groups to the moments that another implies."""

from copy import copy

import numpy as np

from factorscope.analyses.cfa import Cfa
from factorscope.core.linalg import is_definite, to_correlation
from factorscope.core.sem.ml import NormalData, fit_ml
from factorscope.core.sem.ordinal import OrdinalData
from factorscope.core.sem.ram import Implied
from factorscope.core.sem.wls import WlsFit, fit_wls
from factorscope.core.sem.wls_objective import WeightedSquares


def reproduce_groups(general: Cfa, restricted: Cfa, tolerance: float) -> list[Implied]:
    """Return each group's solution if the fit is exact (Bentler and Satorra 2010), or else none."""
    structure, groups = general.fitted.structure, restricted.fitted.groups
    for sigma in (own.implied.sigma for own in groups):
        if not (np.isfinite(sigma).all() and is_definite(to_correlation(sigma))):
            return []
    for start in (general.fitted.theta, None):
        if isinstance(restricted.fitted, WlsFit):
            wls = fit_wls(structure, list(map(_as_implied, restricted.fitted.parts)), start)
            misfit, found = -2 * sum(part.value for part in wls.parts), wls.groups
        else:
            p = len(restricted.model.observed)
            data = [NormalData.of_moments(g.n, g.means[:p], g.implied.sigma) for g in groups]
            ml = fit_ml(structure, data, "ml", start)
            misfit, found = 2 * (sum(own.saturated for own in data) - ml.state.value), ml.groups
        if misfit / restricted.n_obs < tolerance:
            return [own.implied for own in found]
    return []


def _as_implied(part: WeightedSquares) -> OrdinalData:
    """Return a group's data with the fitted thresholds and correlations as the observed ones."""
    data = copy(part.data)
    data.moments, data.matrix = data.moments - part.residuals, part.correlations()
    return data
