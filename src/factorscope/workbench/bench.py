"""The workbench: a session, with a header and a tab for each panel."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import ipywidgets as ui
import traitlets
from IPython.display import display

from factorscope.charts.figure import Figure
from factorscope.data.source import DataLike
from factorscope.errors import check_choice
from factorscope.export.documents import render_tables, save_tables
from factorscope.export.figures import render, save_figure
from factorscope.export.files import save_as, write_atomically
from factorscope.export.findings import Findings
from factorscope.export.page import slider_page
from factorscope.export.report import report
from factorscope.export.scores import scores_csv
from factorscope.export.script import script
from factorscope.workbench.history import History
from factorscope.workbench.keeping import Keeper
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.runtime.readers import NonWaitingReader, Reader, StillReader
from factorscope.workbench.runtime.screen import Screen
from factorscope.workbench.session import Session
from factorscope.workbench.widgets.catch_up import CatchUp
from factorscope.workbench.widgets.controls import Styles, column, styled
from factorscope.workbench.widgets.export_menu import ExportMenu
from factorscope.workbench.widgets.header import Header
from factorscope.workbench.widgets.still import Still
from factorscope.workbench.widgets.work_tools import WorkTools

if TYPE_CHECKING:
    import altair as alt


class Workbench:
    """Linked panels over one data set. Every setting and result is also an attribute.

    Examples
    --------
    >>> import factorscope as fs
    >>> wb = fs.explore()
    >>> wb.k_range = (1, 5)
    >>> wb.comparability.floor()
    5
    """

    def __init__(
        self,
        data: DataLike,
        *,
        panel: str | None = None,
        keep: str | PathLike[str] | None = None,
        **settings: Any,
    ) -> None:
        self._session = session = Session(data, **settings)
        self._history = history = History(session)
        self._keeper = None if keep is None else Keeper(session, history, keep, settings)
        self._tools = WorkTools(history, self._keeper)
        self._titles = titles = list(session.panels)
        # An order of answers that is only proposed stops every other panel.
        first = "Data" if getattr(session.shared.data, "unconfirmed", None) else "Hierarchy"
        self._title = panel or (first if first in titles else titles[0])
        check_choice("panel", self._title, titles)
        self._panels: dict[str, Panel] = {}
        self._header = Header(
            session,
            summarise=len(titles) > 1 or self._title == "Hierarchy",
            menu=ExportMenu(self._download, self.load_settings),
            tools=[self._tools],
        )
        self._tabs = ui.Tab([ui.Box() for _ in titles], titles=titles)
        styled(self._tabs, "tabs" if len(titles) > 1 else "alone")
        self._tabs.selected_index = titles.index(self._title)
        self._tabs.observe(self._switch, "selected_index")
        self._widget = column(Styles(), self._header.widget, self._tabs, style="workbench")
        self._widget.children += (CatchUp(self._widget),)
        live_class = f"fs-{uuid4().hex}"
        self._widget.add_class(live_class)
        self._still = Still(live_class)
        self._screen = Screen(session.runner, session.lock, self._paint)
        session.listeners.append(self._screen.redraw)
        self.redraw()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._session.get(name)

    def __setattr__(self, name: str, value: object) -> None:
        if name.startswith("_") or name == "panel":
            super().__setattr__(name, value)
        else:
            self._session.set(name, value)

    def __dir__(self) -> Iterable[str]:
        return [*super().__dir__(), *self._session.names]

    @property
    def session(self) -> Session:
        """The settings and results, without the widgets."""
        return self._session

    @property
    def widget(self) -> ui.Widget:
        """The ipywidgets container, to place inside other widgets."""
        return self._widget

    @property
    def panel(self) -> str:
        """The title of the panel in view."""
        return self._title

    @panel.setter
    def panel(self, title: str) -> None:
        check_choice("panel", title, self._titles)
        with self._session.together():
            self._title = title

    def redraw(self) -> None:
        """Bring the screen up to date."""
        self._screen.redraw()

    def undo(self) -> None:
        """Take back the last change of the settings or the data, if there is one."""
        self._history.undo()

    def redo(self) -> None:
        """Make the change that `undo` took back."""
        self._history.redo()

    def chart(self) -> "alt.TopLevelMixin":
        """Return the main figure of the panel in view as an Altair chart."""
        return self._figure().chart()

    def findings(self, *asked: str) -> Findings:
        """Gather the main results, and those of every panel that was changed or is `asked`."""
        return self._session.findings(*asked)

    def save_figure(self, path: str | PathLike[str], **printing: Any) -> Path:
        """Save the main figure of the panel in view, with the options of `Result.save_figure`."""
        return save_figure(self._figure(), path, **printing)

    def save_report(self, path: str | PathLike[str], *, subjects: bool = False) -> Path:
        """Save the report as .html or .docx. It lists single subjects only with `subjects`."""
        return save_as(path, lambda kind: self._report(kind, subjects))

    def save_page(self, path: str | PathLike[str]) -> Path:
        """Save the hierarchy and replication views as one offline page whose sliders work."""
        return _save(path, self._slider_page())

    def save_tables(self, path: str | PathLike[str]) -> Path:
        """Save all tables in APA style as .xlsx, .docx or .tex."""
        return save_tables(self.findings().found, path)

    def save_scores(self, path: str | PathLike[str]) -> Path:
        """Save the scores on every factor of the hierarchy, or of a lone panel's fit, as CSV."""
        return self._session.scored().save_scores(path)

    def save_script(self, path: str | PathLike[str]) -> Path:
        """Save a Python script that gives these results again."""
        return _save(path, script(self.findings()).encode())

    def save_settings(self, path: str | PathLike[str]) -> Path:
        """Save the settings, names, designs and pinned models as JSON, without any data."""
        return _save(path, self.settings_json())

    def settings_json(self) -> bytes:
        """Return what `save_settings` writes."""
        return self._session.settings_json()

    def load_settings(self, source: str | PathLike[str] | bytes) -> None:
        """Apply saved settings: all of them or, if one is wrong, none."""
        self._session.load_settings(source)

    def close(self) -> None:
        """Stop all work, free the cached results and take the workbench off the page."""
        self._screen.close()
        self._session.runner.cache.clear()
        self._widget.close()

    def __repr__(self) -> str:
        return f"<factorscope workbench on {self.data.name}>"

    def _ipython_display_(self) -> None:
        bundle = {**self._widget._repr_mimebundle_(), "text/plain": repr(self)}
        display(bundle, raw=True)
        self._still.show(self._still_figure)
        self.redraw()  # What is ready must not wait for the end of Run All.

    def _report(self, kind: str, subjects: bool) -> bytes:
        return report(self.findings("Subjects") if subjects else self.findings(), subjects, kind)

    def _slider_page(self) -> bytes:
        return slider_page(self._session.findings(only=["Replication", "Hierarchy"]))

    def _download(self, what: str, kind: str, subjects: bool, **printing: Any) -> bytes:
        makers: dict[str, Callable[[], bytes]] = {
            "figure": lambda: render(self._figure(), kind, **printing),
            "tables": lambda: render_tables(self.findings().found, kind),
            "scores": lambda: scores_csv(self._session.scored()),
            "report": lambda: self._report(kind, subjects),
            "analysis": lambda: script(self.findings()).encode(),
            "sliders": self._slider_page,
            "settings": self.settings_json,
        }
        return makers[what]()

    def _switch(self, change: traitlets.Bunch) -> None:
        if change.new is not None:
            self.panel = self._titles[change.new]

    def _figure(self, read: Reader | None = None) -> Figure:
        return self._panels[self._title].figure(read or self._session.waiting).unselected()

    def _still_figure(self) -> Figure:
        return self._figure(StillReader(self._session.runner))

    def _paint(self, read: NonWaitingReader) -> None:
        title, index = self._title, self._titles.index(self._title)
        if title not in self._panels:  # Built on first view, so that opening is quick.
            self._panels[title] = self._session.panels[title].panel()
            self._tabs.children[index].children = [self._panels[title].widget]
        self._tabs.selected_index = index
        with self._history.amending():  # Whatever drawing sets is no step of the user's.
            self._panels[title].refresh(read)
            self._header.refresh(read)
        self._tools.draw()
        self._still.update_later(self._still_figure if read.progress is None else None)


def _save(path: str | PathLike[str], content: bytes) -> Path:
    return write_atomically(Path(path).expanduser(), content)
