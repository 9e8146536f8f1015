"""How sure each subject's place is on the selected factor."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import ipywidgets as ui
import pandas as pd

from factorscope.analyses.spec import Computer, Spec
from factorscope.analyses.stability import Stability
from factorscope.charts.figure import Figure
from factorscope.charts.subjects import (
    WINDOW,
    around,
    spread_over,
    stability_figures,
    subject_names,
)
from factorscope.errors import listing
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.parts.subjects import SubjectsPart
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import Menu, choice, column, row, slider, styled
from factorscope.workbench.widgets.unsaved import SearchBox, UnsavedHTML
from factorscope.workbench.widgets.view_switch import ViewSwitch


class SubjectsPanel(Panel):
    def __init__(self, part: SubjectsPart) -> None:
        self._part = part
        self._charts = {"overview": ChartHost("subjects", self._brush, private=True)}
        self._charts |= {
            view: ChartHost(view, private=True) for view in ("rho", "ranks", "ordering")
        }
        self._factor = Menu(
            part, "subject_factor", "Factor", "The factor whose subjects are shown."
        )
        self._cluster, self._strata = (
            Menu(part, "cluster", "Clusters"),
            Menu(part, "strata", "Strata"),
        )
        self._unknown: list[str] = []
        self._ranked: pd.Index | None = None
        self._names: list[str] = []
        self._blank = choice(part, "ungrouped", "Blank rows", {"keep": "keep", "drop": "leave out"})
        charts = self._charts
        switch = ViewSwitch(
            {
                "Scores": (
                    "Everybody's score, and how often each is in the top.",
                    row(charts["overview"], charts["rho"], style="pair"),
                ),
                "Ranks": ("The ranks that the highlighted subjects take.", charts["ranks"]),
                "Ordering": (
                    "How often each highlighted subject is above each other one.",
                    charts["ordering"],
                ),
            }
        )
        controls = column(
            row(
                self._factor.widget,
                slider(part, "top_share", "Top share", 0.01, 0.5, 0.01),
                styled(SearchBox(self._search), "control", "search"),
                switch.buttons,
                style="bar-row",
            ),
            row(
                slider(part.shared, "n_boot", "Resamples", 100, 2000, 100),
                self._cluster.widget,
                self._strata.widget,
                self._blank,
                style="bar-row",
            ),
        )
        super().__init__([controls], switch.stage)
        styled(self.widget, "subjects-panel")
        # Notes and errors can name subjects and their clusters.
        lead, notes = styled(UnsavedHTML(), "lead"), styled(UnsavedHTML(), "notes")
        _swap(self.widget, {self._lead: lead, self._notes: notes})
        self._lead, self._notes = lead, notes

    def draw(self, read: Reader) -> str:
        part = self._part
        columns = {None: "none"} | {name: name for name in part.shared.group_counts}
        self._cluster.offer(columns, part.cluster)
        self._strata.offer(columns, part.strata)
        self._factor.offer(part.factor_titles(read), part.factor(read))
        groups = part.regrouped(read)
        regrouping = [groups.note] if groups and groups.note else []
        self._blank.disabled = not regrouping
        result = part.stability(read)
        figures, self._ranked, self._names, unsure, found = self._views(read, result)
        for view, chart in self._charts.items():
            chart.show(figures[view])
        self.notes = [*regrouping, *result.study.notes]
        if self._unknown:
            note = f"No scored subject has the id {listing(self._unknown)}."
            if all(name.startswith("row ") for name in self._names):
                note += f' These data have no ids: ask for a row, such as "{self._names[0]}".'
            self.notes.insert(0, note)
        verdict = result.verdict(part.factor(read))
        if found:
            return f"{found} ({verdict})."
        return (
            f"{unsure:,} of {len(self._ranked):,} subjects are in the top {part.top_share:.0%} in"
            f" some resamples and not in others ({verdict}); drag across the scores to look closer."
        )

    def figure(self, read: Reader) -> Figure:
        return self._views(read, self._part.stability(read)).figures["overview"]

    def _views(self, read: Reader, result: Stability) -> "_Views":
        part = self._part
        return read.result(
            _ViewsSpec(
                result, part.factor(read), part.top_share, part.subjects, part.found_subjects
            )
        )

    def _brush(self, ranks: dict[str, list[float]]) -> None:
        low, high = sorted(ranks.get("rank", (0, 0)))
        if self._ranked is not None:
            self._unknown = []
            self._part.subjects = spread_over(
                self._ranked[max(0, round(low) - 1) : round(high)], WINDOW
            )

    def _search(self, typed: str) -> None:
        if self._ranked is None:
            return
        asked = [part.strip() for part in re.split("[,;]", typed) if part.strip()]
        places = {text: places_of(text, self._names) for text in asked}
        found = sorted({place for matches in places.values() for place in matches})
        with self._part.session.together():
            self._unknown = [text for text in asked if not places[text]]
            self._part.found_subjects = self._ranked[found]
            alone = len(found) == 1
            self._part.subjects = around(self._ranked, found[0]) if alone else self._ranked[found]


def _swap(box: ui.Box, replacements: dict[ui.Widget, ui.Widget]) -> None:
    box.children = [replacements.get(child, child) for child in box.children]
    for child in box.children:
        if isinstance(child, ui.Box):
            _swap(child, replacements)


def places_of(asked: str, names: list[str]) -> list[int]:
    """Find an id, with its repeats such as "17 (row 20)", or a row such as "row 20"."""
    if row := re.fullmatch(r"row\s*(\d+)", asked, re.IGNORECASE):
        pattern = rf"{re.escape(asked)}|row {row[1]}|.* \(row {row[1]}\)"
    else:
        pattern = rf"{re.escape(asked)}( \(row \d+\))?"
    matches = re.compile(pattern).fullmatch
    return [place for place, name in enumerate(names) if matches(name)]


class _Views(NamedTuple):
    figures: dict[str, Figure]
    ranked: pd.Index  # The ids, in rank order.
    names: list[str]  # The same, as they are shown.
    n_unsure: int  # How many subjects move in and out of the top.
    found: str  # A sentence on the subjects that were found.


@dataclass(frozen=True)
class _ViewsSpec(Spec[_Views]):
    """Ranking every subject in every resample belongs in the worker."""

    result: Stability
    factor: str
    top: float
    subjects: tuple[Hashable, ...]
    found: tuple[Hashable, ...]

    def compute(self, computer: Computer) -> _Views:
        summary = self.result.summary(self.factor, self.top)
        table = summary.dropna(subset="rank").sort_values("rank", kind="stable")
        known = [subject for subject in self.subjects if subject in table.index][: 2 * WINDOW]
        unsure = int(table["top_freq"].between(0, 1, inclusive="neither").sum())
        found = [subject for subject in self.found if subject in table.index][: 2 * WINDOW]
        figures = stability_figures(self.result, self.factor, self.top, known, found)
        names = subject_names(self.result, table.index)
        return _Views(figures, table.index, names, unsure, self._sentence(table.loc[found]))

    def _sentence(self, found: pd.DataFrame) -> str:
        if found.empty:
            return "Nobody that was found has a score under these settings" if self.found else ""
        if len(found) > 1:
            return f"The {len(found)} subjects found are marked ◆ in Scores, and ► in the others"
        name, one = subject_names(self.result, found.index)[0], found.iloc[0]
        return (
            f"◆ {name} has rank {one['rank']:,.0f} (95% interval {one.rank_lo:,.0f} to"
            f" {one.rank_hi:,.0f}), and is in the top {self.top:.0%} in {one.top_freq:.0%} of"
            " resamples"
        )
