import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import factorscope as fs
from tests.shared import reference

HOLZINGER = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
MODEL = "F =~ y1 + y2 + y3 + y4 + y5 + y6"
LOADINGS = np.array([0.8, 0.7, 0.7, -0.6, 0.7, -0.7])  # Two items are reversed.
CUTS = {"ml": None, "wlsmv": (-0.9, 0, 0.9)}
INTERCEPTS = np.array([-0.5, 0, 0.5, 0.3, -0.3, 0.6])
SHIFT, SPREAD = 0.4, 1.2  # The last group's factor mean and SD.


def sample(seed, cuts=None, n_groups=2, n=400, bias=0.0, loading=0.7):
    """In the last group, y2 has this loading, and its intercept is raised by `bias`."""
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(n_groups), n)
    last = group == n_groups - 1
    factor = np.where(last, SPREAD, 1) * rng.normal(size=len(group)) + SHIFT * last
    y = INTERCEPTS + np.outer(factor, LOADINGS) + 0.7 * rng.normal(size=(len(group), 6))
    y[:, 1] += last * (bias + (loading - 0.7) * factor)
    answers = y if cuts is None else np.digitize(y, cuts) + 1
    return pd.DataFrame(answers, columns=[f"y{i + 1}" for i in range(6)]).assign(g=group)


def fitted(data, **options):
    return fs.invariance(data, MODEL, by="g", **options)


def rates(estimator, n_groups, count):
    """Return the shares of tests that reject, of intervals that cover and of items found."""
    rejected, covered, found = [], [], []
    for seed in range(count):
        result = fitted(sample(seed, CUTS[estimator], n_groups))
        rejected += list(result.table["p"].iloc[1:] < 0.05)
        if len(means := result.means):
            covered.append(means["lo"].iloc[-1] < SHIFT < means["hi"].iloc[-1])
        biased = fitted(sample(seed, CUTS[estimator], n_groups, bias=0.4))
        # An earlier step may fail by chance, so the ranking is read at the step with the bias.
        found.append("y2" in biased.fits["scalar"].score_tests.loc[0, ["lhs", "rhs"]].tolist())
    return np.mean(rejected), np.mean(covered), np.mean(found)


@pytest.mark.parametrize("name", ["ml", "ml_partial", "mlr_fiml", "wlsmv"])
def test_steps_agree_with_lavaan(name):
    case = reference("sem")["invariance"][name]
    data = fs.datasets.holzinger() if case["by"] == "school" else fs.datasets.bfi()
    options = {key: case[key] for key in ("by", "estimator", "missing", "free") if key in case}
    result = fs.invariance(data, case["syntax"], **options)
    assert list(result.table.index) == list(case["steps"])
    for step, expected in case["steps"].items():
        row = result.table.loc[step]
        for key, value in expected["fit"].items():
            if value is not None:
                limit = 0.05 if key.startswith(("chisq", "loglik", "aic", "bic")) else 0.002
                assert row[key] == pytest.approx(value, abs=limit), (step, key)
        if expected["df_diff"]:
            assert row["df_diff"] == expected["df_diff"]
            assert row["chisq_diff"] == pytest.approx(expected["chisq_diff"], rel=0.005)
    tests = result.fits["scalar"].score_tests.set_index(["lhs", "op", "rhs"])["chisq"]
    for test in case.get("scalar_score_tests") or []:
        assert tests[test["lhs"], test["op"], test["rhs"]] == pytest.approx(
            test["chisq"], rel=0.005
        )


def test_freeing_the_blamed_intercepts_allows_the_means():
    data = fs.datasets.holzinger()
    full = fs.invariance(data, HOLZINGER, by="school")
    assert (full.level, full.blamed_step) == ("metric", "scalar")
    assert full.means.empty
    assert "scalar invariance does not hold" in full.means_note
    blamed = full.score_tests["parameter"][:2].tolist()
    assert blamed == ["x3~1", "x7~1"]
    assert set(full.effects["d_macs"].nlargest(2).index) == {"x3", "x7"}
    partial = fs.invariance(data, HOLZINGER, by="school", free=blamed)
    freed = "the intercept of x3, the intercept of x7"
    assert partial.verdict.startswith(f"Partial scalar invariance holds, with {freed} free")
    assert set(partial.by_group.query("is_freed")["parameter"]) == set(blamed)
    table = partial.fits["scalar"].parameters
    own = table[(table["op"] == "~1") & (table["group"] == partial.groups[1])].set_index("lhs")
    expected = own.loc[partial.means["factor"], ["est", "lo", "hi"]].to_numpy()
    assert partial.means[["difference", "lo", "hi"]].to_numpy() == pytest.approx(expected, abs=1e-5)
    assert any("strict step the test and the indices disagree" in n for n in partial.notes)


def test_a_higher_order_factor_has_no_mean_difference():
    model, free = HOLZINGER + "; g =~ visual + textual + speed", ["x3~1", "x7~1"]
    means = fs.invariance(fs.datasets.holzinger(), model, by="school", free=free).means
    assert means["factor"].tolist() == ["visual", "textual", "speed"]
    assert means["d"][1] == pytest.approx(0.616, abs=0.005)


def test_one_invariant_item_does_not_support_means():
    free = ["x2~1", "x3~1", "x7~1"]
    result = fs.invariance(fs.datasets.holzinger(), HOLZINGER, by="school", free=free)
    assert result.table["holds"]["scalar"]
    assert result.means.empty
    assert "two invariant items measure visual" in result.means_note
    assert "too few items" in result.verdict


@pytest.mark.parametrize("n_groups", [2, 3])
@pytest.mark.parametrize("estimator", CUTS)
def test_known_truth_comes_back(estimator, n_groups):
    rejected, covered, found = rates(estimator, n_groups, 25)
    assert rejected < 0.13
    assert covered > 0.8
    assert found > 0.9


@pytest.mark.parametrize("estimator", CUTS)
def test_means_and_their_direction(estimator):
    data = sample(1, CUTS[estimator], n=20_000, bias=0.4)
    row = fitted(data, free="y2~1").means.iloc[0]
    assert row["difference"] == pytest.approx(SHIFT, abs=0.03)
    assert row["d"] == pytest.approx(SHIFT / np.sqrt((1 + SPREAD**2) / 2), abs=0.03)
    assert row["direction"] == (
        "A high score on F means higher answers on y1, y2, y3, y5 and lower answers on y4, y6."
    )


@pytest.mark.parametrize("cuts", [None, (0,), (-0.5, 0.5), (-0.9, 0, 0.9)])
def test_d_macs_recovers_the_true_gap_and_spares_the_other_items(cuts):
    data = sample(2, cuts, n=30_000, bias=0.4, loading=0.5)

    def gap(x):
        if cuts is None:
            return 0.4 - 0.2 * x
        return sum(norm.cdf(0.4 + 0.5 * x, c, 0.7) - norm.cdf(0.7 * x, c, 0.7) for c in cuts)

    factor, sd = norm(SHIFT, SPREAD), data.groupby("g")["y2"].std().mean()
    expected = [np.sqrt(factor.expect(lambda x: gap(x) ** 2)) / sd, factor.expect(gap) / sd]
    effects = fitted(data).effects
    assert effects.loc["y2", ["d_macs", "signed"]].tolist() == pytest.approx(expected, abs=0.03)
    assert effects["d_macs"].drop("y2").max() < 0.04


@pytest.mark.parametrize(
    ("cuts", "names", "df"),
    [
        ((0,), ["configural", "scalar"], [4]),
        ((-0.5, 0.5), ["configural", "metric", "scalar"], [5, 5]),
    ],
)
def test_few_categories_merge_steps(cuts, names, df):
    result = fitted(sample(0, cuts))
    assert list(result.table.index) == names
    assert result.table["df_diff"].iloc[1:].tolist() == df
    assert any("cannot be tested" in note for note in result.notes)


def test_units_and_keys_change_no_test_or_effect():
    data = sample(3, bias=0.4)
    plain, other = fitted(data), fitted(data.assign(y1=100 * data["y1"] + 7, y3=-data["y3"]))
    for name, column in (("table", "chisq"), ("effects", "d_macs")):
        pd.testing.assert_series_equal(
            getattr(plain, name)[column], getattr(other, name)[column], atol=1e-3
        )


def test_a_poor_configural_model_is_said_first():
    model = "g =~ x1 + x2 + x3 + x4 + x5 + x6 + x7 + x8 + x9"
    result = fs.invariance(fs.datasets.holzinger(), model, by="school")
    assert result.verdict.startswith("The configural model fits poorly")


def test_noise_gives_no_level_and_no_means():
    data = sample(0)
    data.iloc[:, :6] = np.random.default_rng(0).normal(size=(len(data), 6))
    with warnings.catch_warnings(action="ignore"):
        result = fs.invariance(data, "A =~ y1 + y2 + y3; B =~ y4 + y5 + y6", by="g")
    assert result.level is None
    assert "cannot be interpreted" in repr(result)
    assert result.means.empty
    assert result.effects.empty


def test_regressions_are_refused():
    with pytest.raises(fs.DataError, match="Remove the regressions"):
        fs.invariance(fs.datasets.holzinger(), HOLZINGER + "; speed ~ visual", by="school")
