"""Tables for a paper, before they take any file format."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any

import pandas as pd

from factorscope.text import decimal

# Heading and decimals by column. APA keeps the leading zero only where a value can exceed 1.
_BOUNDED = {
    "r": "r",
    "phi": "Congruence",
    "lo": "Lower",
    "hi": "Upper",
    "kmo": "KMO",
    "missing": "Missing",
    "r_median": "Median r",
    "r_min": "Lowest r",
    "phi_median": "Median congruence",
    "std": "Standardised",
    "endpoint_r": "End-to-end r",
    "vss1": "VSS-1",
    "vss2": "VSS-2",
    "profile": "Profile",
    "rho": "Median rho",
    "alpha": "α",
    "omega": "ω",
    "omega_h": "ω hierarchical",
    "ecv": "ECV",
    "puc": "PUC",
    "h": "H",
}
_FINE = {
    "p": "p",
    "rmsea": "RMSEA",
    "srmr": "SRMR",
    "cfi": "CFI",
    "tli": "TLI",
    "p_scaled": "p",
    "rmsea_scaled": "Scaled RMSEA",
    "cfi_scaled": "Scaled CFI",
    "map": "MAP",
    "cumulative": "Variance explained",
}
_OPEN = {
    "mean": "M",
    "sd": "SD",
    "skew": "Skew",
    "est": "Estimate",
    "se": "SE",
    "chisq": "χ²",
    "elbo": "ELBO",
    "chisq_scaled": "Scaled χ²",
    "bic": "BIC",
    "delta_aic": "ΔAIC",
    "delta_bic": "ΔBIC",
    "median_rmsr": "Median RMSR",
    "eigenvalue": "Eigenvalue",
    "pa_pc": "Null 95%",
    "fa_eigenvalue": "Factor eigenvalue",
    "pa_fa": "Factor null 95%",
    "cd_rmsr": "Comparison RMSR",
}
_WHOLE = {
    "n": "n",
    "df": "df",
    "k": "Factors",
    "n_ok": "Fits",
    "source": "From",
    "target": "To",
    "label": "Wording",
    "lhs": "From",
    "op": "Relation",
    "rhs": "To",
    "reversed": "Reversed items",
}


@dataclass(frozen=True)
class Column:
    heading: str
    values: list[Any]
    digits: int | None = None  # None for text and counts.
    leading_zero: bool = False
    bold_from: float = inf

    def text(self, value: Any) -> str:
        """Format one of this column's values."""
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, str) or pd.isna(value):
            return value if isinstance(value, str) else ""
        if self.digits is None:
            return f"{value:,.0f}"
        if self.heading == "p" and value < 0.001:
            return "< .001"
        return (
            f"{value:z,.{self.digits}f}" if self.leading_zero else decimal(value, self.digits)
        ).replace("-", "−")

    def is_bold(self, value: Any) -> bool:
        return isinstance(value, float) and abs(value) >= self.bold_from

    @cached_property
    def is_text(self) -> bool:
        return any(isinstance(value, str | bool) for value in self.values)


@dataclass(frozen=True)
class ApaTable:
    title: str
    columns: list[Column]
    note: str = ""

    @property
    def rows(self) -> Iterable[list[tuple[Column, Any]]]:
        return (
            list(zip(self.columns, row, strict=True))
            for row in zip(*(c.values for c in self.columns), strict=True)
        )


def frame_table(title: str, frame: pd.DataFrame, keys: str, note: str = "") -> ApaTable:
    """Return the columns named in `keys` that have values, under their usual headings."""
    flat = frame.reset_index()
    shown = [key for key in keys.split() if key in flat and (flat[key].notna().any() or flat.empty)]
    return ApaTable(title, [_usual_column(key, flat[key].tolist()) for key in shown], note)


def _usual_column(key: str, values: list[Any]) -> Column:
    if key in _FINE:
        return Column(_FINE[key], values, 3)
    if key in _BOUNDED:
        return Column(_BOUNDED[key], values, 2)
    if key in _OPEN:
        return Column(_OPEN[key], values, 2, leading_zero=True)
    return Column(_WHOLE.get(key, key.capitalize()), values)


def matrix_table(
    title: str,
    frame: pd.DataFrame,
    note: str = "",
    labels: Mapping[str, str] | None = None,
    bold_from: float = inf,
) -> ApaTable:
    """Return coefficients with a row per factor or, given their wording, per item."""
    names = frame.index.tolist()
    columns = [Column("Factor" if labels is None else "Item", names)]
    if labels and any(labels[name] != name for name in names):
        columns.append(Column("Wording", [labels[name] for name in names]))
    for key, column in frame.items():
        columns.append(Column(str(key), column.tolist(), 2, bold_from=bold_from))
    return ApaTable(title, columns, note)
