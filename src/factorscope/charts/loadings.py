"""Loadings as a heatmap, sorted by each item's main factor."""

import numpy as np
import pandas as pd

from factorscope.analyses.efa import Efa
from factorscope.analyses.schmid_leiman import SchmidLeiman
from factorscope.analyses.vbfa import Vbfa
from factorscope.charts.figure import Figure
from factorscope.charts.heatmap import CellGroup, heatmap, worded
from factorscope.data.simulation import aligned_truth
from factorscope.data.source import Source
from factorscope.errors import check_share
from factorscope.text import decimal, distinct_labels


def sorted_items(loadings: pd.DataFrame) -> list[str]:
    """Group items by their largest loading, strongest first."""
    size = loadings.abs().to_numpy()
    return loadings.index[np.lexsort((-size.max(axis=1), size.argmax(axis=1)))].tolist()


def efa_figure(result: Efa, *, cut: float = 0.3, sort: bool = True, se: bool = False) -> Figure:
    """Draw the pattern, in bold from `cut` on, with the communalities and, if `se`, its SEs."""
    check_share("cut", cut)
    items = result.loadings.index.tolist()
    if sort:
        is_bifactor = result.factoring.rotation == "bifactor"
        items = sorted_items(result.loadings.iloc[:, 1:] if is_bifactor else result.loadings)
    blocks = [
        CellGroup(result.loadings.loc[items], "Loadings"),
        CellGroup(result.communalities.loc[items].to_frame("h²"), full=0),
        *true_block(result.sample.source, result.loadings.loc[items]),
    ]
    if se:
        errors = result.loading_errors.loc[items]
        plain = pd.DataFrame(False, errors.index, errors.columns)
        blocks.insert(2, CellGroup(errors, "Standard errors", full=0, format=".3f", strong=plain))
    rotation = result.factoring.rotation
    caption = f"Rotation: {rotation}. h² is the share of an item's variance explained."
    return heatmap(worded(result.sample.source.labels, items), blocks, cut=cut, caption=caption)


def schmid_leiman_figure(result: SchmidLeiman, *, cut: float = 0.2) -> Figure:
    """Draw the general and the group loadings, in bold from `cut` on."""
    check_share("cut", cut)
    items = sorted_items(result.efa.loadings)
    labels = worded(result.efa.sample.source.labels, items)
    blocks = [CellGroup(result.loadings.loc[items], "Schmid-Leiman loadings")]
    return heatmap(labels, blocks, cut=cut, caption=f"{result.summary()}.")


def vbfa_figure(result: Vbfa, *, tau: float = 0.5, wording: bool = True) -> Figure:
    """Draw the loadings and the open cells' PIPs, in bold where a loading is kept."""
    kept, items = result.pip >= check_share("tau", tau), result.q.index.tolist()
    blocks = [CellGroup(result.loadings.mask(result.q == 0), "Loadings", strong=kept, width=34)]
    if (is_open := result.q == -1).to_numpy().any():
        pip = result.pip.where(is_open)
        blocks.append(CellGroup(pip, "Inclusion probability", strong=kept, width=34))
    blocks += true_block(result.sample.source, result.loadings)
    labels = worded(result.sample.source.labels, items) if wording else distinct_labels(items, 14)
    caption = f"Bold: kept, at a PIP of {decimal(tau)} or more."
    if result.status != "ok":
        caption = f"{result.status.capitalize()}. {caption}"
    return heatmap(labels, blocks, caption=caption, height=19)


def true_block(source: Source, loadings: pd.DataFrame) -> list[CellGroup]:
    """Return the true loadings to stand beside a fit's, if the data were simulated."""
    truth = getattr(source, "truth", None)
    if truth is None:
        return []
    true = aligned_truth(truth, loadings)[0]
    return [CellGroup(true.mask(true == 0), "Truth", width=34)]
