"""The criteria for the number of factors."""

from factorscope.analyses.retention import PARALLEL, TITLES, Retention
from factorscope.analyses.retention_fit import RetentionSpec
from factorscope.charts.retention import retention_figure
from factorscope.export.sections.section import Section, View
from factorscope.export.tables import ApaTable, frame_table

_CRITERIA = {
    "map": "the minimum average partial (Velicer, 1976)",
    "vss1": "very simple structure (Revelle & Rocklin, 1979)",
    "cd": "comparison data (Ruscio & Roche, 2012)",
}


def tables(result: Retention, view: View) -> list[ApaTable]:
    keys = "k eigenvalue pa_pc fa_eigenvalue pa_fa map vss1 vss2 cd_rmsr"
    note = "; ".join(f"{TITLES[name]}: {result.wording(name)}" for name in result.suggested)
    return [frame_table("Retention Criteria", result.table, keys, f"{note}.")]


def methods(result: Retention, view: View) -> str:
    used = []
    if set(PARALLEL) & set(result.suggested):
        draws = f"95th percentile of {result.spec.n_iter:,} draws"
        used.append(f"parallel analysis (Horn, 1965; {draws})")
    used += [text for name, text in _CRITERIA.items() if name in result.suggested]
    listed = " and ".join(filter(None, [", ".join(used[:-1]), *used[-1:]]))
    text = f"Up to {result.k_max} factors were considered by {listed}." if used else ""
    if result.recommendation is not None:
        text += (
            f" The number recommended is the largest supported by {result.recommendation.criteria}"
            " at which every factor of a minres, oblimin solution had the largest loading of at"
            " least three items, each of .30 or more (factorscope's own rule)."
        )
    return text.strip()


def summary(result: Retention, view: View) -> str:
    return f"{result.verdict}. {result.reason}"


SECTION = Section(
    result=Retention,
    spec=RetentionSpec,
    name="retention",
    title="How many factors",
    figure=retention_figure,
    tables=tables,
    methods=methods,
    summary=summary,
)
