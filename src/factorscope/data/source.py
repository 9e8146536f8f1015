"""Decide what kind of data the user passed."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from factorscope.core.linalg import Array
from factorscope.data.correlations import Correlations, is_matrix
from factorscope.data.dataset import Dataset, TableLike
from factorscope.data.embeddings import Embeddings
from factorscope.errors import DataError, listing, suggestion

Source = Dataset | Correlations | Embeddings
DataLike: TypeAlias = Source | TableLike
# A column's name, or one value per row.
GroupLike: TypeAlias = str | pd.Series | Array | Sequence[Hashable]


def as_source(data: DataLike, n_obs: int | None = None) -> Source:
    """Wrap a table as responses or, if it plainly is one, as a correlation matrix."""
    source = data if isinstance(data, Source) else Dataset(data)
    if isinstance(source, Dataset) and is_matrix(source.responses):
        return Correlations(source.responses, n_obs, labels=source.labels, name=source.name)
    if n_obs is None:
        return source
    if not isinstance(source, Correlations):
        raise DataError("n_obs is for a correlation matrix; otherwise the cases are counted.")
    return replace(source, n_obs=n_obs)


def with_groups(data: DataLike, **groups: GroupLike | None) -> tuple[Source, list[str | None]]:
    """Return the data with each grouping variable as a column of `extra`, and the columns' names.

    A spec can then record a group by name, even if it was given as one value per row.
    """
    source = as_source(_set_aside(data, *groups.values()))
    if not isinstance(source, Dataset):  # The analysis says that it needs respondents.
        return source, [None] * len(groups)
    names: list[str | None] = []
    for option, given in groups.items():
        if given is None or isinstance(given, str):
            names.append(given)
            continue
        column = _aligned(option, given, source.responses.index)
        name = str(column.name or ("groups" if option == "by" else option))
        if not (name in source.extra and source.extra[name].equals(column)):
            while name in source.labels or name in source.extra:
                name += "_"
            source = replace(source, extra=source.extra.assign(**{name: column}), origin=None)
        names.append(name)
    return source, names


def group_column(data: Dataset, option: str, name: str) -> pd.Series:
    """Return the column of `extra` that an option names."""
    extra = data.extra
    if name not in extra.columns:
        raise DataError(
            f"{option}={name!r} is not among the non-item columns "
            f"({listing(extra.columns) or 'there are none'}).{suggestion(name, extra.columns)} "
            "Name a column of Dataset.extra, or pass one value per row."
        )
    return extra[name]


def _aligned(
    option: str, given: pd.Series | Array | Sequence[Hashable], rows: pd.Index
) -> pd.Series:
    if isinstance(given, pd.Series) and not given.index.equals(rows):
        if not (given.index.is_unique and rows.isin(given.index).all()):
            raise DataError(f"The index of {option} does not match the rows of the data.")
        given = given.loc[rows]
    if (shape := np.shape(np.asarray(given, dtype=object))) != (len(rows),):
        raise DataError(
            f"{option} needs one value for each of the {len(rows):,} rows; got shape {shape}."
        )
    return pd.Series(given).set_axis(rows)


def _set_aside(data: DataLike, *columns: GroupLike | None) -> DataLike:
    """Move the columns named as groups out of the items; other arguments are passed over."""
    table = data.responses if isinstance(data, Dataset) else data
    if not isinstance(table, pd.DataFrame):
        return data
    names = list({name: 0 for name in columns if isinstance(name, str) and name in table.columns})
    if not names:
        return data
    items = table.drop(columns=names)
    if not isinstance(data, Dataset):
        return Dataset(items, extra=table[names])
    extra = data.extra.assign(**{name: table[name] for name in names})
    return replace(data, responses=items, extra=extra, origin=None)


def only_items(source: Source, items: list[str]) -> Source:
    """Return a source cut down to these items."""
    if items == list(source.labels):
        return source
    if isinstance(source, Dataset):
        return replace(source, responses=source.responses[items], origin=None)
    if isinstance(source, Correlations):
        return replace(source, matrix=source.matrix.loc[items, items])
    return replace(source, vectors=source.vectors.loc[items], origin=None)
