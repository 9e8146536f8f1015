"""The hierarchy as a tree of factors."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from math import ceil, isfinite
from textwrap import wrap

import numpy as np

from factorscope.analyses.edge_intervals import EdgeIntervals
from factorscope.analyses.hierarchy import Hierarchy
from factorscope.analyses.pruning import Pruning
from factorscope.charts.figure import Figure, Records
from factorscope.charts.theme import CHARACTER_WIDTH
from factorscope.charts.tree_colours import colour_key, shades
from factorscope.charts.tree_layout import label_spots, place
from factorscope.charts.tree_marks import tree_template
from factorscope.core.linalg import Array
from factorscope.errors import DataError, check_share, check_whole, listing, plural
from factorscope.text import coefficient, decimal, distinct_labels, in_a_row, text_width

_LEFT = 78  # Room for the level captions.
_TIGHT_LEFT = 52  # The same on a narrow page.
_ROOM = (510, 306)  # The width and height that the factors have beside the factor card.
_WITH_VALUE = 70  # The least width of a box that has a correlation after its id.
_LABEL_FROM = 0.2  # Weaker edges are too many to label; their tooltip gives the value.


@dataclass(frozen=True)
class _Grid:
    """Pixel sizes, which grow with the factor names."""

    width: float
    height: float
    pitch: float
    drop: float
    rows: list[int]
    left: float = _LEFT

    def x(self, place: float) -> float:
        return round(self.left + self.width / 2 + place * self.pitch, 1)

    def y(self, level: int) -> float:
        return self.height / 2 + self.rows.index(level) * (self.height + self.drop)


def tree_figure(
    hierarchy: Hierarchy,
    pruning: Pruning | None = None,
    *,
    cut: float = 0.3,
    hide_pruned: bool = False,
    k_min: int = 1,
    weak: Collection[str] = (),
    intervals: EdgeIntervals | None = None,
    selected: str | None = None,
    colour_by: Mapping[str, float] | None = None,
    colour_title: str = "",
    room: float | None = None,
) -> Figure:
    """Draw levels `k_min` and deeper, with edges of at least `cut` and `weak` factors marked.

    `colour_by` gives factor ids a correlation, which shades their boxes; `colour_title` heads its
    legend. `room` is the width in pixels to keep within, if the factors allow it.
    """
    check_share("cut", cut)
    check_whole("k_min", k_min, 1, hierarchy.k_max)
    tree, ids = hierarchy.tree, hierarchy.factors
    values = _colour_values(colour_by, ids)
    kept = np.ones(len(ids), dtype=bool) if pruning is None else pruning.is_kept
    reduced = pruning if hide_pruned else None
    shown = tree.level >= k_min
    if reduced is not None:
        shown &= kept
    parents = tree.parent if reduced is None else reduced.parents
    parent = {j: int(parents[j]) for j in np.flatnonzero(shown).tolist()}
    parent = {j: above if above in parent else -1 for j, above in parent.items()}
    adjacent = (tree.level[:, None] == tree.level - 1) & shown[:, None] & shown
    routes = place(tree.level, parent, np.where(adjacent, tree.r**2, 0)) if parent else {}

    top_items = _top_item_lines(hierarchy, _across(routes))
    names = _name_lines([hierarchy.names.get(factor, "") for factor in ids])
    lines = {j: names[j] or top_items[j] for j in parent}
    grid = _grid(list(lines.values()), routes, list(range(k_min, hierarchy.k_max + 1)))
    if room is not None:
        lines, grid = _tightened(lines, {j for j in parent if names[j]}, grid, routes, room)
    if values:
        extra = max(_WITH_VALUE - grid.width, 0)
        grid = replace(grid, width=grid.width + extra, pitch=max(grid.pitch, _WITH_VALUE + 6))
    if intervals is not None:
        grid = replace(grid, drop=64)
    shares = tree.shares
    unmatched = [] if pruning is None else pruning.unmatched.index.tolist()
    tags = [f"{factor}*" if factor in unmatched else factor for factor in ids]
    for j, factor in enumerate(ids):
        if factor in values:
            tags[j] += " " + coefficient(values[factor])
    shade = shades(values)
    nodes: Records = [
        {
            "pick": ids[j],
            "name": hierarchy.name(ids[j]),
            "lines": [*lines[j], tags[j]],
            "variance": f"{shares[j]:.1%}",
            "status": "kept" if kept[j] else "pruned",
            "weak": ids[j] in weak,
            "shade": shade.get(ids[j]),
            **_box(grid.x(routes[j][-1]), grid.y(tree.level[j]), grid.width, grid.height),
        }
        for j in parent
    ]
    pairs = np.argwhere(adjacent).tolist()
    if reduced is not None:
        pairs = [[above, j] for j, above in parent.items() if above >= 0]
    edges, lowest = _edges(hierarchy, pairs, routes, grid, kept)
    labels = _labels(lowest, intervals)
    cumulative = np.bincount(tree.level, shares)
    levels = [
        {"x": 0, "y": grid.y(k), "lines": [plural(k, "factor"), f"{cumulative[k]:.1%}"]}
        for k in grid.rows
    ]
    width = max(
        [
            min(430, room or 430),
            *(node["right"] + 6 for node in nodes),
            *(edge["x2"] + 14 for edge in edges),
        ]
    )
    key = _key(nodes, intervals, grid.y(grid.rows[-1]) + grid.height / 2 + 24, room)
    bottom = key["caption"][0]["y"] + 8 + 14 * len(key["caption"][0]["more"])
    if values:
        key["key"] += colour_key(values, colour_title, bottom + 5, width)
        bottom = key["key"][-1]["bottom"] + 2
    key["footnote"] = [
        {"x": 0, "y": bottom + 6 + 14 * i, "text": line}
        for i, line in enumerate(_footnote(pruning, k_min, hide_pruned, width))
    ]
    again = partial(
        tree_figure,
        hierarchy,
        pruning,
        cut=cut,
        hide_pruned=hide_pruned,
        k_min=k_min,
        weak=weak,
        intervals=intervals,
        colour_by=colour_by,
        colour_title=colour_title,
    )
    return Figure(
        tree_template,
        {"nodes": nodes, "edges": edges, "labels": labels, "levels": levels, **key},
        {"cut": cut, "selected": selected or ""},
        (width, bottom + 14 * len(key["footnote"])),
        narrower=lambda room: again(room=room),
    )


def _tightened(
    lines: dict[int, list[str]],
    named: set[int],
    grid: _Grid,
    routes: dict[int, list[float]],
    room: float,
) -> tuple[dict[int, list[str]], _Grid]:
    """Close the gaps between the boxes, and break their text over more lines."""
    pitch = (room - _TIGHT_LEFT) / _across(routes)
    letters = max(int((pitch - 10) / CHARACTER_WIDTH), 7)
    broken = {}
    for j, own in lines.items():
        parts = [" ".join(own)] if j in named else own
        broken[j] = [line for part in parts for line in _broken(part, letters)]
    tight = _grid(list(broken.values()), routes, grid.rows)
    return broken, replace(tight, pitch=max(pitch, tight.width + 4), left=_TIGHT_LEFT)


def _broken(text: str, letters: int) -> list[str]:
    """Wrap text, with a hyphen in each word that is too long for a line."""
    words = []
    for word in text.split():
        size = ceil(len(word) / ceil(len(word) / letters))
        words.append("- ".join(word[i : i + size] for i in range(0, len(word), size)))
    return wrap(" ".join(words), letters, break_long_words=False, break_on_hyphens=False)


def _colour_values(colour_by: Mapping[str, float] | None, ids: list[str]) -> dict[str, float]:
    """Return the correlations that are defined, by factor id."""
    given = {} if colour_by is None else dict(colour_by)
    if unknown := [str(factor) for factor in given if factor not in ids]:
        raise DataError(f"colour_by names {listing(unknown)}; use factor ids such as {ids[0]}.")
    return {factor: float(value) for factor, value in given.items() if isfinite(value)}


def _footnote(pruning: Pruning | None, k_min: int, hidden: bool, width: float) -> list[str]:
    """Return the lines that name the pruned factors for which no kept factor stands."""
    if pruning is None:
        return []
    hierarchy, lost = pruning.hierarchy, pruning.unmatched.index
    lost = lost[hierarchy.tree.level[hierarchy.positions(lost)] >= k_min]
    if lost.empty:
        return []
    each = "; ".join(f"{factor} ({pruning.closest_kept(factor)})" for factor in lost)
    lead = "Hidden" if hidden else "* Pruned"
    text = f"{lead}, though no kept factor matches: {each}.".replace("-", "−")
    return wrap(text.replace(" = ", "\u00a0=\u00a0"), int(width / CHARACTER_WIDTH))


def _name_lines(names: list[str]) -> list[list[str]]:
    """Wrap names to three lines. The last keeps what tells a long name from the others."""
    wrapped = [wrap(name, 18) for name in names]
    ends = distinct_labels([" ".join(lines[2:]) for lines in wrapped], 18)
    return [[*lines[:2], end] if end else lines for lines, end in zip(wrapped, ends, strict=True)]


def _top_item_lines(hierarchy: Hierarchy, across: float) -> list[list[str]]:
    """Return each factor's largest salient items, with their signs, as one or two lines."""
    room = int(np.clip((_ROOM[0] / across - 14) / CHARACTER_WIDTH, 10, 18))  # In characters.
    items = hierarchy.sample.items
    are_short = max(map(len, items)) <= room // 2 - 1
    labels = distinct_labels(items, max(room, 12))
    lines = []
    for loadings in hierarchy.tree.loadings.T:
        first, *others = np.argsort(-np.abs(loadings), kind="stable")[:3]
        top = [first, *(i for i in others if abs(loadings[i]) >= 0.3)]
        signed = [f"−{labels[i]}" if loadings[i] < 0 else labels[i] for i in top]
        if are_short:
            lines.append([in_a_row(signed if len(in_a_row(signed)) <= room else signed[:2])])
        else:
            lines.append(signed[:2])
    return lines


def _across(routes: dict[int, list[float]]) -> float:
    """Return the tree's width, in factors."""
    return max((max(route) for route in routes.values()), default=0) + 1


def _grid(names: list[list[str]], routes: dict[int, list[float]], levels: list[int]) -> _Grid:
    widths = [text_width(line) + line.count("…") / 2 for name in names for line in name]
    width = max(52, max(widths, default=0) * CHARACTER_WIDTH + 6)
    gap = float(np.clip(_ROOM[0] / _across(routes) - width, 8, 70))
    height = 20 + 12 * max(map(len, names), default=0)
    drop = (_ROOM[1] - height * len(levels)) / max(len(levels) - 1, 1)
    if not 18 <= drop <= 42:  # A tree that must scroll anyway gets room for its edges.
        drop = 42
    return _Grid(round(width), height, round(width + gap), max(round(drop), 24), levels)


def _box(x: float, y: float, width: float, height: float) -> dict[str, float]:
    sides = {"left": x - width / 2, "right": x + width / 2}
    return {"x": x, "y": y, **sides, "top": y - height / 2, "bottom": y + height / 2}


def _edges(
    hierarchy: Hierarchy,
    pairs: list[list[int]],
    routes: dict[int, list[float]],
    grid: _Grid,
    kept: Array,
) -> tuple[Records, Records]:
    """Return the straight pieces of all edges, which cross a row only in a lane, and the lowest
    piece of each edge that is strong enough for a label."""
    tree, ids, half = hierarchy.tree, hierarchy.factors, grid.height / 2
    pieces: Records = []
    last: Records = []
    for source, target in sorted(pairs, key=lambda pair: abs(tree.r[pair[0], pair[1]])):
        r, top = float(tree.r[source, target]), int(tree.level[source])
        points = [(grid.x(routes[source][-1]), grid.y(top) + half)]
        for k, lane in enumerate(routes[target], top + 1):
            points += [(grid.x(lane), grid.y(k) - half), (grid.x(lane), grid.y(k) + half)]
        edge = {"source": ids[source], "target": ids[target], "r": round(r, 4)}
        edge["faded"] = not (kept[source] and kept[target])
        for (x, y), (x2, y2) in pairwise(points[:-1]):
            pieces.append({**edge, "x": x, "y": y, "x2": x2, "y2": y2})
        if abs(r) >= _LABEL_FROM:
            last.append(pieces[-1])
    return pieces, last


def _labels(edges: Records, intervals: EdgeIntervals | None) -> Records:
    size = (22, 11) if intervals is None else (54, 23)
    ends = np.array([[e["x"], e["y"], e["x2"], e["y2"]] for e in edges]).reshape(-1, 4)
    spots = label_spots(ends, np.abs([edge["r"] for edge in edges]), size[0] + 2, size[1])
    limits = (
        {} if intervals is None else {(e.source, e.target): e for e in intervals.edges.itertuples()}
    )
    labels = []
    for edge, spot in zip(edges, spots, strict=True):
        if spot:
            lines, found = [decimal(edge["r"])], limits.get((edge["source"], edge["target"]))
            if found:
                lines.append(f"[{decimal(found.lo)}, {decimal(found.hi)}]")
            labels.append(
                {"r": edge["r"], "straddles": bool(found and found.straddles)}
                | {"lines": [line.replace("-", "−") for line in lines]}
                | _box(round(spot[0], 1), round(spot[1], 1), *size)
            )
    return labels


def _key(
    nodes: Records, intervals: EdgeIntervals | None, y: float, room: float | None
) -> dict[str, Records]:
    """Lay out the legend, with an entry only for the kinds of factor that occur."""
    entries: list[tuple[str, dict[str, object]]] = [
        ("positive", {"r": 0.7}),
        ("negative", {"r": -0.7}),
    ]
    if any(node["status"] == "pruned" for node in nodes):
        entries.append(("pruned", {"status": "pruned"}))
    if any(node["weak"] for node in nodes):
        entries.append(("does not replicate", {"weak": True}))
    more = []
    if intervals is not None:
        entries.append((f"interval contains {decimal(intervals.threshold)}", {"straddles": True}))
        more.append(
            f"Brackets are {intervals.conf:.0%} bootstrap intervals from {intervals.n_boot:,}"
            " resamples."
        )
    key: Records = []
    x = 0.0
    for text, look in entries:
        if room is not None and x + 29 + len(text) * CHARACTER_WIDTH > room:
            x, y = 0.0, y + 18
        key.append({"text": text, "x2": x + 24, "y2": y, **_box(x + 12, y, 24, 12), **look})
        x += 44 + len(text) * CHARACTER_WIDTH
    beside = " Percentages are variance explained."
    if room is not None:
        beside, more = "", [beside.strip(), *more]
    return {"key": key, "caption": [{"x": 0, "y": y + 18, "beside": beside, "more": more}]}
