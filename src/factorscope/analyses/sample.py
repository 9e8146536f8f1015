"""Turn whatever the user passed into checked rows and one correlation matrix."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from factorscope.core.linalg import Array, dependent_columns, smooth
from factorscope.core.missing import impute
from factorscope.core.pearson import Pearson, weighted_products
from factorscope.core.spearman import Spearman
from factorscope.data.codes import stray_codes
from factorscope.data.correlations import Correlations, is_matrix
from factorscope.data.dataset import Dataset, as_frame, numeric_frame
from factorscope.data.source import Source, as_source
from factorscope.errors import (
    DataError,
    FactorscopeWarning,
    check_choice,
    check_whole,
    listing,
    plural,
    suggestion,
    warn_all,
)

Estimator = Callable[[Array], Array]

CORRELATIONS = ("pearson", "spearman")
MISSING = ("pairwise", "listwise")
MIN_ROWS = 3
MAX_ITEMS = 10_000  # Their correlation matrix alone takes 800 MB.


@dataclass(frozen=True, eq=False)
class Rows:
    """The responses that an analysis uses."""

    values: Array
    used: Array  # A mask over the source's rows.
    estimator: Estimator
    pair_counts: Array

    def correlate(self, weights: Array) -> Array:
        """Return one matrix per row of case weights; it holds NaN if it is undefined."""
        matrices = self.estimator(weights)
        defined = np.isfinite(matrices).all(axis=(1, 2))
        matrices[defined] = smooth(matrices[defined])[0]
        return matrices

    @cached_property
    def moments(self) -> tuple[Array, Array]:
        """Means and standard deviations."""
        return np.nanmean(self.values, axis=0), np.nanstd(self.values, axis=0, ddof=1)


@dataclass(frozen=True, eq=False)
class Sample:
    """A source under one choice of correlation and missing-data policy."""

    source: Source
    cor: str
    missing: str
    matrix: Array
    n_obs: int | None
    rows: Rows | None = None
    notes: list[str] = field(default_factory=list)
    cautions: list[Warning] = field(default_factory=list)

    @cached_property
    def items(self) -> pd.Index:
        return pd.Index(list(self.source.labels), name="item")

    @cached_property
    def dependent(self) -> list[str]:
        """The items that make the matrix singular."""
        return self.items[dependent_columns(self.matrix)].tolist()

    def describe(self) -> str:
        """Say what was analysed: the N used, the items and the kind of correlation."""
        size = "N not given" if self.n_obs is None else f"N = {self.n_obs:,}"
        if self.rows is None:
            return f"{size} · {len(self.items):,} items · correlation matrix"
        fewest, most = self.rows.pair_counts.min(), self.rows.pair_counts.max()
        if fewest < len(self.rows.values):
            size += f" ({fewest:,.0f}–{most:,.0f} per pair)"
        return f"{size} · {len(self.items):,} items · {self.cor.capitalize()}, {self.missing}"

    def need_rows(self, verb: str) -> Rows:
        """Return the rows, or explain that `verb` cannot work from a matrix."""
        if self.rows is None:
            raise DataError(
                f"{verb} resamples rows, and a correlation matrix has none. Use the responses."
            )
        return self.rows

    def check_k(self, name: str, k: Any) -> int:
        """Return a number of components that these data can hold."""
        p = len(self.items)
        k = check_whole(name, k, 1, p, f"there are {p:,} items")
        if self.n_obs is not None and k >= self.n_obs:
            raise DataError(
                f"Too few rows: {self.n_obs} rows hold at most {self.n_obs - 1} factors, and "
                f"{name} is {k}. Lower {name} or add rows."
            )
        if self.dependent and k > (rank := np.linalg.matrix_rank(self.matrix, 1e-9, True)):
            raise DataError(
                f"{name} is {k}, but the items span only {plural(int(rank), 'dimension')} because "
                f"{listing(self.dependent)} are linearly dependent. Lower {name} or drop an item."
            )
        return k

    def column(self, name: str, given: Any) -> pd.Series:
        """Return a grouping variable, given by column name or as values, on the rows used."""
        assert isinstance(self.source, Dataset) and self.rows is not None
        extra, index = self.source.extra, self.source.responses.index
        if isinstance(given, str):
            if given not in extra.columns:
                raise DataError(
                    f"{name}={given!r} is not among the non-item columns "
                    f"({listing(extra.columns) or 'there are none'})."
                    f"{suggestion(given, extra.columns)} Name a column of Dataset.extra, or "
                    "pass one value per row."
                )
            given = extra[given]
        elif isinstance(given, pd.Series) and not given.index.equals(index):
            if not (given.index.is_unique and index.isin(given.index).all()):
                raise DataError(f"The index of {name} does not match the rows of the data.")
            given = given.loc[index]
        if np.shape(given) != (len(index),):
            raise DataError(
                f"{name} needs one value for each of the {len(index):,} rows; "
                f"got shape {np.shape(given)}."
            )
        return pd.Series(given).iloc[self.rows.used]

    def standardise(self, data: Any) -> pd.DataFrame:
        """Put new rows on this sample's scale, matching items by name and filling holes."""
        if isinstance(data, Correlations):
            raise DataError("Scores need responses, and a correlation matrix has none.")
        frame = data.responses if isinstance(data, Dataset) else as_frame(data)
        if not isinstance(data, Dataset | pd.DataFrame) and frame.shape[1] == len(self.items):
            frame = frame.set_axis(self.items, axis=1)
        frame = frame.rename(columns=str)
        absent = self.items.difference(frame.columns, sort=False)
        if len(absent):
            raise DataError(f"The data to score lack these items: {listing(absent)}.")
        frame = numeric_frame(frame[self.items])
        if is_matrix(frame):
            raise DataError("Scores need responses, and this table is a correlation matrix.")
        values = frame.to_numpy()
        declared = [d.missing_codes for d in (data, self.source) if isinstance(d, Dataset)]
        if all(codes is None for codes in declared):
            _refuse_stray_codes(values, self.items.tolist())
        else:
            values = np.where(np.isin(values, declared[-1] or ()), np.nan, values)
        if self.rows is None:  # A matrix has no means, so the new rows supply them.
            _check_items(values, self.items)
            means, sds = frame.mean().to_numpy(), frame.std().to_numpy()
        else:
            means, sds = self.rows.moments
        filled = impute((values - means) / sds, self.matrix)
        return pd.DataFrame(filled, index=frame.index, columns=self.items, copy=False)


def prepare(data: Any, cor: str, missing: str, n_obs: int | None = None) -> Sample:
    """Check the data and estimate the correlation matrix that every analysis starts from."""
    check_choice("cor", cor, CORRELATIONS)
    check_choice("missing", missing, MISSING)
    source = as_source(data, n_obs)
    check_whole("The number of items", len(source.labels), 2, MAX_ITEMS)
    rows, notes = None, []
    if isinstance(source, Correlations):
        if cor not in ("pearson", source.cor):
            raise DataError(
                f"cor={cor!r} needs responses; a matrix is analysed as it is. Leave cor out."
            )
        raw, n_obs = source.matrix.to_numpy(), source.n_obs
    else:
        rows = _rows(source, cor, missing)
        n_obs = len(rows.values)
        raw = rows.estimator(np.ones((1, n_obs)))[0]
        if np.isnan(raw).any():
            raise DataError(
                f"No correlation exists for {_pairs(np.isnan(raw), source)}: one item is constant "
                "on the rows that hold both. Drop one item of each pair."
            )
        if dropped := len(rows.used) - n_obs:
            why = "missing answers" if missing == "listwise" else "no answers"
            notes.append(f"Left out {plural(dropped, 'row')} with {why}.")
    smoothed, changed = smooth(raw[None])
    sample = Sample(source, cor, missing, smoothed[0], n_obs, rows, notes)
    if changed[0]:
        sample.cautions.append(
            FactorscopeWarning(
                "The correlation matrix was not positive definite (smallest eigenvalue "
                f"{np.linalg.eigvalsh(raw)[0]:.3g}) and was smoothed; no correlation moved by "
                f"more than {np.abs(smoothed[0] - raw).max():.3g}."
            )
        )
    elif (n_obs is None or n_obs > len(raw)) and sample.dependent:
        sample.cautions.append(
            FactorscopeWarning(
                f"These items are linearly dependent: {listing(sample.dependent)}. A total score "
                "or a copied item distorts the factors; drop it."
            )
        )
    return sample


def _rows(source: Dataset, cor: str, missing: str) -> Rows:
    values, items = source.responses.to_numpy(), source.responses.columns
    holes = np.isnan(values)
    if len(values) >= MIN_ROWS and holes.all(axis=0).any():
        raise DataError(f"Nobody answered {listing(items[holes.all(axis=0)])}. Drop these items.")
    used = ~(holes.any(axis=1) if missing == "listwise" else holes.all(axis=1))
    if used.sum() < MIN_ROWS:
        listwise = missing == "listwise" and not used.all()
        raise DataError(
            f"Too few rows: found {used.sum()} {'complete' if listwise else 'with answers'}, and "
            f"correlations need at least {MIN_ROWS}."
            + (' Use missing="pairwise" to keep incomplete rows.' if listwise else "")
        )
    if not used.all():
        values, holes = values[used], holes[used]
    if source.missing_codes is None:
        _refuse_stray_codes(values, items.tolist())
    _check_items(values, items)
    counts = np.array([len(values)])
    if holes.any():
        together = weighted_products((~holes).astype(np.float32), np.ones((1, len(holes))))[0]
        if (few := together < MIN_ROWS).any():
            how = f"in fewer than {MIN_ROWS} rows" if together.min() else ""
            raise DataError(
                f"These items are {'' if how else 'never '}observed together{how and ' ' + how}: "
                f"{_pairs(few if how else together == 0, source)}. Drop one item of each pair."
            )
        counts = together[np.triu_indices(len(items), 1)]
    return Rows(values, used, Spearman(values) if cor == "spearman" else Pearson(values), counts)


def _check_items(values: Array, items: pd.Index) -> None:
    constant = ~(np.fmin.reduce(values) < np.fmax.reduce(values))
    if constant.any():
        raise DataError(
            f"These items are constant in the rows used: {listing(items[constant])}. An item "
            "that does not vary has no correlations; drop it."
        )


def _refuse_stray_codes(values: Array, items: list[str]) -> None:
    if len(values) and (stray := stray_codes(values, items)):
        raise DataError(str(stray))


def _pairs(mask: Array, source: Source) -> str:
    items = list(source.labels)
    return listing((f"{items[i]} and {items[j]}" for i, j in np.argwhere(np.triu(mask, 1))), 4)


def correlations(data: Any, *, cor: str = "pearson", missing: str = "pairwise") -> Correlations:
    """Return the correlation matrix that the analyses would use.

    Parameters
    ----------
    data
        Responses: a DataFrame, a 2-D array or a `Dataset`.
    cor
        "pearson" or "spearman".
    missing
        "pairwise" uses, for each pair of items, the rows that hold both. "listwise" uses
        complete rows only.
    """
    sample = prepare(data, cor, missing)
    warn_all(sample.cautions)
    return Correlations(
        pd.DataFrame(sample.matrix, columns=sample.items),
        sample.n_obs,
        labels=sample.source.labels,
        cor=sample.source.cor if isinstance(sample.source, Correlations) else cor,
        notes=[*sample.notes, *map(str, sample.cautions)],
        name=sample.source.name,
    )
