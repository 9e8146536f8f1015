"""The steps of an invariance analysis, and the factor means that they allow."""

from math import isnan
from textwrap import wrap

import numpy as np
import pandas as pd

from factorscope.analyses.invariance import Invariance
from factorscope.charts.figure import Figure, Records, rows
from factorscope.charts.grammar import VegaLite, at, expr, label, marks, number, to, tooltip
from factorscope.charts.invariance_items import (
    group_colours,
    group_looks,
    group_names,
    items_figure,
)
from factorscope.charts.placed_text import text_marks
from factorscope.charts.theme import BLUE, GREY, INK, RED
from factorscope.errors import check_choice
from factorscope.text import coefficient, decimal, distinct_labels, p_value

# The changes from which Chen (2007) counts a loss of fit as large.
_LIMITS = {"cfi": -0.010, "rmsea": 0.015}
_ROW, _BAR = 34, 100  # The height of a step and the room for a bar, in pixels.


def invariance_figure(result: Invariance, *, view: str = "steps") -> Figure:
    """Draw the steps, each item's parameters by group, or the differences in factor means."""
    check_choice("view", view, ("steps", "items", "means"))
    if view == "items" and result.by_group.empty:
        return _note_figure(
            "The items cannot be compared: the configural or scalar fit is unsound."
        )
    if view == "means" and result.means.empty:
        return _note_figure(result.means_note)
    return {"steps": _steps_figure, "items": items_figure, "means": _means_figure}[view](result)


def _text(x: float, y: float, text: str, align: str = "left", bold: bool = False) -> Records:
    return [{"x": x, "y": y, "text": text, "align": align, "bold": bold}]


def _signed(value: float) -> str:
    if isnan(value):
        return ""
    return ("+" if value >= 0.0005 else "") + coefficient(value, 3)


def _steps_figure(result: Invariance, bar: float = _BAR) -> Figure:
    table = result.table
    is_scaled = "chisq_scaled" in table and bool(table["chisq_scaled"].notna().any())
    suffix = "_scaled" if is_scaled else ""
    ys = (22 + _ROW * (np.arange(len(table)) + 0.5)).tolist()
    bottom = 22 + _ROW * len(table)
    texts: Records = []
    for x, heading, align, cells in [
        (0, "Step", "left", [str(step).capitalize() for step in table.index]),
        (90, "Result", "left", [_outcome(result, step) for step in table.index]),
        (225, "CFI", "right", [decimal(value, 3) for value in table[f"cfi{suffix}"]]),
        (280, "RMSEA", "right", [decimal(value, 3) for value in table[f"rmsea{suffix}"]]),
        (300, "Test against the step before", "left", [_test(s) for _, s in table.iterrows()]),
    ]:
        texts += _text(x, 10, heading, align, bold=True)
        for y, cell in zip(ys, cells, strict=True):
            texts += _text(x, y, cell, align, bold=cell == "fails")
    bars: Records = []
    limits: Records = []
    for left, (key, limit) in zip((530, 590 + bar), _LIMITS.items(), strict=True):
        change = table[f"{key}_diff"].to_numpy(float)
        worsening = change / limit  # 1 at the limit; an improvement has no bar.
        unit = bar / np.fmax.reduce(worsening, initial=1.5)
        texts += _text(left - 38, 10, f"Change in {key.upper()}", bold=True)
        texts += _text(left + unit, bottom + 11, f"limit {_signed(limit)}", "center")
        limits.append({"x": left + unit, "y": 22, "y2": bottom + 3})
        for y, value, length in zip(ys, change, worsening.tolist(), strict=True):
            texts += _text(left - 6, y, _signed(value), "right", bold=length > 1)
            if length > 0:
                corners = {"x": left, "x2": left + unit * length, "y": y - 6, "y2": y + 6}
                bars.append(corners | {"beyond": length > 1})
    caption = "Each step holds more parameters equal across the groups than the one before."
    if is_scaled:
        caption += " All statistics are scaled."
    texts += _text(0, bottom + 11, caption)
    lines = rows(x=[0, 0], x2=[590 + 2 * bar] * 2, y=[22, bottom])
    data = {"texts": texts, "bars": bars, "limits": limits, "lines": lines}
    return Figure(
        _steps_template,
        data,
        size=(590 + 2 * bar, bottom + 20),
        narrower=lambda room: _steps_figure(result, max((room - 590) / 2, 60)),
    )


def _outcome(result: Invariance, step: str) -> str:
    holds = result.table["holds"]
    if holds[step]:
        return "holds"
    return "fails" if step == holds.idxmin() else "not reached"


def _test(step: pd.Series) -> str:
    if isnan(step["chisq_diff"]) or isnan(step["p"]):
        return ""
    return f"Δχ²({step['df_diff']:g}) = {step['chisq_diff']:,.1f}, {p_value(step['p'])}"


def _steps_template() -> VegaLite:
    colour = expr(f"datum.beyond ? '{RED}' : '{BLUE}'")
    layers = [
        marks("lines", "rule", at("x", "y", "x2"), color=GREY),
        marks("bars", "rect", at("x", "y", "x2", "y2"), fill=colour),
        marks("limits", "rule", at("x", "y", "x", "y2"), color=INK, strokeDash=[4, 3]),
        text_marks(),
    ]
    return {"layer": layers}


def _means_figure(result: Invariance) -> Figure:
    means = result.means
    names = group_names(result)
    factor, factors = pd.factorize(means["factor"])
    within = means.groupby("factor", sort=False).cumcount().to_numpy()
    n_compared = int(within.max()) + 1
    directions = [
        wrap(text, 56, max_lines=5, placeholder="…")
        for text in means.drop_duplicates("factor")["direction"]
    ]
    pitch = max(26 + 12 * max(map(len, directions)), 14 * n_compared + 12)
    intervals = [
        f"{d:z.2f} [{lo:z.2f}, {hi:z.2f}]".replace("-", "−")
        for d, lo, hi in means[["d", "d_lo", "d_hi"]].to_numpy(float)
    ]
    data = {
        "differences": rows(
            y=pitch * (factor + 0.5) + 14 * (within - (n_compared - 1) / 2),
            group=[names[str(group)] for group in means["group"]],
            text=intervals,
            colour=group_colours(result, means["group"]),
            **{key: means[key].to_numpy(float) for key in ("d", "d_lo", "d_hi", "difference")},
        ),
        "factors": [
            {"y": pitch * (j + 0.5) - 6 * len(lines), "name": name, "direction": lines}
            for j, (name, lines) in enumerate(
                zip(distinct_labels(factors, 30), directions, strict=True)
            )
        ],
        "zero": [{"d": 0}],
    }
    params = {
        "reach": float(np.nanmax(means[["d_lo", "d_hi"]].abs().to_numpy(float), initial=0.25)),
        "caption": f"Difference from {next(iter(names.values()))} in SD units, with 95% interval",
    }
    return Figure(_means_template, data, params, (380, pitch * len(factors)), (len(names),))


def _means_template(n_groups: int) -> VegaLite:
    y = {"y": number("y", scale=None, axis=None)}
    scale = {"domain": expr("[-1.05 * reach, 1.05 * reach]"), "nice": False}
    across: VegaLite = {"scale": scale, "axis": {"tickCount": 6}, "title": None}
    x = {"x": number("d", **across)}
    looks = group_looks(n_groups, first=1)
    interval = {"x": number("d_lo", **across), "stroke": label("colour", scale=None)}
    about = tooltip(group="Group", text="In SD units", difference=("Difference", ".3f"))
    left: VegaLite = {"x": -10, "align": "right"}
    layers = [
        marks("zero", "rule", x, color=INK),
        marks("differences", "point", x | y | looks | about, filled=True, size=70, opacity=1),
        marks("differences", "rule", interval | y | to("d_hi"), strokeWidth=1.5),
        marks("differences", "text", y | {"text": label("text")}, x="width", dx=10, align="left"),
        marks("factors", "text", y | {"text": label("name")}, fontWeight="bold", **left),
        marks(
            "factors",
            "text",
            y | {"text": label("direction")},
            dy=13,
            fontSize=10,
            lineHeight=12,
            **left,
        ),
        marks("zero", "text", x, text=expr("caption"), y="height", dy=32, fontSize=12),
    ]
    return {"layer": layers}


def _note_figure(text: str) -> Figure:
    lines = wrap(text, 90)
    data = {"note": [{"x": 0, "y": 8, "lines": lines}]}
    return Figure(_note_template, data, size=(560, 16 * len(lines) + 8))


def _note_template() -> VegaLite:
    return {"layer": [marks("note", "text", at(text="lines"), align="left", lineHeight=16)]}
