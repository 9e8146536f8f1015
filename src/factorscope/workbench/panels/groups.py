"""Does the scale work the same in every group? The steps, the items and the means."""

from functools import partial
from html import escape

import pandas as pd

from factorscope.analyses.cfa_estimators import NAMES
from factorscope.analyses.invariance import Invariance
from factorscope.analyses.invariance_items import in_words, item_of
from factorscope.analyses.invariance_steps import ALPHA
from factorscope.charts.figure import Figure
from factorscope.charts.invariance import invariance_figure
from factorscope.errors import listing
from factorscope.export.catalogue import figure_of
from factorscope.text import decimal, fit_line, p_value
from factorscope.workbench.panels.estimates import parameter_table
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.panels.steps_table import steps_table
from factorscope.workbench.parts.groups import GroupsPart, parameter_of
from factorscope.workbench.parts.tables import TableSpec
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.widgets.blame_list import BlameList, Entry
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import (
    Menu,
    button,
    column,
    html,
    level_menu,
    row,
    styled,
)
from factorscope.workbench.widgets.remedies import on_screen
from factorscope.workbench.widgets.view_switch import ViewSwitch

_MOST_BLAMED = 8
_ADVICE = (
    "Click to free, and again to tie. Free few, and with a reason: only new data can confirm them."
)


class GroupsPanel(Panel):
    def __init__(self, part: GroupsPart) -> None:
        self._part = part
        self._by, self._model = Menu(part, "group_by", "Groups"), Menu(part, "group_model", "Model")
        self._level = level_menu(part.shared)
        self._estimator = Menu(part.compare, "estimator", "Estimator")
        self._table, self._no_means, self._parameters = map(html, ("fits", "absent", "estimates"))
        self._blamed = BlameList(part.toggle_freed)
        self._items, self._means = ChartHost("group-items", part.toggle_freed), ChartHost("means")
        self._keep = button(
            "Add to exports",
            "Put this preview in the report, the tables and the script.",
            lambda: setattr(part, "group_by", part.column()),
        )
        self._tie = button(
            "Tie all",
            "Make every freed parameter equal again.",
            partial(setattr, part, "freed", ()),
        )
        self._all_steps = button(
            "Test all steps",
            "Leave this one model, and test each level of invariance in turn.",
            partial(setattr, part, "group_equal", None),
        )
        self._switch = ViewSwitch(
            {
                "Steps": (
                    "Each level of invariance against the one before, and what is to blame.",
                    column(self._table, self._blamed.widget, self._parameters),
                ),
                "Items": (
                    "Each item's loading and intercept or thresholds, by group. A click frees one.",
                    self._items,
                ),
                "Means": (
                    "How far the groups differ on each factor.",
                    column(self._no_means, self._means),
                ),
            }
        )
        self._switch.on_change(part.session.ask_for_redraw)
        menus = [menu.widget for menu in (self._by, self._model, self._level, self._estimator)]
        # The buttons stand outside the body, so that they can undo what made a fit fail.
        actions = [self._switch.buttons, self._tie, self._all_steps, self._keep]
        controls = column(row(*menus, style="bar-row"), row(*actions, style="bar-row"))
        super().__init__([controls], self._switch.stage)
        styled(self.widget, "groups")

    def draw(self, read: Reader) -> str:
        part = self._part
        self._draw_controls(read)
        self.notes = part.notes(read)
        if part.group_equal is not None:
            return self._draw_one_model(read)
        result, view = part.invariance(read), self._switch.chosen
        self.notes = [*result.notes, *self.notes]
        self._table.value, self._parameters.value = steps_table(result), ""
        advice, tests = _ADVICE, pd.DataFrame()
        if result.level is not None and not result.table["holds"].all():
            advice = f"Most to blame at the {result.blamed_step} step. {advice}"
            ranked = result.score_tests
            tests = ranked.head(max(1, int((ranked["p"] < ALPHA).sum())))
        entries = _entries(result.spec.free, tests, _effects(result))
        self._blamed.show(advice if entries else "", entries)
        has_means = not result.means.empty
        self._no_means.value = "" if has_means else escape(on_screen(result.means_note))
        self._items.show(self.figure(read) if view == "Items" else None)
        self._means.show(self.figure(read) if view == "Means" and has_means else None)
        return on_screen(result.verdict)

    def _draw_controls(self, read: Reader) -> None:
        part = self._part
        columns, is_steps = part.columns, part.group_equal is None
        unchosen = "none"
        if columns:
            first = next(iter(columns))
            unchosen = f"automatic ({first})" if part.is_chosen else f"preview ({first})"
        offered = {name: f"{name} ({n} groups)" for name, n in columns.items()}
        self._by.offer({None: unchosen, **offered}, part.group_by)
        pinned = {name: name for name in part.written_models}
        self._model.offer({None: "a level", **pinned}, part.group_model)
        self._tie.disabled = not part.freed
        if not is_steps:
            self._switch.choose("Steps")
        for control, is_shown in (
            (self._level.widget, part.group_model is None),
            (self._keep, bool(columns) and not part.is_chosen),
            (self._all_steps, not is_steps),
            (self._switch.buttons, is_steps),
        ):
            control.layout.display = None if is_shown else "none"
        automatic = "automatic"
        try:
            part.column()  # Without groups, say so at once and fit no tree.
            if part.group_model is None:
                self._level.draw(read)
            automatic = f"automatic ({NAMES[part.automatic(read)[0]]})"
        finally:
            self._estimator.offer({None: automatic, **NAMES}, part.compare.estimator)

    def _draw_one_model(self, read: Reader) -> str:
        fit = self._part.group_fit(read)
        table = read.result(TableSpec(fit.spec, "parameters"))
        self.notes = [*fit.notes, *self.notes]
        self._table.value = ""
        self._blamed.show("", _entries(fit.spec.free, pd.DataFrame(), {}))
        self._parameters.value = "".join(
            f"<p><b>{escape(str(group))}</b></p>{parameter_table(rows)}"
            for group, rows in table.groupby("group", sort=False)
        )
        equal = f"equal {listing(fit.spec.equal)}" if fit.spec.equal else "nothing held equal"
        return f"One model in the groups of {fit.spec.by}, with {equal}: {fit_line(fit.fit)}."

    def figure(self, read: Reader) -> Figure:
        if self._part.group_equal is not None:
            return figure_of(self._part.group_fit(read))
        result = self._part.invariance(read)
        if self._switch.chosen == "Items":
            return invariance_figure(result, view="items")
        if self._switch.chosen == "Means" and not result.means.empty:
            return invariance_figure(result, view="means")
        return invariance_figure(result, view="steps")


def _effects(result: Invariance) -> dict[str, float]:
    """Each item's largest effect size over the groups."""
    return {
        str(item): size for item, size in result.effects["d_macs"].groupby(level=0).max().items()
    }


def _entries(freed: tuple[str, ...], tests: pd.DataFrame, effects: dict[str, float]) -> list[Entry]:
    """The freed come first, so that the most blamed stays under the pointer when it is clicked."""
    found = [(text, "Freed", True) for text in freed]
    for test in tests.head(_MOST_BLAMED).to_dict("records"):
        found.append((test["parameter"], f"χ² = {test['chisq']:,.1f}, {p_value(test['p'])}", False))
    entries = []
    for text, evidence, is_freed in found:
        parameter = parameter_of(text)
        if (item := item_of(parameter)) in effects:
            evidence += f"; item effect {decimal(effects[item])} SD"
        words = in_words(parameter)
        label = words[0].upper() + words[1:]
        entries.append(Entry(text, label, evidence, is_freed))
    return entries
