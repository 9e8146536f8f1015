"""A confirmatory model as a path diagram, with standardised estimates."""

from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from factorscope.analyses.cfa import Cfa
from factorscope.charts.figure import Figure, Records
from factorscope.charts.grammar import VegaLite, at, derive, expr, label, marks, number, where
from factorscope.charts.heatmap import CellGroup, heatmap, matrix_heatmap, worded
from factorscope.charts.labels import LabelSpace
from factorscope.charts.loadings import true_block
from factorscope.charts.path_layout import ROW, Layout, clearest_spots
from factorscope.charts.theme import BLUE, GREY, PAPER, RED
from factorscope.core.linalg import Array
from factorscope.errors import check_choice
from factorscope.text import coefficient, shorten


class _Edge(NamedTuple):
    source: str
    target: str
    op: str
    text: str
    negative: bool


def cfa_figure(result: Cfa, *, view: str = "paths", group: object = None) -> Figure:
    """Draw the path diagram, the residual correlations or the loadings, of one group."""
    check_choice("view", view, ("paths", "residuals", "loadings"))
    warning = "" if result.admissible else f"Not a sound fit: {result.status}. "
    if result.groups:
        name = result.groups[0] if group is None else str(group)
        warning += f"Group: {shorten(name, 40)}. "
    result = result.in_group(group)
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
    edges, residuals = _drawn(result)
    general = [f for f in result.loadings.columns if f == result.model.general_factor]
    arrows = [(edge.source, edge.target) for edge in edges if edge.op != "~~"]
    covariances = [(edge.source, edge.target) for edge in edges if edge.op == "~~"]
    items, factors = _by_factor(result, general), result.model.factors
    layout = Layout(items, factors, arrows, covariances, residuals, general)
    routes = [layout.route(edge.source, edge.target, is_arrow=edge.op != "~~") for edge in edges]
    curves: Records = []
    texts: Records = []
    space = LabelSpace(height=11)
    for edge, route, spots in zip(edges, routes, clearest_spots(routes), strict=True):
        curves += _curve(len(curves), route.points, edge.op, edge.negative)
        if spot := space.claim(spots.tolist(), width=25):
            texts.append({"x": spot[0], "y": spot[1], "text": edge.text})
    for name in layout.residuals:
        curves += _curve(len(curves), layout.stub(name), "residual", negative=False)
    nodes = [asdict(node) | {"high": node.high} for node in layout.every_node]
    left = min([0.0, *(row["x"] - 14 for row in texts)])
    top = min(row["y"] - ROW / 2 for row in [*nodes, *curves])
    for row in [*curves, *texts, *nodes]:
        row["x"], row["y"] = row["x"] - left, row["y"] - top
    width = max(row["x"] + row.get("wide", 28) / 2 for row in [*nodes, *texts])
    height = max(row["y"] for row in [*nodes, *curves]) + ROW
    lines = [warning] if warning else []
    lines.append("Standardised estimates; small ovals hold residual variances.")
    if any(edge.op == "~" for edge in edges):
        lines.append("Thick arrows are regressions.")
    if any(edge.op == "~~" for edge in edges):
        lines.append("Lines without an arrowhead are correlations.")
    caption = [{"x": 0, "y": height + 14 * i, "text": line} for i, line in enumerate(lines)]
    data = {"curves": curves, "texts": texts, "nodes": nodes, "caption": caption}
    return Figure(_template, data, size=(width, height + 14 * len(lines) - 8))


def _drawn(result: Cfa) -> tuple[list[_Edge], dict[str, str]]:
    """Return the edges, loadings first, and the residual variance of all that is predicted."""
    table, own = result.parameters, {*result.model.items, *result.model.factors}
    edges, variances = [], {}
    for op in ("=~", "~", "~~"):
        for p in table[table["op"] == op].itertuples():
            text = coefficient(p.std)
            if p.lhs == p.rhs:
                variances[p.lhs] = text
            elif p.est != 0 and p.lhs in own:  # the covariates' own covariances are not modelled
                source, target = (p.rhs, p.lhs) if op == "~" else (p.lhs, p.rhs)
                edges.append(_Edge(source, target, op, text, bool(p.est < 0)))
    predicted = {*result.model.items, *(edge.target for edge in edges if edge.op != "~~")}
    return edges, {name: text for name, text in variances.items() if name in predicted}


def _by_factor(result: Cfa, general: list[str]) -> list[str]:
    """Return the items in the order of the group factors that they load on most."""
    items, groups = result.model.items, result.loadings.drop(columns=general).abs()
    home = groups.fillna(0).to_numpy().argmax(axis=1) if groups.size else np.zeros(len(items))
    return [items[i] for i in np.argsort(home, kind="stable")]


def _curve(number: int, points: Array, op: str, negative: bool) -> Records:
    """Return a row per point. That of an arrow's head has its angle."""
    curve: Records = [
        {"curve": number, "order": order, "x": x, "y": y, "negative": negative, "op": op}
        for order, (x, y) in enumerate(points.round(1).tolist())
    ]
    if op != "~~":
        dx, dy = points[-1] - points[-2]
        curve[-1]["angle"] = 90 + float(np.degrees(np.arctan2(dy, dx)))
    return curve


def _template() -> VegaLite:
    line = at() | {"detail": label("curve"), "order": number("order")}
    colour = expr(f"datum.op == 'residual' ? '{GREY}' : datum.negative ? '{RED}' : '{BLUE}'")
    layers = [
        marks(
            "curves",
            "line",
            line,
            stroke=colour,
            strokeWidth=expr("datum.op == '~' ? 2.2 : 1.2"),
            strokeDash=expr("datum.negative ? [5, 3] : [1, 0]"),
        ),
        marks(
            "curves",
            "point",
            at(),
            where("isValid(datum.angle)"),
            name="arrow",
            shape="triangle",
            angle=expr("datum.angle"),
            size=expr("datum.op == '~' ? 80 : datum.op == 'residual' ? 30 : 45"),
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
            stroke=expr(f"datum.kind == 'factor' ? ink : '{GREY}'"),
            height=expr("datum.high"),
            cornerRadius=expr("datum.kind == 'observed' ? 0 : datum.high / 2"),
        ),
        marks(
            "nodes", "text", at(text="text"), fontSize=expr("datum.kind == 'residual' ? 10 : 11")
        ),
        marks("caption", "text", at(text="text"), align="left", opacity=0.75),
    ]
    return {"layer": layers}
