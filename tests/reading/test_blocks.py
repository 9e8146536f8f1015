"""Which columns are a questionnaire, on simulated layouts and on the shared files."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import factorscope as fs
from factorscope.data.items import Column
from factorscope.errors import DataError
from factorscope.reading.block_evidence import computed_columns, profile
from factorscope.reading.blocks import find_blocks
from tests.shared import SHARED, shared

N = 300
EXPECTED = SHARED / "files/awkward/expected.json"
AWKWARD = json.loads(EXPECTED.read_text()) if EXPECTED.exists() else {}


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def numbered(pattern, k, first=1):
    return [pattern.format(j) for j in range(first, first + k)]


def measures(rng, names, n=N, loading=0.7):
    trait = rng.normal(size=n)
    return {name: loading * trait + np.sqrt(1 - loading**2) * rng.normal(size=n) for name in names}


def ratings(rng, names, low=1, high=5, **options):
    cuts = np.linspace(-1.5, 1.5, high - low + 2)[1:-1]
    return {name: low + np.digitize(x, cuts) for name, x in measures(rng, names, **options).items()}


def blocks_of(table):
    blocks = find_blocks({k: Column(k, np.asarray(v, float)) for k, v in table.items()}, {})
    assert sorted(name for block in blocks for name in block.columns) == sorted(table)
    assert len({block.name for block in blocks}) == len(blocks)
    return blocks


def items_of(table):
    chosen = {name for b in blocks_of(table) if b.role == "items" for name in b.columns}
    return [name for name in table if name in chosen]


def background(rng, names=("возраст", "пол", "образование", "вес")):
    values = rng.integers(18, 70, N), rng.integers(1, 3, N), rng.integers(1, 5, N)
    return dict(zip(names, (*values, rng.lognormal(0, 0.3, N)), strict=True))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.sampled_from(["Frage{}", "問{}", "вопрос_{}", "س{}", "{}. ερώτηση", "Q{}A", "p{}_t1"]),
    st.integers(4, 20),
    st.integers(4, 7),
    st.integers(0, 1000),
)
def test_items_are_found_under_any_name(pattern, k, high, seed):
    rng = np.random.default_rng(seed)
    items = ratings(rng, numbered(pattern, k), high=high)
    total = sum(items.values())
    table = {"Nr": np.arange(N)} | background(rng) | items | {"Summe": total, "平均": total / k}
    assert items_of(table) == list(items)


def test_interleaved_times_order_and_clicks(rng):
    items = ratings(rng, numbered("Q{}A", 8))
    order = rng.permuted(np.tile(np.arange(1, 9), (N, 1)), axis=1)
    pace, table = rng.normal(size=N), {}
    for j, name in enumerate(items):
        table[name] = items[name]
        table[f"Q{j + 1}I"] = order[:, j]
        table[f"Q{j + 1}E"] = np.round(np.exp(8 + 0.5 * pace + 0.5 * rng.normal(size=N)))
        table[f"Q{j + 1}K"] = rng.geometric(0.6, N)
    assert items_of(table) == list(items)


def test_numbered_demographics(rng):
    items = ratings(rng, numbered("Q{}", 18))
    assert items_of(items | background(rng, numbered("Q{}", 4, 19))) == list(items)
    assert items_of(items | {"Q19": rng.integers(1, 6, N)}) == list(items)


def test_two_scales_under_one_numbering(rng):
    table = ratings(rng, numbered("Q{}", 8), high=7) | ratings(rng, numbered("Q{}", 6, 9))
    assert [(b.name, b.scale, b.role) for b in blocks_of(table)] == [
        ("Q1–Q8", "1 to 7", "items"),
        ("Q9–Q14", "1 to 5", "items"),
    ]


def test_weak_rare_and_miscoded_items_stay_but_not_a_constant(rng):
    table = ratings(rng, numbered("sym{}", 10), low=0, high=4)
    table |= {"sym3": rng.integers(0, 5, N), "sym5": np.zeros(N), "sym10": rng.random(N) < 0.02}
    table["sym1"][:20], table["sym2"][0] = 99, 44
    assert items_of(table) == [name for name in table if name != "sym5"]
    assert blocks_of(table)[1].reason == "everyone gave the same answer"


def test_follow_up_questions_that_few_were_asked(rng):
    items = ratings(rng, numbered("Q{}", 10))
    asked = np.arange(N) < 20
    follow_up = ratings(rng, numbered("why{}", 4), loading=0.9)
    table = items | {name: np.where(asked, x, np.nan) for name, x in follow_up.items()}
    assert items_of(table) == list(items)
    assert "hardly ever answered" in blocks_of(table)[-1].reason


def test_answers_piled_far_from_the_rest_still_count_as_answers(rng):
    table = ratings(rng, numbered("Q{}", 12)) | ratings(rng, numbered("s{}", 6), high=7)
    table["s3"][20:] = 12
    assert items_of(table) == list(table)


def worded(table, words):
    return {k: Column(k, np.asarray(v, float), words=tuple(words)) for k, v in table.items()}


@pytest.mark.parametrize("loading", [0, 0.7])
def test_grids_that_repeat_their_rows_with_other_answer_words(rng, loading):
    columns = worded(ratings(rng, numbered("Q{}", 12)), "abcde")
    for number, words in enumerate(["fghij", "klmno", "pqrst"]):
        names = [f"{number}、{row}" for row in "甲乙丙丁戊"]
        columns |= worded(ratings(rng, names, loading=loading), words)
    blocks = find_blocks(columns, {})
    assert [(len(b.columns), b.role) for b in blocks] == [(k, "items") for k in (12, 5, 5, 5)]


def test_a_worded_item_is_not_taken_for_the_total(rng):
    first = ratings(rng, numbered("a{}", 8))
    last = ratings(rng, ["Schweigen"])
    total = {"a9": first["a1"] + last["Schweigen"] - 1}
    table = first | total | last
    columns = worded(table, "abcde") | worded(total, ())
    profiles = [profile(c, j, c.values) for j, c in enumerate(columns.values())]
    assert computed_columns(profiles) == {"a9"}


def test_unrelated_columns_that_only_fit_the_scale(rng):
    items = ratings(rng, list("甲乙丙丁戊己"), low=0, high=2)
    tick = {"Mannschaft": 1 + (np.arange(N) < 3)}
    assert items_of(items | tick) == list(items)
    items = ratings(rng, list("甲乙丙丁戊己"))
    far = {"Strecke": rng.integers(1, 6, N)} | measures(rng, list("wxyz"), loading=0)
    assert items_of({f"How far {k} is": x for k, x in (far | items).items()}) == [
        f"How far {k} is" for k in items
    ]


def test_item_with_its_own_name_between_two_questionnaires(rng):
    table = ratings(rng, [*numbered("a{}", 6), "Sinn", *numbered("b{}", 6)])
    assert items_of(table) == list(table)


def test_worded_side_question_after_numeric_items(rng):
    table = ratings(rng, numbered("Q{}", 10), n=45)
    side = worded({"Q11": np.clip(table["Q1"] - 1, 1, 3)}, ["No", "Maybe", "Yes"])
    blocks = find_blocks(worded(table, ()) | side, {})
    assert [b.columns for b in blocks if b.role == "items"] == [tuple(table)]


def test_short_subscales_and_planned_missingness(rng):
    table = {}
    for trait in "EACNO":
        table |= ratings(rng, numbered(trait + "{}", 2))
    holed = {name: np.where(rng.random(N) < 0.3, np.nan, x) for name, x in table.items()}
    assert items_of(background(rng) | holed) == list(table)


@pytest.mark.parametrize("make", [ratings, measures])
@pytest.mark.parametrize(("n", "loading"), [(N, 0), (12, 0.7), (N, 0.7)])
@pytest.mark.parametrize("names", [numbered("V{}", 8), list("abcdefgh")])
def test_a_lone_block_is_the_questionnaire(rng, make, n, loading, names):
    assert items_of(make(rng, names, n=n, loading=loading)) == names


def test_battery_in_different_units_with_its_total_first(rng):
    scores = measures(rng, ["Wortschatz", "Rechnen", "Würfel", "Matrizen", "Lesen"])
    tests = {name: x * 3**j + 50 for j, (name, x) in enumerate(scores.items())}
    table = {"Gesamt": sum(scores.values())} | tests | background(rng)
    assert items_of(table) == list(tests)


def test_recoded_copies_and_checkboxes(rng):
    items = ratings(rng, numbered("bfi{}", 9))
    copies = {f"bfi{j}r": 6 - items[f"bfi{j}"] for j in (2, 5, 7)}
    boxes = ratings(rng, numbered("meds___{}", 5), low=0, high=1)
    assert items_of(items | copies | boxes) == list(items)


def test_sentences_with_side_questions_around_and_between(rng):
    sentences = [f"{who}.bin.{how}" for how in ("müde", "froh", "wach") for who in ("Ich", "Oft")]
    first, second = ratings(rng, ["Heute.geht.es", *sentences]), ratings(rng, list("甲乙丙丁"))
    table = background(rng) | first | {"Raucher": rng.integers(1, 3, N)} | second
    assert items_of(table) == [*first, *second]


def test_side_questions_that_correlate_only_with_each_other(rng):
    items = ratings(rng, numbered("Q{}", 20), high=6)
    schooling = ratings(rng, ["Q21", "Q22"], loading=0.8)
    assert items_of(items | schooling) == list(items)


def test_scale_scores_with_fewer_rows_than_items(rng):
    trait = rng.normal(size=(40, 1))
    answers = np.digitize(trait + 0.7 * rng.normal(size=(40, 48)), [-1.2, -0.4, 0.4, 1.2]) + 1
    items = dict(zip(numbered("Q1_{}", 48), answers.T, strict=True))
    scores = {f"SC{j}": answers[:, j::4].sum(axis=1) for j in range(4)}
    assert items_of(items | scores) == list(items)


def test_weak_and_skewed_questionnaires_beside_a_strong_one(rng):
    strong = ratings(rng, numbered("big{}", 20))
    weak = ratings(rng, numbered("w{}", 6), high=7, loading=0.4)
    symptoms = measures(rng, numbered("scl{}", 12), loading=0.55)
    skewed = {name: np.digitize(x, [1, 1.7, 2.2, 2.7]) for name, x in symptoms.items()}
    side = {f"D{j}": rng.integers(1, top + 1, N) for j, top in enumerate([2, 5, 4, 6, 3, 5])}
    assert items_of(side | strong | weak | skewed) == [*strong, *weak, *skewed]


@pytest.mark.filterwarnings("error")
@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([1, 2, 3, 15, 80]), st.integers(1, 16))
def test_any_table_is_cut_into_blocks(seed, n, width):
    rng = np.random.default_rng(seed)
    kinds = [
        lambda: rng.integers(1, rng.integers(2, 9), n),
        lambda: rng.normal(size=n) * 10.0 ** rng.integers(-9, 30),
        lambda: rng.choice([np.nan, np.inf, 0, 1, 999, -99], n),
        lambda: np.full(n, rng.choice([np.nan, 0.1, 3, 999])),
        lambda: np.arange(n),
    ]
    patterns = ["Q{}", "Q{}E", "a_{}", "{}", "x{0}y{0}", "b___{}"]
    names = [
        rng.choice(patterns).format(j) if rng.random() < 0.7 else "z" * j for j in range(width)
    ]
    blocks_of({name: kinds[rng.integers(5) * rng.integers(2)]() for name in names})


def test_ten_thousand_columns(rng):
    table = ratings(rng, numbered("g{}", 10_000), n=60)
    assert len(items_of(table)) == 10_000


@pytest.mark.parametrize(
    ("name", "n_items"),
    {"spi": 135, "ability16": 16, "holzinger1939": 9, "nlsy27": 27, "bfi25": 25}.items(),
)
def test_published_tables(name, n_items):
    assert fs.read(shared(f"data/{name}.csv")).responses.shape[1] == n_items


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_files(name):
    expected = AWKWARD[name]
    try:
        data = fs.read(shared(f"files/awkward/{name}"))
        if "stops_naming" in expected:
            fs.correlations(data)
    except DataError as error:
        stop = str(error)
    else:
        stop = None
    if stop is not None:
        assert "stops_naming" in expected, stop
        assert all(word in stop for word in expected["stops_naming"])
        return
    responses = data.responses
    assert responses.shape[1] == expected["n_items"]
    assert responses.columns.tolist() == expected.get("items", responses.columns.tolist())
    assert_allclose(responses.sum(), expected["column_sums"], atol=1e-6)
    assert responses.count().sum() == expected["answers"]


def test_measures_in_unlike_units_are_not_said_to_share_a_scale(tmp_path):
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(300, 1)) + rng.normal(size=(300, 4))) * [3, 5, 100, 120] + 500
    table = pd.DataFrame(values.round(), columns=["grade", "speed", "verbal", "maths"])
    table.to_csv(tmp_path / "a.csv", index=False)
    data = fs.read(tmp_path / "a.csv")
    assert "ranges differ widely" in data.blocks["reason"].iloc[0]
    assert any("Check that each is an item" in note for note in data.notes)
