"""Which figure each kind of result draws."""

from collections.abc import Callable
from typing import Any

from factorscope.analyses.comparability import Comparability
from factorscope.analyses.hierarchy import Hierarchy
from factorscope.analyses.pruning import Pruning
from factorscope.analyses.result import Result
from factorscope.charts.figure import Figure
from factorscope.charts.replication import replication_figure
from factorscope.charts.tree import tree_figure

_FIGURES: dict[type, Callable[..., Figure]] = {
    Hierarchy: tree_figure,
    Pruning: lambda result, **options: tree_figure(result.hierarchy, result, **options),
    Comparability: replication_figure,
}


def figure_of(result: Result, **options: Any) -> Figure:
    """Return a result's figure."""
    return _FIGURES[type(result)](result, **options)
