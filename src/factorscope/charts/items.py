"""Each item's answers, missingness and sampling adequacy."""

from factorscope.analyses.item_check import ItemCheck
from factorscope.charts.figure import Figure
from factorscope.charts.heatmap import CellGroup, heatmap, worded


def items_figure(result: ItemCheck) -> Figure:
    """Draw the share who gave each answer, the share missing and the item's KMO."""
    items = result.items
    blocks = [CellGroup(items[["kmo"]].set_axis(["KMO"], axis=1), full=0)]
    if "missing" in items:
        blocks[:0] = [
            CellGroup(result.shares, "Share giving each answer", 0.6, ".0%"),
            CellGroup(items[["missing"]].set_axis(["Empty"], axis=1), full=0.3, format=".0%"),
        ]
    labels = worded(result.source.labels, items.index)
    marked = [
        f"{text} (R)" if flag else text
        for text, flag in zip(labels, items["likely_reversed"], strict=True)
    ]
    caption = "(R): reversing it would make its scale more consistent." if marked != labels else ""
    return heatmap(marked, blocks, caption=caption)
