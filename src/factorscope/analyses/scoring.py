"""Score weights, and scores for new rows."""

import numpy as np
import pandas as pd

from factorscope.analyses.preparation import refuse_constants, refuse_stray_codes
from factorscope.analyses.sample import Sample
from factorscope.core.correlation.pearson import Pearson
from factorscope.core.correlation.polychoric import attenuation
from factorscope.core.exploratory.factoring import Factoring, regression_weights
from factorscope.core.linalg import Array, matrix_power, ridged_inverse, smooth
from factorscope.core.missing import impute
from factorscope.data.correlations import Correlations, is_matrix
from factorscope.data.dataset import Dataset, as_frame, numeric_frame
from factorscope.data.declared_codes import is_code
from factorscope.data.embeddings import Embeddings
from factorscope.data.source import DataLike
from factorscope.errors import DataError, listing
from factorscope.execution.threads import all_cores


def needs_calibration(sample: Sample) -> bool:
    """Say whether the fitted matrix describes ranks or latent responses, not the answers scored."""
    return sample.cor != "pearson" and sample.rows is not None


class Calibration:
    """Weights for the answers, after a fit to the correlations of ranks or latent responses."""

    def __init__(self, sample: Sample, factoring: Factoring) -> None:
        rows = sample.need_rows("Scoring")
        self._values = rows.values
        self._is_latent = sample.cor == "polychoric" and factoring.method != "pca"
        z = _filled(sample, rows.values, *rows.moments)
        self._has_score = ~np.isnan(z[:, 0])
        self._z = np.nan_to_num(z, copy=False)

    def weights(
        self, loadings: Array, weights: Array, phi: Array, cases: Array, sds: Array | float = 1.0
    ) -> Array:
        """Return weights whose scores have covariance `phi` over the rows counted in `cases`.

        The arguments may be stacks of resamples. `sds` are a resample's (items, 1) standard
        deviations, in units of the sample's.
        """
        if self._is_latent:
            # An answer loads less than its latent response does, and a rare one much less.
            shrink = np.stack([attenuation(item, cases) for item in self._values.T], axis=-1)
            weights = regression_weights(loadings * shrink[..., None], phi)
        weights = weights / sds
        counts = (cases * self._has_score)[..., None]
        n = np.maximum(counts.sum(axis=-2, keepdims=True), 2)
        scores = self._z @ weights
        scores -= counts.mT @ scores / n
        covariance = scores.mT @ (counts * scores) / (n - 1)
        # On uncorrelated axes, symmetric whitening is the smallest change that gives phi.
        to_axes, from_axes = matrix_power(phi, -0.5), matrix_power(phi, 0.5)
        whitening = matrix_power(to_axes @ covariance @ to_axes, -0.5)
        return weights @ (to_axes @ whitening @ from_axes)


@all_cores()
def score_weights(
    sample: Sample, factoring: Factoring, fits: list[tuple[Array, Array, Array]]
) -> Array:
    """Return weights for standardised answers from each (loadings, weights, phi), side by side."""
    if not needs_calibration(sample):
        return np.hstack([weights for _, weights, _ in fits])
    calibration, everyone = Calibration(sample, factoring), np.ones(sample.n_obs or 0)
    return np.hstack([calibration.weights(*fit, everyone) for fit in fits])


def scores(sample: Sample, data: DataLike, weights: Array, factors: list[str]) -> pd.DataFrame:
    """Apply score weights to rows, keeping their index."""
    z = standardise(sample, data)
    return pd.DataFrame(z.to_numpy() @ weights, z.index, factors, copy=False)


def new_responses(data: DataLike, items: pd.Index) -> pd.DataFrame:
    """Return these items' answers from rows that are to be scored."""
    if isinstance(data, Correlations | Embeddings):
        raise DataError("Scores need responses, not a correlation matrix or embeddings.")
    frame = data.responses if isinstance(data, Dataset) else as_frame(data)
    if not isinstance(data, Dataset | pd.DataFrame) and frame.shape[1] == len(items):
        frame = frame.set_axis(items, axis=1)
    frame = frame.set_axis(frame.columns.map(str), axis=1)
    absent = items.difference(frame.columns, sort=False)
    if len(absent):
        raise DataError(f"The data to score lack these items: {listing(absent)}.")
    if not (isinstance(data, Dataset) and frame.columns.equals(items)):
        frame = numeric_frame(frame[items])
    if is_matrix(frame):
        raise DataError("Scores need responses, and this table is a correlation matrix.")
    return frame


@all_cores()
def standardise(sample: Sample, data: DataLike) -> pd.DataFrame:
    """Put new rows on a sample's scale, matching items by name and filling holes."""
    frame = new_responses(data, sample.items)
    values = frame.to_numpy()
    # New rows may use the training data's codes, and may bring codes of their own.
    source = sample.source
    if isinstance(source, Dataset) and source.missing_codes and data is not source:
        values = np.where(
            is_code(frame, source.missing_codes, source.real_answers or ()), np.nan, values
        )
    if getattr(data, "missing_codes", None) is None:
        refuse_stray_codes(values, sample.items.tolist())
    if sample.rows is None or isinstance(sample.source, Embeddings):
        # No respondents were fitted, so the new rows supply the means.
        refuse_constants(values, sample.items)
        means, sds = frame.mean().to_numpy(), frame.std().to_numpy()
    else:
        means, sds = sample.rows.moments
    z = _filled(sample, values, means, sds)
    return pd.DataFrame(z, index=frame.index, columns=sample.items, copy=False)


def _filled(sample: Sample, values: Array, means: Array, sds: Array) -> Array:
    """Standardise, replacing each hole by its regression on the row's other answers."""
    holes = np.isnan(values).sum(axis=1)
    if holes.any():
        precision = ridged_inverse(_answer_matrix(sample)) / np.outer(sds, sds)
        filled = impute(values, means, precision)
        filled[2 * holes > len(means)] = np.nan  # Such a row says too little.
    else:
        filled = np.subtract(values, means, order="C")
    filled /= sds
    return filled


def _answer_matrix(sample: Sample) -> Array:
    """Return the correlations of the answers as they are coded."""
    if not needs_calibration(sample):
        return sample.matrix
    values = sample.need_rows("Scoring").values
    return smooth(Pearson(values)(np.ones((1, len(values)))))[0][0]
