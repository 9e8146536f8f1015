"""Where the nodes and edges of a path diagram go.

Nodes stand in columns. An edge slants or bends only between columns, and crosses a column along a
level lane that is clear of its nodes, so no edge can run through a node.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import exp
from typing import NamedTuple

import numpy as np

from factorscope.charts.theme import CHARACTER_WIDTH
from factorscope.core.linalg import Array
from factorscope.text import distinct_labels, text_width

ROW, _GAP, _STUB = 24, 135, 16
_HEIGHTS = {"observed": 18, "factor": 26, "residual": 14}
_RESIDUAL_WIDTH = 32
_MAX_TO_UNTANGLE = 150  # Among more edges the search for clear spots is slow, and finds few.
_RAISED = 34  # How far a factor's residual stands above it.
# Predictors stand to the left of the items, in negative columns.
_ITEMS, _RESIDUALS, _GENERAL = 0, 1, 2


@dataclass
class Node:
    text: str
    kind: str
    column: int
    y: float
    x: float = 0.0
    wide: float = _RESIDUAL_WIDTH

    @property
    def high(self) -> float:
        return _HEIGHTS[self.kind]


class Route(NamedTuple):
    points: Array
    spots: Array  # For its label, best first.


class Layout:
    """Items in a column, what predicts them to the left, and a general factor to the right.

    `items` are in the order to draw them. `arrows` are (source, target), with loadings first, and
    `residuals` holds the text of each residual variance.
    """

    def __init__(
        self,
        items: Sequence[str],
        factors: Sequence[str],
        arrows: Sequence[tuple[str, str]],
        covariances: Sequence[tuple[str, str]],
        residuals: dict[str, str],
        general: Collection[str],
    ) -> None:
        covariates = list(
            dict.fromkeys(a for a, _ in arrows if a not in items and a not in factors)
        )
        names = [*items, *factors, *covariates]
        short = dict(zip(names, distinct_labels(names, 18), strict=True))
        self.nodes = {
            item: Node(short[item], "observed", _ITEMS, ROW * (i + 0.5))
            for i, item in enumerate(items)
        }
        # A general factor's loadings pass just below the items' residuals.
        self._lift = 6 if general else 0
        self.residuals = {
            item: Node(residuals[item], "residual", _RESIDUALS, node.y - self._lift)
            for item, node in self.nodes.items()
            if item in residuals
        }
        columns = _columns(factors, arrows, general)
        columns |= dict.fromkeys(covariates, min([_ITEMS, *columns.values()]) - 1)
        for name in sorted(columns, key=lambda name: -columns[name]):
            node = Node(short[name], "factor" if name in factors else "observed", columns[name], 0)
            targets = [b for a, b in arrows if a == name and b in self.nodes]
            if node.kind == "factor":
                targets = [b for b in targets if b in items] or targets
            node.y = float(np.median([self.nodes[b].y for b in targets or items]))
            self._add(name, node, residuals.get(name))
        self._spans = self._spread_columns(self._room_for_arcs(covariances))
        self._lanes: dict[int, list[float]] = defaultdict(list)

    @property
    def every_node(self) -> list[Node]:
        return [*self.nodes.values(), *self.residuals.values()]

    def stub(self, name: str) -> Array:
        """Return the short arrow from a residual to its variable."""
        node, residual = self.nodes[name], self.residuals[name]
        if node.column == _ITEMS:
            ends = [residual.x - residual.wide / 2, node.x + node.wide / 2 + 4]
            return np.column_stack([ends, [residual.y] * 2])
        ends = [residual.y + residual.high / 2, node.y - node.high / 2 - 4]
        return np.column_stack([[node.x] * 2, ends])

    def route(self, source: str, target: str, is_arrow: bool) -> Route:
        """Return the way of an arrow or, between the residuals if they are items, a covariance."""
        a, b = self.nodes[source], self.nodes[target]
        if a.column != b.column:
            return self._across(a, b, is_arrow)
        if a.column == _ITEMS and not is_arrow:
            edge = self._spans[_RESIDUALS][0] + _RESIDUAL_WIDTH
            return _arc(a.y - self._lift, b.y - self._lift, edge, 1, False)
        return _arc(a.y, b.y, self._spans[a.column][0], -1, is_arrow)

    def _add(self, name: str, node: Node, residual: str | None) -> None:
        """Add a node and its residual, as far down as it takes to clear the others."""
        others = [other.y for other in self.every_node if other.column == node.column]
        offsets = [0] if residual is None else [0, _RAISED]
        distance = 30 if node.kind == "factor" else 60  # covariates' arrows need room to fan out
        while any(abs(node.y - offset - y) < distance for offset in offsets for y in others):
            node.y += 6
        self.nodes[name] = node
        if residual is not None:
            self.residuals[name] = Node(residual, "residual", node.column, node.y - _RAISED)

    def _room_for_arcs(self, covariances: Sequence[tuple[str, str]]) -> dict[int, float]:
        """Return the width of the covariances beside each column, which other labels stay off."""
        room: dict[int, float] = defaultdict(float)
        for a, b in ((self.nodes[a], self.nodes[b]) for a, b in covariances):
            if a.column == b.column:
                column = _RESIDUALS if a.column == _ITEMS else a.column
                room[column] = max(room[column], _bulge(a.y - b.y) + 14)
        return room

    def _spread_columns(self, room: dict[int, float]) -> dict[int, tuple[float, float]]:
        """Set the nodes' widths and x, and return the left and right edge of each column."""
        spans: dict[int, tuple[float, float]] = {}
        left = 0.0
        for column in sorted({_RESIDUALS, *(node.column for node in self.every_node)}):
            own = [node for node in self.every_node if node.column == column]
            named = [node for node in own if node.kind != "residual"]
            widths = [text_width(node.text) * CHARACTER_WIDTH + 18 for node in named]
            width = max([_RESIDUAL_WIDTH, *widths])
            if spans and column != _RESIDUALS:
                left += room[column]
            for node in own:
                node.x = left + width / 2
            for node in named:
                node.wide = width
            if column == _RESIDUALS:
                width += room[column]
            spans[column] = (left, left + width)
            left += width + (_STUB if column == _ITEMS else _GAP)
        return spans

    def _across(self, a: Node, b: Node, is_arrow: bool) -> Route:
        step = 1 if b.column > a.column else -1
        # Two edges between the same nodes must not coincide.
        offset = 0
        if not is_arrow:
            offset = -6
        elif step < 0 and a.column != _GENERAL:
            offset = 6
        start, end = a.y + offset, b.y + offset
        if a.column == _GENERAL and b.column == _ITEMS:
            end += self._lift
        points = [(a.x + step * a.wide / 2, start)]
        wanted = start if abs(a.column) < abs(b.column) else end
        for column in range(a.column + step, b.column, step):
            if column in self._spans:
                beside_item = column == _RESIDUALS and b.column == _ITEMS
                wanted = end if beside_item else self._lane(column, wanted)
                points += [(x, wanted) for x in self._spans[column][::step]]
        points.append((b.x - step * (b.wide / 2 + (4 if is_arrow else 0)), end))
        line = np.array(points)
        shares = [0.8, 0.6, 0.4, 0.25, 0.7, 0.5, 0.32, 0.15]
        gaps = [(p, q) for p, q in list(pairwise(line))[::-2] if abs(q[0] - p[0]) > 2 * _STUB]
        return Route(line, np.vstack([p + np.outer(shares, q - p) for p, q in gaps]))

    def _lane(self, column: int, wanted: float) -> float:
        """Reserve the nearest height at which a column is clear."""
        taken = [(y, 5.0) for y in self._lanes[column]]
        for node in self.every_node:
            if node.column == column:
                taken.append((node.y, node.high / 2 + 8))
        centres, radii = np.array(taken or [(np.inf, 0.0)]).T
        options = np.concatenate([[wanted], centres + radii, centres - radii])
        with np.errstate(invalid="ignore"):
            clear = options[(np.abs(options[:, None] - centres) >= radii - 1e-6).all(axis=1)]
        lane = float(clear[np.abs(clear - wanted).argmin()])
        self._lanes[column].append(lane)
        return lane


def clearest_spots(routes: Sequence[Route]) -> list[Array]:
    """Return each route's spots, with those that no other line passes through first."""
    if len(routes) > _MAX_TO_UNTANGLE or len(routes) < 2:
        return [route.spots for route in routes]
    squeeze = np.array([0.5, 1.0])  # a label is twice as wide as it is high
    starts = np.vstack([route.points[:-1] for route in routes]) * squeeze
    steps = np.vstack([np.diff(route.points, axis=0) for route in routes]) * squeeze
    owner = np.repeat(np.arange(len(routes)), [len(route.points) - 1 for route in routes])
    lengths = np.maximum((steps**2).sum(axis=1), 1e-9)
    ordered = []
    for number, route in enumerate(routes):
        offsets = (route.spots * squeeze)[:, None] - starts
        along = ((offsets * steps).sum(axis=2) / lengths).clip(0, 1)
        distances = np.linalg.norm(offsets - along[..., None] * steps, axis=2)
        clearance = distances[:, owner != number].min(axis=1).clip(max=8)
        ordered.append(route.spots[np.argsort(-clearance, kind="stable")])
    return ordered


def _columns(
    factors: Sequence[str], arrows: Sequence[tuple[str, str]], general: Collection[str]
) -> dict[str, int]:
    """Put each factor to the left of those that it points to, unless that closes a loop."""
    after: dict[str, set[str]] = {f: set() for f in factors if f not in general}
    for a, b in arrows:
        if a in after and b in after and a not in after[b]:
            for factor, reached in after.items():
                if factor == a or a in reached:
                    reached |= {b, *after[b]}
    columns: dict[str, int] = {}
    for factor in sorted(after, key=lambda f: len(after[f])):
        columns[factor] = min((columns[f] for f in after[factor]), default=_ITEMS) - 1
    return columns | dict.fromkeys(general, _GENERAL)


def _bulge(distance: float) -> float:
    """Return how far an arc stands out: less than the gap between two columns."""
    return 16 + (_GAP - 32) * (1 - exp(-abs(distance) / 280))


def _arc(start: float, end: float, edge: float, side: int, is_arrow: bool) -> Route:
    """Return half an ellipse on one side of a column."""
    turn = np.linspace(0, np.pi, 17)
    x = edge + side * _bulge(end - start) * np.sin(turn)
    y = start + (end - start) * (1 - np.cos(turn)) / 2
    if is_arrow:
        x[-1] += 4 * side
    points = np.column_stack([x, y])
    spots = points[[8, 6, 10, 5, 11, 7, 9, 4, 12]]
    return Route(points, spots[np.abs(spots[:, 0] - edge) > 13])
