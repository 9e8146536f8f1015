"""The workbench: the state, with a header and a tab for each panel."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any
from uuid import uuid4

import ipywidgets as ui
import traitlets
from IPython.display import display

from factorscope.charts.figure import Figure
from factorscope.errors import check_choice
from factorscope.export.documents import render_tables
from factorscope.export.figures import render, save_figure
from factorscope.export.findings import Findings
from factorscope.export.page import slider_page
from factorscope.export.report import report
from factorscope.export.scores import scores_csv
from factorscope.export.script import script
from factorscope.workbench.exporting import Exporting
from factorscope.workbench.panels.compare import ComparePanel
from factorscope.workbench.panels.data import DataPanel
from factorscope.workbench.panels.design import DesignPanel
from factorscope.workbench.panels.hierarchy import HierarchyPanel
from factorscope.workbench.panels.loadings import LoadingsPanel
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.panels.replication import ReplicationPanel
from factorscope.workbench.panels.retention import RetentionPanel
from factorscope.workbench.panels.subjects import SubjectsPanel
from factorscope.workbench.widgets.controls import Styles, column, styled
from factorscope.workbench.widgets.export_menu import ExportMenu
from factorscope.workbench.widgets.header import Header
from factorscope.workbench.widgets.still import Still

PANELS: dict[str, Callable[[Exporting], Panel]] = {
    "Data": DataPanel,
    "How many": RetentionPanel,
    "Replication": ReplicationPanel,
    "Hierarchy": HierarchyPanel,
    "Loadings": LoadingsPanel,
    "Subjects": SubjectsPanel,
    "Design": DesignPanel,
    "Compare": ComparePanel,
}


class Workbench(Exporting):
    """Linked panels over one data set. Every setting and result is also an attribute.

    Examples
    --------
    >>> import factorscope as fs
    >>> wb = fs.explore()
    >>> wb.k_range = (1, 5)
    >>> wb.comparability.floor()
    5
    """

    panel = traitlets.Unicode("Hierarchy", help="The title of the panel in view.")

    def __init__(
        self, data: Any, *, panels: Sequence[str] = tuple(PANELS), **settings: Any
    ) -> None:
        for title in panels:
            check_choice("A panel", title, PANELS)
        self._titles = list(panels)
        first = "Hierarchy" if "Hierarchy" in panels else panels[0]
        super().__init__(data, **{"panel": first, **settings})
        self._panels: dict[str, Panel] = {}
        self._header = Header(
            self,
            summarise=len(panels) > 1 or first == "Hierarchy",
            menu=ExportMenu(self._download, self.load_settings),
        )
        self._tabs = ui.Tab([ui.Box() for _ in panels], titles=self._titles)
        styled(self._tabs, "tabs" if len(panels) > 1 else "alone")
        self._tabs.selected_index = self._titles.index(self.panel)
        self._tabs.observe(self._switch, "selected_index")
        self._widget = column(Styles(), self._header.widget, self._tabs, style="workbench")
        live_class = f"fs-{uuid4().hex}"
        self._widget.add_class(live_class)
        self._still = Still(live_class)
        self.on_redraw(self._paint)
        self.redraw()

    @property
    def widget(self) -> Any:
        """The ipywidgets container, to place inside other widgets."""
        return self._widget

    def chart(self) -> Any:
        """Return the main figure of the panel in view as an Altair chart."""
        return self._complete_figure().chart()

    def save_figure(self, path: str | PathLike[str], **printing: Any) -> Path:
        """Save the main figure of the panel in view, with the options of `Result.save_figure`."""
        return save_figure(self._complete_figure(), path, **printing)

    def findings(self, *extras: str) -> Findings:
        """Gather the main results, and those of every panel that has been in view."""
        return super().findings(*self._panels, *extras)

    def close(self) -> None:
        """Stop all work, free the cached results and take the workbench off the page."""
        self._painters.clear()
        self.redraw()
        self._runner.cache.clear()
        self._widget.close()

    def __repr__(self) -> str:
        return f"<factorscope workbench on {self.data.name}>"

    def _ipython_display_(self) -> None:
        bundle = {**self._widget._repr_mimebundle_(), "text/plain": repr(self)}
        display(bundle, raw=True)
        self._still.show(self._figure)
        self.redraw()  # What is ready must not wait for the end of Run All.

    @traitlets.validate("panel")
    def _known_panel(self, proposal: traitlets.Bunch) -> str:
        check_choice("panel", proposal.value, self._titles)
        return proposal.value

    def _download(self, what: str, kind: str, subjects: bool, **printing: Any) -> bytes:
        makers: dict[str, Callable[[], bytes]] = {
            "figure": lambda: render(self._complete_figure(), kind, **printing),
            "tables": lambda: render_tables(self.findings().results.values(), kind),
            "scores": lambda: scores_csv(self.hierarchy),
            "report": lambda: report(self.findings(*["Subjects"] * subjects), subjects),
            "analysis": lambda: script(self.findings()).encode(),
            "sliders": lambda: slider_page(self.findings()),
            "settings": self.settings_json,
        }
        return makers[what]()

    def _switch(self, change: traitlets.Bunch) -> None:
        if change.new is not None:
            self.panel = self._titles[change.new]

    def _figure(self) -> Figure:
        return self._panels[self.panel].figure().unselected()

    def _complete_figure(self) -> Figure:
        for task in self._wanted:
            self._runner.wait(task)
        return self._figure()

    def _paint(self) -> None:
        index = self._titles.index(self.panel)
        if self.panel not in self._panels:  # Built on first view, so that opening is quick.
            self._panels[self.panel] = PANELS[self.panel](self)
            self._tabs.children[index].children = [self._panels[self.panel].widget]
        self._tabs.selected_index = index
        self._panels[self.panel].refresh()
        with self.in_background():
            self._header.refresh()
        self._still.update_later(self._figure if self.progress is None else None)
