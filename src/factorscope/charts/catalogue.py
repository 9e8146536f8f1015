"""Which figure each kind of result draws."""

from collections.abc import Callable
from typing import Any

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.edge_intervals import EdgeIntervals
from factorscope.analyses.efa import Efa
from factorscope.analyses.hierarchy import Hierarchy
from factorscope.analyses.item_check import ItemCheck
from factorscope.analyses.model_comparison import Comparison
from factorscope.analyses.pefa import Pefa
from factorscope.analyses.pruning import Pruning
from factorscope.analyses.replication import Comparability
from factorscope.analyses.result import Result
from factorscope.analyses.retention import Retention
from factorscope.analyses.retention_profile import ComparisonProfile
from factorscope.analyses.stability import Stability
from factorscope.analyses.vbfa import Vbfa
from factorscope.charts.figure import Figure
from factorscope.charts.items import items_figure
from factorscope.charts.loadings import efa_figure, vbfa_figure
from factorscope.charts.model_comparison import comparison_figure
from factorscope.charts.paths import cfa_figure
from factorscope.charts.replication import replication_figure
from factorscope.charts.retention import profile_figure, retention_figure, sweep_figure
from factorscope.charts.subjects import stability_figure
from factorscope.charts.tree import tree_figure

_FIGURES: dict[type, Callable[..., Figure]] = {
    Hierarchy: tree_figure,
    Pruning: lambda result, **options: tree_figure(result.hierarchy, result, **options),
    EdgeIntervals: lambda result, **options: tree_figure(
        result.hierarchy, intervals=result, **options
    ),
    Comparability: replication_figure,
    Retention: retention_figure,
    ComparisonProfile: profile_figure,
    Efa: efa_figure,
    Cfa: cfa_figure,
    Comparison: comparison_figure,
    Vbfa: vbfa_figure,
    Pefa: sweep_figure,
    Stability: stability_figure,
    ItemCheck: items_figure,
}


def figure_of(result: Result, **options: Any) -> Figure:
    """Return a result's figure."""
    return _FIGURES[type(result)](result, **options)
