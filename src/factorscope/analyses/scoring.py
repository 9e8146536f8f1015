"""Scores for new rows."""

from typing import Any

import numpy as np
import pandas as pd

from factorscope.analyses.cores import all_cores
from factorscope.analyses.preparation import refuse_constants, refuse_stray_codes
from factorscope.analyses.sample import Sample
from factorscope.core.linalg import Array, ridged_inverse
from factorscope.core.missing import impute
from factorscope.data.correlations import Correlations, is_matrix
from factorscope.data.dataset import Dataset, as_frame, numeric_frame
from factorscope.data.embeddings import Embeddings
from factorscope.errors import DataError, listing


def scores(sample: Sample, data: Any, weights: Array, factors: list[str]) -> pd.DataFrame:
    """Apply score weights to rows, keeping their index."""
    z = standardise(sample, data)
    return pd.DataFrame(z.to_numpy() @ weights, z.index, factors, copy=False)


@all_cores()
def standardise(sample: Sample, data: Any) -> pd.DataFrame:
    """Put new rows on a sample's scale, matching items by name and filling holes."""
    if isinstance(data, Correlations | Embeddings):
        raise DataError("Scores need responses, not a correlation matrix or embeddings.")
    frame = data.responses if isinstance(data, Dataset) else as_frame(data)
    if not isinstance(data, Dataset | pd.DataFrame) and frame.shape[1] == len(sample.items):
        frame = frame.set_axis(sample.items, axis=1)
    frame = frame.set_axis(frame.columns.map(str), axis=1)
    absent = sample.items.difference(frame.columns, sort=False)
    if len(absent):
        raise DataError(f"The data to score lack these items: {listing(absent)}.")
    if not (isinstance(data, Dataset) and frame.columns.equals(sample.items)):
        frame = numeric_frame(frame[sample.items])
    if is_matrix(frame):
        raise DataError("Scores need responses, and this table is a correlation matrix.")
    values = frame.to_numpy()
    # New rows may use the training data's codes, and may bring codes of their own.
    if codes := getattr(sample.source, "missing_codes", None):
        values = (
            values if data is sample.source else np.where(np.isin(values, codes), np.nan, values)
        )
    if getattr(data, "missing_codes", None) is None:
        refuse_stray_codes(values, sample.items.tolist())
    if sample.rows is None or isinstance(sample.source, Embeddings):
        # No respondents were fitted, so the new rows supply the means.
        refuse_constants(values, sample.items)
        means, sds = frame.mean().to_numpy(), frame.std().to_numpy()
    else:
        means, sds = sample.rows.moments
    holes = np.isnan(values).sum(axis=1)
    if holes.any():
        filled = impute(values, means, ridged_inverse(sample.matrix) / np.outer(sds, sds))
        filled[2 * holes > len(means)] = np.nan  # Such a row says too little.
    else:
        filled = np.subtract(values, means, order="C")
    filled /= sds
    return pd.DataFrame(filled, index=frame.index, columns=sample.items, copy=False)
