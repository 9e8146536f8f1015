"""Factor analysis with live Jupyter widgets, over one fast numerical core."""

from typing import TYPE_CHECKING, Any

from factorscope.analyses.comparability import Comparability, comparability
from factorscope.analyses.hierarchy import Hierarchy, ackwards
from factorscope.analyses.pruning import Pruning
from factorscope.analyses.sample import correlations
from factorscope.data import datasets
from factorscope.data.correlations import Correlations
from factorscope.data.dataset import Dataset
from factorscope.data.reading import read
from factorscope.errors import ConvergenceWarning, DataError, FactorscopeWarning

if TYPE_CHECKING:
    from factorscope.explorers.workbench import Workbench

__version__ = "0.1.0"

__all__ = [
    "Comparability",
    "ConvergenceWarning",
    "Correlations",
    "DataError",
    "Dataset",
    "FactorscopeWarning",
    "Hierarchy",
    "Pruning",
    "ackwards",
    "comparability",
    "correlations",
    "datasets",
    "explore",
    "read",
]


def explore(data: Any = None, **settings: Any) -> "Workbench":
    """Open the workbench on `data`, or on the bundled Big Five set.

    Any workbench setting can be given by keyword, such as `k_range=(1, 6)`.
    """
    from factorscope.explorers.workbench import Workbench

    return Workbench(datasets.bfi() if data is None else data, **settings)
