"""Covariates as numbers, beside the items."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from factorscope.data.dataset import Dataset
from factorscope.errors import DataError, listing, plural


@dataclass(frozen=True)
class Coding:
    """For each covariate that is text, the answers that stand for 0 and for 1."""

    levels: dict[str, tuple[str, str]] = field(default_factory=dict)

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Coding":
        levels = {}
        for name in table.columns:
            column = table[name].astype(object).dropna()
            if pd.to_numeric(column, errors="coerce").notna().all():
                continue
            values = sorted(set(map(str, column)))
            if len(values) != 2:
                raise DataError(
                    f"The covariate {name} is text with {plural(len(values), 'value')}"
                    f" ({listing(values, 5)}). A covariate is a number or has two values: make a"
                    " 0/1 column for each value but one, as pandas.get_dummies does."
                )
            levels[name] = (values[0], values[1])
        return cls(levels)

    @property
    def notes(self) -> list[str]:
        return [f"{name} is coded 0 for {a} and 1 for {b}." for name, (a, b) in self.levels.items()]

    def applied(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the table with its text covariates as 0 and 1."""
        coded = table.copy()
        for name, (zero, one) in self.levels.items():
            if name in table:
                given = table[name].astype(object).map(str, na_action="ignore")
                if unknown := set(given.dropna()) - {zero, one}:
                    raise DataError(
                        f"{name} was {zero} or {one} in the fit; found {listing(sorted(unknown))}."
                    )
                coded[name] = given.map({zero: 0.0, one: 1.0})
        return coded


def all_columns(data: Dataset) -> pd.DataFrame:
    """Return the responses with the other columns beside them."""
    responses, extra = data.responses, data.extra.rename(columns=str)
    return pd.concat([responses, extra.drop(columns=responses.columns, errors="ignore")], axis=1)


def with_covariates(
    data: Dataset, items: tuple[str, ...], covariates: tuple[str, ...]
) -> tuple[Dataset, Coding, int]:
    """Return the items and covariates, their coding, and how many rows lack a covariate.

    Those rows are blank, since the model says nothing about the covariates' distribution.
    """
    table = all_columns(data)[[*items, *covariates]]
    coding = Coding.of(table[list(covariates)])
    values = coding.applied(table)
    # Declared codes hold for the other columns too, but the 0 of a 0/1 column is no such code.
    outside = [n for n in covariates if n not in data.labels and values[n].nunique() > 2]
    if outside and data.missing_codes:
        codes = data.missing_codes
        values[outside] = Dataset(values[outside], missing_codes=codes).responses
    lacking = values[list(covariates)].isna().any(axis=1).to_numpy()
    values.loc[lacking] = np.nan
    # The declared codes are gone by now, and one of them may be a covariate's 0.
    declared = None if data.missing_codes is None else ()
    joined = replace(data, responses=values, missing_codes=declared, origin=None)
    return joined, coding, int(lacking.sum())
