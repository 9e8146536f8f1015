"""The Schmid-Leiman form of an exploratory solution."""

from factorscope.analyses.schmid_leiman import SchmidLeiman, SchmidLeimanSpec
from factorscope.charts.loadings import schmid_leiman_figure, sorted_items
from factorscope.export.sections import loadings
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.shared import estimation_note
from factorscope.export.tables import ApaTable, matrix_table
from factorscope.text import decimal, setting


def tables(result: SchmidLeiman, view: View) -> list[ApaTable]:
    shown = result.loadings.loc[sorted_items(result.efa.loadings)]
    note = (
        f"{estimation_note(result.efa)} The general factor is g. Loadings of"
        f" {setting(view['cut'])} or more in size are in bold. {results(result, view)}"
    )
    labels = result.efa.sample.source.labels
    return [matrix_table("Schmid-Leiman Loadings", shown, note, labels, view["cut"])]


def methods(result: SchmidLeiman, view: View) -> str:
    return (
        f"{loadings.extraction(result.efa)} One second-order factor was fitted to the factor"
        " correlations, and omega hierarchical was computed from the Schmid-Leiman transformation."
    )


def results(result: SchmidLeiman, view: View) -> str:
    return (
        f"All factors together explained {result.omega:.0%} of the variance of the total score"
        f" (ω total = {decimal(result.omega)}), and the general factor alone {result.omega_h:.0%}"
        f" (ω hierarchical = {decimal(result.omega_h)}). Its explained common variance (ECV) was"
        f" {decimal(result.ecv)}."
    )


def caption(result: SchmidLeiman, view: View) -> str:
    return (
        "Loadings on the general factor g and on the group factors, which are uncorrelated with it"
        f" and with each other. Those of {setting(view['cut'])} or more in size are in bold."
    )


SECTION = Section(
    result=SchmidLeiman,
    spec=SchmidLeimanSpec,
    name="schmid_leiman",
    title="Schmid-Leiman solution",
    figure=schmid_leiman_figure,
    tables=tables,
    methods=methods,
    results=results,
    caption=caption,
    draws_items=True,
)
