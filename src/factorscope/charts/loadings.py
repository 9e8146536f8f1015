"""Loadings as a heatmap, sorted by each item's main factor."""

import numpy as np
import pandas as pd

from factorscope.analyses.efa import Efa
from factorscope.charts.figure import Figure
from factorscope.charts.heatmap import Block, heatmap, worded
from factorscope.errors import check_share


def sorted_items(loadings: pd.DataFrame) -> list[str]:
    """Group items by their largest loading, strongest first."""
    size = loadings.abs().to_numpy()
    return loadings.index[np.lexsort((-size.max(axis=1), size.argmax(axis=1)))].tolist()


def efa_figure(result: Efa, *, cut: float = 0.3, sort: bool = True) -> Figure:
    """Draw the pattern, in bold from `cut` on, with the communalities."""
    check_share("cut", cut)
    bifactor = result.model.rotation == "bifactor"
    items = (
        sorted_items(result.loadings.iloc[:, int(bifactor) :])
        if sort
        else result.loadings.index.tolist()
    )
    blocks = [
        Block(result.loadings.loc[items], "Loadings"),
        Block(result.communalities.loc[items].to_frame("h²"), full=0),
    ]
    caption = f"Rotation: {result.model.rotation}. h² is the share of an item's variance explained."
    return heatmap(worded(result.sample.source.labels, items), blocks, cut=cut, caption=caption)
