"""The Schmid-Leiman form of an exploratory solution."""

from factorscope.analyses.schmid_leiman import SchmidLeiman, SchmidLeimanSpec
from factorscope.charts.loadings import schmid_leiman_figure, sorted_items
from factorscope.export.sections import loadings
from factorscope.export.sections.section import Section, View
from factorscope.export.tables import ApaTable, matrix_table


def tables(result: SchmidLeiman, view: View) -> list[ApaTable]:
    shown = result.loadings.loc[sorted_items(result.efa.loadings)]
    note = f"{result.efa.describe()}. {result.summary()}."
    labels = result.efa.sample.source.labels
    return [matrix_table("Schmid-Leiman Loadings", shown, note, labels, view["cut"])]


def methods(result: SchmidLeiman, view: View) -> str:
    return (
        f"{loadings.extraction(result.efa)} One second-order factor was fitted to the factor"
        " correlations, and omega hierarchical was computed from the Schmid-Leiman transformation."
    )


SECTION = Section(
    result=SchmidLeiman,
    spec=SchmidLeimanSpec,
    name="schmid_leiman",
    title="Schmid-Leiman solution",
    figure=schmid_leiman_figure,
    tables=tables,
    methods=methods,
    draws_items=True,
)
