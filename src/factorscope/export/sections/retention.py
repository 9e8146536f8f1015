"""The criteria for the number of factors."""

from factorscope.analyses.retention import PARALLEL, Retention
from factorscope.analyses.retention_fit import RetentionSpec
from factorscope.charts.retention import retention_figure
from factorscope.errors import plural
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.wording import paragraph, series
from factorscope.export.tables import ApaTable, frame_table

_CRITERIA = {
    "map": "the minimum average partial (Velicer, 1976)",
    "vss1": "very simple structure (Revelle & Rocklin, 1979)",
    "cd": "comparison data (Ruscio & Roche, 2012)",
}
_NAMES = {
    "pa_pc": "parallel analysis of components",
    "pa_fa": "parallel analysis of factors",
    "map": "the minimum average partial",
    "vss1": "very simple structure of complexity 1",
    "vss2": "very simple structure of complexity 2",
    "cd": "comparison data",
}
_MEANINGS = {
    "pa_pc": "Null 95% is the 95th percentile of the eigenvalues of random data.",
    "fa_eigenvalue": "Factor eigenvalues are those of the reduced correlation matrix.",
    "map": "MAP is the minimum average partial criterion; the lowest value is best.",
    "vss1": "VSS is the very simple structure criterion; the highest value is best.",
    "cd_rmsr": "RMSR is the root mean square gap from the eigenvalues of comparison data.",
}


def tables(result: Retention, view: View) -> list[ApaTable]:
    keys = "k eigenvalue pa_pc fa_eigenvalue pa_fa map vss1 vss2 cd_rmsr"
    shown = result.table.dropna(axis=1, how="all")
    meanings = [text for key, text in _MEANINGS.items() if key in shown]
    return [frame_table("Retention Criteria", result.table, keys, paragraph(*meanings))]


def methods(result: Retention, view: View) -> str:
    used = []
    if set(PARALLEL) & set(result.suggested):
        draws = f"95th percentile of {result.spec.n_iter:,} draws"
        used.append(f"parallel analysis (Horn, 1965; {draws})")
    used += [text for name, text in _CRITERIA.items() if name in result.suggested]
    text = f"Up to {result.k_max} factors were considered by {series(used)}." if used else ""
    if result.recommendation is not None:
        text += (
            f" The number recommended is the largest supported by {result.recommendation.criteria}"
            " at which every factor of a minimum residual solution with oblimin rotation had the"
            " largest loading of at least"
            " three items, each of .30 or more (factorscope's own rule)."
        )
    return text.strip()


def summary(result: Retention, view: View) -> str:
    if not result.n_factors:
        return f"{result.verdict}."
    bound = "at least " if "at least" in result.verdict.lower() else ""
    return f"The retention criteria supported {bound}{plural(result.n_factors, 'factor')}."


def _recommendation(result: Retention) -> str:
    if not result.n_factors:
        return f"{result.verdict}."
    return f"The recommendation was to {result.verdict[0].lower()}{result.verdict[1:]}."


def results(result: Retention, view: View) -> str:
    suggestions = [f"{result.wording(name)} by {_NAMES[name]}" for name in result.suggested]
    text = f"The number of factors suggested was {series(suggestions)}." if suggestions else ""
    return paragraph(text, _recommendation(result), result.reason)


def caption(result: Retention, view: View) -> str:
    text = "Criteria for the number of factors. A ring marks the number that each suggests."
    if set(PARALLEL) & set(result.suggested):
        text += " The grey band holds the middle 90% of eigenvalues from random data."
    return text


SECTION = Section(
    result=Retention,
    spec=RetentionSpec,
    name="retention",
    title="How many factors",
    figure=retention_figure,
    tables=tables,
    methods=methods,
    results=results,
    caption=caption,
    summary=summary,
)
