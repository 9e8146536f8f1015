"""Outcomes as checked numbers on the rows of the data."""

from dataclasses import replace

import numpy as np
import pandas as pd

from factorscope.analyses.covariates import all_columns
from factorscope.core.linalg import Array
from factorscope.core.prediction import cross_correlations
from factorscope.data.codes import stray_codes
from factorscope.data.dataset import Dataset
from factorscope.errors import DataError, listing, plural, suggestion

MIN_ROWS = 10  # With fewer, an outcome may follow an item by chance.


def with_outcomes(data: Dataset, given: pd.DataFrame | pd.Series) -> tuple[Dataset, list[str]]:
    """Return the data with a table's columns in `extra`, matched by id, and their names."""
    if isinstance(given, pd.Series):
        given = given.to_frame("outcome" if given.name is None else given.name)
    table = _aligned(given.rename(columns=str), data)
    extra = data.extra.rename(columns=str)
    if all(name in extra and extra[name].equals(table[name]) for name in table):
        return data, table.columns.tolist()
    for name in table:
        if name in data.labels:
            raise _is_item(name, name)
    extra = pd.concat([extra.drop(columns=table.columns, errors="ignore"), table], axis=1)
    return replace(data, extra=extra, origin=None), table.columns.tolist()


def _aligned(table: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    if table.columns.has_duplicates:
        repeated = listing(table.columns[table.columns.duplicated()].unique())
        raise DataError(f"Each outcome needs a name of its own; repeated: {repeated}.")
    rows, extra = data.responses.index, data.extra.rename(columns=str)
    ids = rows
    if rows.name in table.columns:
        table = table.set_index(rows.name)
    elif table.index.name != rows.name and table.index.name in extra.columns:
        ids = pd.Index(extra[table.index.name])
    elif table.index.name is None and (key := _id_column(table, extra)):
        table, ids = table.set_index(key), pd.Index(extra[key])
    if table.index.equals(ids):
        return table.set_axis(rows)
    only_numbered = table.index.name is None and table.index.equals(pd.RangeIndex(len(table)))
    if only_numbered and (ids.name is not None or not ids.isin(table.index).all()):
        raise DataError(
            f"The table of outcomes has {plural(len(table), 'row')} without ids, so they cannot "
            f"be matched to the {len(ids):,} of the data ({listing(ids, 3)}). Give it the data's "
            "ids as its index."
        )
    table = table[table.index.notna()]
    if table.index.has_duplicates:
        repeated = listing(table.index[table.index.duplicated()].unique(), 5)
        raise DataError(f"The table of outcomes repeats these ids: {repeated}. Keep one row each.")
    if not ids.isin(table.index).any():
        raise DataError(
            f"No id in the table of outcomes ({listing(map(repr, table.index[:3]))}) is among the "
            f"data's ({listing(map(repr, ids[:3]))}). Give it the data's ids as its index."
        )
    return table.reindex(ids).set_axis(rows)


def _id_column(table: pd.DataFrame, extra: pd.DataFrame) -> str | None:
    """Return a column of both tables that tells every person from the others."""
    if table.shape[1] == 1:
        return None
    for name in table.columns.intersection(extra.columns):
        own, given = extra[name], table[name]
        if not own.is_unique or (own.dtype.kind == "f" and (own % 1 != 0).any()):
            continue
        # Numbers that already stand on the right rows may be an outcome, such as income.
        is_in_place = given.index.is_unique and given.reindex(own.index).equals(own)
        if own.dtype.kind == "O" or not is_in_place:
            return str(name)
    return None


def outcome_values(
    data: Dataset, names: tuple[str, ...], items: list[str], rows: Array, fewest: int
) -> tuple[Array, list[str]]:
    """Return (all rows, outcomes) numbers that are NaN outside the mask `rows`, and notes."""
    table, columns, notes = all_columns(data), [], []
    for name in names:
        if name in items:
            raise _is_item(name, name)
        if name not in table:
            others = [column for column in table if column not in items]
            raise DataError(
                f"The outcome {name!r} is not among the other columns "
                f"({listing(others) or 'there are none'}).{suggestion(name, others)} "
                "Name columns of Dataset.extra, or pass a table."
            )
        values, coding = _numbers(table[name].where(rows), name)
        values, blanked = _without_codes(values, name, data)
        _check_varies(values, name, max(fewest, MIN_ROWS))
        columns.append(values)
        notes += coding + blanked
        if lacking := int(np.isnan(values[rows]).sum()):
            notes.append(f"{name} is missing for {lacking:,} of {plural(int(rows.sum()), 'row')}.")
    outcomes = np.column_stack(columns)
    _refuse_copies(outcomes, names, table[items])
    return outcomes, notes


def _numbers(column: pd.Series, name: str) -> tuple[Array, list[str]]:
    if column.dtype.kind in "mMc":
        raise DataError(f"The outcome {name} holds {column.dtype} values. Make it a plain number.")
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=float, na_value=np.nan), []
    text = column.astype(object).map(lambda cell: str(cell).strip() or None, na_action="ignore")
    numbers = pd.to_numeric(text, errors="coerce")
    if numbers.count() == text.count():
        return numbers.to_numpy(dtype=float, na_value=np.nan), []
    answers = sorted(set(text.dropna()))
    is_ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    if is_ordered:
        answers = [str(category).strip() for category in column.cat.categories]
    elif numbers.count():
        raise DataError(
            f"The outcome {name} mixes numbers with text "
            f"({listing(text[numbers.isna()].dropna().unique(), 5)}). Recode the text, or blank it."
        )
    elif len(answers) > 2:
        raise DataError(
            f"The outcome {name} is text with {len(answers):,} values ({listing(answers, 5)}). "
            "An outcome is a number or has two values: number the values in their order, or make "
            "a 0/1 column for each, as pandas.get_dummies does."
        )
    codes = {answer: float(code) for code, answer in enumerate(answers)}
    key = listing((f"{code:.0f} for {answer}" for answer, code in codes.items()), 12)
    return text.map(codes).to_numpy(dtype=float, na_value=np.nan), [f"{name} is coded {key}."]


def _without_codes(values: Array, name: str, data: Dataset) -> tuple[Array, list[str]]:
    """Blank the data's missing codes, unless they lie among this outcome's other values."""
    if np.isinf(values).any():
        raise DataError(f"The outcome {name} holds infinite values. Correct them or blank them.")
    is_code = np.isin(values, data.missing_codes or ())
    others = np.unique(values[~is_code & ~np.isnan(values)])
    if len(others) < 2:  # The 0 of a 0/1 column is no code.
        return values, []
    is_code &= (values < others[0]) | (values > others[-1])
    found = listing(f"{code:g}" for code in np.unique(values[is_code]))
    values = np.where(is_code, np.nan, values)
    if data.missing_codes is None and (stray := stray_codes(values[:, None], [name])):
        raise DataError(str(stray))
    return values, [f"In {name}, {found} is read as a missing code."] if found else []


def _check_varies(values: Array, name: str, fewest: int) -> None:
    known = values[~np.isnan(values)]
    if len(known) < fewest:
        raise DataError(
            f"The outcome {name} is known for {plural(len(known), 'row')} with scores, and needs "
            f"at least {fewest:,}. Leave it out, or use fewer factors."
        )
    if known.min() == known.max():
        raise DataError(
            f"The outcome {name} is constant in the rows used, so nothing can predict it. "
            "Leave it out."
        )


def _refuse_copies(outcomes: Array, names: tuple[str, ...], responses: pd.DataFrame) -> None:
    """Refuse an outcome that ranks people as an item does, or in reverse."""
    r, n = cross_correlations(responses.to_numpy(), outcomes)
    for i, j in np.argwhere((np.abs(r) > 0.5) & (n >= MIN_ROWS)):
        pair = pd.DataFrame({"item": responses.iloc[:, i].to_numpy(), "outcome": outcomes[:, j]})
        rho = np.corrcoef(pair.dropna().rank().to_numpy().T)[0, 1]
        if max(abs(rho), abs(r[i, j])) > 1 - 1e-6:
            raise _is_item(names[j], str(responses.columns[i]))


def _is_item(name: str, item: str) -> DataError:
    what = "also an item" if name == item else f"the item {item} under another name"
    return DataError(
        f"The outcome {name} is {what}, so the scores would predict it from itself. "
        f"Leave it out, or take {item} out of the items."
    )
