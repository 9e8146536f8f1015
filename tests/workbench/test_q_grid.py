import pandas as pd
import pytest

import factorscope as fs
from factorscope.export.cells import to_csv


def test_csv_round_trip_keeps_text_as_text():
    q = pd.DataFrame([[1, -1], [0, 1]], ["=1+1", "焦虑"], ["@F", "it's, 50%"])
    content = to_csv(q).decode("utf-8-sig")
    assert "'=1+1,1,-1" in content
    grid = fs.q_grid(q.iloc[::-1, :1])
    grid.paste(content)
    assert grid.value.equals(q.iloc[::-1])


def test_a_bad_paste_changes_nothing():
    grid = fs.q_grid([[1, 0], [0, 1]])
    for text, message in {"1\t1\t1": "does not fit", "1\tx": "unknown code 'x'"}.items():
        with pytest.raises(fs.DataError, match=message):
            grid.paste(text)
    assert grid.value.to_numpy().tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    "text",
    [
        "●\t?\n?\t0",
        "A\tB\nb\t?\t0\na\t1\t−1",
        "\tA\tB\r\na\t1\t?\r\nb\t?\t0\r\n",
        '"A","B"\n"a",1,-1\n"b",-1,0',
        "   A  B\na  1 -1\nb -1  0",
        "a;1;?\nb;?;0",
    ],
)
def test_pasting_takes_the_grids_symbols_and_any_heading(text):
    grid = fs.q_grid(pd.DataFrame(0, ["a", "b"], ["A", "B"]))
    grid.paste(text)
    assert grid.value.to_dict("list") == {"A": [1, -1], "B": [-1, 0]}


def test_long_names_stay_apart():
    items = [f"How much do you agree with the following statement {j}" for j in range(3)]
    assert len({row["text"] for row in fs.q_grid(pd.DataFrame(1, items, ["A"])).rows}) == 3


def test_the_bic_is_compared_with_the_design_before_even_if_that_was_never_drawn():
    data = fs.simulate(800, cross_loading=0.3, phi=0.4)
    q = fs.q_from_anchors(data, {"A": ["y1"], "B": ["y7"], "C": ["y13"]}, design="anchor-zero")
    second = q.assign(A=q.A.mask(q.index == "y3", 0))
    third = second.assign(B=q.B.mask(q.index == "y9", 0))
    wb = fs.explore(data, panel="Design", q=q)
    wb.q = second
    wb.q = third
    loss = fs.vbfa(data, third).fit["bic"] - fs.vbfa(data, second).fit["bic"]
    lead = wb._panels["Design"].draw(wb.session.waiting)
    assert f"({loss:,.1f} worse than before this change: y9 on B from ? to 0)" in lead


def test_a_factor_has_the_trees_name_and_sign():
    wb = fs.explore(fs.datasets.holzinger(), panel="Design", k_range=(1, 3))
    plain = wb.vbfa
    wb.q = wb.q
    wb.names, wb.flipped = {"m3f1": "Words"}, ["m3f1"]
    fit, tree = wb.vbfa, wb.hierarchy.level_loadings(3)
    assert fit.loadings.columns.tolist() == ["Words", "m3f2", "m3f3"]
    assert ((fit.loadings * tree).sum() > 1).all()
    assert fit.fit["bic"] == pytest.approx(plain.fit["bic"])
    assert fit.scores.Words.to_numpy() == pytest.approx(-plain.scores.m3f1.to_numpy())
    assert fs.vbfa(wb.data, wb.q, flip="Words").loadings.equals(fit.loadings)
