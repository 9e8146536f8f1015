"""A correlation matrix and its sample size."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

from factorscope.characters import printable
from factorscope.core.linalg import Array
from factorscope.data.copies import Copied
from factorscope.data.dataset import TableLike, numeric_frame
from factorscope.errors import DataError, check_whole, listing, plural


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Correlations:
    """A correlation matrix to analyse in place of responses.

    Parameters
    ----------
    matrix
        A square DataFrame or array. One triangle may be left as NaN.
    n_obs
        The number of cases behind it, if known.
    labels
        Item wording by item name.
    cor
        The kind of correlation, if known.
    sds
        The items' standard deviations, by name, with which `cfa` fits the covariances.
    """

    matrix: Copied[pd.DataFrame] = Copied()
    n_obs: int | None = None
    labels: Copied[dict[str, str]] = Copied()
    cor: str | None = None
    sds: Copied[dict[str, float] | None] = Copied()
    notes: tuple[str, ...] = ()
    name: str = "correlations"

    def __init__(
        self,
        matrix: TableLike,
        n_obs: int | None = None,
        *,
        labels: Mapping[str, str] | None = None,
        cor: str | None = None,
        sds: Mapping[str, float] | None = None,
        notes: Iterable[str] = (),
        name: str = "correlations",
    ) -> None:
        frame = _rows_in_column_order(numeric_frame(matrix))
        items = frame.columns
        wording = {} if labels is None else labels
        vars(self).update(
            matrix=pd.DataFrame(_checked(frame.to_numpy(), items), index=items, columns=items),
            n_obs=None if n_obs is None else check_whole("n_obs", n_obs, 3),
            labels={item: printable(str(wording.get(item, item))) for item in items.tolist()},
            cor=cor,
            sds=None if sds is None else {item: float(sds[item]) for item in items.tolist()},
            notes=tuple(notes),
            name=printable(str(name)),
        )

    def _heading(self) -> list[str]:
        size = "N not given" if self.n_obs is None else f"N = {self.n_obs:,}"
        kind = f"{self.cor.capitalize()} correlations" if self.cor else "Correlations"
        return [f"{kind} of {plural(len(self.matrix), 'item')}, {size}", *self.notes]

    def __repr__(self) -> str:
        return "\n".join([*self._heading(), repr(self.matrix.round(2))])

    def _repr_html_(self) -> str:
        table = self.matrix.round(2).to_html(max_rows=12, max_cols=12, border=0)
        return f"<p>{'<br>'.join(map(escape, self._heading()))}</p>{table}"


def is_matrix(frame: pd.DataFrame) -> bool:
    """Tell a correlation or covariance matrix, even a mistyped one, from responses."""
    if frame.shape[0] != frame.shape[1] or frame.empty:
        return False
    if set(map(str, frame.index)) == set(frame.columns) and frame.index.dtype.kind not in "iu":
        return True
    values = frame.to_numpy()
    unit = np.allclose(values.diagonal(), 1) and not (np.abs(values) > 1 + 1e-6).any()
    return unit or (len(values) > 2 and not (np.abs(values - values.T) > 1e-8).any())


def _rows_in_column_order(frame: pd.DataFrame) -> pd.DataFrame:
    if frame.shape[0] != frame.shape[1]:
        raise DataError(
            f"A correlation matrix must be square; got {frame.shape[0]} rows and "
            f"{frame.shape[1]} columns. For responses, pass the table itself."
        )
    rows = [str(name) for name in frame.index.tolist()]
    if rows != frame.columns.tolist() and set(rows) == set(frame.columns):
        return frame.set_axis(rows).loc[frame.columns]
    return frame


def _checked(values: Array, items: pd.Index) -> Array:
    def refuse(where: Array, problem: str) -> None:
        if where.any():
            pairs = (f"{items[i]} with {items[j]}" for i, j in np.argwhere(np.triu(where)))
            raise DataError(problem.format(listing(pairs, 3)))

    off = ~(np.abs(values.diagonal() - 1) < 1e-6)
    if off.any():
        raise DataError(
            f"This is a square matrix, but its diagonal is not 1 for {listing(items[off], 3)}. "
            "Scale covariances to correlations, and replace reliabilities by 1."
        )
    values = np.where(np.isnan(values), values.T, values)
    refuse(np.isnan(values), "The matrix has no correlation for {}. Fill it in or drop an item.")
    refuse(np.abs(values - values.T) > 1e-6, "The two triangles disagree for {}. Correct one.")
    refuse(np.abs(values) > 1 + 1e-6, "The correlation of {} is outside -1 to 1. Correct it.")
    return (values + values.T) / 2
