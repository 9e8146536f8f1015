"""One look for every chart. `ink` and `paper` are parameters, so a dark page can set them."""

from typing import Any

import altair as alt

FONT = "Arial, Liberation Sans, Helvetica, sans-serif"
# After Okabe and Ito: distinct under colour blindness, and visible on white and on black.
BLUE, RED, AMBER, GREEN, GREY = "#1f7fc0", "#d55e00", "#e69f00", "#009e73", "#8c8c8c"
INK, PAPER = alt.ExprRef("ink"), alt.ExprRef("paper")
# Coefficients on an axis, without the leading zero.
COEFFICIENT = "replace(format(datum.value, '.2f'), '0.', '.')"
CHARACTER_WIDTH = 6.1  # On average, in pixels, at the usual font size.


def themed(chart: Any) -> Any:
    """Apply the theme to a top-level chart."""
    text = {"labelColor": INK, "titleColor": INK, "labelFontSize": 11, "titleFontSize": 12}
    lines = {"domainColor": GREY, "tickColor": GREY, "gridColor": GREY, "gridOpacity": 0.18}
    return chart.add_params(
        alt.param(name="ink", value="#1a1a1a"), alt.param(name="paper", value="#ffffff")
    ).configure(
        font=FONT,
        background=PAPER,
        padding=8,
        view={"stroke": None},
        axis={**text, **lines, "titleFontWeight": "normal"},
        legend={**text, "titleFontWeight": "normal", "symbolStrokeColor": INK},
        title={"color": INK, "subtitleColor": INK, "fontSize": 12, "anchor": "start"},
        text={"color": INK, "fontSize": 11},
    )


def layer(dataset: str, **properties: Any) -> Any:
    """Start a chart on one of a figure's named datasets."""
    return alt.Chart(alt.NamedData(dataset), **properties)


def at(x: str = "x", y: str = "y") -> dict[str, Any]:
    """Encode a position that the data already give in pixels."""
    return {
        "x": alt.X(f"{x}:Q", scale=None, axis=None),
        "y": alt.Y(f"{y}:Q", scale=None, axis=None),
    }


def expr(code: str) -> Any:
    """Return a mark property that Vega computes from `datum` and the parameters."""
    return alt.ExprRef(code)
