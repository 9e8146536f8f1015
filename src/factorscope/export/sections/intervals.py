"""Bootstrap intervals of a hierarchy's edges."""

from factorscope.analyses.edge_intervals import EdgeIntervals, EdgeIntervalsSpec
from factorscope.charts.tree import tree_figure
from factorscope.errors import check_whole, plural
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.shared import factor_title, with_names
from factorscope.export.sections.wording import interval
from factorscope.export.tables import ApaTable, frame_table
from factorscope.text import coefficient, setting


def tables(result: EdgeIntervals, view: View) -> list[ApaTable]:
    edges, hierarchy = result.edges, result.hierarchy
    k_min = check_whole("k_min", view["k_min"], 1, hierarchy.k_max)
    drawn = hierarchy.tree.level[hierarchy.positions(edges["source"])] >= k_min
    shown = with_names(edges[drawn & (edges["is_primary"] | result.straddles)], hierarchy)
    note = (
        f"Lower and Upper bound {result.conf:.0%} percentile intervals. The table has each factor's"
        " strongest link to the level above, and every link whose interval straddles"
        f" {setting(result.threshold)}. Fits is the number of usable resamples."
    )
    return [frame_table("Bootstrap Intervals", shown, "source target r lo hi n_ok straddles", note)]


def methods(result: EdgeIntervals, view: View) -> str:
    return (
        f"Each edge was given a {result.conf:.0%} percentile interval from {result.n_boot:,}"
        " bootstrap resamples."
    )


def results(result: EdgeIntervals, view: View) -> str:
    edges, names = result.edges, result.hierarchy.names
    primary = edges[edges["is_primary"]].dropna(subset=["lo", "hi"])
    if primary.empty:
        return f"None of the {result.n_boot:,} resamples gave an interval."
    widest = primary.iloc[int((primary["hi"] - primary["lo"]).argmax())]
    return (
        "Among the factors' strongest links to the level above, the least certain was that from"
        f" {factor_title(widest['source'], names)} to {factor_title(widest['target'], names)},"
        f" r = {coefficient(widest['r'])}, {result.conf:.0%} CI"
        f" {interval(widest['lo'], widest['hi'])}. For {result.straddles.sum() or 'none'} of the"
        f" {plural(len(edges), 'link')}, the interval contained the redundancy threshold of"
        f" {setting(result.threshold)}."
    )


def caption(result: EdgeIntervals, view: View) -> str:
    return (
        f"The hierarchy with {result.conf:.0%} bootstrap intervals, in brackets, for the score"
        " correlations. Each interval holds for one link, not for the whole tree."
    )


SECTION = Section(
    result=EdgeIntervals,
    spec=EdgeIntervalsSpec,
    name="intervals",
    title="Uncertainty of the edges",
    figure=lambda result, **view: tree_figure(result.hierarchy, intervals=result, **view),
    tables=tables,
    methods=methods,
    results=results,
    caption=caption,
    options_from=tree_figure,
    inherited_notes=lambda result: result.hierarchy.notes,
)
