import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import factorscope as fs
from factorscope.analyses.spec import Computer
from tests.shared import reference, shared, table

E = {"E": ["-E1", "-E2", "E3", "E4", "E5"]}
BFI = fs.datasets.bfi()
# From psych::scoreItems, in the order of spi_keys.csv.
SPI_ALPHAS = [
    0.8633995, 0.8579216, 0.9014489, 0.8956409, 0.8282816, 0.8751474, 0.8714289, 0.8017751,
    0.7756649, 0.8056365, 0.6724873, 0.6831133, 0.8104401, 0.8411721, 0.8727093, 0.7614361,
    0.8451247, 0.8956680, 0.8865175, 0.8963416, 0.8029683, 0.8482759, 0.8016082, 0.8093222,
    0.7804467, 0.8746776, 0.8615018, 0.8165453, 0.7659456, 0.7876548, 0.8440017, 0.8502381,
]  # fmt: skip


def congeneric(loadings, n, seed):
    rng, loadings = np.random.default_rng(seed), np.array(loadings)
    errors = rng.normal(size=(n, len(loadings))) * np.sqrt(1 - loadings**2)
    return pd.DataFrame(rng.normal(size=(n, 1)) * loadings + errors).add_prefix("x")


def test_the_reference_scale():
    expected = reference("sem")["scales"]["E"]
    result = fs.scales(table("bfi25"), E)
    row = result.summary.loc["E"]
    assert row["n"] == expected["n"]
    assert row["alpha"] == pytest.approx(expected["alpha"], abs=1e-6)
    assert [row.alpha_lo, row.alpha_hi] == pytest.approx(expected["alpha_feldt_95"], abs=1e-6)
    assert row["omega"] == pytest.approx(expected["omega_ml_model_implied_total"], abs=1e-5)
    for column in ("item_rest_r", "alpha_if_dropped"):
        assert result.items[column].tolist() == pytest.approx(expected[column], abs=1e-6)


def test_omega_is_ordinal_after_an_ordinal_fit():
    data = table("bfi25")[["E1", "E2", "E3", "E4", "E5"]].dropna()
    fit = fs.cfa(data, "E =~ E3 + E1 + E2 + E4 + E5", estimator="wlsmv")
    row = fs.scales(data, fit, n_boot=40).summary.loc["E"]
    expected = reference("sem")["scales"]["E"]["omega_categorical_green_yang"]
    assert row.omega == pytest.approx(expected, abs=0.003)
    assert row.omega == pytest.approx(fs.scales(data, E, ordinal=True, n_boot=0).summary.omega["E"])
    assert row.omega_lo < row.omega < row.omega_hi


def test_spi_has_psychs_alphas():
    result = fs.scales(fs.read(shared("data/spi.csv")), shared("data/spi_keys.csv"), n_boot=0)
    assert result.summary["alpha"].tolist() == pytest.approx(SPI_ALPHAS, abs=1e-6)


def test_both_intervals_cover_the_truth():
    truth, covered = 5 * 0.36 / (1 + 4 * 0.36), []
    for seed in range(150):
        data = congeneric([0.6] * 5, 250, seed)
        row = fs.scales(data, {"s": list(data)}, n_boot=200, seed=seed).summary.loc["s"]
        covered.append([row.alpha_lo < truth < row.alpha_hi, row.omega_lo < truth < row.omega_hi])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.045)


def test_many_holes_leave_reliability_unbiased():
    data = congeneric([0.6] * 8, 6000, 0)
    data = data.mask(np.random.default_rng(1).random(data.shape) < 0.6)
    result = fs.scales(data, {"s": list(data)}, n_boot=20)
    truth = 8 * 0.36 / (1 + 7 * 0.36)
    assert result.summary.loc["s", ["alpha", "omega"]].tolist() == pytest.approx([truth] * 2, 0.02)
    assert result.scores["s"].notna().equals(data.count(axis=1) >= 4)


def test_dropping_an_item_gives_what_was_promised():
    data = BFI.responses.dropna()
    promised = fs.scales(data, E, n_boot=0).items.iloc[0]
    short = fs.scales(data, {"E": E["E"][1:]}, n_boot=0)
    assert short.summary.alpha["E"] == pytest.approx(promised.alpha_if_dropped)
    assert short.summary.omega["E"] == pytest.approx(promised.omega_if_dropped)
    full = data[["E3", "E4", "E5"]].sum(axis=1) - data.E1 - data.E2
    assert short.short_form_r(E)["E"] == pytest.approx(full.corr(full + data.E1))


def test_correction_recovers_the_factors_correlation():
    rng = np.random.default_rng(0)
    factors = rng.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], 20_000)
    data = pd.DataFrame(
        factors.repeat(3, axis=1) + rng.normal(size=(20_000, 6)), columns=[*"abcdef"]
    )
    result = fs.scales(data, {"x": [*"abc"], "y": [*"def"], "z": [*"ad"]}, n_boot=0)
    assert result.disattenuated.loc["x", "y"] == pytest.approx(0.5, abs=0.02)
    assert np.isnan(result.disattenuated.loc["x", "z"])


def test_scores_floor_and_short_scales_by_hand():
    rows = [[1, 5, 1], [5, 1, 5], [5, 1, None], [2, 3, 4], [None, None, 3], [4, 3, 2]]
    data = pd.DataFrame(rows, [*"uvwxyz"], ["q1", "q2", "q3"])
    result = fs.scales(data, {"two": ["q1", "-q2"], "one": ["-q3"]})
    assert result.scores["two"].fillna(0).tolist() == [1, 5, 5, 2.5, 0, 3.5]
    assert result.scores["one"].dropna().to_dict() == {"u": 5, "v": 1, "x": 2, "y": 3, "z": 4}
    assert result.summary.loc["two", ["floor", "ceiling"]].tolist() == [0.2, 0.4]
    assert result.summary[["alpha", "omega"]].notna().to_numpy().tolist() == [[1, 0], [0, 0]]
    assert result.items["omega_if_dropped"].isna().all()
    assert result.predict(data.loc[["x"], ::-1]).iloc[0].tolist() == [2.5, 2]


def test_an_opposing_item_is_named_and_not_flipped():
    with pytest.warns(fs.FactorscopeWarning, match="negatively with the rest: A1"):
        result = fs.scales(BFI, {"A": ["A1", "A2", "A3", "A4", "A5"]}, n_boot=0)
    assert result.opposing == {"A": ["A1"]}
    assert result.summary.alpha["A"] < 0.5 and "A1" in result.verdict


def test_items_that_the_data_reversed_are_reversed_once(tmp_path):
    expected = fs.scales(BFI, E, n_boot=0)
    turned = fs.recode(BFI, reverse=["E1", "E2"])
    result = fs.scales(turned, {"E": ["E1", "E2", "E3", "E4", "E5"]}, n_boot=0)
    for scores in (
        result.scores,
        result.predict(BFI),
        expected.predict(turned),
        fs.scales(BFI, result.save_key(tmp_path / "a.csv"), n_boot=0).scores,
        fs.scales(turned, expected.save_key(tmp_path / "b.csv"), n_boot=0).scores,
    ):
        pd.testing.assert_frame_equal(scores, expected.scores)
    fit = fs.cfa(turned, "E =~ E1 + E2 + E3 + E4 + E5")
    for data in (BFI, turned, turned.responses):
        pd.testing.assert_frame_equal(fs.scales(data, fit, n_boot=0).scores, expected.scores)
    with pytest.warns(fs.FactorscopeWarning, match="coded alike"):
        result.predict(BFI.responses)
    with pytest.warns(fs.FactorscopeWarning) as caught:
        fs.scales(turned, E, n_boot=0)
    assert any("already have E1, E2 reversed" in str(warning.message) for warning in caught)


def test_new_people_with_codes_other_ranges_or_no_names():
    result = fs.scales(fs.Dataset(BFI.responses, missing_codes=[99]), E, n_boot=0)
    new = BFI.responses.head(30)
    assert result.predict(new.to_numpy())["E"].tolist() == result.scores["E"].head(30).tolist()
    assert result.predict(new.assign(E1=99)).equals(result.predict(new.assign(E1=np.nan)))
    with pytest.warns(fs.FactorscopeWarning, match="outside the range"):
        result.predict(new - 1)
    with pytest.raises(fs.DataError, match="lack these items: E2"):
        result.predict(new.drop(columns="E2"))


def test_each_item_is_reversed_within_its_own_range():
    data = BFI.responses[["E3", "E4", "E5"]].assign(shy=(BFI.responses.E2 > 3) * 1).dropna()
    with pytest.warns(fs.FactorscopeWarning, match="differ in range"):
        result = fs.scales(data, {"E": ["E3", "E4", "-shy"]}, n_boot=0)
    assert np.allclose(result.scores["E"], (data.E3 + data.E4 + 1 - data.shy) / 3)


def test_a_saved_key_keeps_text_as_text(tmp_path):
    data = congeneric([0.7, -0.7, 0.7, 0.7], 200, 0).set_axis(["=1+1", "NA", "-a", "007"], axis=1)
    keys = {"@größe": ["=1+1", "-NA", "-a", "007"], "1": ["--a"]}
    path = fs.scales(data, keys, n_boot=0).save_key(tmp_path / "key.csv")
    assert "'@größe,'=1+1,1" in path.read_text("utf-8")
    assert fs.scales(data, path, n_boot=0).keys == keys


def test_proposals():
    rows = [[0.7, 0, 0], [-0.6, 0.1, 0], [0.35, 0.5, 0], [0.1, 0.2, 0.1]]
    proposal = fs.propose_keys(pd.DataFrame(rows, [*"abcd"], [*"FGH"]))
    assert proposal.keys == {"F": ["a", "-b"], "G": ["c"]}
    assert (proposal.weak, proposal.crossloading) == (["d"], ["c"])
    tree = fs.ackwards(BFI, 5)
    for fit in (tree, fs.efa(BFI, 5)):
        result = fs.scales(BFI, fit, n_boot=0)
        assert [len({item[-2] for item in own}) for own in result.keys.values()] == [1] * 5
        assert not result.opposing
    assert list(fs.scales(BFI, tree, level=2, n_boot=0).keys) == ["m2f1", "m2f2"]


def test_the_result_comes_before_its_bootstrap():
    whole = fs.scales(BFI, E, n_boot=30)
    share, first = next(whole.spec.steps(Computer()))
    assert share == 0 and first.summary["omega_lo"].isna().all()
    assert first.summary["omega"].equals(whole.summary["omega"])
    assert fs.scales(**whole.spec.arguments()).summary.equals(whole.summary)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "no scale"),
        ({"E": []}, "no items"),
        ({"E": "E1"}, "must be a list"),
        ({"E": ["E1", "-E1"]}, "more than once"),
        ({"E": ["e1"]}, "Did you mean 'E1'"),
        ({"E": ["age"]}, "fs.recode"),
        (["E1"], "must be a dict"),
        (pd.DataFrame({"item": ["E1"]}), "needs the columns"),
        (pd.DataFrame({"scale": ["E"], "item": ["E1"], "key": [2]}), "must be 1 or -1"),
    ],
)
def test_bad_keys(keys, message):
    with pytest.raises(fs.DataError, match=message):
        fs.scales(BFI, keys)


def test_bad_data():
    rows = BFI.responses
    for data, message in [
        (rows.corr(), "need responses"),
        (rows.assign(E1=3), "constant"),
        (rows.assign(E1=np.nan), "Nobody answered E1"),
        (rows.assign(E1=rows.E1.fillna(99)), "99"),
        (rows.assign(E1=rows.E1.iloc[:900], E2=rows.E2.iloc[900:]), "both of E1 and E2"),
    ]:
        with pytest.raises(fs.DataError, match=message):
            fs.scales(data, E)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.integers(0, 999),
    st.lists(st.sampled_from([1, -1]), min_size=3, max_size=7),
    st.sampled_from([0.0, 0.7]),
    st.floats(0.01, 1000),
)
def test_reversal_units_and_order_change_no_reliability(seed, signs, loading, unit):
    data = congeneric([loading] * len(signs), 120, seed)
    keys = [name if sign > 0 else f"-{name}" for name, sign in zip(data, signs, strict=True)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", fs.FactorscopeWarning)
        plain = fs.scales(data, {"s": list(data)}, n_boot=0)
        other = fs.scales(data * signs * unit + 5, {"s": keys[::-1]}, n_boot=0)
    pd.testing.assert_frame_equal(plain.summary, other.summary, atol=1e-5)
    assert plain.scores["s"].corr(other.scores["s"]) == pytest.approx(1)


@pytest.mark.parametrize(("separator", "encoding"), [(";", "cp1252"), ("\t", "utf-16")])
def test_a_key_saved_again_by_a_spreadsheet_is_the_same_key(separator, encoding, tmp_path):
    keys = {"Ängste und Sorgen": ["N1", "N2", "N3"], "Geselligkeit für sich": ["-E1", "E3", "E4"]}
    path = fs.scales(fs.datasets.bfi(), keys, n_boot=0).save_key(tmp_path / "key.csv")
    pd.read_csv(path).to_csv(path, sep=separator, encoding=encoding, index=False)
    assert fs.scales(fs.datasets.bfi(), path, n_boot=0).keys == keys
