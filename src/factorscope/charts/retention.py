"""The retention criteria side by side, and the comparison-data profile."""

from dataclasses import replace

import numpy as np

from factorscope.analyses.pefa import Pefa
from factorscope.analyses.retention import CRITERIA, PARALLEL, Retention
from factorscope.analyses.retention_profile import ComparisonProfile
from factorscope.charts.figure import Figure, Records, rows
from factorscope.charts.grammar import (
    VegaLite,
    derive,
    expr,
    label,
    marks,
    number,
    to,
    tooltip,
    where,
)
from factorscope.charts.theme import AMBER, BLUE, GREEN, GREY, INK
from factorscope.core.linalg import Array

_HEIGHT = 102  # Of one small chart; two rows of them fit a laptop's screen.
_BETWEEN = 58  # Between two charts, for the numbers beside an axis.
_NUMBERS = 18  # The height of the numbers under an axis.


def retention_figure(result: Retention, *, selected: int | None = None) -> Figure:
    """Draw one small chart per criterion, with each suggestion ringed."""
    points: Records = []

    def add(
        criterion: str, measure: str, series: dict[str, Array], band: Array | None = None
    ) -> None:
        found = " and ".join(result.wording(name) for name in series if name in result.suggested)
        title = f"{CRITERIA[criterion]}: {found or '…'}|{measure}"
        for place, (name, values) in enumerate(series.items()):
            ks = np.arange(1, len(values) + 1)
            low, high = np.full((2, len(ks)), np.nan) if band is None else band
            fixed = {"panel": title, "order": list(CRITERIA).index(criterion), "second": place}
            chosen = ks == result.suggested.get(name, 0)
            points.extend(
                fixed | row
                for row in rows(pick=ks, value=values, low=low, high=high, chosen=chosen)
            )

    for i, name in enumerate(PARALLEL):
        if name in result.criteria:
            add(
                name,
                "Eigenvalue; grey: 90% of random data",
                {name: result.observed[i]},
                result.null_band[:, i],
            )
    if result.partials is not None:
        add("map", "Mean squared partial r; lowest is best", {"map": result.partials[1:]})
    if result.simplicity is not None:
        vss2 = np.where(np.arange(result.k_max) > 0, result.simplicity[1], np.nan)
        add(
            "vss",
            "Fit with 1 (solid) or 2 loadings per item",
            {"vss1": result.simplicity[0], "vss2": vss2},
        )
    if result.profile is not None:
        low, median, high = np.quantile(result.profile.distances, [0.05, 0.5, 0.95], axis=1)
        add("cd", "Eigenvalue misfit; grey: 90% of samples", {"cd": median}, np.array([low, high]))
    return _criteria_figure(points, selected, (result.k_max, 1, 220))


def _criteria_figure(points: Records, selected: int | None, shape: tuple[int, int, int]) -> Figure:
    """Draw small charts three abreast, or fewer on a narrow page."""
    figure = Figure(
        _criteria_template, {"points": points}, {"selected": selected or ""}, shape=shape
    )

    def narrower(room: float) -> Figure:
        k_max, k_min, width = shape
        columns = max(int(room // (width + _BETWEEN)), 1)
        return replace(figure, shape=(k_max, k_min, int(room / columns - _BETWEEN), columns))

    return replace(figure, narrower=narrower)


def sweep_figure(result: Pefa) -> Figure:
    """Draw the evidence for each number of factors."""
    table = result.table
    measures = {
        "ELBO|Below the best; highest is best": table["elbo"] - table["elbo"].max(),
        "BIC|Above the best; lowest is best": table["bic"] - table["bic"].min(),
        "RMSEA|Lower is better": table["rmsea"],
    }
    points = [
        row | {"panel": title, "order": order}
        for order, (title, values) in enumerate(measures.items())
        if values.notna().any()
        for row in rows(pick=table.index, value=values)
    ]
    shape = (int(table.index[-1]), int(table.index[0]), 170)
    return _criteria_figure(points, None, shape)


def _k_axis(k_max: int, k_min: int = 1) -> VegaLite:
    ticks = {"values": list(range(k_min, k_max + 1, 1 + k_max // 16)), "format": "d", "grid": False}
    scale = {"domain": [k_min - 0.5, k_max + 0.5], "nice": False, "zero": False}
    return {"scale": scale, "axis": ticks, "title": "Number of factors"}


def _criteria_template(k_max: int, k_min: int, width: int, columns: int = 3) -> VegaLite:
    x, free = (
        {"x": number("pick", **_k_axis(k_max, k_min))},
        {"scale": {"zero": False}, "title": None},
    )
    xy = x | {"y": number("value", axis={"tickCount": 4}, **free)}
    colour = expr(f"datum.second ? '{GREEN}' : '{BLUE}'")
    strip = (
        {"x": number("left", **_k_axis(k_max, k_min))}
        | to("right")
        | tooltip(pick="Factors", value=("Value", ".4f"))
    )
    edges = derive("left", "datum.pick - 0.5"), derive("right", "datum.pick + 0.5")
    layers = [
        marks(
            None,
            "area",
            x | {"y": number("low", **free)} | to(y="high"),
            where("isValid(datum.low)"),
            name="band",
            color=GREY,
            opacity=0.5,
        ),
        marks(None, "line", xy, where("!datum.second"), color=BLUE),
        marks(None, "line", xy, where("datum.second"), color=GREEN, strokeDash=[4, 3]),
        marks(None, "circle", xy, name="point", color=colour, opacity=1),
        marks(
            None,
            "point",
            xy,
            where("datum.chosen"),
            name="suggestion",
            color=INK,
            size=150,
            opacity=1,
        ),
        marks(
            None,
            "rect",
            strip,
            where("!datum.second"),
            *edges,
            name="strip",
            y=0,
            y2=_HEIGHT + _NUMBERS,  # So that a click on a number counts.
            fill=AMBER,
            cursor="pointer",
            fillOpacity=expr("datum.pick === selected ? 0.18 : 0"),
        ),
    ]
    header = {
        "title": None,
        "labelExpr": "split(datum.value, '|')",
        "labelLineHeight": 14,
        "labelPadding": 4,
        "labelFontSize": 11,
    }
    return {
        "data": {"name": "points"},
        "facet": label("panel", header=header, sort={"field": "order", "op": "min"}),
        "columns": columns,
        "align": "all",
        "bounds": "flush",
        "spacing": {"column": _BETWEEN, "row": 82},  # An axis above, and a two-line heading below.
        "spec": {"width": width, "height": _HEIGHT, "layer": layers},
        "resolve": {"scale": {"y": "independent"}, "axis": {"x": "independent"}},
    }


def profile_figure(result: ComparisonProfile) -> Figure:
    """Draw each k's distribution of misfit: median, middle half and middle 90%."""
    ks = np.arange(1, len(result.distances) + 1)
    shares = {"low": 0.05, "q1": 0.25, "value": 0.5, "q3": 0.75, "high": 0.95}
    spread = dict(
        zip(shares, np.quantile(result.distances, list(shares.values()), axis=1), strict=True)
    )
    text = [f"{share:.0%}" for share in result.table["profile"]]
    points = rows(pick=ks, text=text, chosen=ks == result.n_factors, **spread)
    width = max(420, 27 * len(ks))  # Room for a percentage over each k.
    return Figure(_profile_template, {"points": points}, size=(width, 240), shape=(len(ks),))


def _profile_template(k_max: int) -> VegaLite:
    def xy(field: str) -> VegaLite:
        y = number(field, title="Eigenvalue misfit (RMSR)")
        return {"x": number("pick", **_k_axis(k_max)), "y": y}

    layers = [
        marks("points", "line", xy("value"), color=BLUE),
        marks("points", "rule", xy("low") | to(y="high"), color=GREY),
        marks("points", "rule", xy("q1") | to(y="q3"), color=GREY, strokeWidth=9),
        marks("points", "circle", xy("value"), color=BLUE, opacity=1),
        marks("points", "point", xy("value"), where("datum.chosen"), color=INK, size=220),
        marks("points", "text", xy("high") | {"text": label("text")}, dy=-9, dx=8),
    ]
    subtitle = (
        "Median, middle half and middle 90% of samples; labels are shares of the misfit at 1."
    )
    return {
        "layer": layers,
        "title": {"text": "Comparison data", "subtitle": subtitle, "offset": 14},
    }
