"""Each result's tables for a paper, before they take any file format."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from math import floor, log10
from typing import Any

import pandas as pd

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.edge_intervals import EdgeIntervals
from factorscope.analyses.efa import Efa
from factorscope.analyses.hierarchy import Hierarchy
from factorscope.analyses.item_check import ItemCheck
from factorscope.analyses.model_comparison import Comparison
from factorscope.analyses.pefa import Pefa
from factorscope.analyses.pruning import Pruning
from factorscope.analyses.replication import Comparability
from factorscope.analyses.retention import TITLES, Retention
from factorscope.analyses.retention_profile import ComparisonProfile
from factorscope.analyses.stability import Stability
from factorscope.analyses.vbfa import Vbfa
from factorscope.charts.loadings import sorted_items
from factorscope.text import decimal, fit_line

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
    bold_from: float = float("inf")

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


def tables_of(results: Iterable[Any]) -> list[ApaTable]:
    """Return the tables of these results, in order."""
    return [
        table
        for result in results
        for table in _TABLES[type(result)](result)
        if table.columns[0].values
    ]


def _table(title: str, frame: pd.DataFrame, keys: str, note: str = "") -> ApaTable:
    flat, columns = frame.reset_index(), []
    for key in keys.split():
        if key in flat and (flat[key].notna().any() or flat.empty):
            heading = (_BOUNDED | _FINE | _OPEN | _WHOLE).get(key, key.capitalize())
            digits = 3 if key in _FINE else 2 if key in _BOUNDED or key in _OPEN else None
            columns.append(Column(heading, flat[key].tolist(), digits, key in _OPEN))
    return ApaTable(title, columns, note)


def _matrix(
    title: str,
    frame: pd.DataFrame,
    note: str = "",
    labels: dict[str, str] | None = None,
    bold: float = 2,
) -> ApaTable:
    names = frame.index.tolist()
    stub = [Column("Factor" if labels is None else "Item", names)]
    if labels and any(labels[name] != name for name in names):
        stub.append(Column("Wording", [labels[name] for name in names]))
    return ApaTable(
        title,
        stub
        + [Column(str(key), column.tolist(), 2, bold_from=bold) for key, column in frame.items()],
        note,
    )


def _loadings(title: str, fit: Any, loadings: pd.DataFrame, more: str = "") -> ApaTable:
    note = f"{fit.describe()}. Loadings of .30 or more are in bold. {more}".strip()
    return _matrix(title, loadings.loc[sorted_items(loadings)], note, fit.sample.source.labels, 0.3)


def _named(frame: pd.DataFrame, hierarchy: Hierarchy) -> pd.DataFrame:
    titles = {key: f"{key} {name}" for key, name in hierarchy.names.items()}
    flat = frame.reset_index()
    return flat.assign(
        **{
            key: flat[key].map(lambda f: titles.get(f, f))
            for key in ("factor", "source", "target")
            if key in flat
        }
    )


def _hierarchy(h: Hierarchy) -> list[ApaTable]:
    adjacent = h.edges[
        (h.edges["target_level"] == h.edges["source_level"] + 1) & (h.edges["r"].abs() >= 0.3)
    ]
    return [
        _table(
            "Variance Explained and Fit by Level",
            h.variance.join(h.fit),
            "k cumulative chisq df p rmsea tli srmr",
            f"{h.describe()}.",
        ),
        _loadings(f"Loadings at Level {h.k_max}", h, h.level_loadings()),
        _table(
            "Score Correlations Between Adjacent Levels",
            _named(adjacent, h),
            "source target r phi",
            "Correlations below .30 are left out.",
        ),
    ]


def _solution(fit: Efa | Vbfa | Cfa, more: list[ApaTable]) -> list[ApaTable]:
    status = getattr(fit, "status", "ok")
    note = f"{fit_line(fit.fit)}." if status == "ok" else f"Not a sound fit: {status}."
    tables = [_loadings("Standardised Loadings", fit, fit.loadings, note)]
    if (fit.phi.abs() > 1e-9).to_numpy().sum() > len(fit.phi):
        tables.append(_matrix("Factor Correlations", fit.phi))
    return tables + more


def _estimates(fit: Cfa, warning: str) -> ApaTable:
    note = f"{warning}SEs are robust to non-normality." if fit.robust else warning.strip()
    table = _table("Parameter Estimates", fit.parameters, "lhs op rhs est se std", note)
    # In small units, two decimals would print every estimate and SE as zero.
    smallest = min((se for se in fit.parameters["se"] if se > 0), default=1)
    digits = max(2, -floor(log10(smallest)))
    in_units = (_OPEN["est"], _OPEN["se"])
    columns = [replace(c, digits=digits) if c.heading in in_units else c for c in table.columns]
    return replace(table, columns=columns)


def _cfa(fit: Cfa) -> list[ApaTable]:
    warning = "" if fit.admissible else f"Not a sound fit: {fit.status}. "
    tables = [_estimates(fit, warning)]
    if fit.reliability["omega"].notna().any():
        keying = ", after reversing those named" if "reversed" in fit.reliability else ""
        note = f"{warning}α and ω are for the sum of the items{keying}."
        keys = "factor alpha omega omega_h ecv puc h reversed"
        tables.append(_table("Reliability", fit.reliability, keys, note))
    return _solution(fit, tables)


def _comparison(result: Comparison) -> list[ApaTable]:
    fit_keys, test_keys = "chisq df p rmsea cfi", "chisq df p"
    tests, fit_note, test_note = result.tests, "", ""
    if result.robust:
        fit_keys = "chisq_scaled df p_scaled rmsea_scaled cfi_scaled"
        fit_note = "χ², p, RMSEA and CFI are Satorra-Bentler scaled."
        tests, test_keys = tests.rename(columns={"chisq": "chisq_scaled"}), "chisq_scaled df p"
        test_note = "Scaled difference tests (Satorra & Bentler, 2001)."
    return [
        _table(
            "Model Fit", result.table, f"name {fit_keys} srmr delta_aic delta_bic status", fit_note
        ),
        _table(
            "Model Comparisons",
            tests,
            f"restricted general relation {test_keys} boundary",
            test_note,
        ),
    ]


_TABLES: dict[type, Callable[[Any], list[ApaTable]]] = {
    ItemCheck: lambda r: [
        _table("Items", r.items, "item label n mean sd skew missing kmo", f"{r.verdict}.")
    ],
    Retention: lambda r: [
        _table(
            "Retention Criteria",
            r.table,
            "k eigenvalue pa_pc fa_eigenvalue pa_fa map vss1 vss2 cd_rmsr",
            "; ".join(f"{TITLES[c]}: {r.wording(c)}" for c in r.suggested) + ".",
        )
    ],
    ComparisonProfile: lambda r: [_table("Comparison Data", r.table, "k median_rmsr profile")],
    Comparability: lambda r: [
        _table(
            "Factor Comparability",
            _named(r.summary, r.hierarchy),
            "factor r_median r_min phi_median n_ok",
            f"{r.verdict()}.",
        )
    ],
    Hierarchy: _hierarchy,
    Pruning: lambda r: [
        *_hierarchy(r.hierarchy),
        _table(
            "Redundant Chains",
            _named(r.chains, r.hierarchy),
            "chain factor r phi endpoint_r kept",
            f"{r.verdict} at |r| ≥ {decimal(r.threshold)}.",
        ),
    ],
    EdgeIntervals: lambda r: [
        _table(
            "Bootstrap Intervals",
            _named(r.edges[r.edges["is_primary"] | r.straddles], r.hierarchy),
            "source target r lo hi n_ok straddles",
            f"{r.conf:.0%} percentile intervals of primary edges, and of those that straddle"
            f" {decimal(r.threshold)}.",
        )
    ],
    Efa: lambda r: _solution(r, []),
    Vbfa: lambda r: _solution(
        r, [_matrix("Inclusion Probabilities", r.pip, labels=r.sample.source.labels, bold=0.5)]
    ),
    Cfa: _cfa,
    Pefa: lambda r: [
        _table("Evidence by Number of Factors", r.table, "k elbo bic rmsea cfi srmr converged")
    ],
    Comparison: _comparison,
    Stability: lambda r: [
        _table(
            "Stability of the Ranks",
            r.counts.assign(rho=r.fits.groupby("factor")["rho"].median()),
            "factor used ambiguous failed rho",
            "Counts are of resamples.",
        )
    ],
}
