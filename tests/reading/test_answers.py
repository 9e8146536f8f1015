import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import factorscope as fs
from factorscope.reading.answers import interpret
from factorscope.reading.formats import RawTable
from factorscope.reading.optimal_scaling import implied_order

AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
SEVEN = [*AGREE[:2], "Somewhat disagree", "Neutral", "Somewhat agree", *AGREE[3:]]
OFTEN = ["Never", "Rarely", "Sometimes", "Often", "Always"]
GERMAN = ["nie", "selten", "manchmal", "oft", "immer"]


def ratings(k=5, n_items=8, n_factors=1, n=400, seed=0, first=1):
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(n, n_factors))[:, np.arange(n_items) % n_factors]
    keys = np.where(np.arange(n_items) % 3 == 2, -1, 1)
    latent = 0.7 * factors * keys + 0.7 * rng.normal(size=(n, n_items))
    codes = np.digitize(latent, np.linspace(-1.8, 1.8, k + 1)[1:-1]) + 1.0
    return pd.DataFrame(codes, columns=[f"q{j + first}" for j in range(n_items)])


def in_words(codes, words):
    return codes.map(lambda code: words[int(code) - 1])


def columns_of(frame, scale=None, codes=None, labels=None):
    frame = pd.DataFrame(frame)
    value_labels = dict.fromkeys(frame, labels) if labels else {}
    table = RawTable(frame.set_axis(frame.index + 2), value_labels=value_labels)
    return interpret(table, scale, codes)[0]


def values_of(columns):
    assert not any(column.problem for column in columns.values())
    return np.column_stack([column.values for column in columns.values()])


def with_stray(codes, code):
    is_stray = np.random.default_rng(1).random(codes.shape) < 0.06
    return codes.mask(is_stray, code), codes.mask(is_stray)


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["1,070", "2,500.5"], [1070, 2500.5]),
        (["1,070", "1,234,567"], [1070, 1234567]),
        (["1,070", "910", "955", "777", "889", "738"], [1070, 910, 955, 777, 889, 738]),
        (["1,070", "2,5"], [1.07, 2.5]),
        (["1.070", "2.500,5"], [1070, 2500.5]),
        (["1\u202f070", "1'200", "'3", "−2", " 4 ", "1e3", ".5"], [1070, 1200, 3, -2, 4, 1e3, 0.5]),
        ([True, False, None], [1, 0, np.nan]),
        (["1", "UNK", ".a", "*", "2"], [1, np.nan, np.nan, np.nan, 2]),
        (["1 - Never", "2", "5 - Always"], [1, 2, 5]),
        (["Never (0)", "Often (3)"], [0, 3]),
        (["-2 = against", "2 = for"], [-2, 2]),
        (["AO01", "AO10", "A3"], [1, 10, 3]),
        (["Agree", "2", "3", "4", "Disagree"] * 2, [5, 2, 3, 4, 1] * 2),
    ],
)
def test_numbers_held_as_text(texts, numbers):
    assert_array_equal(values_of(columns_of({"x": texts}))[:, 0], numbers)


def test_an_ambiguous_comma_is_settled_by_the_file_or_asked_about():
    unclear = {"x": ["2", "1,070"]}
    assert "Line 3: x holds '1,070'" in columns_of(unclear)["x"].problem
    assert columns_of(unclear | {"ticked": ["1,2", "2,3"]})["x"].problem
    assert values_of(columns_of(unclear | {"y": ["0,5", "3,25"]}))[1, 0] == 1.07
    assert values_of(columns_of(unclear | {"y": ["1,200.5", "3"]}))[1, 0] == 1070


def test_a_typed_word_is_a_problem_until_it_is_declared():
    ages = {"age": ["20", "forty", "31"]}
    column = columns_of(ages)["age"]
    assert "Line 3: age holds 'forty'" in column.problem
    assert_array_equal(column.values, [20, np.nan, 31])
    assert_array_equal(values_of(columns_of(ages, codes=["Forty", 31]))[:, 0], [20, np.nan, np.nan])


@pytest.mark.parametrize(
    "words",
    [
        AGREE,
        SEVEN,
        OFTEN,
        ["Very untrue of me", "Untrue of me", "Neutral", "True of me", "Very true of me"],
        [f"{how} like me" for how in ("Not at all", "Not much", "Somewhat", "Mostly", "Very much")],
    ],
)
def test_a_word_that_nobody_chose_shifts_no_code_unasked(words):
    codes = ratings(len(words))
    assert_array_equal(values_of(columns_of(in_words(codes, words))), codes)
    for absent in (1, 2, len(words)):
        sample = codes.replace(absent, 3)
        columns = columns_of(in_words(sample, words))
        if words is OFTEN and absent == 2:
            continue  # The other four are a standard scale themselves.
        assert_array_equal(values_of(columns), sample)
        assert not columns["q1"].is_order_proposed


def test_a_shorter_scale_needs_confirming_if_few_could_have_passed_over_a_word():
    frame = in_words(ratings(n=10, n_items=4).replace(2, 3), OFTEN)
    frame.loc[0] = ["Never", "Sometimes", "Often", "Always"]
    column = columns_of(frame)["q1"]
    assert column.is_order_proposed
    assert "rarely" in " ".join(column.notes)
    four = columns_of(in_words(ratings(4), [word for word in OFTEN if word != "Rarely"]))
    assert not four["q1"].is_order_proposed
    assert_array_equal(values_of(four), ratings(4))


def test_a_box_that_holds_its_own_text_is_ticked():
    codes = ratings(2)
    frame = {name: in_words(codes[name], ["Not selected", f"Option {name}"]) for name in codes}
    assert_array_equal(values_of(columns_of(frame)), codes - 1)


def test_a_side_question_that_shares_words_with_a_scale_is_set_aside(tmp_path):
    own = ["Never", "Only on holiday", "Sometimes", "Sometimes", "When I must"]
    frame = in_words(ratings(), OFTEN).assign(q9=in_words(ratings(n_items=9).q9, own))
    frame.to_csv(tmp_path / "survey.csv", index=False)
    assert_array_equal(fs.read(tmp_path / "survey.csv").responses, ratings())


@pytest.mark.parametrize(
    ("words", "typed"), [(OFTEN, "Somteimes"), (OFTEN, "Sometims"), (GERMAN, "manchmall")]
)
@pytest.mark.parametrize("n_cells", [1, 400])
def test_a_plain_misspelling_is_read_with_a_note(words, typed, n_cells):
    frame = in_words(ratings(), words)
    frame.loc[frame.index[frame.q2 == words[2]][:n_cells], "q2"] = typed
    columns = columns_of(frame)
    assert_array_equal(values_of(columns), ratings())
    assert f"Read {typed!r} in q2 as {words[2]!r}." in columns["q2"].notes


@pytest.mark.parametrize("typed", ["Ever", "Lever", "Often2", "Not often"])
def test_another_word_is_no_misspelling(typed):
    frame = in_words(ratings(), OFTEN)
    frame.loc[5, "q3"] = typed
    assert typed in columns_of(frame)["q3"].problem


@pytest.mark.parametrize(
    "word", ["Unfamiliar (N/A)", "Not applicable to my job", "I don't do this"]
)
def test_a_reason_for_not_answering_is_not_in_the_order(word):
    liking = [
        "Very unfavorably",
        "Somewhat unfavorably",
        "Neither favorably nor unfavorably (neutral)",
        "Somewhat favorably",
        "Very favorably",
    ]
    codes, truth = with_stray(ratings(), 6)
    for words in (liking, GERMAN):
        columns = columns_of(in_words(codes, [*words, word]))
        assert_array_equal(values_of(columns), truth)
        assert columns["q1"].is_order_proposed == (words is GERMAN)


def test_not_applicable_is_the_lowest_answer_only_where_the_scale_has_room_for_it():
    codes = ratings(4)
    words = ["Not applicable to my job", "Hardly applicable", "Applicable", "Fully applicable"]
    assert_array_equal(values_of(columns_of(in_words(codes, words))), codes)
    words = ["I don't do this", "Not at all calm", "Fairly calm", "Very calm"]
    assert_array_equal(values_of(columns_of(in_words(codes, words))), codes.mask(codes == 1) - 1)


def test_words_that_fit_several_scales_need_confirming():
    assert columns_of(in_words(ratings().clip(lower=4), AGREE))["q1"].is_order_proposed


def test_two_lengths_of_one_scale_stay_apart():
    five, seven = ratings(5), ratings(7, first=9)
    columns = columns_of(in_words(five, AGREE).join(in_words(seven, SEVEN)))
    assert_array_equal(values_of(columns), five.join(seven))


def test_case_and_spacing_do_not_matter_but_a_slip_does():
    frame = in_words(ratings(), AGREE)
    frame["q2"] = frame.q2.str.upper().str.replace(" ", "\xa0 ") + "."
    assert_array_equal(values_of(columns_of(frame)), ratings())
    frame.loc[5, "q3"] = "Agre"
    assert "Line 7: q3 holds 'Agre'" in columns_of(frame)["q3"].problem


@pytest.mark.parametrize("word", ["No opinion", "Don’t know", "Does not apply"])
def test_no_answer_is_not_the_top_of_a_scale(word):
    codes, truth = with_stray(ratings(), 6)
    assert_array_equal(values_of(columns_of(in_words(codes, [*AGREE, word]))), truth)
    columns = columns_of(codes, labels=dict(enumerate([*AGREE, word], 1)))
    assert_array_equal(values_of(columns), truth)
    assert columns["q1"].words == tuple(AGREE)


@pytest.mark.parametrize("rest", [["Applies somewhat", "Fully applies"], ["Mild", "Moderate"]])
def test_does_not_apply_stays_as_the_lowest_answer(rest):
    codes, words = ratings(3), ["Does not apply", *rest]
    assert_array_equal(values_of(columns_of(in_words(codes, words))), codes)
    assert_array_equal(values_of(columns_of(codes, labels=dict(enumerate(words, 1)))), codes)


@pytest.mark.parametrize("code", [0, 6, 9])
def test_the_data_tell_no_answer_in_any_language(code):
    codes, truth = with_stray(ratings(), code)
    labels = dict(enumerate(GERMAN, 1))
    assert_array_equal(values_of(columns_of(codes, labels=labels | {code: "en osaa"})), truth)
    assert_array_equal(values_of(columns_of(ratings(), labels=labels)), ratings())


def test_labels_give_categories_that_nobody_chose():
    column = columns_of(ratings().clip(2, 4), labels={1: "low", 5: "high", 99: "Refused"})["q1"]
    assert column.categories == (1, 2, 3, 4, 5)
    assert column.words == ("low", "2", "3", "4", "high")


@pytest.mark.parametrize("n_factors", [1, 4])
@pytest.mark.parametrize("seed", range(3))
def test_an_unknown_scale_is_proposed_in_its_true_order(n_factors, seed):
    codes = ratings(n_items=12, n_factors=n_factors, seed=seed)
    columns = columns_of(in_words(codes, GERMAN))
    assert columns["q1"].is_order_proposed
    assert_array_equal(values_of(columns), codes)


def test_real_answers_imply_their_order(bfi):
    steps = np.diff(implied_order(bfi.responses.to_numpy() - 1, 6))
    assert (steps > 0).all() or (steps < 0).all()


@pytest.mark.parametrize("key", [None, "q1–q8", "q*"])
def test_a_given_scale_confirms_or_overrides(key):
    frame = in_words(ratings(), GERMAN).join(in_words(ratings(first=9), AGREE))
    columns = columns_of(frame, scale={key: GERMAN[::-1]} if key else GERMAN[::-1])
    assert not columns["q1"].is_order_proposed
    assert_array_equal(values_of(columns), (6 - ratings()).join(ratings(first=9)))
    with pytest.raises(fs.DataError, match="no column has the answers"):
        columns_of(frame, scale=["up", "down"])


def test_other_columns_have_no_values():
    frame = {
        "town": ["Aldby", "Corfen"] * 50,
        "comment": [f"word {i} and more" for i in range(100)],
        "date": pd.date_range("2020", periods=100),
        "amount": ["1 time a day", "1 time a week"] * 50,
        "list": [[1, 2]] * 100,
    }
    assert all(column.values is None for column in columns_of(frame).values())


ENTRIES = st.sampled_from(
    [*SEVEN, *OFTEN, *GERMAN, "Does not apply", "yes", "1", "2", "1,070", "0,5", "A1", "*", None]
) | st.text(max_size=4)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(ENTRIES, min_size=1, max_size=6), st.integers(0, 99))
def test_no_column_raises(entries, seed):
    cells = np.random.default_rng(seed).choice(np.array(entries, dtype=object), (6, 4))
    columns = columns_of(pd.DataFrame(cells).add_prefix("q"))
    assert list(columns) == ["q0", "q1", "q2", "q3"]
    assert all(len(column.words) == len(column.categories) for column in columns.values())
