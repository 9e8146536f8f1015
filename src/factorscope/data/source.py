"""Decide what kind of data the user passed."""

from dataclasses import replace
from typing import Any

import pandas as pd

from factorscope.data.correlations import Correlations, is_matrix
from factorscope.data.dataset import Dataset
from factorscope.data.embeddings import Embeddings
from factorscope.errors import DataError

Source = Dataset | Correlations | Embeddings


def as_source(data: Any, n_obs: int | None = None) -> Source:
    """Wrap a table as responses or, if it plainly is one, as a correlation matrix."""
    source = data if isinstance(data, Source) else Dataset(data)
    if isinstance(source, Dataset) and is_matrix(source.responses):
        return Correlations(source.responses, n_obs, labels=source.labels, name=source.name)
    if n_obs is None:
        return source
    if not isinstance(source, Correlations):
        raise DataError("n_obs is for a correlation matrix; otherwise the cases are counted.")
    return replace(source, n_obs=n_obs)


def set_aside(data: Any, *columns: Any) -> Any:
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
