"""Data from a known factor model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from factorscope.core.exploratory.matching import congruence, pair_off
from factorscope.core.linalg import Array
from factorscope.data.dataset import Dataset, TableLike
from factorscope.errors import DataError, check_choice, check_share, check_whole, listing
from factorscope.text import call

_MAX_CELLS = 200_000_000


@dataclass(frozen=True, eq=False)
class Truth:
    """The population behind simulated data. Items have unit variance before categorising."""

    loadings: pd.DataFrame
    phi: pd.DataFrame
    residual_covariance: pd.DataFrame
    scores: pd.DataFrame

    @property
    def matrix(self) -> pd.DataFrame:
        """The population correlations."""
        return self.loadings @ self.phi @ self.loadings.T + self.residual_covariance


def simulate(
    n_obs: int = 500,
    *,
    n_factors: int = 3,
    items_per_factor: int = 6,
    loading: float = 0.7,
    cross_loading: float = 0.0,
    loadings: TableLike | None = None,
    phi: ArrayLike = 0.0,
    second_order: float | Sequence[float] | None = None,
    general: float | Sequence[float] | None = None,
    residual_pairs: Mapping[tuple[str, str], float] | None = None,
    categories: int | None = None,
    missing: float = 0.0,
    mechanism: str = "mcar",
    seed: int = 0,
) -> Dataset:
    """Draw normal data from a factor model, and keep the model as `.truth`.

    Parameters
    ----------
    n_factors, items_per_factor, loading, cross_loading
        The pattern, with items y1, y2, ... Each factor's last two items also load on the next
        factor, by plus and minus `cross_loading`.
    loadings
        Items by factors, in place of the pattern.
    phi
        The factor correlations: one number or a matrix.
    second_order
        The factors' loadings on a second-order factor, in place of `phi`.
    general
        The items' loadings on a further, uncorrelated factor: a bifactor structure.
    residual_pairs
        Residual covariances by pair of item names.
    categories
        Cut each item into this many answers, at even steps from -2.25 to 2.25 SDs.
    missing, mechanism
        The share of empty cells. Under "mar" the first item is complete, and the higher it is,
        the more of the others are missing.

    Returns
    -------
    Dataset
        The drawn `responses`, with the model in `truth`.

    Examples
    --------
    >>> import factorscope as fs
    >>> data = fs.simulate(1000, phi=0.3, categories=5)
    >>> bool(fs.efa(data, 3).recovery["congruence"].min() > 0.99)
    True
    """
    origin = call("fs.simulate", **locals()) if loadings is None and np.ndim(phi) == 0 else None
    check_share("missing", missing)
    check_choice("mechanism", mechanism, ("mcar", "mar"))
    pattern = (
        _pattern(n_factors, items_per_factor, loading, cross_loading)
        if loadings is None
        else loadings
    )
    table, correlations = _structure(pd.DataFrame(pattern), phi, second_order, general)
    values, (p, k) = table.to_numpy(), table.shape
    residual = _residuals(
        table.index, np.vecdot(values @ correlations, values), residual_pairs or {}
    )
    n = check_whole("n_obs", n_obs, 3, _MAX_CELLS // p)
    # Separate streams, so that changing one setting leaves the rest of the sample as it was.
    common, unique, gaps = np.random.default_rng(check_whole("seed", seed, 0)).spawn(3)
    scores = common.standard_normal((n, k)) @ _root(correlations, "phi").T
    y: Array = unique.standard_normal((n, p))
    y = (
        y @ _root(residual, "residual_pairs").T
        if residual_pairs
        else y * np.sqrt(residual.diagonal())
    )
    y += scores @ values.T
    chance = missing
    if mechanism == "mar":
        rate = ndtr(np.sqrt(2) * ndtri(min(missing * p / (p - 1), 1)) + y[:, :1])
        chance = rate * (np.arange(p) > 0)
    if categories is not None:
        steps = check_whole("categories", categories, 2, 11)
        y = np.digitize(y, np.linspace(-2.25, 2.25, steps + 1)[1:-1]) + 1.0
    if missing:
        y[gaps.random((n, p)) < chance] = np.nan
    factors = table.columns
    truth = Truth(
        table,
        pd.DataFrame(correlations, factors, factors),
        pd.DataFrame(residual, table.index, table.index),
        pd.DataFrame(scores, columns=factors),
    )
    responses = pd.DataFrame(y, columns=table.index, copy=False)
    return Dataset(responses, name="simulated", missing_codes=(), truth=truth, origin=origin)


def _pattern(n_factors: int, size: int, loading: float, cross: float) -> Array:
    k, size = (
        check_whole("n_factors", n_factors, 1, 100),
        check_whole("items_per_factor", size, 2, 100),
    )
    pattern = np.eye(k).repeat(size, axis=0) * loading
    for j in range(k if k > 1 else 0):
        pattern[(j + 1) * size - 2 : (j + 1) * size, (j + 1) % k] = cross, -cross
    return pattern


def _structure(
    table: pd.DataFrame, phi: ArrayLike, second_order: ArrayLike | None, general: ArrayLike | None
) -> tuple[pd.DataFrame, Array]:
    p, k = table.shape
    rows, columns = (
        [f"{prefix}{i + 1}" for i in axis] if isinstance(axis, pd.RangeIndex) else axis.map(str)
        for axis, prefix in zip(table.axes, "yF", strict=True)
    )
    table = pd.DataFrame(_numbers("loadings", table, (p, k)), rows, columns)
    correlations = _numbers("phi", phi, (k, k))
    if second_order is not None:
        if correlations.any():
            raise DataError(
                "Give phi or second_order, not both: each sets the factor correlations."
            )
        correlations = np.outer(*[_numbers("second_order", second_order, (k,))] * 2)
    np.fill_diagonal(correlations, 1)
    if general is not None:
        table.insert(0, "general", _numbers("general", general, (p,)))
        correlations = np.pad(correlations, (1, 0))
        correlations[0, 0] = 1
    return table, correlations


def _numbers(name: str, given: ArrayLike, shape: tuple[int, ...]) -> Array:
    try:
        if np.ndim(given) not in (0, len(shape)):
            raise ValueError
        return np.broadcast_to(np.asarray_chkfinite(given, dtype=float), shape).copy()
    except (TypeError, ValueError):
        raise DataError(f"{name} must be one finite number or have the shape {shape}.") from None


def _residuals(
    items: pd.Index, communalities: Array, pairs: Mapping[tuple[str, str], float]
) -> Array:
    if (communalities >= 1).any():
        raise DataError(
            "The factors would explain all of the variance of"
            f" {listing(items[communalities >= 1])}, or more. Lower the loadings or the factor"
            " correlations."
        )
    residual = np.diag(1 - communalities)
    for pair, value in pairs.items():
        i, j = items.get_indexer(pair)
        if min(i, j) < 0 or i == j:
            raise DataError(f"residual_pairs: {pair!r} must name two of {listing(items)}.")
        residual[i, j] = residual[j, i] = value
    return residual


def _root(matrix: Array, name: str) -> Array:
    if not np.allclose(matrix, matrix.T) or np.linalg.eigvalsh(matrix)[0] < 1e-10:
        raise DataError(
            f"No population has this {name}: it is not positive definite. Use smaller values."
        )
    return np.linalg.cholesky(matrix)


def aligned_truth(truth: Truth, loadings: pd.DataFrame) -> tuple[pd.DataFrame, pd.Index]:
    """Order and sign the true loadings like a fit's. Also returns the fit's matching factors."""
    true = truth.loadings.loc[loadings.index]
    similarity = congruence(loadings.to_numpy(), true.to_numpy())
    found, matched, sign = pair_off(similarity)
    ordered = true.iloc[:, matched] * sign + 0.0
    return ordered.join(true.drop(columns=ordered.columns)), loadings.columns[found]


def recovery(source: object, loadings: pd.DataFrame) -> pd.DataFrame | None:
    """Per true factor: what it was `found` as, congruence and RMSE. None for real data."""
    if not isinstance(source, Dataset) or source.truth is None:
        return None
    true, found = aligned_truth(source.truth, loadings)
    a, b = loadings[found].to_numpy(), true.iloc[:, : len(found)].to_numpy()
    errors = {
        "congruence": congruence(a, b).diagonal(),
        "rmse": np.sqrt(((a - b) ** 2).mean(axis=0)),
    }
    return pd.DataFrame({"found": found, **errors}, true.columns[: len(found)]).reindex(
        true.columns
    )
