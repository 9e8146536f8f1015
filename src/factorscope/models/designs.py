"""Q matrices: 1 is a free loading, 0 is fixed at zero, and -1 is left to the data."""

from collections.abc import Collection, Iterable, Mapping
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from factorscope.data.anchors import anchor_mask
from factorscope.data.dataset import TableLike
from factorscope.data.source import Source
from factorscope.errors import DataError, check_choice, check_whole, listing, suggestion

QLike: TypeAlias = TableLike

CODES = (1, 0, -1)
DESIGNS = ("anchor-only", "anchor-zero")


def as_design(
    q: QLike, items: list[str] | None, name: str = "q", codes: Collection[int] = CODES
) -> pd.DataFrame:
    """Return a table of codes with its rows in the order of `items`, by name if it has names."""
    if not isinstance(q, pd.DataFrame) and np.ndim(np.asarray(q, dtype=object)) != 2:
        raise DataError(f"{name} must be a table with one row per item; got {type(q).__name__}.")
    table = pd.DataFrame(q)
    if not table.size:
        raise DataError(f"{name} is empty; its shape is {table.shape}.")
    rows, columns = ([str(label) for label in axis.tolist()] for axis in table.axes)
    if isinstance(table.columns, pd.RangeIndex):
        columns = [f"F{j + 1}" for j in range(len(columns))]
    for labels in map(pd.Index, (rows, columns)):
        if labels.has_duplicates:
            raise DataError(f"{name} repeats the name {listing(labels[labels.duplicated()])}.")
    values = table.to_numpy()
    if table.index.dtype.kind in "iu" and set(rows) != set(items or ()):
        if items is not None and len(rows) != len(items):
            raise DataError(f"{name} has the wrong shape: {len(rows)} rows for {len(items)} items.")
        rows = items or [f"V{i + 1}" for i in range(len(rows))]
    elif items is not None and rows != items:
        if unknown := [row for row in rows if row not in items]:
            raise DataError(
                f"{name} has a row for {unknown[0]!r}, which is not an"
                f" item.{suggestion(unknown[0], items)}"
            )
        if absent := [item for item in items if item not in rows]:
            raise DataError(f"{name} has the wrong shape: no row for {listing(absent)}.")
        values, rows = values[[rows.index(item) for item in items]], items
    if (wrong := np.argwhere(~np.isin(values, list(codes)))).size:
        i, j = wrong[0]
        raise DataError(
            f"{name} has the unknown code {values.tolist()[i][j]!r} at {rows[i]}, {columns[j]}. "
            f"The codes are {listing(codes)}."
        )
    return pd.DataFrame(values.astype(int), pd.Index(rows, name="item"), columns)


def checked_q(q: QLike, items: list[str], codes: Collection[int] = CODES) -> pd.DataFrame:
    """Return a Q matrix that can be fitted to these items."""
    table = as_design(q, items, codes=codes)
    if len(empty := table.columns[~table.to_numpy().any(axis=0)]):
        raise DataError(
            f"The column {listing(empty)} of q is all zero. Give it an item or remove it."
        )
    return table


def checked_qe(qe: QLike, items: list[str] | None) -> pd.DataFrame:
    """Return a symmetric table of codes for residual pairs. Its diagonal is ignored."""
    table = as_design(qe, items, "qe")
    if table.shape[0] != table.shape[1]:
        raise DataError(f"qe has the wrong shape: it must be square, not {table.shape}.")
    names = table.index.tolist()
    labelled = isinstance(qe, pd.DataFrame) and qe.columns.dtype.kind not in "iu"
    by_column = table.T if labelled else table.to_numpy().T
    values = as_design(by_column, names, "qe").to_numpy().T
    if (uneven := np.argwhere(values != values.T)).size:
        a, b = (names[i] for i in uneven[0])
        raise DataError(f"qe is asymmetric: {a} with {b} differs from {b} with {a}.")
    return pd.DataFrame(values, table.index, names)


def q_from_anchors(
    items: QLike,
    anchors: Mapping[str, Iterable[str]],
    *,
    design: Literal["anchor-only", "anchor-zero"] = "anchor-only",
) -> pd.DataFrame:
    """Build a Q matrix from the items that are known to mark each factor.

    Parameters
    ----------
    items
        The item names, or the data that have them.
    anchors
        Item names by factor name. A factor may have none.
    design
        "anchor-only" leaves an anchor's other loadings to the data; "anchor-zero" fixes them at 0.

    Returns
    -------
    pandas.DataFrame
        Items by factors: 1 is estimated, 0 is fixed at zero and -1 is left to the data.
    """
    check_choice("design", design, DESIGNS)
    names = list(map(str, items.labels if isinstance(items, Source) else items))
    chosen = anchor_mask(names, anchors)
    fixed = chosen.any(axis=1, keepdims=True) & (design == "anchor-zero")
    codes = np.where(chosen, 1, np.where(fixed, 0, -1))
    return pd.DataFrame(codes, pd.Index(names, name="item"), list(anchors))


def q_from_scores(s: QLike, anchor: float = 0.8, exclude: float = 0.2) -> pd.DataFrame:
    """Turn graded membership into codes: 1 from `anchor` on, 0 below `exclude`, otherwise -1.

    `s` is items by factors, such as ratings or `Embeddings.similarity`. A missing score gives -1.

    Returns
    -------
    pandas.DataFrame
        Items by factors: 1 is estimated, 0 is fixed at zero and -1 is left to the data.
    """
    if not exclude <= anchor:
        raise DataError(f"exclude ({exclude}) must not be above anchor ({anchor}).")
    try:
        scores = pd.DataFrame(s).astype(float)
    except (TypeError, ValueError) as error:
        raise DataError(f"The scores must be a table of numbers: {error}.") from None
    codes = np.where(scores >= anchor, 1, np.where(scores < exclude, 0, -1))
    named = isinstance(scores.columns, pd.RangeIndex) and [f"F{j + 1}" for j in scores.columns]
    return pd.DataFrame(codes, scores.index, named or scores.columns)


def q_from_loadings(
    loadings: pd.DataFrame,
    *,
    design: Literal["anchor-zero", "anchor-only", "simple"] = "anchor-zero",
    n_anchors: int = 2,
) -> pd.DataFrame:
    """Propose a Q matrix whose anchors are each factor's purest items.

    With `design="simple"`, every item is free on its main factor and 0 elsewhere, for `cfa`.

    Returns
    -------
    pandas.DataFrame
        Items by factors: 1 is estimated, 0 is fixed at zero and -1 is left to the data.
    """
    check_choice("design", design, (*DESIGNS, "simple"))
    values = loadings.to_numpy()
    size = np.abs(values)
    is_main = size.argmax(axis=1)[:, None] == np.arange(values.shape[1])
    if design == "simple":
        return pd.DataFrame(is_main.astype(int), loadings.index, loadings.columns)
    purity = size - np.sqrt((size**2).sum(axis=1, keepdims=True) - size**2) / 2
    anchors = {}
    for j, factor in enumerate(loadings.columns):
        best = np.lexsort((-purity[:, j], ~is_main[:, j]))
        # A factor points the way of its anchors, so they must agree.
        agreeing = [i for i in best[1:] if is_main[i, j] and values[i, j] * values[best[0], j] > 0]
        anchors[factor] = loadings.index[
            [best[0], *agreeing][: check_whole("n_anchors", n_anchors, 1)]
        ]
    return q_from_anchors(loadings.index, anchors, design=design)
