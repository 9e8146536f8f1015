"""Pin models, see which are nested in which, and inspect one."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from html import escape

import ipywidgets as ui

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.cfa_estimators import NAMES
from factorscope.analyses.model_comparison import Comparison
from factorscope.charts.figure import Figure
from factorscope.charts.model_comparison import comparison_figure
from factorscope.charts.paths import cfa_figure
from factorscope.errors import DataError, plural
from factorscope.models.measurement import VARIANTS
from factorscope.models.syntax import Parameter
from factorscope.workbench.panels.estimates import parameter_table
from factorscope.workbench.panels.fit_table import fit_table
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.parts.compare import ComparePart
from factorscope.workbench.parts.pinned_fits import PinnedFits
from factorscope.workbench.parts.tables import TableSpec
from factorscope.workbench.runtime.readers import Pending, Reader
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import (
    Menu,
    bind,
    button,
    column,
    complaint,
    html,
    level_menu,
    row,
    styled,
)
from factorscope.workbench.widgets.modifications import Modifications
from factorscope.workbench.widgets.view_switch import ViewSwitch

_MEANINGS = {
    "orthogonal": "the same factors, uncorrelated",
    "one-factor": "a single factor for all items",
    "higher-order": "a general factor that explains why the factors correlate",
    "bifactor": "a general factor on every item, beside uncorrelated group factors",
}
_PINS = {
    "level": ("Pin level", "Fit the level alone: each item on its main factor, all correlated."),
    "efa": ("Pin level's EFA", "Fit as many factors with every loading free, by ML."),
    "design": ("Pin design", "Fit the structure that the Design panel keeps."),
}


class ComparePanel(Panel):
    def __init__(self, part: ComparePart) -> None:
        self._part = part
        self._nesting = ChartHost("nesting", partial(setattr, part, "selected_model"))
        self._criteria, self._paths, self._residuals = map(
            ChartHost, ("criteria", "paths", "residuals")
        )
        self._table, self._sentences, self._refusal, self._written = map(
            html, ("fits", "sentences", "refusal", "written")
        )
        self._absent = {
            view: html("absent") for view in ("written", "residuals", "several", "criteria")
        }
        self._parameters, self._modifications = html("estimates"), Modifications(self._free)
        self._estimator = Menu(part, "estimator", "Estimator")
        self._level, self._menu = level_menu(part.shared), Menu(part, "selected_model", "Model")
        self._name = styled(
            ui.Text(placeholder="Name (optional)", tooltip="What the table will call this model."),
            "name",
        )
        self._variants = [
            self._button(
                kind,
                f"Add a variant of the selected model: {_MEANINGS[kind]}.",
                partial(part.pin_variant, kind),
            )
            for kind in VARIANTS
        ]
        self._remove = self._button("Remove", "Take the selected model off the table.", part.unpin)
        self._copy = self._button(
            "Edit a copy", "Replace the draft with the selected model's syntax.", self._edit_a_copy
        )
        self._switch = self._views()
        self._switch.on_change(part.session.ask_for_redraw)
        body = column(row(self._switch.buttons, self._refusal, style="bar-row"), self._switch.stage)
        super().__init__([self._controls()], body)
        styled(self.widget, "compare")

    def _controls(self) -> ui.Widget:
        part = self._part
        usual = self._button(
            "Compare the usual variants",
            "Fit this level with correlated factors, its four variants and its EFA.",
            part.pin_usual,
        )
        pins = [self._button(*texts, partial(part.pin, what)) for what, texts in _PINS.items()]
        pinning = [self._level.widget, styled(usual, "main"), *pins]
        return column(
            row(*pinning, self._estimator.widget, style="bar-row"),
            row(self._menu.widget, *self._variants, self._remove, style="bar-row"),
        )

    def _views(self) -> ViewSwitch:
        draft = ui.Textarea(placeholder="visual =~ x1 + x2 + x3", continuous_update=False)
        pin = self._button("Pin syntax", "Fit the draft and add it to the table.", self._pin_draft)
        editor = row(
            column(
                styled(bind(self._part, "syntax_draft", "", draft), "syntax"),
                row(self._name, pin, style="bar-row"),
            ),
            column(self._written, row(self._copy, style="bar-row")),
            style="writing",
        )
        absent = self._absent
        return ViewSwitch(
            {
                "Fit": (
                    "How well each model fits, and the tests between them.",
                    column(self._table, self._sentences),
                ),
                "Parameters": (
                    "The selected model's estimates, with their standard errors.",
                    column(absent["written"], self._parameters),
                ),
                "Modify": (
                    "Modification indices: which fixed parameter, if freed, would help most.",
                    column(absent["written"], self._modifications.widget),
                ),
                "Paths": (
                    "The selected model's standardised estimates.",
                    column(absent["written"], self._paths),
                ),
                "Residuals": (
                    "The correlations that the selected model leaves unexplained.",
                    column(absent["residuals"], self._residuals),
                ),
                "Nesting": (
                    "Which models are special cases of which.",
                    column(absent["several"], self._nesting),
                ),
                "Criteria": (
                    "How far each model is from the best by AIC and BIC.",
                    column(absent["criteria"], self._criteria),
                ),
                "Syntax": ("Write a model of your own, or read the selected one.", editor),
            }
        )

    def draw(self, read: Reader) -> str:
        part = self._part
        chosen = part.chosen
        self._menu.offer(
            {name: name for name in part.models} or {None: "none yet"}, part.selected_model
        )
        automatic = f"automatic ({NAMES[part.automatic()[0]]})"
        self._estimator.offer({None: automatic, **NAMES}, part.estimator)
        self._remove.disabled = chosen is None
        for control in (*self._variants, self._copy):
            control.disabled = not isinstance(chosen, str)
        syntax = chosen if isinstance(chosen, str) else "A confirmatory model's syntax shows here."
        self._written.value = f"<pre>{escape(syntax)}</pre>"
        fits = part.fits(read)
        result = fits.holding(part.selected_model)
        self._draw_charts(result)
        self._table.value = fit_table(fits, part.selected_model) if part.models else _offer()
        sentences = _sentences(result, part.selected_model) if result else []
        self._sentences.value = "".join(f"<p>{escape(text)}</p>" for text in sentences)
        self._draw_tables(result, read)
        self.notes = part.estimator_reasons()
        try:
            self._level.draw(read)
            with suppress(Pending):
                self.notes += [
                    f"The tree's names, signs or items have changed since {name} was pinned. To"
                    " follow them, remove it and pin the level again."
                    for name in part.outdated(read)
                ]
        except DataError:  # Syntax needs no tree.
            if not part.models:
                return "These data give no hierarchy to start from. Write a model under Syntax."
        if not part.models:
            return (
                f"Which structure fits the {plural(part.shared.level(read), 'factor')} of this"
                " level best? Press Compare the usual variants, or write a model under Syntax."
            )
        return _verdict(fits)

    def _draw_tables(self, result: Comparison | None, read: Reader) -> None:
        """Only the table in view is computed, since standard errors and indices can be slow."""
        self._parameters.value = ""
        fit = result.fits[str(self._part.selected_model)] if result else None
        indices = None
        try:
            if isinstance(fit, Cfa) and isinstance(self._part.chosen, str):
                if self._switch.chosen == "Parameters":
                    table = read.result(TableSpec(fit.spec, "parameters"))
                    self._parameters.value = parameter_table(table)
                if self._switch.chosen == "Modify":
                    indices = read.result(TableSpec(fit.spec, "modification_indices"))
        finally:  # Another model's buttons must not stay while this one's are awaited.
            self._modifications.show(indices, self._part.shared.data.labels)

    def _draw_charts(self, result: Comparison | None) -> None:
        selected = self._part.selected_model
        fit = result.fits[selected] if result and selected else None
        several = result if result and len(result.fits) > 1 else None
        self._nesting.show(comparison_figure(several, selected=selected) if several else None)
        ranked = several if several and several.has_likelihood else None
        self._criteria.show(comparison_figure(ranked, view="criteria") if ranked else None)
        residuals = cfa_figure(fit, view="residuals") if isinstance(fit, Cfa) else None
        # An exploratory fit has no paths worth drawing: every item loads on every factor.
        is_written = isinstance(self._part.chosen, str)
        paths = cfa_figure(fit) if isinstance(fit, Cfa) and is_written else None
        self._paths.show(paths)
        self._residuals.show(residuals)
        for view, shown, needs in (
            ("written", paths, "a confirmatory model that has a fit"),
            ("residuals", residuals, "a confirmatory or exploratory model that has a fit"),
            ("several", several, "one of two or more models of the same items"),
            ("criteria", ranked, "one of two or more models of the same items, not by WLSMV"),
        ):
            self._absent[view].value = "" if shown else f"For this view, choose as Model {needs}."

    def figure(self, read: Reader) -> Figure:
        return comparison_figure(self._part.comparison(read), selected=self._part.selected_model)

    def _pin_draft(self) -> None:
        self._part.pin_syntax(self._part.syntax_draft, self._name.value.strip())
        self._name.value = ""
        self._switch.choose("Fit")

    def _free(self, parameter: Parameter) -> None:
        self._part.pin_freed(parameter)
        self._switch.choose("Fit")

    def _edit_a_copy(self) -> None:
        self._part.syntax_draft = str(self._part.chosen)

    def _button(self, label: str, explanation: str, act: Callable[[], None]) -> ui.Widget:
        def attempt() -> None:
            try:
                act()
                self._refusal.value = ""
            except DataError as error:
                self._refusal.value = complaint(error)

        return button(label, explanation, attempt)


def _offer() -> str:
    meanings = {
        "the level": "each item on its main factor, and the factors correlated",
        **_MEANINGS,
        "EFA": "as many factors, with every loading free",
    }
    lines = "".join(f"<li><b>{name}</b>: {text}</li>" for name, text in meanings.items())
    return f"<p>The usual variants, as far as the level has enough factors:</p><ul>{lines}</ul>"


def _verdict(fits: PinnedFits) -> str:
    if not fits.comparisons:
        return "No pinned model can be fitted; the table says why."
    table = fits.comparisons[0].table
    if (table["status"] == "ok").sum() < 2:
        verdict = "Add a variant or another sound model of the same items to compare with."
    elif not fits.comparisons[0].has_likelihood:
        verdict = "Without AIC or BIC, weigh the fit indices, and the tests between nested models."
    else:
        bic, aic = (" and ".join(table.index[table[f"delta_{c}"] < 0.01]) for c in ("bic", "aic"))
        verdict = f"BIC favours {bic}, and AIC {aic}"
        if aic == bic:
            verdict = f"BIC and AIC favour {bic}"
        verdict += "; only nested models can be tested against each other."
    if apart := len(fits.refused) + sum(len(c.fits) for c in fits.comparisons[1:]):
        verdict += f" The table has a note on {plural(apart, 'model')} outside this comparison."
    return verdict


def _sentences(result: Comparison, selected: str | None) -> list[str]:
    """With many models, only the selected one's comparisons."""
    pairs = zip(result.tests.itertuples(), result.sentences, strict=True)
    return [
        text for t, text in pairs if len(result.fits) < 4 or selected in (t.restricted, t.general)
    ]
