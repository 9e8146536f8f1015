import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import factorscope as fs
from tests.reading.test_reading import ANSWERS
from tests.shared import shared

AGREE = dict(
    enumerate(["Strongly  disagree", "disagree ", "Neutral", "AGREE", "Strongly Agree"], 1)
)
TRUE = np.array([[1, 0.45, -0.21], [0.45, 1, 0.3], [-0.21, 0.3, 1]])


def worded(words):
    return ANSWERS.map(words.get, na_action="ignore")


@pytest.mark.parametrize(
    "name",
    [
        "european.csv",
        "google_forms.csv",
        "labelled.sav",
        "qualtrics_text.csv",
        "qualtrics_utf16.tsv",
        "severity_words.csv",
        "titled.xlsx",
    ],
)
def test_one_survey_as_people_save_it(name):
    data = fs.read(shared(f"files/{name}"))
    assert_array_equal(data.responses, fs.read(shared("files/clean.csv")).responses)
    if name not in ("european.csv", "severity_words.csv"):
        assert list(data.labels.values())[5] == "I enjoy a busy café"


def test_the_two_other_shared_files():
    with pytest.raises(fs.DataError, match="99"):
        fs.ackwards(fs.read(shared("files/undeclared_99.csv")), 2)
    table = fs.read_correlations(shared("files/paper_table.txt"))
    assert (table.n_obs, table.matrix.loc["Talk"].tolist()) == (120, [0.12, 0.3, -0.34, 1])


PLATFORMS = {
    "redcap": ANSWERS.assign(
        record_id=range(40), redcap_event_name="a", form_complete=[2, 1, 2, 0] * 10
    ),
    "limesurvey": (
        worded({i: f"AO0{i}" for i in range(1, 6)})
        .rename(columns=lambda c: f"G1[{c}]. How? [About {c}]")
        .assign(lastpage=[1, 5] * 20, seed=range(40), submitdate="2026-01-01")
    ),
    "words": worded(AGREE).fillna("Prefer not to say").assign(smoker=["Yes", "No"] * 20),
    "numbered": worded({1: "1 - Low", 2: "2", 3: "3", 4: "4", 5: "5 - High"}),
}


@pytest.mark.parametrize("kind", PLATFORMS)
@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_other_platforms_and_containers(kind, ending, tmp_path):
    path = tmp_path / f"survey.{ending}"
    getattr(PLATFORMS[kind], f"to_{ending.replace('xlsx', 'excel')}")(path, index=False)
    assert_array_equal(fs.read(path).responses, ANSWERS)


def test_stata_labels(tmp_path):
    codes = {"x1": {1: "Low", 9: "Don't know"}}
    table = ANSWERS.fillna({"x1": 9})
    pyreadstat.write_dta(
        table, tmp_path / "a.dta", column_labels={"x1": "Tidy"}, variable_value_labels=codes
    )
    data = fs.read(tmp_path / "a.dta")
    assert_array_equal(data.responses, ANSWERS)
    assert data.labels["x1"] == "Tidy"


def test_an_unknown_scale_asks_for_its_order(tmp_path):
    words = ["nie", "selten", "manchmal", "oft", "immer"]
    worded(dict(enumerate(words, 1))).to_csv(tmp_path / "a.csv", index=False)
    data = fs.read(tmp_path / "a.csv")
    with pytest.raises(fs.DataError, match="scale="):
        fs.ackwards(data, 2)
    assert_array_equal(fs.read(tmp_path / "a.csv", scale=words).responses, ANSWERS)


@pytest.mark.parametrize("ending", ["xlsx", "sav", "parquet"])
def test_a_damaged_file_is_named(ending, tmp_path):
    (tmp_path / f"a.{ending}").write_bytes(b"nonsense")
    with pytest.raises(fs.DataError, match=f"Cannot open.*a.{ending}"):
        fs.read(tmp_path / f"a.{ending}")


@pytest.mark.parametrize(
    "text",
    [
        ",a,b c,d\na,1,.45,-.21\nb c,.45,1,.30\nd,-.21,.30,1\n",
        ",d,a,b c\na,-.21,1,.45\nb c,.30,.45,1\nd,1,-.21,.30\n",
        "Variable\t1\t2\n1. a\n2. b c\t.45**\n3. d\t−.21*\t.30\nM\t3.1\t2.2\n",
        (
            "Table 1\nVariable M SD 1 2 3\n1. a 3.1 0.9 —\n2. b c 2.5 1.1 .45** —\n3. d 2.0 0.8"
            " –.21 .30 —\n"
        ),
        ";1;2;3\na;(,8);0,45;-0,21\nb c;;(,7);0,30\nd;;;(,9)\n",
        "a 1 .45 -.21\nb c 1 .30\nd 1\n",
        "1\n.45 1\n-.21 .30 1\n",
        "a,b,d\n1,.45,-.21\n.45,1,.3\n-.21,.3,1\n",
    ],
)
def test_correlation_tables_as_printed(text, tmp_path):
    (tmp_path / "a.txt").write_text(text, "utf-8")
    assert_allclose(fs.read_correlations(tmp_path / "a.txt", 50).matrix, TRUE)


def test_triangles_that_disagree_are_refused(tmp_path):
    (tmp_path / "a.txt").write_text(",a,b\na,1,.4\nb,.5,1\n")
    with pytest.raises(fs.DataError, match="disagree for a with b"):
        fs.read_correlations(tmp_path / "a.txt")


def test_embeddings_from_each_format_and_never_from_a_pickle(tmp_path):
    vectors, names = np.random.default_rng(0).random((3, 9)), ["a", "b", "c"]
    np.save(tmp_path / "e.npy", vectors)
    np.savez(tmp_path / "e.npz", embeddings=vectors, codes=names, items=["One", "Two", "Three"])
    pd.DataFrame(vectors, names).to_csv(tmp_path / "e.csv")
    for ending in ("npy", "csv", "npz"):
        found = fs.read_embeddings(tmp_path / f"e.{ending}")
        assert_allclose(found.vectors, vectors)
    assert found.labels["b"] == "Two"
    np.savez(tmp_path / "e.npz", embeddings=vectors, codes=np.array(names, dtype=object))
    with pytest.raises(fs.DataError, match="pickle"):
        fs.read_embeddings(tmp_path / "e.npz")


def test_a_bad_cell_in_the_first_row_of_a_matrix_is_named(tmp_path):
    (tmp_path / "a.csv").write_text(
        ",a,b,c,d\na,1,#REF!,.3,.2\nb,.5,1,.4,.1\nc,.3,.4,1,.2\nd,.2,.1,.2,1"
    )
    with pytest.raises(fs.DataError, match="Row 1 holds '#REF!'"):
        fs.read_correlations(tmp_path / "a.csv")


def test_embeddings_lose_a_row_of_totals(tmp_path):
    vectors = pd.DataFrame(np.random.default_rng(0).normal(size=(5, 9)), list("abcde")).round(3)
    table = pd.concat([vectors, vectors.sum().to_frame("Total").T]).add_prefix("d")
    table.to_csv(tmp_path / "e.csv", index_label="item")
    assert_allclose(fs.read_embeddings(tmp_path / "e.csv").vectors, vectors)
