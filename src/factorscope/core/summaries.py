"""Summaries over replicates, some of which may have failed."""

import numpy as np

from factorscope.core.linalg import Array


def quantiles(values: Array, *shares: float) -> Array:
    """Return quantiles over the last axis, skipping NaN. Faster than numpy's, and silent."""
    ordered = np.sort(values, axis=-1)
    places = (np.isfinite(ordered).sum(axis=-1, keepdims=True) - 1) * np.array(shares)
    low, high = (
        np.take_along_axis(ordered, f(places).astype(int), -1) for f in (np.floor, np.ceil)
    )
    return np.moveaxis(low + (high - low) * (places % 1), -1, 0)


def mean_and_sd(values: Array) -> tuple[Array, Array]:
    """Return the mean and the sample SD over the last axis, skipping NaN."""
    count = np.isfinite(values).sum(axis=-1)
    mean = np.nansum(values, axis=-1) / np.where(count > 0, count, np.nan)
    squares = np.nansum((values - mean[..., None]) ** 2, axis=-1)
    return mean, np.sqrt(squares / np.where(count > 1, count - 1, np.nan))
