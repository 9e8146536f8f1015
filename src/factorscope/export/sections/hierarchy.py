"""The bass-ackwards hierarchy."""

import numpy as np

from factorscope.analyses.hierarchy import Hierarchy, HierarchySpec
from factorscope.charts.tree import tree_figure
from factorscope.errors import check_share, check_whole
from factorscope.export.sections.section import Section, View
from factorscope.export.sections.shared import (
    estimation_note,
    factor_title,
    loadings_table,
    with_names,
)
from factorscope.export.sections.wording import extracted, series
from factorscope.export.tables import ApaTable, frame_table, matrix_table
from factorscope.text import coefficient, setting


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
            f"{estimation_note(result)} Variance explained is a share of the total.",
        ),
        loadings_table(f"Loadings at Level {result.k_max}", result, result.level_loadings()),
        *correlations,
        frame_table(
            "Score Correlations Between Adjacent Levels",
            with_names(shown, result),
            "source target r phi",
            f"Correlations below {setting(cut)} in size are left out. Congruence is Tucker's"
            " coefficient of the two factors' loadings.",
        ),
    ]


def methods(result: Hierarchy, view: View) -> str:
    spec = result.spec
    return (
        f"A bass-ackwards hierarchy (Goldberg, 2006) of 1 to {spec.k_max} factors was extracted by"
        f" {extracted(spec.method, spec.rotation, spec.k_max)}. It is a series of"
        " solutions linked by score correlations, not a fitted hierarchical model."
    )


def results(result: Hierarchy, view: View) -> str:
    k, explained = result.k_max, result.variance["cumulative"]
    text = f"One factor explained {explained.iloc[0]:.1%} of the variance"
    if k == 1:
        return f"{text}."
    text += f", and the {k} factors of the deepest level explained {explained.iloc[-1]:.1%}."
    edges = result.edges
    last = edges[(edges["target_level"] == k) & (edges["source_level"] == k - 1)]
    last = last.iloc[np.argsort(result.positions(last["target"]))]
    links = [
        f"{factor_title(target, result.names)} with {factor_title(source, result.names)}"
        f" at r = {coefficient(r)}"
        for source, target, r in last.loc[last["is_primary"], ["source", "target", "r"]].to_numpy()
    ]
    return f"{text} Each correlated most with one factor of level {k - 1}: {series(links)}."


def caption(result: Hierarchy, view: View) -> str:
    return (
        f"The hierarchy from level {view['k_min']} to level {result.k_max}. Each row is a solution"
        " with that many factors, and each box a factor. Lines join factors whose scores correlate"
        f" at {setting(view['cut'])} or more in size. Percentages are the variance explained."
    )


SECTION = Section(
    result=Hierarchy,
    spec=HierarchySpec,
    name="hierarchy",
    title="Hierarchy",
    figure=tree_figure,
    tables=tables,
    methods=methods,
    results=results,
    caption=caption,
)
