"""Factor scores from a confirmatory fit."""

import numpy as np
import pandas as pd

from factorscope.analyses.cfa_data import ModelData
from factorscope.analyses.covariates import all_columns
from factorscope.analyses.preparation import refuse_stray_codes
from factorscope.analyses.scoring import new_responses, standardise
from factorscope.core.linalg import Array, to_correlation
from factorscope.core.missing import impute
from factorscope.core.sem.ordinal import OrdinalData
from factorscope.core.sem.ordinal_scores import ordinal_scores
from factorscope.core.sem.structure import GroupEstimate
from factorscope.data.dataset import Dataset
from factorscope.data.declared_codes import is_code
from factorscope.data.source import DataLike, Source
from factorscope.execution.threads import all_cores


@all_cores()
def factor_scores(data: ModelData, estimate: GroupEstimate, values: Array) -> tuple[Array, Array]:
    """Return the (rows, factors) scores of these answers, and each factor's determinacy."""
    if isinstance(data.statistics, OrdinalData):
        return ordinal_scores(values, data.statistics, estimate)
    implied, p = estimate.implied, values.shape[1]
    units = np.outer(implied.sds[:p], implied.sds[:p])
    precision = np.linalg.inv(to_correlation(implied.sigma)) / units
    weights = precision @ implied.c[:p, p:]
    scores = estimate.means[p:] + impute(values, estimate.means[:p], precision) @ weights
    with np.errstate(invalid="ignore"):
        return scores, np.sqrt(np.vecdot(weights.T, implied.c[p:, :p])) / implied.sds[p:]


def rows_to_score(
    fitted_to: Source, data: ModelData, estimate: GroupEstimate, new: DataLike
) -> pd.DataFrame:
    """Return new people's items and covariates, coded as those of the fit were."""
    sample = data.sample
    if not isinstance(fitted_to, Dataset):  # A matrix has no means, so the new rows supply theirs.
        return standardise(sample, new) * np.sqrt(estimate.covariance.diagonal())
    table = all_columns(new) if isinstance(new, Dataset) else new
    if isinstance(table, pd.DataFrame):
        table = data.coding.applied(table.rename(columns=str))
    rows = new_responses(table, sample.items)
    if fitted_to.missing_codes:  # New rows may use the codes of the fitted ones.
        items = rows[[name for name in rows.columns if name in fitted_to.labels]]
        coded = is_code(items, fitted_to.missing_codes, fitted_to.real_answers or ())
        rows[items.columns] = items.mask(coded)
    if getattr(new, "missing_codes", None) is None:
        refuse_stray_codes(rows.to_numpy(), sample.items.tolist())
    return rows
