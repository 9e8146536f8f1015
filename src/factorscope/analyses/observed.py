"""From a sample to its normal likelihood."""

import numpy as np

from factorscope.analyses.sample import Cases, Sample
from factorscope.core.correlation.fiml import Fiml
from factorscope.core.sem.normal_data import NormalData, has_maximum
from factorscope.data.correlations import Correlations

_ROWS_PER_ITEM = 2.5


def observe(sample: Sample, n: int) -> NormalData:
    """Reduce a sample of n rows with Pearson correlations to its likelihood."""
    if sample.rows is not None and not sample.rows.is_complete:
        return observe_incomplete(sample.rows)
    mean, sds = np.zeros(len(sample.items)), np.ones(len(sample.items))
    if sample.rows is not None:
        mean, sds = sample.rows.moments
    elif isinstance(sample.source, Correlations) and sample.source.sds:
        sds = np.array(list(sample.source.sds.values()))
    covariance = sample.matrix * np.outer(sds, sds) * (n - 1) / n
    values = None if sample.rows is None else sample.rows.values
    return NormalData.of_moments(n, mean, covariance, values)


def observe_incomplete(rows: Cases, allow_ridge: bool = False) -> NormalData:
    """Fit the saturated model by EM; with `allow_ridge`, under a prior if it has no maximum."""
    fiml = rows.estimator if isinstance(rows.estimator, Fiml) else Fiml(rows.values)
    if allow_ridge and not _has_maximum(rows, fiml):
        return NormalData.under_ridge(rows.values, fiml)
    return NormalData.of_incomplete(rows.values, fiml)


def _has_maximum(rows: Cases, fiml: Fiml) -> bool:
    # More complete rows than items ensure a maximum. With fewer, EM finds a local one only if the
    # pairs are well observed, and is very slow to fail.
    p = rows.values.shape[1]
    if fiml.holes.complete.sum() <= p and rows.pair_counts.mean() <= _ROWS_PER_ITEM * p:
        return False
    return has_maximum(fiml)
