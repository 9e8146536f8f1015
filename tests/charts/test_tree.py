from itertools import combinations

import numpy as np
import pytest

import factorscope as fs


def overlap(a, b):
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return across > 0 and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > 0


@pytest.mark.parametrize("options", [{}, {"hide_pruned": True}, {"hide_pruned": True, "k_min": 3}])
@pytest.mark.parametrize("source", ["forbes", "bfi"])
def test_nothing_collides_at_ten_levels(request, source, options):
    h = fs.ackwards(request.getfixturevalue(source), 10).with_labels({"m4f2": "A rather long name"})
    data = h.prune()._figure(**options).data
    assert not any(overlap(a, b) for a, b in combinations(data["nodes"] + data["labels"], 2))
    along = np.linspace(0.01, 0.99, 50)[:, None]
    x, y = (
        np.ravel([e[a] + along * (e[f"{a}2"] - e[a]) for e in data["edges"]]) for a in ("x", "y")
    )
    for n in data["nodes"]:
        assert not ((x > n["left"]) & (x < n["right"]) & (y > n["top"]) & (y < n["bottom"])).any()


def test_the_reduced_tree_draws_the_reduced_edges(bfi):
    pruned = fs.ackwards(bfi, 6).prune(manual="m1f1")
    data = pruned._figure(hide_pruned=True).data
    assert [node["pick"] for node in data["nodes"]] == pruned.kept
    drawn = {(edge["source"], edge["target"]) for edge in data["edges"]}
    assert drawn == set(zip(pruned.edges["source"], pruned.edges["target"], strict=True))


def test_colours_follow_the_values_and_the_legend_gives_their_scale(bfi):
    values = {"m1f1": 0.5, "m2f1": -0.25, "m2f2": np.nan}
    data = fs.ackwards(bfi, 2)._figure(colour_by=values, colour_title="r with age").data
    shown = [(node["shade"], node["lines"][-1]) for node in data["nodes"]]
    assert shown == [(1, "m1f1 .50"), (-0.5, "m2f1 −.25"), (None, "m2f2")]
    legend = {entry["text"]: entry.get("shade") for entry in data["key"]}
    assert (legend[".50"], legend["−.25"], legend["r with age"]) == (1, -0.5, None)
    with pytest.raises(fs.DataError, match="colour_by names F1"):
        fs.ackwards(bfi, 2)._figure(colour_by={"F1": 0.2})
