"""The path diagram draws the whole model, and no edge runs through a node."""

from functools import cache
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import factorscope as fs
from factorscope.charts.path_layout import Layout
from factorscope.text import decimal

THREE = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
MODELS = {
    "mimic": f"{THREE}; visual + textual + speed ~ ageyr + sex; x2 + x8 ~ sex; x1 ~~ x9",
    "structural": f"{THREE}; textual ~ visual; speed ~ visual + textual; x7 ~~ x8",
    "higher-order": f"{THREE}; g =~ visual + textual + speed; g ~ agemo",
    "bifactor": (
        "g =~ x1 + x2 + x3 + x4 + x5 + x6 + x7 + x8 + x9; textual =~ x4 + x5 + x6;"
        " speed =~ x7 + x8 + x9; g ~~ 0*textual + 0*speed; x2 ~~ x3; g + speed ~ sex"
    ),
}


@cache
def fitted(name):
    if name != "ordinal":
        return fs.cfa(fs.datasets.holzinger(), MODELS[name])
    data = fs.simulate(500, n_factors=2, items_per_factor=4, phi=0.3, categories=3)
    items = list(data.responses)
    return fs.cfa(data, f"f =~ {' + '.join(items[:4])}; g =~ {' + '.join(items[4:])}")


def inside(points, node):
    """Tell whether a line enters a node; it may end on its border."""
    along = np.vstack([np.linspace(a, b, 60) for a, b in pairwise(points)])
    return (np.abs(along - [node.x, node.y]) < [node.wide / 2 - 0.5, node.high / 2]).all(1).any()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.data(), st.booleans())
def test_no_edge_meets_a_node_in_any_model(data, bifactor):
    items, factors = [f"item {i}" for i in range(12)], ["a", "a longer name", "c", "d"]
    general = ["g"] if bifactor else []
    own = [*items, *factors, *general]

    def pairs(sources, targets):
        pair = st.tuples(st.sampled_from(sources), st.sampled_from(targets))
        return data.draw(st.lists(pair.filter(lambda p: p[0] != p[1]), max_size=6, unique=True))

    arrows = [(factors[i // 3], item) for i, item in enumerate(items)]
    arrows += [(g, item) for g in general for item in items]
    arrows += pairs(factors, factors + general) + pairs(["age", "sex"], own) + pairs(own, own)
    covariances = pairs(items, items) + pairs(factors + general, factors)
    residuals = {target: ".50" for _, target in arrows}
    layout = Layout(items, factors + general, arrows, covariances, residuals, general)
    lines = [layout.route(*pair, is_arrow=True).points for pair in arrows]
    lines += [layout.route(*pair, is_arrow=False).points for pair in covariances]
    lines += [layout.stub(name) for name in layout.residuals]
    assert not any(inside(line, node) for line in lines for node in layout.every_node)
    for a, b in combinations(layout.every_node, 2):
        assert abs(a.x - b.x) >= (a.wide + b.wide) / 2 or abs(a.y - b.y) >= (a.high + b.high) / 2


@pytest.mark.parametrize("name", [*MODELS, "ordinal"])
def test_every_path_and_residual_variance_is_shown(name):
    fit = fitted(name)
    data = fit._figure().data
    table = fit.parameters[~fit.parameters["lhs"].isin(fit.model.covariates)]
    table = table.assign(text=[decimal(value).replace("-", "−") for value in table["std"]])
    paths = table.query("op in ('=~', '~', '~~') and lhs != rhs and est != 0")
    assert sorted(row["text"] for row in data["texts"]) == sorted(paths["text"])
    predicted = {*paths.query("op == '=~'")["rhs"], *paths.query("op == '~'")["lhs"]}
    variances = table[(table["lhs"] == table["rhs"]) & table["lhs"].isin(predicted)]
    shown = [node["text"] for node in data["nodes"] if node["kind"] == "residual"]
    assert sorted(shown) == sorted(variances["text"]) and len(shown) == len(predicted)


def test_a_regression_points_at_its_outcome():
    data = fitted("structural")._figure().data
    nodes = {node["text"]: node for node in data["nodes"]}
    head = next(row for row in data["curves"] if row["op"] == "~" and "angle" in row)
    assert nodes["visual"]["x"] < head["x"] < nodes["textual"]["x"] < nodes["speed"]["x"]
    assert head["y"] == pytest.approx(nodes["textual"]["y"])
