"""Estimates with their standard errors, as HTML tables."""

from collections.abc import Iterable, Mapping
from html import escape

import pandas as pd

from factorscope.text import decimal, p_value

_MOST_ROWS = 2000
_KINDS = {
    "=~": "Loading",
    "~": "Regression",
    "~~": "Covariance",
    "~1": "Intercept",
    "|": "Threshold",
}
_HEADINGS = {
    "Parameter": "As it is written in syntax.",
    "Kind": "A variance or covariance of something that is predicted is that of its residual.",
    "Estimate": "On the scales of the variables.",
    "SE": "The standard error of the estimate.",
    "z": "The estimate divided by its standard error.",
    "p": "Two-sided, against a true value of zero.",
    "95% interval": "The estimate plus and minus 1.96 standard errors.",
    "Standardised (SE)": "With every variable's variance at 1.",
}


def parameter_table(parameters: pd.DataFrame) -> str:
    """Return a confirmatory fit's parameters, a row each."""
    rows = []
    for _, row in parameters.head(_MOST_ROWS).iterrows():
        kind = "Variance" if row["lhs"] == row["rhs"] else _KINDS[row["op"]]
        inference = ["–", "", "", ""]
        if row["se"] > 0:
            inference = [
                f"{row['se']:,.3f}",
                f"{row['z']:,.2f}",
                p_value(row["p"]).removeprefix("p ").removeprefix("= "),
                f"[{row['lo']:,.3f}, {row['hi']:,.3f}]",
            ]
        name = f"{row['lhs']} {row['op']} {row['rhs']}"
        standardised = _with_error(row["std"], row["std_se"], 3)
        rows.append([name, kind, f"{row['est']:,.3f}", *inference, standardised])
    if len(parameters) > _MOST_ROWS:
        rows.append([f"Export ▸ Tables has all {len(parameters):,}."])
    return _table(_HEADINGS, rows)


def rotated_tables(parameters: pd.DataFrame, items: list[str], factors: list[str]) -> str:
    """Return an exploratory fit's loadings and factor correlations, each with its SE."""
    loadings, correlations = {}, {}
    for _, row in parameters.iterrows():
        lhs, rhs, text = row["lhs"], row["rhs"], _with_error(row["std"], row["std_se"], 2)
        if row["op"] == "=~":
            loadings[rhs, lhs] = text
        elif lhs != rhs and row["std_se"] > 0:
            correlations[lhs, rhs] = correlations[rhs, lhs] = text
    rows = [[item, *(loadings.get((item, f), "") for f in factors)] for item in items]
    if correlations:
        rows += [
            [f"Correlation with {other}", *(correlations.get((other, f), "") for f in factors)]
            for other in factors
        ]
    return _table(dict.fromkeys(["Loading (SE)", *factors], ""), rows)


def _with_error(value: float, error: float, digits: int) -> str:
    if error > 0:
        return f"{decimal(value, digits)} ({decimal(error, 3)})"
    return decimal(value, digits)


def _table(headings: Mapping[str, str], rows: Iterable[list[str]]) -> str:
    head = "".join(f'<th title="{why}">{escape(text)}</th>' for text, why in headings.items())
    lines = ("".join(f"<td>{escape(text)}</td>" for text in row) for row in rows)
    body = "".join(f"<tr>{line}</tr>" for line in lines)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
