"""The Groups panel's table: a row for each step of invariance."""

from html import escape

import pandas as pd

from factorscope.analyses.cfa_estimators import NAMES
from factorscope.analyses.invariance import Invariance
from factorscope.text import decimal

# Per column of the result's table: its heading and its meaning.
_COLUMNS = {
    "chisq": ("χ²", "Misfit in all groups together; lower is better."),
    "df": ("df", "Degrees of freedom: how many restrictions the model makes."),
    "cfi": ("CFI", "The gain over uncorrelated items; 1 is best."),
    "rmsea": ("RMSEA", "Misfit per degree of freedom; lower is better."),
    "chisq_diff": ("Δχ²", "The misfit that this step's equalities add."),
    "df_diff": ("Δdf", "How many equalities this step adds."),
    "p": ("p", "How often so much misfit would be added if the equalities were true."),
    "cfi_diff": ("ΔCFI", "The change in CFI from the step before."),
    "rmsea_diff": ("ΔRMSEA", "The change in RMSEA from the step before."),
}


def steps_table(result: Invariance) -> str:
    """Return HTML, with the last step that holds marked."""
    table = result.table
    shown = {key: f"{key}_scaled" if f"{key}_scaled" in table else key for key in _COLUMNS}
    shown["p"] = "p"
    head = "".join(f'<th title="{meaning}">{text}</th>' for text, meaning in _COLUMNS.values())
    body = ""
    for step, fit in table.iterrows():
        holds = "yes" if fit["holds"] else "no"
        texts = [str(step), *(_number(key, fit[name]) for key, name in shown.items()), holds]
        cells = "".join(f"<td>{escape(text)}</td>" for text in texts)
        body += (
            f'<tr class="fs-chosen">{cells}</tr>' if step == result.level else f"<tr>{cells}</tr>"
        )
    groups = ", ".join(f"{g} (n = {n:,})" for g, n in result.group_sizes.items())
    method = NAMES[result.spec.estimator]
    if result.spec.estimator != "ml":
        method += ", scaled statistics"
    return (
        f"<p>{method}. Groups: {escape(groups)}.</p><table><thead><tr><th>Step</th>{head}"
        f"<th title='{escape(result.rule)}'>Holds</th></tr></thead><tbody>{body}</tbody></table>"
    )


def _number(key: str, value: float) -> str:
    if pd.isna(value):
        return "–"
    if key.startswith("df"):
        return f"{value:g}"
    if key.startswith("chisq"):
        return f"{value:,.1f}"
    return "< .001" if key == "p" and value < 0.001 else decimal(value, 3)
