"""The hierarchy with its redundant factors flagged."""

from collections.abc import Iterable

from factorscope.analyses.pruning import Pruning, PruningSpec
from factorscope.charts.tree import tree_figure
from factorscope.errors import plural
from factorscope.export.sections import hierarchy
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.shared import factor_title, with_names
from factorscope.export.sections.wording import agreeing, paragraph, series
from factorscope.export.tables import ApaTable, frame_table
from factorscope.text import setting


def tables(result: Pruning, view: View) -> list[ApaTable]:
    chains = frame_table(
        "Redundant Chains",
        with_names(result.chains, result.hierarchy),
        "chain factor r phi endpoint_r kept",
        f"A chain is a run of factors whose scores correlate at {setting(result.threshold)} or more"
        " in size. The correlation r and the congruence are with the factor above; end-to-end r is"
        " between the chain's first and last factors.",
    )
    return [*hierarchy.tables(result.hierarchy, view), chains]


def _titles(result: Pruning, factors: Iterable[str]) -> str:
    return series(factor_title(factor, result.hierarchy.names) for factor in factors)


def methods(result: Pruning, view: View) -> str:
    by_hand = f", and {_titles(result, result.manual)} pruned by hand" if result.manual else ""
    return (
        f"{hierarchy.methods(result.hierarchy, view)} Redundant factors were flagged at"
        f" |r| ≥ {setting(result.threshold)} by the {result.criterion} criterion"
        f" (Forbes, 2023){by_hand}."
    )


def summary(result: Pruning, view: View) -> str:
    return f"In the hierarchy, {result.verdict}."


def results(result: Pruning, view: View) -> str:
    count = int(result.is_redundant.sum())
    sentences = [
        hierarchy.results(result.hierarchy, view),
        f"Of the {plural(len(result.is_kept), 'factor')} in the hierarchy, {count or 'none'}"
        f" {agreeing(count or 1, 'was', 'were')} redundant at |r| ≥ {setting(result.threshold)}.",
    ]
    if result.flagged and result.kept:
        sentences.append(f"Pruning left {_titles(result, result.kept)}.")
    return paragraph(*sentences)


def caption(result: Pruning, view: View) -> str:
    text = hierarchy.caption(result.hierarchy, view)
    if result.flagged:
        text += f" Pruned factors are {'left out' if view['hide_pruned'] else 'faded'}."
    return text


SECTION = Section(
    result=Pruning,
    spec=PruningSpec,
    name="pruning",
    title="Hierarchy",
    figure=lambda result, **view: tree_figure(result.hierarchy, result, **view),
    tables=tables,
    methods=methods,
    results=results,
    caption=caption,
    summary=summary,
    options_from=tree_figure,
)
