"""Replication across halves or groups."""

from factorscope.analyses.replication import Comparability, ComparabilitySpec
from factorscope.charts.replication import replication_figure
from factorscope.errors import check_whole
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.shared import with_names
from factorscope.export.tables import ApaTable, frame_table
from factorscope.text import setting


def tables(result: Comparability, view: View) -> list[ApaTable]:
    k_min = check_whole("k_min", view["k_min"], 1, result.hierarchy.k_max)
    shown = with_names(result.summary[result.summary["level"] >= k_min], result.hierarchy)
    keys = "factor r_median r_min phi_median n_ok"
    if result.has_many_groups:
        shown = shown.rename(columns={"weakest_pair": "groups"})
        keys = "factor r_min groups r_median phi_median"
    note = f"{summary(result, view)} The threshold is {setting(view['threshold'])}."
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


SECTION = Section(
    result=Comparability,
    spec=ComparabilitySpec,
    name="replication",
    title="Replication",
    figure=replication_figure,
    tables=tables,
    methods=methods,
    summary=summary,
    inherited_notes=lambda result: result.hierarchy.notes,
)
