"""Shorthand for Vega-Lite specifications.

Templates are plain dictionaries, and become Altair objects only in `Figure.chart`. Beside
JupyterLab, importing Altair takes seconds, which the first paint should not wait for.
"""

from typing import Any

VegaLite = dict[str, Any]


def marks(
    dataset: str | None,
    kind: str,
    encoding: VegaLite,
    *steps: VegaLite,
    name: str | None = None,
    **style: object,
) -> VegaLite:
    """Draw one mark for each row of a named dataset, after the transforms in `steps`."""
    spec: VegaLite = {"mark": {"type": kind, **style}, "encoding": encoding}
    if dataset:  # Inside a facet, the data come from above.
        spec["data"] = {"name": dataset}
    if steps:
        spec["transform"] = list(steps)
    if name:
        spec["name"] = name
    return spec


def number(field: str, **options: object) -> VegaLite:
    """Encode a quantitative field."""
    return {"field": field, "type": "quantitative", **options}


def label(field: str, **options: object) -> VegaLite:
    """Encode a nominal field."""
    return {"field": field, "type": "nominal", **options}


def at(x: str = "x", y: str = "y", *ends: str, text: str | None = None) -> VegaLite:
    """Encode a position that the data give in pixels, with a second corner or a text."""
    position = {"x": number(x, scale=None, axis=None), "y": number(y, scale=None, axis=None)}
    return position | to(*ends) | ({"text": label(text)} if text else {})


def to(x: str | None = None, y: str | None = None) -> VegaLite:
    """Encode where a rule or a rectangle ends."""
    return {channel: {"field": field} for channel, field in (("x2", x), ("y2", y)) if field}


def tooltip(**titles: str | tuple[str, str]) -> VegaLite:
    """Show fields on hover. Each has a title or, if it is a number, a title and a format."""
    fields = [
        label(field, title=title)
        if isinstance(title, str)
        else number(field, title=title[0], format=title[1])
        for field, title in titles.items()
    ]
    return {"tooltip": fields}


def where(condition: str) -> VegaLite:
    """Keep the rows for which a Vega expression holds."""
    return {"filter": condition}


def derive(field: str, formula: str) -> VegaLite:
    """Add a field that a Vega expression computes."""
    return {"calculate": formula, "as": field}


def expr(formula: str) -> VegaLite:
    """Return a property that Vega computes from `datum` and the parameters."""
    return {"expr": formula}
