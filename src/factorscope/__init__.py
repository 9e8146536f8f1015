"""Factor analysis with live Jupyter widgets, over one fast numerical core."""

from typing import TYPE_CHECKING, Any

from factorscope.analyses.comparability import Comparability, comparability
from factorscope.analyses.comparison_data import ComparisonProfile, comparison_data
from factorscope.analyses.edge_intervals import EdgeIntervals
from factorscope.analyses.efa import Efa, efa
from factorscope.analyses.hierarchy import Hierarchy, ackwards
from factorscope.analyses.item_check import ItemCheck, check_items
from factorscope.analyses.preparation import correlations
from factorscope.analyses.pruning import Pruning
from factorscope.analyses.retention import Retention, suggest_k
from factorscope.analyses.stability import Stability
from factorscope.analyses.stability_fit import score_stability
from factorscope.data import datasets
from factorscope.data.correlations import Correlations
from factorscope.data.dataset import Dataset
from factorscope.data.embeddings import Embeddings, embed
from factorscope.data.reading import read
from factorscope.errors import ConvergenceWarning, DataError, FactorscopeWarning, HeywoodWarning

if TYPE_CHECKING:
    from factorscope.explorers.workbench import Workbench

__version__ = "0.1.0"

__all__ = [
    "Comparability",
    "ComparisonProfile",
    "ConvergenceWarning",
    "Correlations",
    "DataError",
    "Dataset",
    "EdgeIntervals",
    "Efa",
    "Embeddings",
    "FactorscopeWarning",
    "HeywoodWarning",
    "Hierarchy",
    "ItemCheck",
    "Pruning",
    "Retention",
    "Stability",
    "ackwards",
    "check_items",
    "comparability",
    "comparison_data",
    "correlations",
    "datasets",
    "efa",
    "embed",
    "explore",
    "read",
    "score_stability",
    "suggest_k",
]


def explore(data: Any = None, **settings: Any) -> "Workbench":
    """Open the workbench on `data`, or on the bundled Big Five set.

    Any workbench setting can be given by keyword, such as `k_range=(1, 6)`.
    """
    from factorscope.explorers.workbench import Workbench

    return Workbench(datasets.bfi() if data is None else data, **settings)
