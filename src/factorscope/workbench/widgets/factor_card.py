"""The selected factor: its name, its standing and its salient items."""

from html import escape

import ipywidgets as ui
import traitlets

from factorscope.analyses.pruning import Pruning
from factorscope.analyses.replication import Comparability
from factorscope.text import decimal
from factorscope.workbench.parts.hierarchy import HierarchyPart
from factorscope.workbench.parts.replication import ReplicationPart
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.session import Session
from factorscope.workbench.widgets.controls import Menu, column, html, styled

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
        self._shared, self._tree = session.shared, session.part(HierarchyPart)
        self._replication = session.part(ReplicationPart)
        self._menu = Menu(self._shared, "selected", "Factor")
        self._name = styled(
            ui.Text(placeholder="Name this factor", continuous_update=False), "name"
        )
        self._by_hand = styled(ui.Checkbox(description="Prune by hand", indent=False), "manual")
        self._by_hand.tooltip = "Leave this factor out of the reduced tree."
        self._facts = html("facts")
        self._edits = column(self._name, self._by_hand)
        self.widget = column(self._menu.widget, self._edits, self._facts, style="card")
        self._name.observe(self._rename, "value")
        self._by_hand.observe(self._prune, "value")
        self._quiet = False

    def select(self, factor: str) -> None:
        """Select a clicked factor."""
        self._shared.selected = factor

    def draw(self, read: Reader, pruning: Pruning, replication: Comparability | None) -> None:
        hierarchy, factor = pruning.hierarchy, self._shared.selected
        named = self._shared.factor_titles(read)
        self._menu.offer({None: "none", **named}, factor)
        self._edits.layout.display = None if factor in named else "none"
        if factor is None or factor not in named:
            deeper = f"{factor} lies below the levels shown. " if factor else ""
            self._facts.value = (
                f"<p>{deeper}Click a factor in the chart to see its items, name it or prune it by"
                " hand.</p>"
            )
            return
        self._quiet = True
        self._name.value = hierarchy.names.get(factor, "")
        self._by_hand.value = factor in pruning.manual
        self._quiet = False
        facts = " ".join(self._standing(factor, pruning, replication))
        self._facts.value = f"<p>{escape(facts)}</p>{_items(pruning, factor)}"

    def _standing(
        self, factor: str, pruning: Pruning, replication: Comparability | None
    ) -> list[str]:
        j, facts = pruning.hierarchy.factors.index(factor), []
        if replication is not None:
            weak = factor in replication.weak(self._replication.replication_threshold)
            verb = "Does not replicate" if weak else "Replicates"
            facts.append(f"{verb} (r = {decimal(replication.medians[0, j])}).")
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

    def _rename(self, change: traitlets.Bunch) -> None:
        if not self._quiet and self._shared.selected:
            self._shared.names = {**self._shared.names, self._shared.selected: change.new.strip()}

    def _prune(self, change: traitlets.Bunch) -> None:
        if not self._quiet and (factor := self._shared.selected):
            others = [other for other in self._tree.manual if other != factor]
            self._tree.manual = [*others, factor] if change.new else others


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
