"""The selected factor: its name, its standing and its salient items."""

from functools import partial
from html import escape

import ipywidgets as ui
import traitlets

from factorscope.analyses.pruning import Pruning
from factorscope.analyses.replication import Comparability
from factorscope.text import decimal
from factorscope.workbench.parts.factors import Factors
from factorscope.workbench.parts.replication import ReplicationPart
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.session import Session
from factorscope.workbench.widgets.controls import Menu, button, column, html, row, styled

_MOST_ITEMS = 12
_SIGNALS = {
    "few_items": "Fewer than 3 items load mainly on it.",
    "orphan": "It has no strong link to an adjacent level.",
    "split_merge": "Its items come from several factors a level up.",
    "near_redundant": "It has a link just under the redundancy threshold.",
}


class FactorCard:
    """Shown beside a chart in which factors can be clicked."""

    def __init__(self, session: Session) -> None:
        self._shared, self._factors = session.shared, session.part(Factors)
        self._replication = session.part(ReplicationPart)
        self._menu = Menu(self._shared, "selected", "Factor")
        # A typed name can arrive after the click that selects another factor, so each factor
        # has controls of its own.
        self._controls: dict[str, _Controls] = {}
        self._edits, self._facts, self._waiting_text = column(), html("facts"), html("facts")
        forget = button(
            "Forget these", "Stop waiting for their factors.", self._factors.forget_waiting
        )
        self._waiting = column(self._waiting_text, forget, style="waiting")
        details = column(self._waiting, self._facts, style="details")
        self.widget = column(self._menu.widget, self._edits, details, style="card")

    def select(self, factor: str) -> None:
        """Select a clicked factor."""
        self._shared.selected = factor

    def draw(self, read: Reader, pruning: Pruning, replication: Comparability | None) -> None:
        hierarchy, factor = pruning.hierarchy, self._shared.selected
        named = self._shared.factor_titles(read)
        self._menu.offer({None: "none", **named}, factor)
        self._edits.layout.display = None if factor in named else "none"
        self._show_waiting(read, hierarchy.k_max)
        if factor is None or factor not in named:
            deeper = f"{factor} lies below the levels shown. " if factor else ""
            self._facts.value = (
                f"<p>{deeper}Click a factor in the chart to see its items, name it, flip it or"
                " prune it by hand.</p>"
            )
            return
        if factor not in self._controls:
            self._controls[factor] = _Controls(self._factors, factor)
        controls = self._controls[factor]
        controls.show(pruning)
        self._edits.children = controls.widgets
        facts = " ".join(self._standing(factor, pruning, replication))
        self._facts.value = f"<p>{escape(facts)}</p>{_items(pruning, factor)}"

    def _show_waiting(self, read: Reader, deepest: int) -> None:
        waiting = self._factors.waiting(read, self._shared.plain_hierarchy(read))
        lost = [str(mark) for mark in waiting if mark.level <= deepest]
        self._waiting.layout.display = None if lost else "none"
        self._waiting_text.value = (
            f"<p><b>Waiting</b> for a factor that clearly matches: {escape(', '.join(lost))}.</p>"
        )

    def _standing(
        self, factor: str, pruning: Pruning, replication: Comparability | None
    ) -> list[str]:
        j, facts = pruning.hierarchy.factors.index(factor), []
        if replication is not None:
            weak = factor in replication.weak(self._replication.replication_threshold)
            verb = "Does not replicate" if weak else "Replicates"
            if replication.groups:
                verb += f" between the groups of {replication.groups.name}"
            else:
                verb += " between random halves"
            facts.append(f"{verb} (r = {decimal(replication.deciding[0, j])}).")
        for number, path in enumerate(pruning.paths, 1):
            if j in path:
                ends = " to ".join(pruning.hierarchy.factors[i] for i in (path[0], path[-1]))
                facts.append(
                    f"{'Kept' if pruning.is_kept[j] else 'Pruned'} in chain {number}, {ends}."
                )
        if factor in pruning.unmatched.index:
            facts.append(
                f"No kept factor matches it at {decimal(pruning.threshold)}"
                f" ({pruning.closest_kept(factor)})."
            )
        return facts + [text for signal, text in _SIGNALS.items() if pruning.signals[signal].iat[j]]


class _Controls:
    """The name, flip and hand prune of one factor."""

    def __init__(self, factors: Factors, factor: str) -> None:
        self._factors, self._factor, self._quiet = factors, factor, False
        self._name = ui.Text(placeholder=f"Name {factor}", continuous_update=False)
        self._flip = ui.Checkbox(description="Flip", indent=False)
        self._flip.tooltip = "Swap the high and low ends of this factor, in every panel and export."
        self._by_hand = ui.Checkbox(description="Prune by hand", indent=False)
        self._by_hand.tooltip = "Leave this factor out of the reduced tree."
        ticks = row(styled(self._flip, "flipped"), styled(self._by_hand, "manual"), style="ticks")
        self.widgets = (styled(self._name, "name"), ticks)
        fields = {"name": self._name, "flipped": self._flip, "pruned": self._by_hand}
        for field, control in fields.items():
            control.observe(partial(self._store, field), "value")

    def show(self, pruning: Pruning) -> None:
        self._quiet = True
        self._name.value = pruning.hierarchy.names.get(self._factor, "")
        self._flip.value = self._factor in pruning.hierarchy.spec.flip
        self._by_hand.value = self._factor in pruning.manual
        self._quiet = False

    def _store(self, field: str, change: traitlets.Bunch) -> None:
        if not self._quiet:
            value = change.new.strip() if field == "name" else change.new
            self._factors.edit(field, {self._factor: value})


def _items(pruning: Pruning, factor: str) -> str:
    hierarchy = pruning.hierarchy
    loadings = hierarchy.tree.loadings[:, hierarchy.factors.index(factor)].tolist()
    ranked = sorted(
        zip(loadings, hierarchy.sample.source.labels.items(), strict=True), key=lambda x: -abs(x[0])
    )
    salient = [entry for entry in ranked if abs(entry[0]) >= 0.3] or ranked[:3]
    rows = [
        f"<tr><td><b>{escape(item)}</b> {escape(text) if text != item else ''}</td>"
        f'<td>{decimal(value)}</td><td><i class="fs-bar{" fs-negative" if value < 0 else ""}" '
        f'style="width:{min(abs(value), 1):.0%}"></i></td></tr>'
        for value, (item, text) in salient[:_MOST_ITEMS]
    ]
    rest = len(salient) - _MOST_ITEMS
    more = f"<p>{rest} more items load at least .30.</p>" if rest > 0 else ""
    return f'<table class="fs-items" aria-label="Largest loadings">{"".join(rows)}</table>{more}'
