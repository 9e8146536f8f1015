import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import factorscope as fs
from factorscope.analyses.validation_scores import FactorScores
from factorscope.core.prediction import assign_folds


def study(n=400, seed=0, holes=0.0):
    """Three factors of 6, 4 and 3 items. `y` owes half of its variance to the last."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(n, 3))
    items = 0.8 * factors[:, [0] * 6 + [1] * 4 + [2] * 3] + 0.6 * rng.normal(size=(n, 13))
    items[rng.random(items.shape) < holes] = np.nan
    ids = pd.Index([f"p{i}" for i in range(n)], name="id")
    extra = {"y": factors[:, 2] + rng.normal(size=n), "noise": rng.normal(size=n)}
    responses = pd.DataFrame(items, ids, [f"x{j}" for j in range(13)])
    return fs.Dataset(responses, extra=pd.DataFrame(extra, ids))


@pytest.fixture(scope="module")
def data():
    return study()


@pytest.fixture(scope="module")
def tree(data):
    return fs.ackwards(data, 4)


def by_hand(data, y, scores_from):
    """Cross-validate with a rotated fit and its `predict` in each fold."""
    y, predicted = y.to_numpy(), np.empty(len(y))
    fold_of, known = assign_folds(len(y), 4, 0), ~np.isnan(y)
    for fold in range(4):
        out = fold_of == fold
        x = np.column_stack([np.ones(len(y)), scores_from(data.where(~out))])
        predicted[out] = x[out] @ np.linalg.lstsq(x[~out & known], y[~out & known])[0]
    return 1 - np.mean((y - predicted)[known] ** 2) / y[known].var()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "ml", "rotation": "oblimin", "missing": "fiml"},
        {"method": "minres", "rotation": "promax", "cor": "polychoric"},
    ],
)
def test_r_squared_is_that_of_a_whole_refit_in_each_fold(options):
    data = study(holes=0.04)
    data = fs.Dataset(data.responses.round().clip(-2, 2), extra=data.extra)
    y = data.extra["y"].where(np.arange(400) % 7 > 0)
    found = fs.validate(fs.ackwards(data, 3, **options), y, n_folds=4).r_squared["y"]

    def level_three(part):
        return fs.ackwards(part, 3, **options).predict(data).filter(like="m3")

    assert found[3] == pytest.approx(by_hand(data, y, level_three), abs=1e-7)


@pytest.mark.parametrize("method", ["minres", "wlsmv"])
def test_an_efa_is_one_level(data, method):
    data = fs.Dataset(data.responses.round().clip(-2, 2), extra=data.extra)
    result = fs.validate(fs.efa(data, 3, method=method, labels={"F3": "Grit"}), "y", n_folds=4)
    expected = by_hand(data, data.extra["y"], lambda d: fs.efa(d, 3, method=method).predict(data))
    assert result.r_squared["y"].to_dict() == {3: pytest.approx(expected, abs=1e-7)}
    assert result.correlations["y"].idxmax() == "Grit"


def test_scales_are_one_level(data):
    keys = {"A": ["x0", "x1", "x2"], "C": ["-x10", "-x11", "-x12"]}
    scales = fs.scales(data, keys)
    result = fs.validate(scales, data.extra[["y"]] * 2, n_folds=4)
    expected = by_hand(data, data.extra["y"], lambda _: scales.scores)
    assert result.r_squared["y"].to_dict() == {2: pytest.approx(expected)}
    assert result.correlations["y"]["C"] == pytest.approx(scales.scores["C"].corr(data.extra["y"]))
    assert fs.validate(scales, "x3").correlations["x3"]["A"] > 0.6  # It is in no scale.
    with pytest.raises(fs.DataError, match="also an item"):
        fs.validate(scales, "x10")


def test_intervals_agree_with_scipy(data, tree):
    y = data.extra["y"].iloc[50:]
    row = fs.validate(tree, y).intervals.set_index("factor").loc["m3f3"]
    expected = stats.pearsonr(tree.scores["m3f3"].iloc[50:], y)
    assert row["n"] == 350
    assert list(row[["r", "lo", "hi"]]) == pytest.approx(
        [expected.statistic, *expected.confidence_interval()]
    )


def test_the_truth_comes_back():
    result = fs.validate(fs.ackwards(study(6000), 6), ["y", "noise"])
    reliability = 2.4**2 / (2.4**2 + 3 * 0.36)
    assert result.r_squared["y"][3] == pytest.approx(0.5 * reliability, abs=0.025)
    assert result.r_squared["y"][2] < 0.01
    assert result.best_level.to_dict() == {"y": 3, "noise": 0}
    assert "past level 3; not predicted: noise" in result.verdict


def test_noise_is_not_predicted_even_in_a_small_sample():
    data = study(80)
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(80, 100)), data.responses.index)
    result = fs.validate(fs.ackwards(data, 8), noise)
    assert (result.r_squared.mean(axis=1) < 0).all()
    assert (result.best_level > 0).mean() <= 0.05


def test_held_out_rows_move_no_other_score():
    data, training = study(holes=0.1), np.arange(400) >= 40
    changed = data.responses
    changed.iloc[1:40] = changed.iloc[1:40] ** 2
    first, second = (
        FactorScores(fs.ackwards(d, 3)).refitted(d, training)[0]
        for d in (data, fs.Dataset(changed))
    )
    np.testing.assert_allclose(first[[0, *range(40, 400)]], second[[0, *range(40, 400)]])


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.floats(1e-4, 1e4), st.sampled_from([-1, 1]))
def test_units_reversals_and_row_order_change_nothing(seed, unit, sign):
    data, rng = study(120, seed, holes=0.05), np.random.default_rng(seed)
    first = fs.validate(fs.ackwards(data, 3), "y", n_folds=3)
    turned = data.responses * rng.choice([-3, -1, 0.5, 2], 13) + 5
    y = (sign * unit * (data.extra["y"] + 100)).sample(frac=1, random_state=seed)
    second = fs.validate(fs.ackwards(turned, 3), y, n_folds=3)
    np.testing.assert_allclose(first.r_squared, second.r_squared, atol=1e-8)
    np.testing.assert_allclose(first.correlations.abs(), second.correlations.abs(), atol=1e-5)


def test_names_flips_and_pruning(tree):
    plain, marked = fs.validate(tree, "y"), tree.with_flipped("m3f3").with_labels({"m3f3": "Grit"})
    result = fs.validate(marked, "y")
    assert result.correlations["y"]["m3f3"] == pytest.approx(-plain.correlations["y"]["m3f3"])
    assert "m3f3 Grit" in repr(result)
    pruned = fs.validate(marked.prune(), "y")
    assert pruned.correlations.index.tolist() == marked.prune().kept
    assert pruned.r_squared.equals(plain.r_squared)


def test_an_item_is_refused_under_any_name(data, tree):
    item = data.responses["x4"]
    for outcome in ("x4", item):
        with pytest.raises(fs.DataError, match="x4 is also an item"):
            fs.validate(tree, outcome)
    for copy in (item, 7 - 2 * item, np.exp(item), item.round(3), item.iloc[::2]):
        with pytest.raises(fs.DataError, match="item x4 under another name"):
            fs.validate(tree, copy.rename("other"))
    with pytest.warns(fs.FactorscopeWarning, match="total almost perfectly"):
        fs.validate(tree, data.responses.sum(axis=1).rename("total"))


def test_two_words_count_as_zero_and_one(data, tree):
    high = (data.extra["y"] > 0).iloc[10:]
    result = fs.validate(tree, high.map({True: "yes", False: "no"}).reindex(data.extra.index))
    assert result.r_squared.equals(fs.validate(tree, high).r_squared)
    assert result.notes == ["y is coded 0 for no, 1 for yes.", "y is missing for 10 of 400 rows."]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (1.0, "constant"),
        ("same", "constant"),
        (["a", "b", "c", "d"] * 100, "text with 4 values"),
        (["1", "2", "3", "refused"] * 100, "mixes numbers with text"),
        ([1, 2, 3, np.inf] * 100, "infinite"),
        ([1, 2, 3] + [np.nan] * 397, "known for 3 rows"),
        ([1, 2, 3, 4, 5, 2, 3, 4, 3, -99] * 40, "-99"),
        (pd.Timestamp("2020-01-01"), "plain number"),
    ],
)
def test_unusable_outcomes_are_named(data, tree, values, message):
    with pytest.raises(fs.DataError, match=message):
        fs.validate(tree, pd.DataFrame({"z": values}, data.responses.index))


def test_declared_codes_are_holes(data):
    extra = data.extra.assign(y=[-99] * 20 + data.extra["y"].tolist()[20:])
    coded = fs.Dataset(data.responses, extra=extra, missing_codes=[-99])
    assert fs.validate(fs.ackwards(coded, 2), "y").n["y"] == 380


def test_tables_are_matched_by_id(data, tree):
    expected, shuffled = fs.validate(tree, "y").r_squared, data.extra[["y"]].iloc[::-1]
    numbered = fs.Dataset(data.responses.reset_index(drop=True), extra=data.extra.reset_index())
    for fit in (tree, fs.ackwards(numbered, 4)):
        for table in (shuffled, shuffled.reset_index()):
            assert fs.validate(fit, table).r_squared.equals(expected)
    for table, message in [
        (shuffled.reset_index(drop=True), "without ids"),
        (shuffled.rename(index=str.upper), "No id"),
        (pd.concat([shuffled, shuffled]), "repeats these ids"),
    ]:
        with pytest.raises(fs.DataError, match=message):
            fs.validate(tree, table)


def test_a_rare_answer_and_empty_rows_do_no_harm(data):
    responses = data.responses.assign(rare=[1] + [0] * 399)
    responses.iloc[-1], responses.iloc[-2, 2:] = np.nan, np.nan
    result = fs.validate(fs.ackwards(fs.Dataset(responses, extra=data.extra), 4), "y")
    assert result.n["y"] == 398
    assert result.r_squared["y"][4] > 0.3


def test_bad_arguments(data, tree):
    for fit, outcomes, message in [
        (tree, "nois", "Did you mean 'noise'"),
        (tree, [], "at least one"),
        (tree, np.ones(400), "column names"),
        (data, "y", "fit must be"),
        (fs.ackwards(fs.correlations(data), 2), "y", "needs respondents"),
    ]:
        with pytest.raises(fs.DataError, match=message):
            fs.validate(fit, outcomes)
