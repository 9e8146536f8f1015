"""The invariance figures show the result's numbers, and a click names a parameter."""

import pytest

import factorscope as fs

MODEL = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"


def by_school(*free):
    return fs.invariance(fs.datasets.holzinger(), MODEL, by="school", free=free)


def states(result):
    return {box["pick"]: box["state"] for box in result._figure(view="items").data["boxes"]}


def test_a_blamed_intercept_is_marked_and_its_pick_frees_it():
    before = states(by_school())
    assert len(before) == 18
    assert (before["x3~1"], before["x1~1"]) == ("to blame", "")
    assert states(by_school("x3~1"))["x3~1"] == "freed"


def test_means_are_drawn_only_where_a_model_supports_them():
    assert "not compared" in by_school()._figure(view="means").data["note"][0]["lines"][0]
    partial = by_school("x3~1", "x7~1")
    drawn = [row["d"] for row in partial._figure(view="means").data["differences"]]
    assert drawn == pytest.approx(partial.means["d"].tolist(), abs=1e-4)
