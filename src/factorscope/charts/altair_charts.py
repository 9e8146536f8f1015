"""Figures as Altair charts.

Altair refuses to combine charts that carry a configuration, and styles written into the marks
would overrule the user's. So these charts hold no style, and slip ours under the user's theme and
`configure` calls when they are written out.
"""

from typing import TYPE_CHECKING, Any, Self

import altair as alt
from altair.utils import update_nested

from factorscope.charts.grammar import VegaLite
from factorscope.charts.theme import CONFIG, INK, ON_PAPER

if TYPE_CHECKING:
    _Chart = Any
else:
    _Chart = object


class _Styled(_Chart):
    def to_dict(self, *args: Any, **options: Any) -> VegaLite:
        spec: VegaLite = super().to_dict(*args, **options)
        is_whole_chart = (options.get("context") or {}).get("top_level", True)
        if not is_whole_chart or options.get("format") == "vega":
            return spec
        config: VegaLite = {"text": {"color": INK}}
        if alt.theme.active in ("default", "none"):
            config = CONFIG | {"background": ON_PAPER["paper"]}
        return spec | {"config": update_nested(config, spec.get("config", {}), copy=True)}

    def __or__(self, other: Any) -> Any:
        return _Beside(hconcat=[self, other])

    def __and__(self, other: Any) -> Any:
        return _Above(vconcat=[self, other])


class _Beside(_Styled, alt.HConcatChart):
    pass


class _Above(_Styled, alt.VConcatChart):
    pass


class _Layers(_Styled, alt.LayerChart):
    pass


class _Panels(_Styled, alt.VConcatChart):
    def properties(self, **properties: Any) -> Self:
        """Set properties. A width or a height is that of each panel."""
        size: VegaLite = {
            key: properties.pop(key) for key in ("width", "height") if key in properties
        }
        chart: Self = super().properties(**properties)
        chart["vconcat"] = [_resized(panel, size) for panel in self["vconcat"]]
        return chart


def _resized(panel: alt.LayerChart | alt.FacetChart, size: VegaLite) -> alt.TopLevelMixin:
    if isinstance(panel, alt.FacetChart):
        panel = panel.copy(deep=False)
        panel["spec"] = panel["spec"].properties(**size)
        return panel
    return panel.properties(**size)


def as_chart(view: VegaLite) -> alt.TopLevelMixin:
    """Build a view's Altair objects. Altair's `from_dict` would validate every row of data."""
    parts = dict(view)
    params = [alt.VariableParameter(**param) for param in parts.pop("params", [])]
    if "facet" in view:
        parts["spec"] = as_chart(view["spec"])
        # Altair fails to combine a faceted chart that has parameters of its own.
        return _Panels(vconcat=[alt.FacetChart(**parts)], params=params)
    if params:
        parts["params"] = params
    if "vconcat" in view:
        parts["vconcat"] = [as_chart(part) for part in view["vconcat"]]
        return _Panels(**parts)
    if "layer" in view:
        parts["layer"] = [as_chart(part) for part in view["layer"]]
        return _Layers(**parts)
    parts["encoding"] = alt.FacetedEncoding(**view["encoding"])
    return alt.Chart(**parts)
