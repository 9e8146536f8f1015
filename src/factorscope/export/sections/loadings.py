"""One exploratory solution."""

import pandas as pd

from factorscope.analyses.efa import Efa, EfaSpec
from factorscope.analyses.sample import EFA_METHODS
from factorscope.charts.loadings import efa_figure
from factorscope.errors import DataError, plural
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.shared import fit_note, solution_tables
from factorscope.export.tables import ApaTable, Column


def tables(result: Efa, view: View) -> list[ApaTable]:
    found = solution_tables(result, fit_note(result.fit), view["cut"])
    if (parameters := _parameters(result)) is not None:
        found.append(_parameter_table(parameters))
    if result.spec.target:
        q = result.spec.target.table()
        cells = [
            Column(str(name), ["0" if code == 0 else "free" for code in q[name]]) for name in q
        ]
        note = "The rotation made the loadings in the 0 cells as small as possible."
        found.append(ApaTable("Rotation Target", [Column("Item", q.index.tolist()), *cells], note))
    return found


def _parameters(result: Efa) -> pd.DataFrame | None:
    try:
        return result.parameters
    except DataError:  # This method or rotation has no standard errors.
        return None


def _parameter_table(parameters: pd.DataFrame) -> ApaTable:
    own = {key: values.tolist() for key, values in parameters.items()}
    columns = [
        Column("Factor", own["lhs"]),
        Column("Relation", ["loading" if op == "=~" else "correlation" for op in own["op"]]),
        Column("With", own["rhs"]),
        Column("Standardised", own["std"], 3),
        Column("SE", own["std_se"], 3),
        Column("z", own["z"], 2, leading_zero=True),
        Column("p", own["p"], 3),
        Column("Lower", own["lo"], 3),
        Column("Upper", own["hi"], 3),
    ]
    note = "The 95% intervals and the tests hold for one parameter at a time."
    return ApaTable("Rotated Estimates With Standard Errors", columns, note)


def extraction(result: Efa) -> str:
    """Say how the factors were extracted and rotated."""
    spec = result.spec
    text = (
        f"The solution with {plural(len(result.factors), 'factor')} was extracted by"
        f" {EFA_METHODS[spec.method]}, with {spec.rotation} rotation."
    )
    if spec.target:
        zeros = plural(int((spec.target.table() == 0).to_numpy().sum()), "cell")
        text += f" The rotation was oblique, and minimised the squared loadings in {zeros}."
    return text


def methods(result: Efa, view: View) -> str:
    text, rows = extraction(result), result.sample.rows
    if result.ordinal:
        text += " It was fitted to polychoric correlations, and its test is scaled and shifted."
    if _parameters(result) is not None:
        is_sandwich = result.ordinal or (rows and not rows.is_complete)
        text += (
            f" {'Sandwich' if is_sandwich else 'Normal-theory'} standard errors treat the"
            " rotation's stationarity conditions as constraints."
        )
    return text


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
