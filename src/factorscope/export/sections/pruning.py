"""The hierarchy with its redundant factors flagged."""

from factorscope.analyses.pruning import Pruning, PruningSpec
from factorscope.charts.tree import tree_figure
from factorscope.export.sections import hierarchy
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.shared import with_names
from factorscope.export.tables import ApaTable, frame_table
from factorscope.text import setting


def tables(result: Pruning, view: View) -> list[ApaTable]:
    chains = frame_table(
        "Redundant Chains",
        with_names(result.chains, result.hierarchy),
        "chain factor r phi endpoint_r kept",
        f"{result.verdict} at |r| ≥ {setting(result.threshold)}.",
    )
    return [*hierarchy.tables(result.hierarchy, view), chains]


def methods(result: Pruning, view: View) -> str:
    by_hand = f", and {', '.join(result.manual)} pruned by hand" if result.manual else ""
    return (
        f"{hierarchy.methods(result.hierarchy, view)} Redundant factors were flagged at"
        f" |r| ≥ {setting(result.threshold)} by the {result.criterion} criterion"
        f" (Forbes, 2023){by_hand}."
    )


def summary(result: Pruning, view: View) -> str:
    return f"{result.verdict}."


SECTION = Section(
    result=Pruning,
    spec=PruningSpec,
    name="pruning",
    title="Hierarchy",
    figure=lambda result, **view: tree_figure(result.hierarchy, result, **view),
    tables=tables,
    methods=methods,
    summary=summary,
    options_from=tree_figure,
)
