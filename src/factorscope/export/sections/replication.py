"""Replication across halves or groups."""

from factorscope.analyses.replication import Comparability, ComparabilitySpec
from factorscope.charts.replication import replication_figure
from factorscope.errors import check_whole
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.shared import factor_title, with_names
from factorscope.export.sections.wording import paragraph
from factorscope.export.tables import ApaTable, frame_table
from factorscope.text import coefficient, setting


def tables(result: Comparability, view: View) -> list[ApaTable]:
    k_min = check_whole("k_min", view["k_min"], 1, result.hierarchy.k_max)
    shown = with_names(result.summary[result.summary["level"] >= k_min], result.hierarchy)
    keys = "factor r_median r_min phi_median n_ok"
    if result.has_many_groups:
        shown = shown.rename(columns={"weakest_pair": "groups"})
        keys = "factor r_min groups r_median phi_median"
    note = (
        "The coefficient r is the correlation between a factor's scores from two separate fits,"
        f" and congruence is Tucker's coefficient of their loadings. {summary(result, view)}"
    )
    if result.has_many_groups:
        note += " Groups are the pair with the lowest r, which decides; medians are over all pairs."
    return [frame_table("Factor Comparability", shown, keys, note)]


def methods(result: Comparability, view: View) -> str:
    if result.groups:
        design = f"between {result.groups}"
    else:
        design = f"over {result.n_splits:,} random split-halves (seed {result.spec.seed})"
    deciding = "lowest" if result.has_many_groups else "median"
    return (
        f"Replication of levels 1 to {result.hierarchy.k_max} was assessed by factor comparability"
        f" (Everett, 1983) {design}; a level replicated if every factor's {deciding} coefficient"
        f" reached {setting(view['threshold'])}."
    )


def summary(result: Comparability, view: View) -> str:
    return f"{result.verdict(view['threshold'])}."


def results(result: Comparability, view: View) -> str:
    threshold, table = view["threshold"], result.summary
    key, kind = ("r_min", "lowest") if result.has_many_groups else ("r_median", "median")
    floor, sentences = result.floor(threshold), [summary(result, view)]
    for level in (floor, floor + 1):
        own = table.loc[table["level"] == level, key].dropna()
        if len(own):
            weakest = factor_title(str(own.idxmin()), result.hierarchy.names)
            sentences.append(
                f"At level {level}, the least comparable factor was {weakest}, with a {kind}"
                f" coefficient of {coefficient(own.min())}."
            )
    return paragraph(*sentences)


def caption(result: Comparability, view: View) -> str:
    parts = "groups" if result.groups else "random halves of the sample"
    deciding = "lowest" if result.has_many_groups else "median"
    return (
        f"Comparability of each factor between {parts}, by level. A level replicates if the"
        f" {deciding} coefficient of every factor reaches the line at {setting(view['threshold'])}."
        " The vertical axis is stretched towards 1."
    )


SECTION = Section(
    result=Comparability,
    spec=ComparabilitySpec,
    name="replication",
    title="Replication",
    figure=replication_figure,
    tables=tables,
    methods=methods,
    results=results,
    caption=caption,
    summary=summary,
    inherited_notes=lambda result: result.hierarchy.notes,
)
