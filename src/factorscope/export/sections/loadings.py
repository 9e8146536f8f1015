"""One exploratory solution."""

import pandas as pd

from factorscope.analyses.efa import Efa, EfaSpec
from factorscope.charts.loadings import efa_figure
from factorscope.errors import DataError, plural
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.shared import fit_note, solution_tables
from factorscope.export.sections.wording import (
    extracted,
    fit_sentence,
    loading_sentences,
    paragraph,
    series,
)
from factorscope.export.tables import ApaTable, Column
from factorscope.text import setting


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
    note = (
        "Lower and Upper bound 95% intervals. They and the tests hold for one parameter at a time."
    )
    return ApaTable("Rotated Estimates With Standard Errors", columns, note)


def extraction(result: Efa) -> str:
    """Say how the factors were extracted and rotated."""
    spec = result.spec
    text = (
        f"The solution with {plural(len(result.factors), 'factor')} was extracted by"
        f" {extracted(spec.method, spec.rotation, len(result.factors))}."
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


def summary(result: Efa, view: View) -> str:
    return (
        f"An exploratory solution with {plural(len(result.factors), 'factor')} explained"
        f" {result.communalities.mean():.1%} of the items' variance."
    )


def results(result: Efa, view: View) -> str:
    cut = view["cut"]
    shares = [f"{share:.1%} for {name}" for name, share in result.variance.items()]
    sentences = [summary(result, view)]
    if len(shares) > 1:
        sentences.append(f"The factors' shares were {series(shares)}.")
    sentences.append(fit_sentence("The solution", result.fit))
    sentences += loading_sentences(result.loadings, result.phi)
    salient = (result.loadings.abs() >= cut).sum(axis=1)
    if len(crossed := salient.index[salient > 1]):
        sentences.append(
            f"Loadings of {setting(cut)} or more on several factors were found for"
            f" {series(crossed)}."
        )
    if len(weak := salient.index[salient == 0]):
        sentences.append(f"No loading reached {setting(cut)} for {series(weak)}.")
    return paragraph(*sentences)


def caption(result: Efa, view: View) -> str:
    return (
        f"Standardised loadings of the exploratory solution. Those of {setting(view['cut'])} or"
        " more in size are in bold. The communality h² is the share of an item's variance that the"
        " factors explain."
    )


SECTION = Section(
    result=Efa,
    spec=EfaSpec,
    name="loadings",
    title="Loadings",
    figure=efa_figure,
    tables=tables,
    methods=methods,
    summary=summary,
    results=results,
    caption=caption,
    draws_items=True,
)
