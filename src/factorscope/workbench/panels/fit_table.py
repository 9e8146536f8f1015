"""The Compare panel's table: a row for each pinned model, with any note beside it."""

from collections.abc import Mapping
from html import escape
from typing import Any

import pandas as pd

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.cfa_estimators import NAMES
from factorscope.text import decimal
from factorscope.workbench.parts.pinned_fits import PinnedFits
from factorscope.workbench.widgets.remedies import on_screen

_HEADINGS = {
    "χ²": "Misfit against a model that reproduces the data exactly; lower is better.",
    "df": "Degrees of freedom: how many restrictions the model makes.",
    "RMSEA": "Misfit per degree of freedom; lower is better.",
    "90% CI": "The confidence interval of the RMSEA.",
    "CFI": "The gain over uncorrelated items; 1 is best.",
    "TLI": "The same gain per degree of freedom, which favours simpler models.",
    "SRMR": "The typical size of a residual correlation; lower is better.",
    "ΔAIC": "Distance from the best comparable model, at a cost of 2 per parameter.",
    "ΔBIC": "Distance from the best comparable model, at a cost of ln(n) per parameter.",
}
_SCALED = ("χ²", "RMSEA", "CFI", "TLI")
_STATISTICS = {
    "ml": "standard statistics, which assume normal items",
    "mlm": "Satorra-Bentler scaled statistics, on complete rows only",
    "mlr": "Yuan-Bentler scaled statistics",
    "wlsmv": "scaled and shifted statistics. It has no likelihood, and so no AIC or BIC",
}


def fit_table(fits: PinnedFits, selected: str | None) -> str:
    """Return HTML. Each set of models that can be compared has its own block of rows."""
    robust = any(comparison.robust for comparison in fits.comparisons)
    headings = dict(_HEADINGS)
    if fits.comparisons and not any(c.has_likelihood for c in fits.comparisons):
        del headings["ΔAIC"], headings["ΔBIC"]
    head = ""
    for heading, meaning in headings.items():
        text = f"Scaled {heading}" if robust and heading in _SCALED else heading
        head += f'<th title="{meaning}">{text}</th>'
    blocks = []
    for comparison in fits.comparisons:
        block, is_ranked = "", len(comparison.fits) > 1
        for name, (_, fit) in zip(comparison.fits, comparison.table.iterrows(), strict=True):
            status = "" if fit.status == "ok" else f"Not ranked: {fit.status}."
            note = f"{status} {fits.notes.get(name, '')}".strip()
            numbers = _numbers({**comparison.fits[name].fit, **fit}, comparison.robust, is_ranked)
            block += _row(name, numbers[: len(headings)], note, selected)
        blocks.append(block)
    for name, why in fits.refused.items():
        blocks.append(_row(name, ["–"] * len(headings), on_screen(why), selected))
    body = "".join(f"<tbody>{block}</tbody>" for block in blocks)
    table = f"<table><thead><tr><th>Model</th>{head}<th></th></tr></thead>{body}</table>"
    return _caption(fits) + table


def _caption(fits: PinnedFits) -> str:
    for comparison in fits.comparisons:
        for fit in comparison.fits.values():
            if isinstance(fit, Cfa):
                return f"<p>{NAMES[fit.estimator]}: {_STATISTICS[fit.estimator]}.</p>"
    return ""


def _numbers(fit: Mapping[str, Any], robust: bool, is_ranked: bool) -> list[str]:
    def amount(value: float | None) -> str:
        return "–" if pd.isna(value) else f"{value:,.1f}"

    def index(key: str) -> str:
        return decimal(fit[key], 3) if key in fit else "–"

    suffix = "_scaled" if robust else ""
    low, high = f"rmsea_lo{suffix}", f"rmsea_hi{suffix}"
    return [
        amount(fit[f"chisq{suffix}"]),
        f"{fit['df']:g}",
        index(f"rmsea{suffix}"),
        "–" if pd.isna(fit.get(low)) else f"[{index(low)}, {index(high)}]",
        *map(index, (f"cfi{suffix}", f"tli{suffix}", "srmr")),
        *(amount(fit.get(key)) if is_ranked else "–" for key in ("delta_aic", "delta_bic")),
    ]


def _row(name: str, numbers: list[str], note: str, selected: str | None) -> str:
    cells = "".join(f"<td>{escape(text)}</td>" for text in (name, *numbers, note))
    return f'<tr class="fs-chosen">{cells}</tr>' if name == selected else f"<tr>{cells}</tr>"
