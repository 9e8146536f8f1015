import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import factorscope as fs


@pytest.fixture
def ratings():
    data = fs.simulate(200, n_factors=1, items_per_factor=6, categories=5).responses
    return data.set_axis([f"Q{j}" for j in range(1, 7)], axis=1)


def test_an_item_is_reversed_on_its_own_scale(ratings):
    table = ratings.assign(Q1=ratings["Q1"].clip(upper=4), Q7=np.arange(200) % 50 + 18.0)
    keyed = fs.recode(fs.Dataset(table), reverse="Q1")
    assert keyed.responses["Q1"].equals(6 - table["Q1"])
    assert keyed.items["Q1"].categories == (1, 2, 3, 4, 5) and keyed.items["Q1"].is_reversed
    assert keyed.items["Q7"].categories == ()
    assert fs.recode(keyed, reverse="Q1").responses.equals(table)


def test_a_declared_code_is_no_category(ratings):
    ratings.iloc[:5] = 0
    half, _ = fs.Dataset(ratings).split()
    assert fs.recode(half, missing_codes=[0]).items["Q1"].limits == (1, 5)


def test_a_part_keeps_wording_keys_scales_and_other_columns(bfi):
    keyed = fs.recode(bfi, reverse=["A1"])
    part = keyed.where((bfi.extra["age"] > 40) & (bfi.responses["A2"] < 4))
    assert part.items == keyed.items and part.items["A2"].categories[-1] == 6
    assert part.extra.index.equals(part.responses.index) and part.extra["age"].min() > 40
    assert eval(part.origin).responses.equals(part.responses)
    with pytest.raises(fs.DataError, match="true or false"):
        bfi.where(bfi.extra["age"])


@given(share=st.floats(0.1, 0.9), seed=st.integers(0, 99))
def test_a_split_divides_every_group_in_proportion(bfi, share, seed):
    first, second = bfi.split(share, by="education", seed=seed)
    assert (
        first.responses.index.append(second.responses.index)
        .sort_values()
        .equals(bfi.responses.index)
    )
    counts = [part.extra["education"].value_counts(dropna=False) for part in (first, bfi)]
    assert ((counts[0] - share * counts[1]).abs() <= 1).all()
    assert eval(second.origin).responses.equals(second.responses)


def saved(table, folder):
    table.to_csv(folder / "survey.csv", index=False)
    return folder / "survey.csv"


@pytest.mark.parametrize("name", ["Participant number", "Versuchsperson", "编号"])
def test_an_id_with_slips_still_names_its_rows(ratings, tmp_path, name):
    ids = pd.Series(np.arange(1.0, 201))
    ids[[5, 9]] = np.nan, 9
    data = fs.read(saved(pd.concat([ids.rename(name), ratings], axis=1), tmp_path))
    assert data.responses.loc[17].equals(ratings.iloc[16].rename(17))
    assert data.responses.index[[5, 8, 9]].tolist() == ["row 5", 9, "9 (row 9)"]
    exported = pd.read_csv(fs.efa(data, 1).save_scores(tmp_path / "scores.csv"))
    assert exported[name].equals(ids)


def test_scores_carry_every_identifier_and_keep_their_rows(ratings, tmp_path):
    ratings.iloc[3] = np.nan
    table = ratings.assign(ResponseId=[f"R_{i}x" for i in range(200)], panel_id=np.arange(200) // 2)
    file = saved(table.assign(email=[f"p{i}@example.org" for i in range(200)]), tmp_path)
    exported = pd.read_csv(fs.efa(fs.read(file), 1).save_scores(tmp_path / "scores.csv"))
    assert exported.columns.tolist() == ["ResponseId", "panel_id", "F1"]
    assert exported["F1"].corr(ratings.sum(axis=1)) > 0.97 and np.isnan(exported["F1"][3])
    assert fs.read(file, id="email").responses.index[0] == "p0@example.org"
    assert fs.read(file, id=False).responses.index.equals(pd.RangeIndex(200))


def test_a_code_on_one_scale_stays_an_answer_on_another():
    latent = fs.simulate(1000, n_factors=1, items_per_factor=14, loading=0.7).responses
    ratings = (latent.iloc[:, :8] + 3).round().clip(1, 5)
    holes = np.random.default_rng(0).random(ratings.shape) < 0.04
    table = ratings.mask(holes, 0).join(1.0 * (latent.iloc[:, 8:] > 0))
    data = fs.recode(fs.Dataset(table, missing_codes=[0]), items=table.columns[1:])
    assert data.responses.equals(ratings.mask(holes).join(table.iloc[:, 8:]).iloc[:, 1:])
    fit = fs.efa(data, 1)
    assert fit.predict(fs.Dataset(table, missing_codes=[])).equals(fit.scores)


def test_a_text_code_does_not_declare_the_numbers_real(ratings, tmp_path):
    table = ratings.astype(object)
    table.iloc[:3, 0], table.iloc[5:9, 1] = "UNK", 99
    with pytest.raises(fs.DataError, match="99"):
        fs.efa(fs.read(saved(table, tmp_path), missing_codes=["UNK"]), 1)


def test_confirming_an_order_keeps_the_keys(ratings, tmp_path):
    words = ["nie", "selten", "manchmal", "oft", "immer"]
    ratings.iloc[:4, 1:] = np.nan
    file = saved(ratings.map(dict(enumerate(words, 1)).get).fillna("-99"), tmp_path)
    with pytest.raises(fs.DataError, match="scale="):
        fs.efa(fs.read(file), 1)
    data = fs.recode(fs.read(file, reverse="Q1"), scale=words[::-1])
    assert data.responses.equals((6 - ratings).assign(Q1=ratings["Q1"]))
    assert not any(", ".join(words) in note for note in data.notes)


@pytest.mark.parametrize(
    ("ends", "middle"), [(("Not at all 1", "Very 5"), "{}"), (("(1) no", "(5) yes"), "({})")]
)
def test_a_scale_with_words_only_at_its_ends(ratings, tmp_path, ends, middle):
    shown = {1: ends[0], 5: ends[1]} | {k: middle.format(k) for k in (2, 3, 4)}
    assert fs.read(saved(ratings.map(shown.get), tmp_path)).responses.equals(ratings)
