"""The items before any factoring: answers, missingness, correlations and KMO."""

import pandas as pd

from factorscope.charts.figure import Figure
from factorscope.charts.heatmap import matrix_heatmap
from factorscope.charts.items import items_figure
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.parts.data import DataPart
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import column, styled
from factorscope.workbench.widgets.item_picker import ItemPicker
from factorscope.workbench.widgets.view_switch import ViewSwitch

_MOST_ITEMS = 300


class DataPanel(Panel):
    def __init__(self, part: DataPart) -> None:
        self._part = part
        self._items, self._matrix = ChartHost("items"), ChartHost("correlations")
        self._picker = ItemPicker(part.shared)
        self._switch = ViewSwitch(
            {
                "Columns": ("The file, how it is read, and which columns are items.", column()),
                "Answers": ("Each item's answers, missingness and KMO.", self._items),
                "Correlations": ("How each item goes with each other item.", self._matrix),
            }
        )
        self._switch.on_change(self._show_picker)
        # The picker is no part of the body, so that it stays usable after an error.
        super().__init__([self._switch.buttons, self._picker], self._switch.stage)
        styled(self.widget, "data-panel")

    def _show_picker(self) -> None:
        self._picker.layout.display = None if self._switch.chosen == "Columns" else "none"

    def draw(self, read: Reader) -> str:
        self._picker.draw()
        result = self._part.item_check(read)
        suspects = result.items.get("suspect_codes", ())
        self._picker.suspects = sorted({int(code) for codes in suspects for code in codes})
        reading = getattr(result.source, "notes", ())
        # The list of blocks says the same, and follows the ticks and the order.
        listed = ("Set aside ", "Coded from 1 up")
        self.notes = [*(n for n in reading if not n.startswith(listed)), *result.notes]
        drawable = len(result.items) <= _MOST_ITEMS
        self._items.show(items_figure(result) if drawable else None)
        if result.sample is None or not drawable:
            self._matrix.show(None)
            if getattr(result.source, "unconfirmed", None):
                return "The analysis waits until the order of the answers is confirmed."
            return (
                "These items cannot be analysed as they are."
                if drawable
                else f"The charts show up to {_MOST_ITEMS} items."
            )
        matrix = pd.DataFrame(result.sample.matrix, result.sample.items, result.sample.items)
        self._matrix.show(matrix_heatmap(matrix, caption="Item correlations"))
        if pd.isna(result.kmo):
            return f"{result.verdict}."
        return f"{result.verdict}. A KMO above .60 means that the items share enough to factor."

    def figure(self, read: Reader) -> Figure:
        return items_figure(self._part.item_check(read))
