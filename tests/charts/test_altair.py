"""Every chart composes, resizes and takes a theme, judged by what Vega draws."""

from collections import Counter

import altair as alt
import numpy as np
import pandas as pd
import pytest
import vl_convert

from factorscope.charts.heatmap import matrix_heatmap
from tests.charts.conftest import MAKERS

VIEWS = [(name, None) for name in MAKERS] + [
    ("cfa", "residuals"),
    ("cfa", "loadings"),
    ("comparison", "criteria"),
    ("invariance", "items"),
    ("invariance", "means"),
    ("scales", "items"),
    ("scales", "correlations"),
    ("validation", "r_squared"),
    ("stability", "ranks"),
    ("stability", "ordering"),
    ("stability", "rho"),
]


@pytest.fixture(params=VIEWS, ids=lambda view: " ".join(filter(None, view)))
def figure(request, fitted):
    name, view = request.param
    return fitted(name)._figure(**({"view": view} if view else {}))


def scene(chart):
    spec = chart if isinstance(chart, dict) else chart.to_dict(validate=False)
    return vl_convert.vegalite_to_scenegraph(spec)


def items(node, role="mark"):
    """Yield every drawn item with this role, and its kind."""
    for item in node.get("items", []):
        if node.get("role") == role and node["marktype"] != "group":
            yield item | {"kind": node["marktype"]}
        yield from items(item, role)


def drawn(chart, *more):
    """Count the marks by their look and, unless asked otherwise, their place."""
    keys = ("kind", "text", "fill", "stroke", "shape", "fontWeight", "opacity", "width", "height")

    def rounded(value):
        return round(float(value), 1) if isinstance(value, int | float) else str(value)

    marks = items(scene(chart)["scenegraph"])
    # The widget's brush, while unused, is a rectangle with no area.
    marks = [item for item in marks if (item.get("width"), item.get("height")) != (0, 0)]
    return Counter(tuple(rounded(item.get(key)) for key in keys + more) for item in marks)


def test_a_chart_is_valid_and_draws_what_the_export_draws(figure):
    # A tidy heatmap counts from its first cell, and the export from its labels.
    place = () if figure.tidy else ("x", "y")
    chart = figure.chart().to_dict(validate=True)
    assert drawn(chart, "font", *place) == drawn(figure.spec(), "font", *place)


def test_a_chart_beside_others_draws_what_it_draws_alone(figure, fitted):
    chart, other = figure.chart(), fitted("comparability").chart(threshold=0.97)
    alone, other_alone = drawn(chart, "x", "y"), drawn(other, "x", "y")
    assert drawn((chart | other) & chart, "x", "y") == alone + alone + other_alone


def test_a_chart_resizes_and_takes_a_title_and_a_font(figure):
    chart = figure.chart()
    small = scene(chart.properties(width=500, height=400))
    large = chart.properties(width=900, height=700, title="Mine").configure(font="Courier")
    large = scene(large)
    for axis, growth in (("x", 1.3), ("y", 1.1)):
        before, after = (
            sum(item.get(axis) or 0 for item in items(drawing["scenegraph"]))
            for drawing in (small, large)
        )
        assert after > growth * before
    titles = items(large["scenegraph"], "title-text")
    assert [title["font"] for title in titles if title["text"] == "Mine"] == ["Courier"]


@pytest.mark.parametrize("combine", [alt.hconcat, alt.vconcat])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("hierarchy", {"cut": 0.1}), ("pruning", {"cut": 0.8})),
        (("efa", {"cut": 0.2}), ("efa", {"cut": 0.6})),
        (("comparability", {"threshold": 0.5}), ("comparability", {"threshold": 0.999})),
        (("comparability", {}), ("comparison", {"view": "criteria"})),
        (("retention", {}), ("pefa", {})),
        (("stability", {"top": 0.1}), ("stability", {"top": 0.3})),
    ],
)
def test_two_of_a_kind_keep_their_own_data_and_parameters(fitted, combine, first, second):
    a, b = (fitted(name).chart(**options) for name, options in (first, second))
    apart = drawn(combine(a), "x", "y") + drawn(combine(b), "x", "y")
    assert drawn(combine(a, b).to_dict(validate=True), "x", "y") == apart


def test_a_theme_replaces_our_look_and_a_dark_one_gets_light_ink(fitted):
    @alt.theme.register("night", enable=False)
    def night():
        return {"config": {"background": "#202020", "axis": {"labelColor": "pink"}}}

    chart = fitted("hierarchy").chart() | fitted("profile").chart()
    with alt.theme.enable("night"):
        drawing = scene(chart)["scenegraph"]
    alt.theme.unregister("night")
    assert {label["fill"] for label in items(drawing, "axis-label")} == {"pink"}
    assert {item["fill"] for item in items(drawing) if item["kind"] == "text"} == {"#eeeeee"}
    assert {item["fill"] for item in items(drawing) if item["kind"] == "rect"} == {"#202020"}


def test_configuring_one_thing_keeps_the_rest_of_our_look(fitted):
    chart = fitted("profile").chart().configure_axis(labelFontSize=19)
    labels = items(scene(chart)["scenegraph"], "axis-label")
    assert {(label["fontSize"], label["fill"]) for label in labels} == {(19, "#1a1a1a")}


def test_a_large_heatmap_is_tidy_in_altair_and_compact_on_screen():
    names = [f"item {i}" for i in range(155)]
    matrix = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (155, 155)), names, names)
    figure = matrix_heatmap(matrix)
    cells = pd.DataFrame(figure.chart().data["values"])
    table = cells.pivot(index="row", columns="column", values="value").loc[names, names]
    np.testing.assert_allclose(table, matrix, atol=5e-5)
    assert len(figure.data["cells"]) == 155 + 4  # The columns and the key.
