"""How sure each subject's place is on the selected factor."""

import re
from typing import Any

from factorscope.analyses.stability import Stability
from factorscope.charts.figure import Figure
from factorscope.charts.subjects import WINDOW, around, spread_over, stability_figures
from factorscope.errors import listing
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.runtime.cache import Cache
from factorscope.workbench.state import State
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import Menu, row, slider, styled
from factorscope.workbench.widgets.unsaved import SearchBox, UnsavedHTML


class SubjectsPanel(Panel):
    def __init__(self, state: State) -> None:
        self._charts = {"overview": ChartHost("subjects", self._brush, private=True)}
        self._charts |= {
            view: ChartHost(view, private=True) for view in ("rho", "ranks", "ordering")
        }
        self._factor = Menu(state, "subject_factor", "Factor")
        self._cluster, self._strata = (
            Menu(state, "cluster", "Clusters"),
            Menu(state, "strata", "Strata"),
        )
        self._unknown: list[str] = []
        self._ranked: Any = None
        controls = [
            self._factor.widget,
            slider(state, "top_share", "Top share", 0.01, 0.5, 0.01),
            slider(state, "n_boot", "Resamples", 100, 2000, 100),
            self._cluster.widget,
            self._strata.widget,
            styled(SearchBox(self._search), "control", "search"),
        ]
        gallery = row(*self._charts.values(), style="gallery")
        super().__init__(state, controls, gallery)
        # Notes and errors can name subjects and their clusters.
        self._lead, self._notes = styled(UnsavedHTML(), "lead"), styled(UnsavedHTML(), "notes")
        self._body.children = (self._notes, gallery)
        self.widget.children = (self._lead, *self.widget.children[1:])

    def draw(self) -> str:
        state = self.state
        columns = {None: "none"} | {name: name for name in state.group_counts}
        self._cluster.offer(columns)
        self._strata.offer(columns)
        self._factor.offer(state.factor_titles)
        result = state.stability_so_far()
        figures, self._ranked, unsure = self._views(result)
        for view, chart in self._charts.items():
            chart.show(figures[view])
        self.notes = [*result.study.notes]
        if self._unknown:
            self.notes.append(f"No scored subject has the id {listing(self._unknown)}.")
        return (
            f"{unsure:,} of {len(self._ranked):,} subjects are in the top {state.top_share:.0%} in"
            f" some resamples and not in others ({result.verdict(state.subject_factor)}); drag"
            " across the scores to look closer."
        )

    def figure(self) -> Figure:
        return self._views(self.state.stability_so_far())[0]["overview"]

    def _views(self, result: Stability) -> Any:
        state = self.state
        return state.get((_views, result, state.subject_factor, state.top_share, state.subjects))

    def _brush(self, ranks: dict[str, list[float]]) -> None:
        low, high = sorted(ranks.get("rank", (0, 0)))
        if self._ranked is not None:
            self._unknown = []
            self.state.subjects = spread_over(
                self._ranked[max(0, round(low) - 1) : round(high)], WINDOW
            )

    def _search(self, typed: str) -> None:
        if self._ranked is None:
            return
        asked = [part.strip() for part in re.split("[,;]", typed) if part.strip()]
        places = {str(subject): i for i, subject in enumerate(self._ranked.tolist())}
        found = sorted({places[text] for text in asked if text in places})
        with self.state.together():
            self._unknown = [text for text in asked if text not in places]
            alone = len(found) == 1
            self.state.subjects = around(self._ranked, found[0]) if alone else self._ranked[found]


def _views(
    cache: Cache, result: Stability, factor: str, top: float, subjects: tuple[Any, ...]
) -> Any:
    """Return the figures, the ids in rank order, and how many subjects move in and out."""
    table = result.summary(factor, top).dropna(subset="rank").sort_values("rank", kind="stable")
    known = [subject for subject in subjects if subject in table.index][: 2 * WINDOW]
    unsure = int(table["top_freq"].between(0, 1, inclusive="neither").sum())
    return stability_figures(result, factor, top, known), table.index, unsure
