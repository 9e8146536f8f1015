"""Every split's coefficient, each factor's median and each level's weakest factor."""

from typing import Any

import altair as alt
import numpy as np

from factorscope.analyses.comparability import Comparability
from factorscope.charts.figure import Figure, Rows, plain, rows
from factorscope.charts.theme import AMBER, BLUE, COEFFICIENT, GREEN, GREY, INK, expr, layer
from factorscope.errors import check_whole
from factorscope.text import decimal

_HEIGHT = 300
_MOST_DOTS = 500  # Per factor; more would only paint over each other.
_KEY = {
    "one split": (GREY, "circle"),
    "median": (BLUE, "circle"),
    "median below the threshold": (AMBER, "triangle-up"),
    "weakest of its level": (GREY, "M-1.6,-.3H1.6V.3H-1.6Z"),
}


def replication_figure(
    result: Comparability, *, threshold: float = 0.9, k_min: int = 1, selected: str | None = None
) -> Figure:
    """Draw levels `k_min` and deeper against `threshold`."""
    hierarchy, floor = result.hierarchy, result.floor(threshold)
    depths = np.arange(check_whole("k_min", k_min, 1, hierarchy.k_max), hierarchy.k_max + 1)
    shown = np.flatnonzero(hierarchy.tree.level >= k_min)
    level, ids = hierarchy.tree.level[shown], [hierarchy.factors[j] for j in shown]
    room = np.maximum(depths, 2) + 0.8
    ends = room.cumsum()
    centres = ends - room / 2
    number = shown - level * (level - 1) // 2 + 1
    x = centres[level - k_min] + number - (level + 1) / 2
    draws, medians = result.draws[:_MOST_DOTS, 0, shown], result.medians[:, shown]
    minima = result.level_minima.to_numpy()[k_min - 1 :]
    lowest = np.fmin.reduce(draws, axis=None, initial=min(0.8, threshold - 0.05))
    data: dict[str, Rows] = {
        "splits": [{"x": float(a), "r": plain(r)} for a, r in zip(x, draws.T, strict=True)],
        "factors": rows(
            pick=ids,
            name=[hierarchy.name(factor) for factor in ids],
            number=number,
            x=x,
            r=medians[0],
            phi=medians[1],
        ),
        "levels": rows(
            k=depths,
            x=centres,
            left=ends - room,
            right=ends,
            r=minima,
            text=list(map(decimal, minima)),
            is_floor=depths == floor,
        ),
        "line": [{}],
    }
    params = {
        "threshold": threshold,
        "selected": selected or "",
        "across": float(ends[-1]),
        "lowest": float(np.floor(lowest * 10) / 10),
    }
    size = (float(np.clip(20 * ends[-1], 440, 900)), _HEIGHT)
    return Figure(_template, data, params, size, canvas=True)


def _template() -> Any:
    def x(field: str = "x") -> Any:
        return alt.X(f"{field}:Q", scale=alt.Scale(domain=expr("[0, across]")), axis=None)

    # Nearly all that matters lies above .8, so the scale stretches towards 1.
    y = alt.Y(
        "r:Q",
        scale=alt.Scale(type="pow", exponent=3, domain=expr("[lowest, 1]"), nice=False, zero=False),
        axis=alt.Axis(values=[0, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 1], labelExpr=COEFFICIENT),
        title="Correlation between the halves' scores (stretched scale)",
    )
    colours, shapes = (list(values) for values in zip(*_KEY.values(), strict=True))
    legend = alt.Legend(orient="top", title=None, offset=20, symbolStrokeWidth=1.2, labelLimit=200)
    levels = layer("levels")

    def caption(row: int, **style: Any) -> dict[str, Any]:
        return {"y": _HEIGHT + 12 + 15 * row, **style}

    def heading(row: int, text: str) -> Any:
        return layer("line").mark_text(text=text, x=-6, align="right", **caption(row))

    return alt.layer(
        levels.transform_filter("datum.is_floor")
        .mark_rect(color=GREEN, opacity=0.12)
        .encode(x=x("left"), x2="right:Q"),
        levels.transform_filter("datum.is_floor")
        .mark_text(text="floor", y=-9, fontWeight="bold")
        .encode(x=x()),
        levels.mark_rule(color=GREY, opacity=0.3).encode(x=x("right")),
        layer("splits", name="split")
        .transform_flatten(["r"])
        .transform_window(order="row_number()")
        .transform_calculate(x="datum.x + 0.66 * (datum.order * 0.618034 % 1 - 0.5)")
        .mark_circle(size=7, color=GREY, opacity=0.4, aria=False)
        .encode(x=x(), y=y),
        layer("line")
        .transform_calculate(r="threshold")
        .mark_rule(color=INK, strokeDash=[5, 3])
        .encode(y=y),
        levels.transform_calculate(left="datum.left + 0.2", right="datum.right - 0.2")
        .mark_rule(color=INK, strokeWidth=1.5)
        .encode(x=x("left"), x2="right:Q", y=y),
        layer("factors", name="median")
        .transform_calculate(kind="datum.r >= threshold ? 'median' : 'median below the threshold'")
        .mark_point(
            opacity=1,
            cursor="pointer",
            size=expr("(datum.pick === selected ? 2.4 : 1) * (datum.r >= threshold ? 75 : 130)"),
            stroke=expr("datum.pick === selected ? ink : paper"),
            strokeWidth=1.2,
        )
        .encode(
            x=x(),
            y=y,
            fill=alt.Fill("kind:N", scale={"domain": list(_KEY), "range": colours}, legend=legend),
            shape=alt.Shape("kind:N", scale={"domain": list(_KEY), "range": shapes}, legend=legend),
            tooltip=[
                alt.Tooltip("name:N", title="Factor"),
                alt.Tooltip("r:Q", title="Median correlation", format=".3f"),
                alt.Tooltip("phi:Q", title="Median congruence", format=".3f"),
            ],
        ),
        layer("factors")
        .transform_filter("width / across >= 11 || datum.number % 2")
        .mark_text(**caption(0, fontSize=9, opacity=0.75))
        .encode(x=x(), text="number:N"),
        levels.mark_text(**caption(1, fontWeight="bold")).encode(x=x(), text="k:N"),
        levels.mark_text(**caption(2)).encode(x=x(), text="text:N"),
        heading(0, "Factor"),
        heading(1, "Level"),
        heading(2, "Weakest"),
    )
