"""The workbench on simulated data, with sliders for the truth."""

from dataclasses import replace
from typing import Any

import ipywidgets as ui
import numpy as np
import traitlets

from factorscope.charts.heatmap import CellGroup, heatmap
from factorscope.data.simulation import Truth, simulate
from factorscope.errors import DataError, plural
from factorscope.workbench.bench import Workbench
from factorscope.workbench.settings import count_setting, share_setting
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import (
    bind,
    button,
    choice,
    column,
    complaint,
    html,
    row,
    slider,
)

_CATEGORIES = {0: "continuous", 2: "2", 3: "3", 5: "5", 7: "7"}
_TRUTH = (
    "n_obs",
    "n_factors",
    "items_per_factor",
    "loading",
    "cross_loading",
    "factor_cor",
    "general",
    "categories",
    "missing_share",
)


class Playground(Workbench):
    """Every setting of the workbench, and those of the population."""

    n_obs = count_setting(300, "How many people are drawn.", 20, 100_000)
    n_factors = count_setting(3, "How many factors there really are.", 1, 10)
    items_per_factor = count_setting(5, "How many items measure each factor.", 2, 20)
    loading = share_setting(0.6, "How strongly each item measures its factor.")
    cross_loading = share_setting(0.0, "How strongly two items per factor also measure the next.")
    factor_cor = share_setting(0.3, "The correlation between the factors.")
    general = share_setting(0.0, "Every item's loading on a further, general factor.")
    categories = count_setting(0, "The number of answers that an item offers.", 0, 11)
    missing_share = share_setting(0.0, "The share of answers that are missing at random.")
    sample = count_setting(
        0, "The same number gives the same data on every computer.", 0, 2**32 - 1
    )
    hide_truth = traitlets.Bool(False, help="Draw the truth itself from the data set's number.")

    def __init__(self, *, hide_truth: bool = False, seed: int = 0, **settings: Any) -> None:
        self._ready, self._problem = False, html("refusal")
        defaults: dict[str, Any] = {
            "method": "pca" if hide_truth else "minres",  # Components would overstate the truth.
            "panel": "How many" if hide_truth else "Loadings",
            "k_range": (1, 7 if hide_truth else settings.get("n_factors", 3)),
        }
        super().__init__(
            simulate(20, n_factors=10, items_per_factor=5),
            hide_truth=hide_truth,
            sample=seed,
            **defaults | settings,
        )
        self._chart, self._answer = ChartHost("truth"), html("lead")
        self._sliders = row(
            slider(self, "n_obs", "People", 50, 2000, 50),
            slider(self, "n_factors", "True factors", 1, 6),
            slider(self, "loading", "Loadings", 0.2, 0.9, 0.05),
            slider(self, "cross_loading", "Cross-loadings", 0, 0.5, 0.05),
            slider(self, "factor_cor", "Factor correlation", 0, 0.8, 0.05),
            slider(self, "general", "General factor", 0, 0.7, 0.05),
            slider(self, "missing_share", "Missing", 0, 0.4, 0.05),
            choice(
                self,
                "categories",
                "Answers",
                _CATEGORIES
                | {self.categories: _CATEGORIES.get(self.categories, str(self.categories))},
            ),
            button(
                "Draw another sample", "New people from the same population.", self.draw_another
            ),
        )
        self._quiz = row(
            bind(self, "sample", "Your data set's number", ui.BoundedIntText(min=0, max=2**32 - 1)),
            button("Reveal the truth", "Show the population behind these data.", self.reveal),
        )
        truth = column(
            self._sliders, self._quiz, self._problem, row(self._answer, self._chart), style="truth"
        )
        self.widget.children = [truth, *self.widget.children]
        self._ready = True
        self._simulate()

    @property
    def truth(self) -> Truth:
        """The population, unless it is hidden."""
        if self.data.truth is None:
            raise DataError("The truth is hidden. Call reveal() when you have your answer.")
        return self.data.truth

    def draw_another(self) -> None:
        """Draw new people from the same population."""
        self.sample += 1

    def reveal(self) -> None:
        """Show the population behind the hidden data set."""
        with self.together():
            self._ready = False
            for name, value in secret_population(self.sample).items():
                setattr(self, name, value)
            self._ready, self.hide_truth = True, False

    @traitlets.observe(*_TRUTH, "sample", "hide_truth")
    def _simulate(self, _change: Any = None) -> None:
        if not self._ready:
            return
        hidden = self.hide_truth
        chosen = (
            secret_population(self.sample)
            if hidden
            else {name: getattr(self, name) for name in _TRUTH}
        )
        names = {"factor_cor": "phi", "missing_share": "missing"}
        options = {names.get(name, name): value for name, value in chosen.items() if value}
        try:
            data = simulate(**{"loading": 0.0, **options}, seed=self.sample)
        except DataError as error:
            self._problem.value = complaint(
                DataError(f"{error} The panels show the last possible population.")
            )
            return
        self._problem.value = ""
        self._sliders.layout.display, self._quiz.layout.display = (
            ("none", None) if hidden else (None, "none")
        )
        self._show_truth(None if hidden else data.truth)
        self.data = (
            replace(data, truth=None, origin=None, name=f"data set {self.sample}")
            if hidden
            else data
        )

    @traitlets.observe("n_factors")
    def _follow_truth(self, change: traitlets.Bunch) -> None:
        if self._ready and not self.hide_truth and self.k_range[1] == change.old:
            self.k_range = (1, change.new)

    def _show_truth(self, truth: Truth | None) -> None:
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


def secret_population(seed: int) -> dict[str, Any]:
    """Return the settings behind one student's data set."""
    rng = np.random.default_rng([seed, 1])
    options: dict[str, list[Any]] = {
        "n_obs": [200, 300, 500],
        "n_factors": [2, 3, 4, 6],
        "loading": [0.55, 0.6, 0.7],
        "cross_loading": [0.0, 0.2],
        "factor_cor": [0.0, 0.2, 0.4],
        "general": [0.0],
        "categories": [5],
        "missing_share": [0.0, 0.05],
    }
    chosen = {name: values[rng.integers(len(values))] for name, values in options.items()}
    # Always 24 items, or their number would give the answer away.
    return chosen | {"items_per_factor": 24 // chosen["n_factors"]}
