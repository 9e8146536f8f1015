"""One confirmatory model."""

from dataclasses import replace
from math import floor, isnan, log10, nan

import pandas as pd

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.cfa_fit import CfaSpec
from factorscope.charts.paths import cfa_figure
from factorscope.errors import listing, plural
from factorscope.export.sections.estimators import (
    estimator,
    missing_answers,
    robust_indices,
    scaling,
)
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.shared import fit_note, solution_tables
from factorscope.export.sections.wording import (
    fit_sentence,
    interval,
    loading_sentences,
    paragraph,
    series,
    spread,
)
from factorscope.export.tables import ApaTable, Column, frame_table
from factorscope.text import decimal

_EQUAL = {
    "residuals": "residual variances",
    "residual.covariances": "residual covariances",
    "means": "factor means",
    "lv.variances": "factor variances",
    "lv.covariances": "factor covariances",
}
_RELATIONS = "=~ marks a loading, ~~ a variance or covariance, and ~1 an intercept."
_KINDS = {"Standard": "", "Scaled": "_scaled", "Robust": "_robust"}


def tables(result: Cfa, view: View) -> list[ApaTable]:
    warning = "" if result.admissible else f"Not a sound fit: {result.status}. "
    note = fit_note(result.fit, result.status)
    of_fit = [_fit_by_kind(result, warning)] if result.robust and result.converged else []
    if not result.groups:
        return [*solution_tables(result, note), *of_fit, *_details(result, warning)]
    found = of_fit
    for label in result.groups:
        own = result.in_group(label)
        every = [*solution_tables(own, f"Fit is over all groups. {note}"), *_details(own, warning)]
        found += [replace(table, title=f"{table.title}: {label}") for table in every]
    return found


def _details(result: Cfa, warning: str) -> list[ApaTable]:
    found = _estimates(result, warning)
    if result.reliability["omega"].notna().any():
        keying = ", after reversing those named" if "reversed" in result.reliability else ""
        note = f"{warning}α and ω are for the sum of the items{keying}."
        if result.estimator == "wlsmv":
            note += " ω is categorical omega, on the scale of the answers."
        if "ecv" in result.reliability and result.reliability["ecv"].notna().any():
            note += (
                " ECV is the explained common variance, and PUC the share of uncontaminated"
                " correlations."
            )
        note += " H is construct replicability."
        keys = "factor alpha omega omega_h ecv puc h reversed"
        found.append(frame_table("Reliability", result.reliability, keys, note))
    return found


def _fit_by_kind(result: Cfa, warning: str) -> ApaTable:
    """Return the standard, scaled and robust statistics, a row each."""
    fit, keys = result.fit, ["chisq", "p", "rmsea", "cfi", "tli"]
    rows = [[fit.get(key + suffix, nan) for key in keys] for suffix in _KINDS.values()]
    frame = pd.DataFrame(rows, pd.Index(_KINDS, name="statistics"), keys).dropna(how="all")
    frame["df"] = frame["chisq"].where(frame["chisq"].isna(), fit["df"])
    frame["srmr"] = pd.Series({"Standard": fit["srmr"]})
    note = f"{warning}The scaled row rests on the {scaling(result)} χ²."
    if "Robust" in frame.index:
        note += " Robust indices estimate the population values of the maximum-likelihood ones."
    limits = [
        interval(fit.get(f"rmsea_lo{suffix}", nan), fit.get(f"rmsea_hi{suffix}", nan), 3)
        for suffix in (_KINDS[kind] for kind in frame.index)
    ]
    columns = [
        *frame_table("", frame, "statistics chisq df p rmsea").columns,
        Column("90% CI", limits),
        *frame_table("", frame, "cfi tli srmr").columns,
    ]
    return ApaTable("Model Fit", columns, note)


def _estimates(fit: Cfa, warning: str) -> list[ApaTable]:
    """Return the parameters, with the regressions and the thresholds in tables of their own."""
    note = f"{warning}Lower and Upper bound the 95% confidence interval of the estimate."
    if fit.robust:
        note += " SEs are robust (sandwich) ones."
    table = fit.parameters
    parts = {
        "Parameter Estimates": (
            table[~table["op"].isin(["~", "|"])],
            {"lhs": "From", "op": "Relation", "rhs": "To"},
        ),
        "Regressions": (table[table["op"] == "~"], {"lhs": "Outcome", "rhs": "Predictor"}),
        "Thresholds": (table[table["op"] == "|"], {"lhs": "Item", "rhs": "Threshold"}),
    }
    return [
        ApaTable(title, _columns(rows, names), f"{note} {_RELATIONS}" if "op" in names else note)
        for title, (rows, names) in parts.items()
        if len(rows)
    ]


def _columns(rows: pd.DataFrame, names: dict[str, str]) -> list[Column]:
    # In small units, two decimals would print every estimate and SE as zero.
    smallest = min((se for se in rows["se"] if se > 0), default=1)
    digits = max(2, -floor(log10(smallest)))
    rows = rows.assign(lo=rows["lo"].where(rows["se"] > 0), hi=rows["hi"].where(rows["se"] > 0))
    values = {key: column.tolist() for key, column in rows.items()}
    numbers = [
        Column("Estimate", values["est"], digits, leading_zero=True),
        Column("SE", values["se"], digits, leading_zero=True),
        Column("z", values["z"], 2, leading_zero=True),
        Column("p", values["p"], 3),
        Column("Lower", values["lo"], digits, leading_zero=True),
        Column("Upper", values["hi"], digits, leading_zero=True),
        Column("Standardised", values["std"], 2),
        Column("Standardised SE", values["std_se"], 3),
    ]
    labels = [Column(heading, values[key]) for key, heading in names.items()]
    return labels + [column for column in numbers if not all(map(isnan, column.values))]


def methods(result: Cfa, view: View) -> str:
    model = result.model
    regressions = sum(p.op == "~" and p.fixed != 0 for p in model.parameters)
    parts = plural(len(model.factors), "factor")
    if regressions:
        parts += f" and {plural(regressions, 'regression path')}"
    sentences = [f"A confirmatory model with {parts} was fitted by {estimator(result)}."]
    if result.groups:
        sentences += _group_sentences(result)
    if model.covariates:
        sentences.append(f"Covariates ({listing(model.covariates)}) were taken as fixed.")
    sentences += missing_answers(result)
    if not isnan(result.fit.get("cfi_robust", nan)):
        sentences.append(
            f"Fit indices are given in scaled and in robust form {robust_indices(result)}."
        )
    if result.estimator == "wlsmv" and result.reliability["omega"].notna().any():
        sentences.append("Reliability was estimated by categorical omega (Green & Yang, 2009).")
    return " ".join(sentences)


def _group_sentences(result: Cfa) -> list[str]:
    spec = result.spec
    sizes = "; ".join(f"{label}, n = {n:,}" for label, n in result.group_sizes.items())
    held = "no parameters"
    if spec.equal:
        held = ", ".join(_EQUAL.get(kind, kind) for kind in spec.equal)
    but = f", except for {', '.join(spec.free)}" if spec.equal and spec.free else ""
    sentences = [f"It was fitted in the groups of {spec.by} ({sizes}), holding {held} equal{but}."]
    if result.estimator == "wlsmv":
        sentences.append("It was identified in the theta parameterisation (Wu & Estabrook, 2016).")
    return sentences + [note for note in result.sample.notes if "were merged" in note]


def summary(result: Cfa, view: View) -> str:
    return fit_sentence("The confirmatory model", result.fit, result.status)


def results(result: Cfa, view: View) -> str:
    sentences = [summary(result, view)]
    if result.status != "ok":
        return sentences[0]
    if not result.groups:
        return paragraph(*sentences, *estimate_sentences(result))
    for label in result.groups:
        largest = result.in_group(label).loadings.abs().max(axis=1)
        sentences.append(
            f"In group {label}, the largest standardised loading of each item {spread(largest)}"
            " in size."
        )
    return paragraph(*sentences)


def estimate_sentences(result: Cfa) -> list[str]:
    """Describe the loadings, factor correlations and reliability of a sound fit in one group."""
    sentences = loading_sentences(result.loadings, result.phi)
    omega = result.reliability["omega"].drop("total", errors="ignore").dropna()
    if len(omega):
        each = [f"{decimal(value)} for {factor}" for factor, value in omega.items()]
        sentences.append(f"Reliability (ω) was {series(each)}.")
    return sentences


def caption(result: Cfa, view: View) -> str:
    model = "the confirmatory model"
    if result.groups:
        model += f" in group {result.groups[0] if view['group'] is None else view['group']}"
    return {
        "paths": (
            f"Path diagram of {model}, with standardised estimates. Single-headed arrows are"
            " loadings or regressions, and curves between variables are correlations."
        ),
        "residuals": (
            f"Residual correlations of {model}: observed minus implied. Values far from zero show"
            " where it misfits."
        ),
        "loadings": f"Standardised loadings of {model}. Empty cells are fixed at zero.",
    }[view["view"]]


SECTION = Section(
    result=Cfa,
    spec=CfaSpec,
    name="model",
    title="Confirmatory model",
    figure=cfa_figure,
    tables=tables,
    methods=methods,
    summary=summary,
    results=results,
    caption=caption,
    draws_items=True,
)
