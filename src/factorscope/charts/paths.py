"""A confirmatory model as a path diagram, with standardised estimates."""

import numpy as np

from factorscope.analyses.cfa import Cfa
from factorscope.charts.figure import Figure, Record, Records
from factorscope.charts.grammar import VegaLite, at, derive, expr, label, marks, number, where
from factorscope.charts.heatmap import CellGroup, heatmap, matrix_heatmap, worded
from factorscope.charts.labels import LabelSpace
from factorscope.charts.loadings import true_block
from factorscope.charts.theme import BLUE, CHARACTER_WIDTH, GREY, PAPER, RED
from factorscope.core.linalg import Array
from factorscope.errors import check_choice
from factorscope.text import decimal, distinct_labels, text_width

_ROW, _REACH = 24, 135


def cfa_figure(result: Cfa, *, view: str = "paths") -> Figure:
    """Draw the path diagram, the residual correlations or the loadings."""
    check_choice("view", view, ("paths", "residuals", "loadings"))
    warning = "" if result.admissible else f"Not a sound fit: {result.status}. "
    if view == "residuals":
        return matrix_heatmap(
            result.residuals, full=0.2, caption=f"{warning}Observed minus implied correlations"
        )
    if view == "loadings":
        blocks = [CellGroup(result.loadings.mask(result.loadings == 0), "Standardised loadings")]
        labels = worded(result.sample.source.labels, result.model.items)
        return heatmap(
            labels, blocks + true_block(result.sample.source, result.loadings), caption=warning
        )
    return _path_figure(result, warning)


def _path_figure(result: Cfa, warning: str) -> Figure:
    nodes = _nodes(result)
    curves: Records = []
    texts: Records = []
    space = LabelSpace(height=11)
    table = result.parameters.query("op != '~1' and lhs != rhs and est != 0")
    for index, path in enumerate(table.itertuples()):
        is_loading = path.op == "=~"
        route = _arrow if is_loading else _arc
        points, spots = route(nodes[path.lhs], nodes[path.rhs])
        for order, (x, y) in enumerate(points.round(1).tolist()):
            negative = bool(path.est < 0)
            curves.append({"curve": index, "order": order, "x": x, "y": y, "negative": negative})
        if is_loading:
            dx, dy = points[-1] - points[-2]
            curves[-1]["angle"] = 90 + float(np.degrees(np.arctan2(dy, dx)))
        if spot := space.claim(spots.tolist(), width=25):
            texts.append({"x": spot[0], "y": spot[1], "text": decimal(path.std).replace("-", "−")})
    shift = -min(
        [node["x"] - node["wide"] / 2 for node in nodes.values()] + [t["x"] - 14 for t in texts]
    )
    data = {"curves": curves, "texts": texts, "nodes": list(nodes.values())}
    for row in (row for rows in data.values() for row in rows):
        row["x"] += shift
    height = max(node["y"] for node in nodes.values()) + _ROW
    data["caption"] = [
        {"x": 0, "y": height, "text": f"{warning}Standardised estimates; curves are correlations."}
    ]
    width = max(node["x"] + node["wide"] / 2 for node in nodes.values())
    return Figure(_template, data, size=(width, height + 6))


def _arrow(a: Record, b: Record) -> tuple[Array, Array]:
    """Return the ends of a straight arrow, and the spots for its label, best first."""
    side = np.sign(b["x"] - a["x"])
    start = np.array([a["x"] + side * a["wide"] / 2, a["y"]])
    end = np.array([b["x"] - side * (b["wide"] / 2 + 4), b["y"]])
    return np.array([start, end]), start + np.outer([0.8, 0.6, 0.4, 0.25], end - start)


def _arc(a: Record, b: Record) -> tuple[Array, Array]:
    """Return points along half an ellipse, and the spots for its label, best first."""
    side = 1 if b["is_item"] else -1
    turn, bulge = np.linspace(0, np.pi, 17), 8 + 55 * np.log1p(abs(a["y"] - b["y"]) / 110)
    x = a["x"] + side * (a["wide"] / 2 + bulge * np.sin(turn))
    y = a["y"] + (b["y"] - a["y"]) * (1 - np.cos(turn)) / 2
    points = np.column_stack([x, y])
    return points, points[[8, 6, 10, 5, 11]]


def _nodes(result: Cfa) -> dict[str, Record]:
    """Put items in a column, their factors to the left, and a general factor to the right."""
    model = result.model
    below = {
        f: [p.rhs for p in model.parameters if p.op == "=~" and p.lhs == f and p.fixed != 0]
        for f in model.factors
    }
    general = [f for f in result.loadings.columns if f == model.general_factor]
    groups = result.loadings.drop(columns=general, errors="ignore").abs()
    home = groups.fillna(0).to_numpy().argmax(axis=1) if groups.size else np.zeros(len(model.items))
    items = [model.items[i] for i in np.argsort(home, kind="stable")]
    every_name = [*items, *model.factors]
    short = dict(zip(every_name, distinct_labels(every_name, 18), strict=True))
    item_width, width = (
        max(text_width(short[name]) for name in names) * CHARACTER_WIDTH + 18
        for names in (items, model.factors or items)
    )
    nodes: dict[str, Record] = {
        item: {"x": 0.0, "y": _ROW * (i + 0.5), "wide": item_width, "is_item": True}
        for i, item in enumerate(items)
    }
    while waiting := [
        f for f in model.factors if f not in nodes and all(name in nodes for name in below[f])
    ]:
        taken: list[float] = []
        for factor in waiting:
            own = [nodes[name] for name in below[factor]] or list(nodes.values())
            x = min(node["x"] - node["wide"] / 2 for node in own) - _REACH - width / 2
            y = float(np.median([node["y"] for node in own]))
            while factor not in general and any(abs(y - other) < 30 for other in taken):
                y += 10
            if factor not in general:
                taken.append(y)
            nodes[factor] = {
                "x": -x if factor in general else x,
                "y": y,
                "wide": width,
                "is_item": False,
            }
    return {name: node | {"text": short[name]} for name, node in nodes.items()}


def _template() -> VegaLite:
    line = at() | {"detail": label("curve"), "order": number("order")}
    colour = expr(f"datum.negative ? '{RED}' : '{BLUE}'")
    node: VegaLite = {
        "height": expr("datum.is_item ? 18 : 26"),
        "cornerRadius": expr("datum.is_item ? 0 : 13"),
    }
    layers = [
        marks("curves", "line", line, where("!datum.negative"), color=BLUE, strokeWidth=1.2),
        marks(
            "curves",
            "line",
            line,
            where("datum.negative"),
            color=RED,
            strokeWidth=1.2,
            strokeDash=[5, 3],
        ),
        marks(
            "curves",
            "point",
            at(),
            where("isValid(datum.angle)"),
            name="arrow",
            shape="triangle",
            angle=expr("datum.angle"),
            size=45,
            fill=colour,
            strokeWidth=0,
            opacity=1,
        ),
        marks("texts", "rect", at(), width=23, height=11, fill=PAPER, opacity=0.9, aria=False),
        marks("texts", "text", at(text="text"), fontSize=10),
        marks(
            "nodes",
            "rect",
            at("left", "y", "right"),
            derive("left", "datum.x - datum.wide / 2"),
            derive("right", "datum.x + datum.wide / 2"),
            name="node",
            fill=PAPER,
            stroke=expr(f"datum.is_item ? '{GREY}' : ink"),
            **node,
        ),
        marks("nodes", "text", at(text="text")),
        marks("caption", "text", at(text="text"), align="left", opacity=0.75),
    ]
    return {"layer": layers}
