from itertools import count

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import factorscope as fs
from factorscope.reading.delimited import encoding_of
from tests.shared import table as shared_table
from tests.synthetic import draw, implied, ordinal, simple_structure, with_holes

ANSWERS = with_holes(ordinal(draw(implied(simple_structure([3, 3])), 40)), 0.05)
CSV = ANSWERS.to_csv(index=False)


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, **options):
        path = tmp_path / "survey.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return fs.read(path, **options)

    return write_and_read


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CSV.replace(",", "\t").encode("utf-16"),
        CSV.replace(",", ";").replace(".", ","),
        CSV.replace(",", ", "),
        CSV.replace("\n", ",\n"),
        "Wave 1,,,,,\n\n" + CSV.replace("\n", "\n\n", 3) + ",,,,,\n",
        ANSWERS.to_csv(na_rep="NA"),
        CSV + ",".join(ANSWERS.sum().astype(str)),
        CSV + ",".join(ANSWERS.mean().round(2).astype(str)),
        CSV + "\nExported on Monday\n",
        ANSWERS.to_csv(index_label=False, sep=" ", na_rep="NA"),
    ],
    ids=count(),
)
def test_files_as_people_save_them(read, content):
    data = read(content)
    assert data.responses.columns.tolist() == ANSWERS.columns.tolist()
    assert_array_equal(data.responses, ANSWERS)


def test_other_columns_go_to_extra(read, bfi):
    table = pd.concat([bfi.responses, bfi.extra], axis=1).assign(comment="fine")
    data = read(table.to_csv())
    assert data.responses.equals(bfi.responses)
    assert data.extra.columns.tolist() == ["id", "gender", "education", "age", "comment"]
    assert "gender, education, age" in " ".join(data.notes)


@pytest.mark.parametrize("items", [["x2", "x3", "x4"], "x2:x4", "x[2-4]"])
def test_items_override(read, items):
    assert read(CSV, items=items).responses.columns.tolist() == ["x2", "x3", "x4"]


def test_reverse_keys_use_the_limits_of_the_scale(read):
    answers = ANSWERS.assign(x1=ANSWERS.x1.clip(upper=4))
    data = read(answers.fillna(99).to_csv(), missing_codes=99, reverse=["x1", "x2"])
    assert_array_equal(data.responses, answers.assign(x1=6 - answers.x1, x2=6 - answers.x2))


def test_a_repeated_name_keeps_both_columns(read):
    data = read(CSV.replace("x2", "x1"))
    assert data.responses.columns.tolist()[:2] == ["x1", "x1 (2)"]
    assert_array_equal(data.responses, ANSWERS)


def test_a_proposed_order_is_confirmed_by_its_blocks_name(read):
    words = ["nie", "selten", "manchmal", "oft", "immer"]
    codes = ordinal(draw(implied(simple_structure([3, 3])), 400))
    content = codes.map(lambda code: words[int(code) - 1]).to_csv(index=False)
    (block,) = read(content).unconfirmed
    data = read(content, scale={block.name: words})
    assert not data.unconfirmed
    assert_array_equal(data.responses, codes)


@pytest.mark.parametrize("separator", ",;\t")
def test_thousands_are_not_read_as_decimals(read, separator):
    amounts = (draw(implied(simple_structure([3, 3])), 200) * 100 + 950).round()
    content = amounts.map("{:,.0f}".format).to_csv(index=False, sep=separator)
    assert_array_equal(read(content).responses, amounts)


def test_a_matrix_is_not_taken_for_responses(read):
    h = fs.ackwards(read(ANSWERS.corr().to_csv()), 2)
    assert h.n_obs is None
    assert np.allclose(h.loadings, fs.ackwards(ANSWERS, 2).loadings)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("a,b\n", {}, "no data rows"),
        (CSV + "1,2,x,4,5,1\n", {}, "Line 42: x3 holds 'x'"),
        (CSV + "1,2,3,4,5,1,2,3\n", {}, "Line 42 has more cells"),
        (CSV, {"items": ["x1", "X22"]}, "Did you mean 'x2'"),
        (ANSWERS.fillna(99).to_csv(), {"reverse": "x1"}, "99"),
    ],
    ids=count(),
)
def test_bad_files_name_the_cause(read, content, options, message):
    with pytest.raises(fs.DataError, match=message):
        read(content, **options)


def test_absent_and_oversized_files(tmp_path):
    with pytest.raises(fs.DataError, match="Cannot open"):
        fs.read(tmp_path / "big.csv")
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(3 * 2**30)
    with pytest.raises(fs.DataError, match="limit is 2 GB"):
        fs.read(tmp_path / "big.csv")


def test_bundled_bfi(bfi):
    assert bfi.responses.shape == (2800, 25)
    assert bfi.labels["N3"] == "Have frequent mood swings"
    assert bfi.extra.columns.tolist() == ["gender", "education", "age"]
    assert str(bfi.responses.index[0]) not in bfi._repr_html_()


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Je suis très fâché", "cp1252"),
        ("I don’t talk a lot", "cp1252"),
        ("我经常感到紧张和焦虑", "gb18030"),
        ("x ≥ −1", "utf-8"),
    ],
)
def test_a_few_words_among_many_numbers_keep_their_letters(read, name, encoding):
    table = pd.concat([ANSWERS] * 50).rename(columns={ANSWERS.columns[1]: name})
    assert name in read(table.to_csv(index=False).encode(encoding)).labels.values()


@pytest.mark.parametrize(
    ("name", "encoding"), [("Často se cítím špatně", "cp1250"), ("Я часто волнуюсь", "cp1251")]
)
def test_a_guessed_encoding_is_named_and_can_be_overruled(tmp_path, name, encoding):
    table = pd.concat([ANSWERS] * 50).rename(columns={ANSWERS.columns[1]: name})
    file = tmp_path / "survey.csv"
    table.to_csv(file, index=False, encoding=encoding)
    assert name in fs.read(file, encoding=encoding).labels.values()
    assert encoding_of(file.read_bytes()) in " ".join(fs.read(file).notes)


def test_the_bundled_wording_agrees_with_the_reference(bfi):
    assert bfi.labels == shared_table("bfi25_items", index_col="item")["text"].to_dict()
