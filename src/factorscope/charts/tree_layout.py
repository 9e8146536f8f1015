"""Place a hierarchy's factors in rows so that no edge runs through a factor."""

from dataclasses import dataclass, field

import numpy as np

from factorscope.charts.labels import LabelSpace, Spot
from factorscope.core.linalg import Array

_LANE = 0.3  # The width of an edge that passes through a row, in factor widths.


@dataclass(eq=False)
class _Node:
    level: int
    width: float
    parent: "_Node | None" = None
    children: list["_Node"] = field(default_factory=list)
    x: float = 0.0


def place(level: Array, parent: dict[int, int], pull: Array) -> dict[int, list[float]]:
    """Return each factor's x, in factor widths, after that of the lanes leading down to it.

    Parameters
    ----------
    level
        Every factor's row.
    parent
        The factors to place, shallowest first, each with its parent or -1.
    pull
        (factors, factors): how much it matters that two factors stand close together.
    """
    top = _Node(0, 0)
    nodes = {-1: top}
    routes: dict[int, list[_Node]] = {}
    for factor, above in parent.items():
        last = nodes[above]
        # An edge that skips levels gets a lane of its own in each row that it crosses.
        lanes = range(last.level + 1, level[factor])
        lane_width = _LANE if above >= 0 else 0
        routes[factor] = [*(_Node(k, lane_width) for k in lanes), _Node(level[factor], 1)]
        for node in routes[factor]:
            node.parent = last
            last.children.append(node)
            last = node
        nodes[factor] = last
    factors = list(parent)
    _order_siblings(top, [nodes[factor] for factor in factors], pull[np.ix_(factors, factors)])
    _straighten(_rows(top))
    shown = {f: route if parent[f] >= 0 else route[-1:] for f, route in routes.items()}
    left = min(node.x for route in shown.values() for node in route)
    return {factor: [node.x - left for node in route] for factor, route in shown.items()}


def _rows(top: _Node) -> list[list[_Node]]:
    """List each row left to right. Children follow their parents, so tree edges never cross."""
    result = [top.children]
    while below := [child for node in result[-1] for child in node.children]:
        result.append(below)
    return result


def _order_siblings(top: _Node, factors: list[_Node], pull: Array) -> None:
    """Swap neighbouring branches for as long as that shortens the secondary edges."""

    def cost() -> float:
        for row in _rows(top):
            for i, node in enumerate(row):
                node.x = i - len(row) / 2
        x = np.array([node.x for node in factors])
        return float((pull * np.abs(x[:, None] - x)).sum())

    forks = [node for row in [[top], *_rows(top)] for node in row if len(node.children) > 1]
    best = cost()
    for _ in range(4):
        before = best
        for children in (fork.children for fork in forks):
            for i in range(len(children) - 1):
                children[i], children[i + 1] = children[i + 1], children[i]
                if (tried := cost()) < best - 1e-9:
                    best = tried
                else:
                    children[i], children[i + 1] = children[i + 1], children[i]
        if best == before:
            return


def _straighten(rows: list[list[_Node]]) -> None:
    """Pack the widest row, hang deeper rows from it, and centre parents over their children."""
    widest = max(range(len(rows)), key=lambda i: (sum(node.width for node in rows[i]), i))
    _fit_row(rows[widest], [0.0] * len(rows[widest]))
    for row in rows[widest + 1 :]:
        _fit_row(row, [node.parent.x if node.parent else 0.0 for node in row])
    for row in reversed(rows[:widest]):
        known = [i for i, node in enumerate(row) if node.children]
        centres = [(row[i].children[0].x + row[i].children[-1].x) / 2 for i in known]
        _fit_row(row, np.interp(range(len(row)), known, centres).tolist())


def _fit_row(row: list[_Node], wanted: list[float]) -> None:
    """Move nodes as near to `wanted` as their widths allow, in least squares.

    With x = packed + shift, no two nodes overlap exactly when the shifts never decrease.
    """
    from scipy.optimize import isotonic_regression  # Slow to import; only a tree needs it.

    widths = np.array([node.width for node in row])
    packed = widths.cumsum() - widths / 2
    shifts = isotonic_regression(wanted - packed).x
    for node, x in zip(row, (packed + shifts).tolist(), strict=True):
        node.x = x


def label_spots(segments: Array, strength: Array, width: float, height: float) -> list[Spot | None]:
    """Find a free spot on each (x, y, x2, y2) segment for its label, strongest edge first.

    A stronger edge never makes way for a weaker one, so raising the edge cut moves no label.
    """
    clear = (height / 2 + 0.2) / (segments[:, 3:4] - segments[:, 1:2])  # Of the rows at its ends.
    along = np.clip([0.5, 0.66, 0.34, 0.8, 0.2], clear, 1 - clear)
    x = segments[:, :1] + along * (segments[:, 2:3] - segments[:, :1])
    y = segments[:, 1:2] + along * (segments[:, 3:4] - segments[:, 1:2])
    same_row = segments[:, None, 1] == segments[:, 1]
    rivals = same_row & (strength >= np.minimum(strength[:, None], 0.3))
    np.fill_diagonal(rivals, False)
    crowded = ((np.abs(x[:, None] - x) < width * 0.6) & rivals[..., None]).any(axis=1)
    spots: list[Spot | None] = [None] * len(segments)
    space = LabelSpace(height)
    xs, ys, choices = x.tolist(), y.tolist(), np.argsort(crowded, axis=1, kind="stable").tolist()
    for i in np.argsort(-strength).tolist():
        spots[i] = space.claim(((xs[i][j], ys[i][j]) for j in choices[i]), width)
    return spots
