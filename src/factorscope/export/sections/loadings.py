"""One exploratory solution."""

from factorscope.analyses.efa import Efa, EfaSpec
from factorscope.analyses.sample import METHODS
from factorscope.charts.loadings import efa_figure
from factorscope.errors import plural
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.shared import fit_note, solution_tables
from factorscope.export.tables import ApaTable


def tables(result: Efa, view: View) -> list[ApaTable]:
    return solution_tables(result, fit_note(result.fit), view["cut"])


def methods(result: Efa, view: View) -> str:
    return (
        f"The solution with {plural(len(result.factors), 'factor')} was extracted by"
        f" {METHODS[result.spec.method]}, with {result.spec.rotation} rotation."
    )


SECTION = Section(
    result=Efa,
    spec=EfaSpec,
    name="loadings",
    title="Loadings",
    figure=efa_figure,
    tables=tables,
    methods=methods,
    draws_items=True,
)
