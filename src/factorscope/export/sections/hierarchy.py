"""The bass-ackwards hierarchy."""

from factorscope.analyses.hierarchy import Hierarchy, HierarchySpec
from factorscope.analyses.sample import METHODS
from factorscope.charts.tree import tree_figure
from factorscope.errors import check_share, check_whole
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.shared import loadings_table, with_names
from factorscope.export.tables import ApaTable, frame_table, matrix_table
from factorscope.text import setting


def tables(result: Hierarchy, view: View) -> list[ApaTable]:
    cut = check_share("cut", view["cut"])
    k_min = check_whole("k_min", view["k_min"], 1, result.k_max)
    levels, edges = result.variance.join(result.fit).loc[k_min:], result.edges
    adjacent = edges["target_level"] == edges["source_level"] + 1
    shown = edges[adjacent & (edges["source_level"] >= k_min) & (edges["r"].abs() >= cut)]
    correlations = []
    if result.factoring.rotator.oblique and result.k_max > 1:
        title = f"Factor Correlations at Level {result.k_max}"
        correlations.append(matrix_table(title, result.level_correlations()))
    return [
        frame_table(
            "Variance Explained and Fit by Level",
            levels,
            "k cumulative chisq df p rmsea tli srmr",
            f"{result.describe()}.",
        ),
        loadings_table(f"Loadings at Level {result.k_max}", result, result.level_loadings()),
        *correlations,
        frame_table(
            "Score Correlations Between Adjacent Levels",
            with_names(shown, result),
            "source target r phi",
            f"Correlations below {setting(cut)} are left out.",
        ),
    ]


def methods(result: Hierarchy, view: View) -> str:
    spec = result.spec
    return (
        f"A bass-ackwards hierarchy (Goldberg, 2006) of 1 to {spec.k_max} factors was extracted by"
        f" {METHODS[spec.method]} with {spec.rotation} rotation. It is a series of solutions"
        " linked by score correlations, not a fitted hierarchical model."
    )


SECTION = Section(
    result=Hierarchy,
    spec=HierarchySpec,
    name="hierarchy",
    title="Hierarchy",
    figure=tree_figure,
    tables=tables,
    methods=methods,
)
