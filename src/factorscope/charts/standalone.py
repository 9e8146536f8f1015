"""Rewrite a figure's template as a view that can stand anywhere in a larger chart.

A template has a page to itself: it names its datasets, parameters and marks, and places some marks
in pixels. In Vega-Lite those names are global, and pixels do not follow the size of the view.
"""

import json
import re
from collections.abc import Mapping
from hashlib import sha256

from factorscope.charts.figure import Figure, printable_values
from factorscope.charts.grammar import VegaLite
from factorscope.charts.theme import ON_ANY_BACKGROUND

_EXPRESSIONS = ("expr", "filter", "calculate")
# In a Vega expression: a quoted text, a property after a dot, or a bare name.
_TOKEN = re.compile(r"'[^']*'|\.\w+|\w+")
_CHANNELS_WITH_LEGENDS = ("color", "fill", "shape")


def standalone(figure: Figure) -> VegaLite:
    """Return the figure with its data inline, no name that could clash, and no configuration."""
    values, view = printable_values(figure.params), figure.template(*figure.shape)
    if figure.size:
        view = view | {"width": figure.size[0], "height": figure.size[1]}
        values["width"] = figure.size[0]  # Vega's own `width` is that of the whole chart.
    # Two parameters share a name only if they share a value, and then Altair keeps one of them.
    names = {name: f"{name}_{_digest(value)}" for name, value in values.items()}
    params = [{"name": names[name], "value": value} for name, value in values.items()]
    view = _with_names(view, names)
    view = _detached(view, printable_values(figure.data), figure.size)
    return view | {"params": [*params, *ON_ANY_BACKGROUND]}


def _digest(value: object) -> str:
    return sha256(json.dumps(value).encode()).hexdigest()[:10]


def _with_names(part: VegaLite, names: Mapping[str, str]) -> VegaLite:
    """Return a copy whose expressions call the parameters by their new names."""

    def renamed(key: str, value: object) -> object:
        if isinstance(value, dict):
            return _with_names(value, names)
        if isinstance(value, list):
            return [renamed(key, item) for item in value]
        if isinstance(value, str) and key in _EXPRESSIONS:
            return _TOKEN.sub(lambda token: names.get(token[0], token[0]), value)
        return value

    return {key: renamed(key, value) for key, value in part.items()}


def _detached(view: VegaLite, data: VegaLite, size: tuple[float, float] | None) -> VegaLite:
    """Return a view, and those inside it, with their own data and scales."""
    # Only a widget looks for marks by name, or listens to the brush.
    view = {key: value for key, value in view.items() if key not in ("name", "params")}
    if "data" in view:
        view["data"] = {"values": data[view["data"]["name"]]}
    if "encoding" in view and size:
        view["encoding"] = _stretchable(view["encoding"], *size)
    if "spec" in view:
        view["spec"] = _detached(view["spec"], data, size)
    for key in ("layer", "vconcat"):
        if key in view:
            view[key] = [_detached(child, data, size) for child in view[key]]
    if "layer" in view and "width" in view:
        view["view"] = {"stroke": None}
        # Otherwise charts that stand side by side would pool their colours and shapes.
        view["resolve"] = {"scale": dict.fromkeys(_CHANNELS_WITH_LEGENDS, "independent")}
    return view


def _stretchable(encoding: VegaLite, width: float, height: float) -> VegaLite:
    """Give positions in pixels a scale, which changes nothing at the figure's own size."""
    scales: VegaLite = {"x": {"domain": [0, width]}, "y": {"domain": [0, height], "reverse": True}}
    return encoding | {
        channel: encoding[channel] | {"scale": scale | {"nice": False}}
        for channel, scale in scales.items()
        if channel in encoding and encoding[channel].get("scale", {}) is None
    }
