"""Factor analysis with live Jupyter widgets, over one fast numerical core."""

from typing import TYPE_CHECKING, Any

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.cfa_fit import cfa
from factorscope.analyses.edge_intervals import EdgeIntervals
from factorscope.analyses.efa import Efa, efa
from factorscope.analyses.hierarchy import Hierarchy, ackwards
from factorscope.analyses.invariance import Invariance, invariance
from factorscope.analyses.item_check import ItemCheck, check_items
from factorscope.analyses.model_comparison import Comparison, compare
from factorscope.analyses.pefa import Pefa, pefa
from factorscope.analyses.preparation import correlations
from factorscope.analyses.pruning import Pruning
from factorscope.analyses.replication import Comparability, comparability
from factorscope.analyses.retention import Retention
from factorscope.analyses.retention_fit import suggest_k
from factorscope.analyses.retention_profile import ComparisonProfile, comparison_data
from factorscope.analyses.scale_keys import Proposal, propose_keys
from factorscope.analyses.scales import Scales, scales
from factorscope.analyses.schmid_leiman import SchmidLeiman
from factorscope.analyses.stability import Stability
from factorscope.analyses.stability_fit import score_stability
from factorscope.analyses.validation import Validation, validate
from factorscope.analyses.vbfa import Vbfa
from factorscope.analyses.vbfa_fit import vbfa
from factorscope.data import datasets
from factorscope.data.correlations import Correlations
from factorscope.data.dataset import Dataset
from factorscope.data.embeddings import Embeddings, embed
from factorscope.data.items import Item
from factorscope.data.simulation import simulate
from factorscope.errors import ConvergenceWarning, DataError, FactorscopeWarning, HeywoodWarning
from factorscope.models.designs import q_from_anchors, q_from_loadings, q_from_scores
from factorscope.reading.files import read
from factorscope.reading.paper_tables import read_correlations
from factorscope.reading.recoding import recode
from factorscope.reading.vectors import read_embeddings

if TYPE_CHECKING:
    from factorscope.data.source import DataLike
    from factorscope.models.designs import QLike
    from factorscope.teaching.playground import Playground
    from factorscope.teaching.rotation_explorer import RotationExplorer
    from factorscope.workbench.bench import Workbench
    from factorscope.workbench.widgets.q_grid import QGrid

__version__ = "0.1.0"

__all__ = [
    "Cfa",
    "Comparability",
    "Comparison",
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
    "Invariance",
    "Item",
    "ItemCheck",
    "Pefa",
    "Proposal",
    "Pruning",
    "Retention",
    "Scales",
    "SchmidLeiman",
    "Stability",
    "Validation",
    "Vbfa",
    "ackwards",
    "cfa",
    "check_items",
    "comparability",
    "compare",
    "comparison_data",
    "correlations",
    "datasets",
    "efa",
    "embed",
    "explore",
    "invariance",
    "pefa",
    "playground",
    "propose_keys",
    "q_from_anchors",
    "q_from_loadings",
    "q_from_scores",
    "q_grid",
    "read",
    "read_correlations",
    "read_embeddings",
    "recode",
    "rotation_explorer",
    "scales",
    "score_stability",
    "simulate",
    "suggest_k",
    "validate",
    "vbfa",
]


def explore(data: "DataLike | None" = None, **settings: Any) -> "Workbench":
    """Open the workbench on `data`, or on the bundled Big Five set.

    Any workbench setting can be given by keyword, such as `k_range=(1, 6)`.

    With `keep="study.settings.json"`, the settings are saved there after each change, without
    any data, and come back the next time. Settings given by keyword win over the kept ones.

    Returns
    -------
    Workbench
        The linked panels, which a notebook displays. Settings and results are its attributes.
    """
    from factorscope.workbench.bench import Workbench

    return Workbench(datasets.bfi() if data is None else data, **settings)


def q_grid(q: "QLike", *, symmetric: bool = False) -> "QGrid":
    """Return an editable grid on a Q matrix, or with `symmetric` on a `qe`. Read it as `.value`.

    Returns
    -------
    QGrid
        A widget whose `value` is the matrix as edited.
    """
    from factorscope.workbench.widgets.q_grid import QGrid

    return QGrid(q, symmetric=symmetric)


def playground(*, hide_truth: bool = False, seed: int = 0, **settings: Any) -> "Playground":
    """Open the workbench on simulated data, with sliders for the truth.

    With `hide_truth`, `seed` decides the population as well as the sample, until it is revealed.

    Returns
    -------
    Playground
        The sliders and panels, which a notebook displays.
    """
    from factorscope.teaching.playground import Playground

    return Playground(hide_truth=hide_truth, seed=seed, **settings)


def rotation_explorer(data: "DataLike | None" = None, **options: Any) -> "RotationExplorer":
    """Turn two axes through the loadings of `efa(data, 2, **options)`; by default, of ten items.

    Returns
    -------
    RotationExplorer
        The plot and its controls, which a notebook displays.
    """
    from factorscope.teaching.rotation_explorer import RotationExplorer

    if data is None:
        data = recode(datasets.bfi(), items=["E1:E5", "N1:N5"])
    return RotationExplorer(efa(data, 2, rotation="none", **options))
