"""Models side by side."""

from dataclasses import replace
from math import nan

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.model_comparison import Comparison, ComparisonSpec
from factorscope.analyses.vbfa import Vbfa
from factorscope.charts.model_comparison import comparison_figure
from factorscope.export.sections import confirmatory, design
from factorscope.export.sections.estimators import (
    difference_test,
    estimator,
    missing_answers,
    scaling,
)
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.wording import (
    agreeing,
    fit_sentence,
    paragraph,
    rmsea_interval,
    series,
)
from factorscope.export.tables import ApaTable, Column, frame_table

_TESTS = (
    "Only nested models are tested. Boundary marks a restriction at the edge of the general model,"
    " where p is approximate."
)


def tables(result: Comparison, view: View) -> list[ApaTable]:
    first = next(iter(result.fits.values()))
    fit_keys, test_keys = "chisq df p rmsea", "chisq df p"
    tests, fit_note, test_note, suffix = result.tests, "", "", ""
    if isinstance(first, Cfa) and first.robust:
        fit_keys, suffix = "chisq_scaled df p_scaled rmsea_scaled", "_scaled"
        fit_note = f"χ² is {scaling(first)}, and p, RMSEA, CFI and TLI are computed from it."
        tests, test_keys = tests.rename(columns={"chisq": "chisq_scaled"}), "chisq_scaled df p"
        if tests["p"].notna().any():
            test_note = f"These are {difference_test(first)}."
    table = result.table
    statistics = [result.fits[name].fit for name in table.index]
    tli = [own.get(f"tli{suffix}", nan) for own in statistics]
    limits = [rmsea_interval(own) for own in statistics]
    last_keys, ranking = "srmr", ""
    if _is_ranked(result):
        last_keys += " delta_aic delta_bic"
        ranking = "ΔAIC and ΔBIC are distances from the best model."
    if (table["status"] != "ok").any():
        last_keys += " status"
    columns = [
        *frame_table("", table, f"name {fit_keys}").columns,
        *([Column("90% CI", limits)] if any(limits) else []),
        *frame_table("", table, f"cfi{suffix}").columns,
        Column("Scaled TLI" if suffix else "TLI", tli, 3),
        *frame_table("", table, last_keys).columns,
    ]
    of_limits = "The interval is that of the RMSEA." if any(limits) else ""
    note = paragraph(f"N = {first.n_obs:,}.", of_limits, fit_note, ranking)
    found = [ApaTable("Model Fit", columns, note)]
    if len(tests):
        keys = f"restricted general relation {test_keys} boundary"
        found.append(frame_table("Model Comparisons", tests, keys, paragraph(_TESTS, test_note)))
    for name, fit in result.fits.items():
        if isinstance(fit, Vbfa):
            own = design.tables(fit, {"tau": 0.5})
        else:
            own = confirmatory.tables(fit, {})
        found += [replace(table, title=f"{table.title}: {name}") for table in own]
    return found


def _quoted(name: str) -> str:
    return f"“{name}”"


def _is_ranked(result: Comparison) -> bool:
    return "delta_aic" in result.table and bool(result.table["delta_aic"].count() > 1)


def methods(result: Comparison, view: View) -> str:
    first = next(iter(result.fits.values()))
    names = series(map(_quoted, result.fits))
    subject = agreeing(len(result.fits), f"The model {names} was", f"The models {names} were")
    if isinstance(first, Vbfa):
        sentences = [
            f"{subject} fitted by variational Bayes (Jin & Chen, 2025), keeping loadings with a"
            " posterior inclusion probability (PIP) of at least .50."
        ]
    else:
        sentences = [f"{subject} fitted by {estimator(first)}.", *missing_answers(first)]
    if _is_ranked(result):
        sentences.append("The models were compared by AIC and BIC.")
    if isinstance(first, Cfa) and len(result.fits) > 1:
        checked = "Nesting was checked numerically (Bentler & Satorra, 2010)"
        if result.tests["p"].notna().any():
            checked += f", and nested models were compared by {difference_test(first)}"
        sentences.append(f"{checked}.")
    return " ".join(sentences)


def summary(result: Comparison, view: View) -> str:
    if _is_ranked(result):
        best = result.table["delta_bic"].idxmin()
        subject = f"Of the {len(result.fits)} models, “{best}” had the lowest BIC, and"
        return fit_sentence(subject, result.fits[str(best)].fit)
    return paragraph(*(_fit_of(name, fit) for name, fit in result.fits.items()))


def _fit_of(name: str, fit: Cfa | Vbfa) -> str:
    return fit_sentence(f"The model “{name}”", fit.fit, fit.status)


def results(result: Comparison, view: View) -> str:
    sentences = []
    for name, fit in result.fits.items():
        sentences.append(_fit_of(name, fit))
        if isinstance(fit, Cfa) and fit.status == "ok" and not fit.groups:
            sentences += confirmatory.estimate_sentences(fit)
    if _is_ranked(result):
        gaps = result.table["delta_bic"].dropna().sort_values()
        sentences.append(
            f"BIC favoured “{gaps.index[0]}” over “{gaps.index[1]}” by {gaps.iloc[1]:,.1f}."
        )
    return paragraph(*sentences)


def caption(result: Comparison, view: View) -> str:
    if view["view"] == "criteria":
        if result.has_likelihood:
            return "AIC and BIC of each model, as distances from the best. Lower is better."
        return "RMSEA and SRMR of each model. Lower is better."
    if len(result.fits) == 1:
        return "The model that was fitted, with its degrees of freedom."
    return (
        "Nesting of the models, from the most to the least restricted. An arrow runs from a model"
        " to a freer one in which it is nested, and carries their difference test."
    )


SECTION = Section(
    result=Comparison,
    spec=ComparisonSpec,
    name="comparison",
    title="Model comparison",
    figure=comparison_figure,
    tables=tables,
    methods=methods,
    summary=summary,
    results=results,
    caption=caption,
    draws_items=True,
)
