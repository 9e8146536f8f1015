"""Pin models, see which are nested in which, and inspect one."""

from collections.abc import Callable
from functools import partial
from html import escape

import ipywidgets as ui

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.model_comparison import Comparison
from factorscope.charts.figure import Figure
from factorscope.charts.model_comparison import comparison_figure
from factorscope.charts.paths import cfa_figure
from factorscope.errors import DataError
from factorscope.export.html import text_table
from factorscope.models.measurement import VARIANTS
from factorscope.text import decimal
from factorscope.workbench.panels.panel import Panel
from factorscope.workbench.parts.compare import ComparePart
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.widgets.chart_host import ChartHost
from factorscope.workbench.widgets.controls import (
    Menu,
    button,
    column,
    complaint,
    html,
    row,
    styled,
    toggle,
)


class ComparePanel(Panel):
    def __init__(self, part: ComparePart) -> None:
        self._part = part
        self._nesting = ChartHost("nesting", partial(setattr, part, "selected_model"))
        self._criteria, self._paths, self._residuals = map(
            ChartHost, ("criteria", "paths", "residuals")
        )
        self._table, self._sentences, self._refusal = (
            html("table"),
            html("sentences"),
            html("refusal"),
        )
        self._name = styled(
            ui.Text(
                placeholder="Name (optional)", tooltip="A name for the next model that you pin."
            ),
            "name",
        )
        self._syntax = styled(
            ui.Textarea(
                placeholder="visual =~ x1 + x2 + x3", rows=7, tooltip="A model in lavaan syntax."
            ),
            "syntax",
        )
        self._menu, self._showing = Menu(part, "selected_model", "Model"), ""

        def action(label: str, explanation: str, act: Callable[[], None]) -> ui.Widget:
            return button(label, explanation, partial(self._try, act))

        def pin(what: str) -> None:
            part.pin(self._syntax.value if what == "syntax" else what, self._name.value.strip())
            self._name.value = ""

        self._for_selected = column(
            self._menu.widget,
            row(
                *(
                    action(
                        kind,
                        f"Pin the {kind} variant of this model.",
                        partial(part.pin_variant, kind),
                    )
                    for kind in VARIANTS
                ),
                action("Remove", "Unpin this model.", part.unpin),
            ),
            toggle(part, "robust", "Robust to non-normal items"),
        )
        editor = column(
            self._name,
            row(
                action(
                    "Pin level",
                    "Pin the selected level, each item on its main factor.",
                    partial(pin, "level"),
                ),
                action(
                    "Pin level's EFA",
                    "Pin the selected level as an exploratory ML fit.",
                    partial(pin, "efa"),
                ),
                action(
                    "Pin design",
                    "Pin the structure that the Design panel keeps.",
                    partial(pin, "design"),
                ),
            ),
            self._syntax,
            row(action("Pin syntax", "Pin the model in the box.", partial(pin, "syntax"))),
            self._refusal,
            self._for_selected,
            style="editor",
        )
        self._views = column(
            self._table,
            self._sentences,
            row(self._nesting, self._criteria, self._paths, self._residuals, style="gallery"),
        )
        super().__init__([], self._views, editor=editor)

    def draw(self, read: Reader) -> str:
        part = self._part
        for box in (self._views, self._for_selected):
            box.layout.display = None if part.models else "none"
        if not part.models:
            return "Pin a level, a design or some syntax; then add its variants to compare them."
        self._menu.offer({name: name for name in part.models}, part.selected_model)
        chosen = part.chosen
        if isinstance(chosen, str) and chosen != self._showing:
            self._syntax.value = self._showing = chosen
        result, refused = part.comparison_and_refusals(read)
        self.notes = [f"{name} could not be fitted. {why}" for name, why in refused.items()]
        self._table.value = _table(result)
        self._sentences.value = "".join(
            f"<p>{escape(text)}</p>" for text in _sentences(result, part.selected_model)
        )
        several = len(result.fits) > 1
        self._nesting.show(self.figure(read) if several else None)
        self._criteria.show(comparison_figure(result, view="criteria") if several else None)
        fit = result.fits.get(part.selected_model or "")
        # An exploratory fit has no paths worth drawing: every item loads on every factor.
        self._paths.show(
            cfa_figure(fit) if isinstance(fit, Cfa) and isinstance(chosen, str) else None
        )
        self._residuals.show(cfa_figure(fit, view="residuals") if isinstance(fit, Cfa) else None)
        ranked = result.table["delta_bic"].dropna()
        if len(ranked) < 2:
            return "Add a variant or another model to compare with."
        best = " and ".join(ranked.index[ranked < 0.01])
        return f"BIC favours {best}; only nested models can be tested against each other."

    def figure(self, read: Reader) -> Figure:
        return comparison_figure(self._part.comparison(read), selected=self._part.selected_model)

    def _try(self, act: Callable[[], None]) -> None:
        try:
            act()
            self._refusal.value = ""
        except DataError as error:
            self._refusal.value = complaint(error)


def _sentences(result: Comparison, selected: str | None) -> list[str]:
    """With many models, only the selected one's comparisons."""
    pairs = zip(result.tests.itertuples(), result.sentences, strict=True)
    return [
        text for t, text in pairs if len(result.fits) < 4 or selected in (t.restricted, t.general)
    ]


def _table(result: Comparison) -> str:
    def amount(value: float) -> str:
        return f"{value:,.1f}" if value == value else "–"

    suffix, kind = ("_scaled", "Scaled ") if result.robust else ("", "")
    rows = [
        [
            name,
            amount(m[f"chisq{suffix}"]),
            f"{m.df:g}",
            *(decimal(m[key], 3) for key in (f"rmsea{suffix}", f"cfi{suffix}", "srmr")),
            amount(m.delta_aic),
            amount(m.delta_bic),
            "" if m.status == "ok" else m.status,
        ]
        for name, m in result.table.iterrows()
    ]
    headings = [f"{kind}χ²", "df", f"{kind}RMSEA", f"{kind}CFI", "SRMR", "ΔAIC", "ΔBIC"]
    return text_table(["Model", *headings, ""], rows)
