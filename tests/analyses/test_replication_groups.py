"""Comparability between more than two groups."""

import numpy as np
import pandas as pd
import pytest

import factorscope as fs
from factorscope.export.sections import replication

SITE = np.repeat(list("abcde"), 400)


@pytest.fixture(scope="module")
def answers():
    """Two factors in five groups; in the last, half the items belong to the other factor."""
    rng = np.random.default_rng(0)
    scores = rng.multivariate_normal([0, 0], [[1, 0.3], [0.3, 1]], len(SITE))
    common = scores[:, [0, 0, 0, 0, 1, 1, 1, 1]]
    common[SITE == "e"] = scores[SITE == "e"][:, [0, 0, 1, 1, 0, 0, 1, 1]]
    return pd.DataFrame(common + 0.7 * rng.normal(size=common.shape)).add_prefix("y")


def test_the_worst_pair_decides_although_most_pairs_agree(answers):
    result = fs.comparability(answers, 2, by=SITE)
    assert result.n_splits == 10
    assert (result.summary["r_median"] > 0.9).all()
    assert (result.floor(), result.weak()) == (1, ["m2f1", "m2f2"])
    assert result.floor_support()[1] == 1
    assert result.weakest_pair(2).endswith("and e")
    assert f"groups {result.weakest_pair(2)} agree least" in result.verdict()
    view = replication.SECTION.complete({})
    assert "lowest coefficient" in replication.methods(result, view)
    assert "Groups" in [column.heading for column in replication.tables(result, view)[0].columns]
    drawn = [row["r"] for row in result._figure().data["factors"]]
    assert drawn == pytest.approx(result.summary["r_min"].tolist(), abs=1e-4)


def test_each_pair_is_what_those_two_groups_give_alone(answers):
    table = fs.comparability(answers, 2, by=SITE).coefficients
    alone = fs.comparability(answers, 2, by=pd.Series(SITE).where(np.isin(SITE, ["b", "e"])))
    found = table.loc[table["pair"] == "b and e", "r"].tolist()
    assert found == pytest.approx(alone.coefficients["r"].tolist())


def test_groups_from_one_population_replicate(answers):
    assert fs.comparability(answers, 2, by=np.arange(len(SITE)) % 12).floor() == 2


def test_a_tiny_group_is_named(answers):
    with pytest.raises(fs.DataError, match="group z of groups has 2"):
        fs.comparability(answers, 2, by=["z", "z", *SITE[2:]])
