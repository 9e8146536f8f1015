"""Two axes turned through the items' loadings, and the varimax criterion at every angle."""

import numpy as np
import pandas as pd

from factorscope.charts.figure import Figure, Records, rows
from factorscope.charts.grammar import VegaLite, at, marks, number, tooltip, where
from factorscope.charts.labels import LabelSpace, Spot
from factorscope.charts.theme import AMBER, BLUE, CHARACTER_WIDTH, GREY, INK
from factorscope.text import distinct_labels, text_width

RADIUS = 160


def plane_figure(unrotated: pd.DataFrame, angle: float) -> Figure:
    """Draw the items, which stay where they are, and the axes at `angle` degrees."""
    x, y = RADIUS * (1 + unrotated.iloc[:, 0]), RADIUS * (1 - unrotated.iloc[:, 1])
    items = rows(x=x, y=y, item=distinct_labels(unrotated.index, 10))
    space = LabelSpace(height=10)
    for item in items:
        space.reserve((item["x"], item["y"]), width=8)
    for item in items:
        width = text_width(item["item"]) * CHARACTER_WIDTH
        beside = [
            (item["x"] + side * (width / 2 + 7), item["y"] + dy)
            for dy in (0, -11, 11)
            for side in (1, -1)
        ]
        inside = [spot for spot in beside if _clear_of_handles(spot, width)]
        if spot := space.claim(inside, width):
            item["left"], item["top"] = spot
    axes: Records = []
    for j, turn in enumerate(np.radians([angle, angle + 90]).tolist(), 1):
        dx, dy = RADIUS * float(np.cos(turn)), -RADIUS * float(np.sin(turn))
        ends = {"x": RADIUS - dx, "y": RADIUS - dy, "x2": RADIUS + dx, "y2": RADIUS + dy}
        axes.append(ends | {"text": f"F{j}"})
    data = {"items": items, "axes": axes, "frame": [{"x": RADIUS, "y": RADIUS}]}
    return Figure(_plane_template, data, size=(2 * RADIUS, 2 * RADIUS), canvas=True, draggable=True)


def _clear_of_handles(spot: Spot, width: float) -> bool:
    """Whether a label's far corner stays inside the track on which the handles turn."""
    corner = abs(spot[0] - RADIUS) + width / 2, abs(spot[1] - RADIUS) + 5
    return bool(np.hypot(*corner) < RADIUS - 8)


def _plane_template() -> VegaLite:
    layers = [
        # The larger, unseen ring keeps the picture from shifting as the handles move.
        marks("frame", "point", at(), size=(2 * RADIUS + 26) ** 2, opacity=0),
        marks("frame", "point", at(), size=(2 * RADIUS) ** 2, color=GREY, strokeWidth=1),
        marks("axes", "rule", at("x", "y", "x2", "y2"), name="axis", color=INK, strokeWidth=1.5),
        marks(
            "axes",
            "point",
            at("x2", "y2"),
            name="handle",
            size=440,
            fill=AMBER,
            stroke=INK,
            opacity=1,
        ),
        marks("axes", "text", at("x2", "y2", text="text"), fontWeight="bold", color="black"),
        marks(
            "items",
            "circle",
            at() | tooltip(item="Item"),
            name="item",
            color=BLUE,
            size=55,
            opacity=1,
        ),
        marks("items", "text", at("left", "top", text="item"), where("isValid(datum.left)")),
    ]
    return {"layer": layers}


def criterion_figure(curve: pd.Series, angle: float, value: float) -> Figure:
    """Draw the criterion by angle, with the current one marked."""
    data = {
        "curve": rows(angle=curve.index, value=curve),
        "now": [{"angle": angle, "value": value}],
    }
    return Figure(_criterion_template, data, size=(230, 200))


def _criterion_template() -> VegaLite:
    ticks = {"values": [-90, -45, 0, 45, 90]}
    x = number(
        "angle", title="Angle in degrees", scale={"domain": [-90, 90], "nice": False}, axis=ticks
    )
    xy = {"x": x, "y": number("value", title="Varimax criterion")}
    now = marks("now", "point", xy, name="now", size=130, fill=AMBER, stroke=INK, opacity=1)
    return {"layer": [marks("curve", "line", xy, color=BLUE), now]}
