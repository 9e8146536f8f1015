"""Bootstrap intervals of a hierarchy's edges."""

from factorscope.analyses.edge_intervals import EdgeIntervals, EdgeIntervalsSpec
from factorscope.charts.tree import tree_figure
from factorscope.errors import check_whole
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.shared import with_names
from factorscope.export.tables import ApaTable, frame_table
from factorscope.text import setting


def tables(result: EdgeIntervals, view: View) -> list[ApaTable]:
    edges, hierarchy = result.edges, result.hierarchy
    k_min = check_whole("k_min", view["k_min"], 1, hierarchy.k_max)
    drawn = hierarchy.tree.level[hierarchy.positions(edges["source"])] >= k_min
    shown = with_names(edges[drawn & (edges["is_primary"] | result.straddles)], hierarchy)
    note = (
        f"{result.conf:.0%} percentile intervals of primary edges, and of those that straddle"
        f" {setting(result.threshold)}."
    )
    return [frame_table("Bootstrap Intervals", shown, "source target r lo hi n_ok straddles", note)]


def methods(result: EdgeIntervals, view: View) -> str:
    return (
        f"Each edge was given a {result.conf:.0%} percentile interval from {result.n_boot:,}"
        " bootstrap resamples."
    )


SECTION = Section(
    result=EdgeIntervals,
    spec=EdgeIntervalsSpec,
    name="intervals",
    title="Uncertainty of the edges",
    figure=lambda result, **view: tree_figure(result.hierarchy, intervals=result, **view),
    tables=tables,
    methods=methods,
    options_from=tree_figure,
    inherited_notes=lambda result: result.hierarchy.notes,
)
