"""The steps of measurement invariance, the rule that judges them, and what each allows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from factorscope.analyses.cfa import Cfa
from factorscope.text import decimal, p_value

ALPHA = 0.05
RULE = (
    "A step holds if the steps before it hold, its fit is admissible and its difference test has"
    " p ≥ .05."
)
# Each step's name, and what it holds equal.
CONTINUOUS = {
    "configural": (),
    "metric": ("loadings",),
    "scalar": ("loadings", "intercepts"),
    "strict": ("loadings", "intercepts", "residuals"),
}
ORDINAL = {
    "configural": (),
    "thresholds": ("thresholds",),
    "metric": ("thresholds", "loadings"),
    "scalar": ("thresholds", "loadings", "intercepts"),
}
# By the most thresholds that any item has: the steps that would restrict nothing.
UNTESTABLE = {1: ("thresholds", "metric"), 2: ("thresholds",)}
MERGES = {
    1: "With two categories, thresholds, loadings and intercepts cannot be tested apart, so the"
    " scalar step tests them together.",
    2: "With three categories, equal thresholds cannot be tested alone, so the metric step tests"
    " thresholds and loadings together.",
}
_NOTHING_YET = "neither the factors' means nor their variances and covariances can be compared"
ALLOWS = {
    "configural": f"the groups share a pattern of loadings, but {_NOTHING_YET}",
    "thresholds": f"the groups space the answer categories alike, but {_NOTHING_YET}",
    "metric": "the factors' variances and covariances can be compared, but not their means",
    "scalar": "the factors' means, variances and covariances can be compared",
    "strict": "the factors' means, variances and covariances can be compared, and the items'"
    " errors are equally large",
}
_CFI_DROP, _RMSEA_RISE = 0.010, 0.015  # Chen (2007)
_POOR_CFI, _POOR_RMSEA = 0.90, 0.10


def step_table(fits: Mapping[str, Cfa]) -> pd.DataFrame:
    """Tabulate each step's fit, its test against the step before, and whether it holds."""
    rows, before, holds = [], None, True
    for fit in fits.values():
        row = fit.fit
        # The column `p` is the difference test's.
        row = {
            key.replace("p", "p_model", 1) if key in ("p", "p_scaled") else key: row[key]
            for key in row
        }
        holds = holds and fit.admissible
        if before is not None:
            row |= _difference(fit, before)
            holds = holds and (row["df_diff"] == 0 or row["p"] >= ALPHA)
        rows.append(row | {"holds": bool(holds)})
        before = fit
    table = pd.DataFrame(rows, pd.Index(fits, name="step"))
    return table[[*table.columns.drop("holds"), "holds"]]


def _difference(fit: Cfa, before: Cfa) -> dict[str, float]:
    df, chisq = fit.fit["df"] - before.fit["df"], np.nan
    if df > 0 and fit.converged and before.converged:
        chisq = fit.fitted.difference(before.fitted)
    return {
        "chisq_diff": chisq,
        "df_diff": df,
        "p": float(chdtrc(df, max(chisq, 0))) if chisq > -1e-4 else np.nan,
        "cfi_diff": _reported(fit, "cfi") - _reported(before, "cfi"),
        "rmsea_diff": _reported(fit, "rmsea") - _reported(before, "rmsea"),
    }


def _reported(fit: Cfa, key: str) -> float:
    """Return a statistic, in its scaled version if the fit has one."""
    return fit.fit.get(f"{key}_scaled", fit.fit[key])


def poor_fit(fit: Cfa) -> str | None:
    """Return the indices of a fit that its test rejects and that misses the lenient cut-offs."""
    p, cfi, rmsea = (_reported(fit, key) for key in ("p", "cfi", "rmsea"))
    if p < ALPHA and (cfi < _POOR_CFI or rmsea > _POOR_RMSEA):
        return f"CFI = {decimal(cfi, 3)}, RMSEA = {decimal(rmsea, 3)}"
    return None


def step_notes(table: pd.DataFrame) -> list[str]:
    """Say where a step has no test, and where its test and the changes in fit disagree."""
    notes = []
    for step, row in table.iloc[1:].iterrows():
        if row["df_diff"] == 0:
            notes.append(f"The {step} step restricts nothing further, so it has no test.")
        if np.isnan(row["p"]):
            continue
        is_large = row["cfi_diff"] <= -_CFI_DROP or row["rmsea_diff"] >= _RMSEA_RISE
        if is_large == (row["p"] < ALPHA):
            continue
        changes = f"ΔCFI = {decimal(row['cfi_diff'], 3)}, ΔRMSEA = {decimal(row['rmsea_diff'], 3)}"
        if is_large:
            found = "finds no difference"
            reading = "exceed one of Chen's (2007) limits. The sample may be too small to tell"
        else:
            found = "finds a difference"
            reading = "are within Chen's (2007) limits. The difference may be too small to matter"
        notes.append(
            f"At the {step} step the test and the indices disagree: the test {found}"
            f" ({p_value(row['p'])}), but the changes ({changes}) {reading}."
        )
    return notes
