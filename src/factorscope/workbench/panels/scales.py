"""From factors to scales: the key, its reliability, and what the scores predict."""

from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from factorscope.analyses.scales import Scales, need_responses
from factorscope.charts.figure import Figure
from factorscope.charts.scales import scales_figure
from factorscope.charts.validation import validation_figure
from factorscope.errors import DataError
from factorscope.export.cells import to_csv
from factorscope.export.scores import scores_csv
from factorscope.workbench.panels.key_rows import KeyRowsSpec
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.parts.scales import PREDICTORS, ScalesPart
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import (
    button,
    choice,
    column,
    complaint,
    level_menu,
    row,
    styled,
)
from factorscope.workbench.widgets.key_editor import KeyEditor, KeyFiles, OutcomeList
from factorscope.workbench.widgets.remedies import on_screen
from factorscope.workbench.widgets.unsaved import UnsavedHTML
from factorscope.workbench.widgets.view_switch import ViewSwitch

_OUTCOME_VIEWS = {"Outcomes": "correlations", "R²": "r_squared"}


class ScalesPanel(Panel):
    def __init__(self, part: ScalesPart) -> None:
        self._part, self._scale = part, ""
        self._level = level_menu(part.shared)
        self._back = button(
            "Use proposed key",
            "Drop your key, and follow the level of the hierarchy again. Undo brings it back.",
            lambda: part.set_keys(None),
        )
        self._editor, self._ticks = KeyEditor(self._click), OutcomeList(part.outside.tick)
        self._reliability, self._between = ChartHost("reliability"), ChartHost("scales")
        self._outcomes = ChartHost("outcomes", part.outside.pick)
        self._instead = styled(UnsavedHTML(), "absent")  # An error can quote people's values.
        predicting = row(
            column(
                choice(part, "predictors", "Predictors", PREDICTORS), self._ticks, style="choosing"
            ),
            column(self._instead, self._outcomes, style="predicted"),
            style="predicting",
        )
        self._switch = ViewSwitch(
            {
                "Key": ("Each scale's items, to untick or reverse.", self._editor),
                "Reliability": ("Alpha and omega, with their intervals.", self._reliability),
                "Correlations": ("How the scales relate to one another.", self._between),
                "Outcomes": ("How each score correlates with other columns.", predicting),
                "R²": ("How well each level predicts those columns in new people.", predicting),
            }
        )
        if len(part.session.panels) == 1 and part.outside.outcomes:
            self._switch.choose("Outcomes")
        self._switch.on_change(part.session.ask_for_redraw)
        files = KeyFiles(self._file, self._open_key)
        controls = [self._switch.buttons, self._level.widget, self._back, files]
        super().__init__(controls, self._switch.stage)
        styled(self.widget, "scales")

    def draw(self, read: Reader) -> str:
        part, view = self._part, self._switch.chosen
        is_proposed = part.own_key is None
        self._back.layout.display = "none" if is_proposed else None
        self._level.widget.layout.display = None if is_proposed else "none"
        need_responses(part.shared.data)
        if is_proposed:
            self._level.draw(read)
        if view in _OUTCOME_VIEWS:
            return self._draw_outcomes(read)
        result = part.scales(read) if view == "Reliability" else part.quick_scales(read)
        self.notes = result.notes
        if view == "Key":
            self._editor.shown = self._rows(result, read)
        self._reliability.show(scales_figure(result) if view == "Reliability" else None)
        self._between.show(self.figure(read) if view == "Correlations" else None)
        source = "The key is proposed from this level" if is_proposed else "The key is your own"
        advice = " Untick items to shorten a scale." if view == "Key" and is_proposed else ""
        return f"{source}. {on_screen(result.verdict)}{advice}"

    def _rows(self, result: Scales, read: Reader) -> dict[str, Any]:
        names = list(result.keys)
        chosen = self._scale if self._scale in names else names[0]
        return read.result(KeyRowsSpec(result.spec, self._part.in_force(read).full, chosen))

    def _draw_outcomes(self, read: Reader) -> str:
        outside = self._part.outside
        self._ticks.columns, self._ticks.chosen = outside.columns, list(outside.outcomes)
        if not outside.columns:
            return self._without_chart(
                "These data have no other column to predict. Add one to your file, and open it in"
                " Data. If it is among the items, untick it there."
            )
        if not outside.outcomes:
            return self._without_chart("Tick the outcomes on the left.")
        try:
            result = self._part.validation(read)
        except DataError as error:  # The ticks stay in view, to take back the one at fault.
            return self._without_chart("", error)
        self._instead.value, self.notes = "", result.notes
        self._outcomes.show(self.figure(read))
        advice = ""
        if outside.outcome:
            advice = f" The tree in Hierarchy is coloured by {outside.outcome}."
        elif "Hierarchy" in self._part.session.panels:
            advice = " Click an outcome to colour the tree in Hierarchy by it."
        return f"{result.verdict}.{advice}"

    def _without_chart(self, advice: str, error: DataError | None = None) -> str:
        self._instead.value, self.notes = complaint(error) if error else escape(advice), []
        self._outcomes.show(None)
        return "See how the scores relate to other columns, and where more factors stop adding."

    def figure(self, read: Reader) -> Figure:
        part, view = self._part, self._switch.chosen
        if view in _OUTCOME_VIEWS and part.outside.outcomes:
            return validation_figure(
                part.validation(read), view=_OUTCOME_VIEWS[view], selected=part.outside.outcome
            )
        if view == "Reliability":
            return scales_figure(part.scales(read))
        drawn = "correlations" if view == "Correlations" else "items"
        return scales_figure(part.quick_scales(read), view=drawn)

    def _click(self, message: dict[str, Any]) -> None:
        if message["do"] == "show":
            self._scale = message["scale"]
            self._part.session.ask_for_redraw()
            return
        edit = self._part.use_item if message["do"] == "use" else self._part.reverse_item
        try:
            edit(message["scale"], message["item"], message["on"])
        except DataError:  # The click came after its row had changed, so its tick goes back.
            self._editor.shown = {}
            self._part.session.ask_for_redraw()

    def _file(self, what: str) -> bytes:
        result = self._part.quick_scales(self._part.session.waiting)
        return to_csv(result.key_table.set_index("scale")) if what == "key" else scores_csv(result)

    def _open_key(self, content: bytes) -> None:
        with TemporaryDirectory(prefix="factorscope-") as folder:
            path = Path(folder) / "key.csv"
            path.write_bytes(content)
            try:
                self._part.set_keys(path)
            except DataError as error:
                raise DataError(str(error).replace(f" {path}", "")) from None
