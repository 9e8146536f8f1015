"""The workbench on simulated data, with sliders for the truth."""

from typing import Any

from factorscope.charts.heatmap import CellGroup, heatmap
from factorscope.data.simulation import simulate
from factorscope.errors import DataError, plural
from factorscope.teaching.truth import TruthPart
from factorscope.workbench.bench import Workbench
from factorscope.workbench.settings import MAX_SEED
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import (
    button,
    choice,
    column,
    complaint,
    html,
    row,
    slider,
    whole_number,
)

_CATEGORIES = {0: "continuous", 2: "2", 3: "3", 5: "5", 7: "7"}


class Playground(Workbench):
    """Every setting of the workbench, and those of the population."""

    def __init__(self, *, hide_truth: bool = False, seed: int = 0, **settings: Any) -> None:
        defaults: dict[str, Any] = {
            "method": "pca" if hide_truth else "minres",  # Components would overstate the truth.
            "panel": "How many" if hide_truth else "Loadings",
            "k_range": (1, 7 if hide_truth else settings.get("n_factors", 3)),
        }
        super().__init__(
            simulate(20, n_factors=10, items_per_factor=5),
            extra_parts=[TruthPart],
            hide_truth=hide_truth,
            sample=seed,
            **defaults | settings,
        )
        truth = self.session.part(TruthPart)
        controls = TruthControls(truth)
        self.widget.children = [controls.widget, *self.widget.children]
        self.session.listeners.append(controls.refresh)
        truth.draw()
        self._history.clear()  # Before this there were only placeholder data.
        self._tools.draw()


class TruthControls:
    """The sliders and the picture of the population or, while it is hidden, the quiz."""

    def __init__(self, part: TruthPart) -> None:
        self._part, self._problem = part, html("refusal")
        self._shown: object = None
        self._chart, self._answer = ChartHost("truth"), html("lead")
        self._sliders = row(
            slider(part, "n_obs", "People", 50, 2000, 50),
            slider(part, "n_factors", "True factors", 1, 6),
            slider(part, "loading", "Loadings", 0.2, 0.9, 0.05),
            slider(part, "cross_loading", "Cross-loadings", 0, 0.5, 0.05),
            slider(part, "factor_cor", "Factor correlation", 0, 0.8, 0.05),
            slider(part, "general", "General factor", 0, 0.7, 0.05),
            slider(part, "missing_share", "Missing", 0, 0.4, 0.05),
            choice(
                part,
                "categories",
                "Answers",
                _CATEGORIES
                | {part.categories: _CATEGORIES.get(part.categories, str(part.categories))},
            ),
        )
        self._another = button(
            "Draw another sample", "New people from the same population.", part.draw_another
        )
        self._quiz = row(
            whole_number(part, "sample", "Your data set's number", MAX_SEED),
            button("Reveal the truth", "Show the population behind these data.", part.reveal),
        )
        self.widget = column(
            self._sliders,
            self._quiz,
            self._problem,
            row(self._answer, self._chart, self._another),
            style="truth",
        )

    def refresh(self) -> None:
        part, truth = self._part, self._part.visible
        self._problem.value = complaint(DataError(part.problem)) if part.problem else ""
        for control in (self._sliders, self._another):
            control.layout.display = "none" if part.hide_truth else None
        self._quiz.layout.display = None if part.hide_truth else "none"
        if truth is self._shown:
            return
        self._shown = truth
        self._answer.value = (
            "" if truth is None else f"<b>Truth: {plural(len(truth.phi), 'factor')}</b>"
        )
        table = None if truth is None else truth.loadings.T
        self._chart.show(
            None
            if table is None
            else heatmap(
                table.index.tolist(), [CellGroup(table.mask(table == 0), width=28)], height=14
            )
        )
