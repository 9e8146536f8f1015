"""Partially confirmatory models over a range of numbers of factors."""

from factorscope.analyses.pefa import Pefa, PefaSpec
from factorscope.charts.retention import sweep_figure
from factorscope.export.sections.design import structure
from factorscope.export.sections.section import Section, View
from factorscope.export.tables import ApaTable, frame_table


def tables(result: Pefa, view: View) -> list[ApaTable]:
    keys = "k elbo bic rmsea cfi srmr converged"
    note = "Fit is that of the loadings with an inclusion probability of .50 or more."
    return [frame_table("Evidence by Number of Factors", result.table, keys, note)]


def methods(result: Pefa, view: View) -> str:
    return (
        f"Partially confirmatory models with {result.spec.k_min} to {result.spec.k_max} factors"
        f" ({structure(result.first)}) were fitted by variational Bayes (Jin & Chen, 2025), and"
        " compared by the evidence lower bound and BIC."
    )


SECTION = Section(
    result=Pefa,
    spec=PefaSpec,
    name="sweep",
    title="Evidence by number of factors",
    figure=sweep_figure,
    tables=tables,
    methods=methods,
)
