"""The top of the workbench: the title, the shared controls and the summary line."""

from collections.abc import Callable
from contextlib import suppress
from html import escape

import ipywidgets as ui

from factorscope.analyses.defaults import POLYCHORIC_REASON
from factorscope.analyses.sample import CORRELATIONS, MISSING
from factorscope.errors import DataError, plural
from factorscope.workbench import tasks
from factorscope.workbench.engine import Pending
from factorscope.workbench.state import State
from factorscope.workbench.widgets.controls import (
    AutomaticSlider,
    Menu,
    bind,
    choice,
    column,
    html,
    notes_html,
    row,
    slider,
    styled,
)

_DEEPEST = 10
_METHODS = {"pca": "PCA", "minres": "minres", "ml": "ML", "pa": "principal axes"}


class Header:
    def __init__(self, state: State, summarise: bool, menu: ui.Widget) -> None:
        self._state, self._summarise = state, summarise
        self._title, self._progress = html("title"), html("progress")
        self._summary = html("summary")
        self._levels = AutomaticSlider(
            state, "k_range", "Factors", ui.IntRangeSlider(min=1, max=_DEEPEST)
        )
        self._method, self._cor = (
            Menu(state, "chosen_method", "Method"),
            Menu(state, "chosen_cor", "Correlations"),
        )
        self._row_controls = [
            self._cor.widget,
            choice(state, "missing", "Missing", MISSING),
            slider(state, "n_splits", "Splits", 10, 500, 10),
        ]
        seed = bind(state, "seed", "Seed", ui.BoundedIntText(min=0, max=2**32 - 1))
        controls = row(self._levels.widget, self._method.widget, *self._row_controls, seed)
        self.widget = column(
            row(self._title, self._progress, menu),
            styled(controls, "shared"),
            *[self._summary] * summarise,
        )

    def refresh(self) -> None:
        state = self._state
        n_items = len(state.data.labels)
        with suppress(Pending, DataError):  # The panel in view says what is wrong.
            self._levels.show(state.k_range, min(_DEEPEST, n_items))
        self._method.offer({None: "automatic", **_METHODS})
        self._cor.offer({None: "automatic", **CORRELATIONS})
        for control in self._row_controls:
            control.disabled = not state.has_rows
        size = _attempt(lambda: state.get((tasks.sample, state.basis)).describe(), "")
        title = escape(size or plural(n_items, "item"))
        self._title.value = f"<b>{escape(state.data.name)}</b> · {title}"
        if self._summarise:
            self._summary.value = self._findings()
        share = state.progress
        self._progress.value = "" if share is None else f'<progress value="{share:.2f}"></progress>'

    def _findings(self) -> str:
        state = self._state
        pruning = _attempt(lambda: state.pruning.verdict, "fitting…")
        replication = _attempt(self._replication, "checking replication…")
        retention = _attempt(lambda: state.recommendation.verdict, "counting factors…")
        findings = [part for part in (retention, replication, pruning) if part]
        text = " · ".join(part[0].lower() + part[1:] for part in findings)
        results = (lambda: state.hierarchy, lambda: state.finished_replication)
        notes = [note for result in results for note in _notes(result)]
        if shallower := _attempt(self._shallower, ""):
            notes.insert(0, shallower)
        if state.chosen_cor is None and state.cor == "polychoric":
            notes.insert(0, f"Correlations are polychoric, because {POLYCHORIC_REASON}.")
        return escape(text[:1].upper() + text[1:]) + notes_html(notes)

    def _shallower(self) -> str:
        """Explain an automatic depth that differs from the recommendation."""
        state = self._state
        if state.has_rows and state.finished_replication is None:
            raise Pending
        return "" if state.k_range[1] == state.recommendation.n_factors else state.depth_reason

    def _replication(self) -> str:
        state = self._state
        if not state.has_rows:
            return "replication needs the responses"
        return state.get(state.replication_task).verdict(state.replication_threshold)


def _attempt(finding: Callable[[], str], meanwhile: str) -> str:
    try:
        return finding()
    except Pending:
        return meanwhile
    except Exception:  # The panel that owns the result explains what went wrong.
        return ""


def _notes(result: Callable[[], object]) -> list[str]:
    return _attempt(lambda: "\n".join(getattr(result(), "notes", [])), "").splitlines()
