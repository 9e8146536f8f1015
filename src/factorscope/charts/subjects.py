"""Score stability: an overview of everybody, and a readable window on a few subjects."""

from collections.abc import Hashable, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from factorscope.analyses.stability import Stability
from factorscope.charts.figure import Figure, rows
from factorscope.charts.grammar import VegaLite, derive, expr, label, marks, number, to
from factorscope.charts.heatmap import CellGroup, heatmap
from factorscope.charts.theme import AMBER, BLUE, INK, RED
from factorscope.core.linalg import Array
from factorscope.data.dataset import Dataset
from factorscope.errors import DataError, check_choice
from factorscope.reading.identifiers import shown_ids
from factorscope.text import decimal, distinct_labels

_Ranked = TypeVar("_Ranked", pd.Index, Array)

WINDOW = 16
_ROW = 14  # So that a window fits a panel.
_MOST_DRAWN, _MOST_BINS = 200, 24


def stability_figure(
    result: Stability,
    *,
    factor: str | None = None,
    view: str = "overview",
    top: float = 0.1,
    subjects: Sequence[Hashable] | None = None,
) -> Figure:
    """Draw one of the views of `stability_figures`."""
    figures = stability_figures(result, factor or result.factors[0], top, subjects)
    check_choice("view", view, figures)
    return figures[view]


def stability_figures(
    result: Stability,
    factor: str,
    top: float,
    subjects: Sequence[Hashable] | None,
    found: Sequence[Hashable] = (),
) -> dict[str, Figure]:
    """Draw all views, with the `found` subjects marked in each.

    Without `subjects`, the window is on the edge of the top share.
    """
    table = result.summary(factor, top).dropna(subset="rank").sort_values("rank", kind="stable")
    if table["sd"].isna().all():
        raise DataError(f"{result.verdict(factor)}. Try a shallower level.")
    places = result.top_places(top)
    if subjects is None or not len(subjects):
        subjects = around(table.index, places)
    ids = list(dict.fromkeys([*(one for one in found if one not in subjects), *subjects]))
    frequencies = result.rank_frequencies(factor, ids)
    window, ordering = table.loc[ids], result.ordering(factor, ids)
    is_found = window.index.isin(found)
    names = distinct_labels(subject_names(result, frequencies.index), 16)
    names = [f"► {name}" if mark else name for name, mark in zip(names, is_found, strict=True)]
    marked = pd.DataFrame({"row": is_found})
    ordering = ordering.set_axis(names, axis=1).mask(np.eye(len(names), dtype=bool))
    facts = window[["score", "sd"]].set_axis(["Score", "SD"], axis=1)
    binned = _binned(frequencies)
    ranks = CellGroup(
        binned, "Share of resamples at each rank", float(binned.max(axis=None)), ".0%", width=13
    )
    side = [
        CellGroup(facts, full=0, strong=marked[["row", "row"]]),
        CellGroup(window[["top_freq"]].set_axis(["In top"], axis=1), format=".0%", strong=marked),
    ]
    cross = pd.DataFrame(is_found[:, None] | is_found)
    above = CellGroup(ordering * 100, "Row above column, % of resamples", 100, ".0f", cross, 30)
    return {
        "overview": _overview(table, window, window[is_found], places, top),
        "ranks": heatmap(names, [ranks, *side], height=_ROW),
        "ordering": heatmap(names, [above], height=_ROW),
        "rho": _rho(result.rho(factor)),
    }


def subject_names(result: Stability, subjects: pd.Index) -> list[str]:
    """Return subjects' ids for people; a row without an id is called a row."""
    anchors = result.spec.anchors
    scored = anchors if isinstance(anchors, Dataset) else result.study.reference.sample.source
    if isinstance(scored, Dataset) and subjects.nlevels == 1:
        subjects = subjects.rename(scored.extra.index.name)  # Only the data tell ids from rows.
    return shown_ids(subjects)


def around(ranked: pd.Index, place: int) -> list[Hashable]:
    """Return a window's worth of subjects around a place in the ranking."""
    start = max(0, min(place - WINDOW // 2, len(ranked) - WINDOW))
    return ranked[start : start + WINDOW].tolist()


def spread_over(ranked: _Ranked, count: int) -> _Ranked:
    """Return at most `count` evenly spaced entries."""
    return ranked[np.linspace(0, len(ranked) - 1, min(count, len(ranked))).round().astype(int)]


def _binned(frequencies: pd.DataFrame) -> pd.DataFrame:
    """Pool neighbouring ranks, over the range in which these subjects occur."""
    values = frequencies.to_numpy()
    seen = np.flatnonzero(values.sum(axis=0))
    width = int(np.ceil((seen[-1] - seen[0] + 1) / _MOST_BINS))
    starts = np.arange(seen[0], seen[-1] + 1, width)
    ends = np.minimum(starts + width, values.shape[1])
    names = [f"{a + 1}–{b}" if b > a + 1 else str(b) for a, b in zip(starts, ends, strict=True)]
    return pd.DataFrame(np.add.reduceat(values, starts, axis=1), columns=names)


def _overview(
    table: pd.DataFrame, window: pd.DataFrame, found: pd.DataFrame, places: int, top: float
) -> Figure:
    drawn = table.iloc[spread_over(np.arange(len(table)), _MOST_DRAWN)]
    reach = 1.96 * drawn["sd"]
    data = {
        "subjects": rows(
            rank=drawn["rank"],
            score=drawn["score"],
            share=drawn["top_freq"],
            low=drawn["mean"] - reach,
            high=drawn["mean"] + reach,
        ),
        "window": rows(rank=window["rank"], score=window["score"], share=window["top_freq"]),
        "found": rows(rank=found["rank"], score=found["score"], share=found["top_freq"]),
        "edge": [{"rank": places + 0.5}],
    }
    rank_title = "Rank in the full-sample fit"
    if len(drawn) < len(table):
        rank_title += f"; {len(drawn)} evenly spaced subjects of {len(table):,}"
    params = {
        "last": len(table) + 0.5,
        "topTitle": f"In the top {100 * top:.3g}%",
        "rankTitle": rank_title,
    }
    return Figure(_overview_template, data, params, canvas=True)


def _overview_template() -> VegaLite:
    def x(axis: VegaLite) -> VegaLite:
        scale = {"domain": expr("[0.5, last]"), "nice": False}
        return {"x": number("rank", scale=scale, axis=axis | {"tickMinStep": 1})}

    upper, lower = x({"labels": False, "title": None}), x({"title": None})
    score = {"y": number("score", title="Score ± 1.96 SD")}
    axis = {"format": ".0%", "tickCount": 3, "title": "Share of resamples"}
    share = {"y": number("share", scale={"domain": [0, 1]}, axis=axis)}
    brush = {"params": [{"name": "brush", "select": {"type": "interval", "encodings": ["x"]}}]}
    chosen: VegaLite = {"fill": AMBER, "stroke": INK, "strokeWidth": 0.5, "opacity": 1}
    found: VegaLite = chosen | {"fill": RED, "shape": "diamond", "size": 170}
    middle = derive("rank", "(0.5 + last) / 2")
    scores = [
        marks(
            "subjects",
            "rule",
            upper | {"y": number("low", title="Score ± 1.96 SD")} | to(y="high"),
            name="interval",
            color=BLUE,
        )
        | brush,
        marks("subjects", "circle", upper | score, size=5, color=INK),
        marks("edge", "rule", upper, color=INK, strokeDash=[4, 3]),
        marks("window", "point", upper | score, name="chosen", **chosen),
        marks("found", "rule", upper, color=RED),
        marks("found", "point", upper | score, name="found", **found),
    ]
    shares = [
        marks("subjects", "circle", lower | share, name="share", size=12, color=BLUE, opacity=1),
        marks("edge", "rule", lower, color=INK, strokeDash=[4, 3]),
        marks("window", "point", lower | share, **chosen),
        marks("found", "rule", lower, color=RED),
        marks("found", "point", lower | share, **found),
        marks("edge", "text", {}, text=expr("topTitle"), x="width", dx=-4, y=12, align="right"),
        marks(
            "edge", "text", lower, middle, text=expr("rankTitle"), y="height", dy=28, fontSize=12
        ),
    ]
    parts = [{"layer": scores, "height": 150}, {"layer": shares, "height": 90}]
    return {"vconcat": [part | {"width": 480} for part in parts], "spacing": 8}


def _rho(rho: Array) -> Figure:
    rho = rho[np.isfinite(rho)]
    counts, edges = np.histogram(rho, 20, (min(rho.min(initial=1), 0.998), 1))
    bars = [
        {"left": a, "right": b, "count": n}
        for a, b, n in zip(edges.tolist(), edges[1:].tolist(), counts.tolist(), strict=False)
    ]
    median = decimal(float(np.median(rho)) if rho.size else np.nan, 3)
    return Figure(
        _rho_template, {"bars": bars, "median": [{"text": f"Median {median}"}]}, size=(200, 200)
    )


def _rho_template() -> VegaLite:
    title = "Spearman's rho with the full sample"
    x = number("left", scale={"zero": False, "nice": False}, axis={"title": title, "tickCount": 4})
    bars = {"x": x, "y": number("count", title="Resamples"), "y2": {"datum": 0}} | to("right")
    return {
        "layer": [
            marks("bars", "rect", bars, name="bar", color=BLUE, x2Offset=-1),
            marks("median", "text", {"text": label("text")}, x=6, y=8, align="left"),
        ]
    }
