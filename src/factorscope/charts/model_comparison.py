"""What is nested in what, and how the criteria rank the models."""

import pandas as pd

from factorscope.analyses.model_comparison import Comparison
from factorscope.charts.figure import Figure, Records, rows
from factorscope.charts.grammar import (
    VegaLite,
    at,
    derive,
    expr,
    label,
    marks,
    number,
    tooltip,
    where,
)
from factorscope.charts.theme import AMBER, BLUE, CHARACTER_WIDTH, GREY, PAPER
from factorscope.errors import check_choice
from factorscope.text import distinct_labels, text_width


def comparison_figure(
    result: Comparison, *, view: str = "nesting", selected: str | None = None
) -> Figure:
    """Draw the nesting diagram or the criteria plot."""
    check_choice("view", view, ("nesting", "criteria"))
    table = result.table.sort_values("df", ascending=False, kind="stable")
    if view == "criteria":
        return _criteria_figure(table, result.robust)
    return _nesting_figure(result, table, selected)


def _criteria_figure(table: pd.DataFrame, scaled: bool) -> Figure:
    """Plot AIC and BIC or, for fits without a likelihood, RMSEA and SRMR."""
    names = table.index.tolist()
    has_likelihood = "aic" in table and bool(table["aic"].notna().any())
    if has_likelihood:
        criteria = {"AIC": table["delta_aic"], "BIC": table["delta_bic"]}
    else:
        heading, key = ("Scaled RMSEA", "rmsea_scaled") if scaled else ("RMSEA", "rmsea")
        is_sound = table["status"] == "ok"
        criteria = {heading: table[key].where(is_sound), "SRMR": table["srmr"].where(is_sound)}
    points = [
        row | {"criterion": criterion}
        for criterion, values in criteria.items()
        for row in rows(
            y=range(10, 24 * len(names), 24),
            name=distinct_labels(names, 26),
            value=values,
            status=table["status"],
        )
    ]
    return Figure(
        _criteria_template, {"points": points}, size=(240, 24 * len(names)), shape=(has_likelihood,)
    )


def _nesting_figure(result: Comparison, table: pd.DataFrame, selected: str | None) -> Figure:
    names = table.index.tolist()
    short = dict(zip(names, distinct_labels(names, 22), strict=True))
    width = max(84, *(text_width(text) * CHARACTER_WIDTH + 10 for text in short.values()))
    pitch = max(width + 14, (185 if result.robust else 150) if len(names) < 5 else 0)
    x = {name: width / 2 + i * pitch for i, name in enumerate(names)}
    related = result.tests[result.tests["relation"] != "not nested"]
    nested = {(t.restricted, t.general) for t in related.itertuples() if t.relation == "nested"}
    arrows: Records = []
    for t in related.itertuples():
        # An arrow that two others imply is left out.
        if not any({(t.restricted, between), (between, t.general)} <= nested for between in names):
            test = result.difference(t) if t.p >= 0 else "no test"
            y, text = 66 + 28 * len(arrows), test if t.relation == "nested" else t.relation
            arrows.append(
                {
                    "x": x[t.restricted],
                    "x2": x[t.general],
                    "y": y,
                    "y2": y,
                    "text": text,
                    "nested": t.relation == "nested",
                }
            )
    bottom = 52 + 28 * len(arrows)
    models = [
        {
            "pick": name,
            "x": x[name],
            "y": 16,
            "y2": bottom,
            "wide": width,
            "sound": row.status == "ok",
            "lines": [
                short[name],
                f"df = {row.df:g}" if row.status == "ok" else "not a sound fit",
            ],
        }
        for name, row in table.iterrows()
    ]
    text = (
        "An arrow runs from a model to a freer one that it is nested in."
        if arrows
        else "No model is nested in another."
    )
    data = {
        "models": models,
        "arrows": arrows,
        "caption": [{"x": 0, "y": bottom + 14, "text": text}],
    }
    return Figure(
        _nesting_template,
        data,
        {"selected": selected or ""},
        (max(x.values()) + width / 2, bottom + 20),
    )


def _nesting_template() -> VegaLite:
    middle = derive("x", "(datum.x + datum.x2) / 2")
    box: VegaLite = {
        "width": expr("datum.wide"),
        "height": 32,
        "cornerRadius": 4,
        "cursor": "pointer",
        "fill": PAPER,
    }
    box["stroke"] = expr(f"datum.pick === selected ? '{BLUE}' : datum.sound ? ink : '{AMBER}'")
    layers = [
        marks("models", "rule", at("x", "y", "x", "y2"), color=GREY, opacity=0.5),
        marks(
            "models",
            "rect",
            at(),
            name="model",
            strokeWidth=expr("datum.pick === selected ? 2.5 : 1"),
            **box,
        ),
        marks("models", "text", at(text="lines"), lineHeight=13, dy=-6, cursor="pointer"),
        marks(
            "arrows",
            "rule",
            at("x", "y", "x2", "y2"),
            name="arrow",
            color=BLUE,
            strokeWidth=1.5,
            strokeDash=expr("datum.nested ? [1, 0] : [4, 3]"),
        ),
        marks(
            "arrows",
            "point",
            at("x2"),
            where("datum.nested"),
            shape="triangle-right",
            xOffset=-4,
            size=70,
            fill=BLUE,
            strokeWidth=0,
            opacity=1,
        ),
        marks(
            "arrows",
            "rect",
            at(),
            middle,
            derive("y", "datum.y - 9"),
            width=expr("5 * length(datum.text)"),
            height=13,
            fill=PAPER,
            aria=False,
        ),
        marks("arrows", "text", at(text="text"), middle, dy=-9, fontSize=10),
        marks("caption", "text", at(text="text"), align="left", opacity=0.75),
    ]
    return {"layer": layers}


def _criteria_template(has_likelihood: int) -> VegaLite:
    y, legend = {"y": number("y", scale=None, axis=None)}, {"orient": "top", "title": None}
    x = number(
        "value",
        scale={"type": "sqrt"},
        axis={"tickCount": 4},
        title="Distance from the best; 0 is best",
    )
    shown = ("Distance", ",.1f")
    if not has_likelihood:
        x = number("value", axis={"tickCount": 4}, title="Misfit; 0 is best (no AIC or BIC exists)")
        shown = ("Value", ".3f")
    kinds = {
        "color": label("criterion", scale={"range": [BLUE, AMBER]}, legend=legend),
        "shape": label("criterion", scale={"range": ["circle", "triangle-up"]}, legend=legend),
    }
    once = where("datum.criterion == 'AIC' || datum.criterion == 'SRMR'")
    layers = [
        marks("points", "rule", y, once, color=GREY, opacity=0.3),
        marks(
            "points",
            "point",
            y | kinds | {"x": x} | tooltip(criterion="Criterion", value=shown),
            filled=True,
            size=70,
            opacity=0.9,
        ),
        marks("points", "text", y | {"text": label("name")}, once, x=-10, align="right"),
        marks(
            "points",
            "text",
            y,
            once,
            where("datum.status != 'ok'"),
            text="not a sound fit",
            x=4,
            dy=-6,
            align="left",
        ),
    ]
    return {"layer": layers}
