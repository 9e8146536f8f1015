"""The top of the workbench: a title line, and a summary line with the shared controls."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from html import escape
from typing import TypeVar

import anywidget
import ipywidgets as ui

from factorscope.analyses.hierarchy import ROTATIONS
from factorscope.analyses.sample import CORRELATIONS, MISSING
from factorscope.assets import script
from factorscope.data.correlations import Correlations
from factorscope.errors import DataError, plural
from factorscope.workbench.parts.hierarchy import HierarchyPart
from factorscope.workbench.parts.replication import ReplicationPart
from factorscope.workbench.parts.retention import RetentionPart
from factorscope.workbench.runtime.readers import NonWaitingReader, Pending, Reader
from factorscope.workbench.session import Session
from factorscope.workbench.settings import MAX_SEED
from factorscope.workbench.widgets.controls import (
    AutomaticSlider,
    Menu,
    choice,
    column,
    complaint,
    help_for,
    html,
    notes_html,
    row,
    slider,
    styled,
    whole_number,
)
from factorscope.workbench.widgets.remedies import METHOD_NAMES

T = TypeVar("T")
_DEEPEST = 10
_METHOD_HELP = "PCA summarises all variance; the others model only what the items share."
_COR_HELP = "Pearson treats answers as numbers, polychoric as ordered steps."


class _SettingsButton(anywidget.AnyWidget):
    _esm = script("settings_button.js")


class Header:
    def __init__(
        self, session: Session, summarise: bool, menu: ui.Widget, tools: Sequence[ui.Widget] = ()
    ) -> None:
        """`tools` stand on the title line, before the `menu`."""
        self._shared, self._summarise = session.shared, summarise
        self._retention, self._tree = session.part(RetentionPart), session.part(HierarchyPart)
        self._replication = session.part(ReplicationPart)
        self._title, self._progress = html("title"), html("progress")
        self._summary, self._notes_shown = html("summary"), html("notes")
        shared = session.shared
        self._levels = AutomaticSlider(
            shared, "k_range", "Depth", ui.IntRangeSlider(min=1, max=_DEEPEST)
        )
        self._method = Menu(
            shared, "method", "Method", f"{_METHOD_HELP} {help_for(shared, 'method')}"
        )
        self._cor = Menu(shared, "cor", "Correlations", f"{_COR_HELP} {help_for(shared, 'cor')}")
        self._missing = choice(shared, "missing", "Missing", MISSING)
        self._splits = slider(self._replication, "n_splits", "Splits", 10, 500, 10)
        seed = whole_number(shared, "seed", "Seed", MAX_SEED)
        rotation = choice(shared, "rotation", "Tree rotation", {name: name for name in ROTATIONS})
        menus = (self._method.widget, rotation, self._cor.widget, self._missing)
        settings = (_SettingsButton(), column(*menus, self._splits, seed, style="settings"))
        controls = (self._levels.widget, *settings)
        title = (self._title, self._progress)
        if summarise:
            summary = styled(row(self._summary, *controls, style="line"), "verdict")
            lines = [row(*title, self._notes_shown, *tools, menu, style="line"), summary]
        else:
            lines = [row(*title, *controls, *tools, menu, style="line")]
        self.widget = column(*lines, style="header")

    def refresh(self, read: NonWaitingReader) -> None:
        """Draw what is ready. Nothing here is urgent, so the panel in view goes first."""
        try:
            self._draw(read.unhurried)
        except Exception as error:  # A fault is shown, and the controls stay usable.
            self._title.value = complaint(error)
        share = read.progress
        self._progress.value = "" if share is None else f'<progress value="{share:.2f}"></progress>'

    def _draw(self, read: Reader) -> None:
        shared = self._shared
        n_items = len(shared.data.labels)
        with suppress(Pending, DataError):  # The panel in view says what is wrong.
            self._levels.show(shared.levels(read), min(_DEEPEST, n_items))
        self._method.offer({None: "automatic", **METHOD_NAMES}, shared.method)
        self._cor.offer({None: "automatic", **CORRELATIONS}, shared.cor)
        self._cor.widget.disabled = self._missing.disabled = isinstance(shared.data, Correlations)
        self._splits.disabled = not shared.has_rows
        size = _attempt(lambda: read.result(shared.sample).describe())
        title = escape(size or plural(n_items, "item"))
        if self._summarise:
            self._summary.value = self._verdicts(read)
            self._notes_shown.value = notes_html(self._notes(read))
        self._title.value = f"<b>{escape(shared.data.name)}</b> · {title}"

    def _verdicts(self, read: Reader) -> str:
        pruning = _attempt(lambda: self._tree.pruning(read).verdict, "fitting…")
        replication = _attempt(lambda: self._replicates(read), "checking replication…")
        retention = _attempt(
            lambda: self._retention.recommendation(read).verdict, "counting factors…"
        )
        first, *others = [part for part in (retention, replication, pruning) if part] or [""]
        first = escape(first[:1].upper() + first[1:])
        rest = escape("".join(f" · {part[0].lower()}{part[1:]}" for part in others))
        # The line never wraps, so its tooltip has what a narrow page cuts off.
        return f'<span title="{first}{rest}"><b>{first}</b>{rest}</span>'

    def _notes(self, read: Reader) -> list[str]:
        reasons = (self._shared.cor_reason, _attempt(lambda: self._shallower(read)))
        notes = [reason for reason in reasons if reason]
        notes += _attempt(lambda: self._shared.hierarchy(read).notes) or []
        if splits := self._replication.if_finished(read):
            notes += splits.notes
        return notes

    def _shallower(self, read: Reader) -> str:
        """Explain an automatic depth that differs from the recommendation."""
        shared = self._shared
        if shared.has_rows and self._replication.if_finished(read) is None:
            return ""
        if shared.levels(read)[1] == self._retention.recommendation(read).n_factors:
            return ""
        return shared.depth_reason(read)

    def _replicates(self, read: Reader) -> str:
        if not self._shared.has_rows:
            return "replication needs the responses"
        part = self._replication
        return read.result(part.spec(read)).verdict(part.replication_threshold)


def _attempt(finding: Callable[[], T], meanwhile: T | None = None) -> T | None:
    try:
        return finding()
    except Pending:
        return meanwhile
    except DataError:  # The panel that owns the result explains what is wrong.
        return None
