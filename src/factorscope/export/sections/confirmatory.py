"""One confirmatory model."""

from dataclasses import replace
from math import floor, log10

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.cfa_fit import CfaSpec
from factorscope.charts.paths import cfa_figure
from factorscope.errors import plural
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.shared import fit_note, solution_tables
from factorscope.export.tables import ApaTable, frame_table


def tables(result: Cfa, view: View) -> list[ApaTable]:
    warning = "" if result.admissible else f"Not a sound fit: {result.status}. "
    found = solution_tables(result, fit_note(result.fit, result.status))
    found.append(_estimates(result, warning))
    if result.reliability["omega"].notna().any():
        keying = ", after reversing those named" if "reversed" in result.reliability else ""
        note = f"{warning}α and ω are for the sum of the items{keying}."
        keys = "factor alpha omega omega_h ecv puc h reversed"
        found.append(frame_table("Reliability", result.reliability, keys, note))
    return found


def _estimates(fit: Cfa, warning: str) -> ApaTable:
    note = f"{warning}SEs are robust to non-normality." if fit.robust else warning.strip()
    table = frame_table("Parameter Estimates", fit.parameters, "lhs op rhs est se std", note)
    # In small units, two decimals would print every estimate and SE as zero.
    smallest = min((se for se in fit.parameters["se"] if se > 0), default=1)
    digits = max(2, -floor(log10(smallest)))
    in_units = ("Estimate", "SE")
    columns = [replace(c, digits=digits) if c.heading in in_units else c for c in table.columns]
    return replace(table, columns=columns)


def estimator(result: Cfa) -> str:
    if result.observed.has_holes:
        return "full-information maximum likelihood"
    if result.robust:
        return "maximum likelihood with Satorra-Bentler scaling"
    return "maximum likelihood"


def methods(result: Cfa, view: View) -> str:
    factors = plural(result.loadings.shape[1], "factor")
    return f"A confirmatory model with {factors} was fitted by {estimator(result)}."


SECTION = Section(
    result=Cfa,
    spec=CfaSpec,
    name="model",
    title="Confirmatory model",
    figure=cfa_figure,
    tables=tables,
    methods=methods,
    draws_items=True,
)
