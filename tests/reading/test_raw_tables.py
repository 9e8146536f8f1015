import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import factorscope as fs
from factorscope.reading.formats import open_table
from tests.shared import shared

SMALL = pd.DataFrame({"a": [1.0, 2, 3], "b": [2.0, 9, 1]})


@pytest.fixture
def table_of(tmp_path):
    def write_and_open(content, **options):
        path = tmp_path / "survey.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return open_table(path, **options)

    return write_and_open


@pytest.mark.parametrize("word", ["niño", "Müdigkeit", "très fâché", "don’t"])
def test_western_letters_among_many_digits(table_of, word):
    table = table_of((f"{word},b\n" + "1,2\n" * 500).encode("cp1252"))
    assert table.frame.columns[0] == word
    assert "1252" in table.notes[0]


def test_a_named_encoding(table_of):
    content = "возраст,b\n1,2\n".encode("cp1251")
    assert table_of(content, encoding="cp1251").frame.columns[0] == "возраст"
    assert table_of("niño,b\n1,2\n").notes == []
    with pytest.raises(fs.DataError, match=r"^survey.csv: The text is not utf-8"):
        table_of(content, encoding="utf-8")
    with pytest.raises(fs.DataError, match="no encoding 'klingon'"):
        table_of(content, encoding="klingon")


@pytest.mark.parametrize("text", ["x", '"x\ny"'])
def test_unanswered_records_stay_and_blank_lines_go(table_of, text):
    frame = table_of(f"a,b,c\n1,2,{text}\n,,\n\n3,4,z\nNA,NA,NA\n,,\n\n").frame
    assert_array_equal(frame.a, [1, np.nan, 3, np.nan])
    assert frame.index.tolist() == [2, 3, 5, 6]


def test_a_last_record_with_only_its_id_is_no_footnote(table_of):
    frame = table_of("id,a,b\nP1,1,2\nP2,2,3\nP3,,\n,,\nExported on Monday,,\n").frame
    assert frame.id.tolist() == ["P1", "P2", "P3"]


def test_rows_line_up_with_pandas():
    path = shared("data/ability16.csv")
    assert_array_equal(open_table(path).frame, pd.read_csv(path))


@pytest.mark.parametrize(
    "status", [(0, 1, 8, 4), ("IP Address", "Survey Preview", "Spam", "Imported")]
)
def test_qualtrics_previews_are_left_out(table_of, status):
    rows = "".join(f"2026,{kind},R_{i},{i}\n" for i, kind in enumerate(status))
    table = table_of("StartDate,Status,ResponseId,Q1\n" + rows)
    assert table.frame.Q1.tolist() == [0, 3]
    assert "2 rows" in table.notes[0]
    assert len(table_of("year,Status,id,Q1\n" + rows).frame) == 4


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,a,a (2)\n1,2,3\n", {"a": [1], "a (3)": [2], "a (2)": [3]}),
        ("a,b\n1,2\na,b\n3,4\n", {"a": [1, 3], "b": [2, 4]}),
        (
            "ID,Cook?,Like?,\n,Response,Figs,Kale\n7,Yes,1,2\n8,No,3,4\n",
            {"ID": [7, 8], "Cook?": ["Yes", "No"], "Figs": [1, 3], "Kale": [2, 4]},
        ),
        (
            '"a" "b"\n"1" 4 "say \\"hi\\" now"\n"2" 5 "no"\n',
            {"row": [1, 2], "a": [4, 5], "b": ['say "hi" now', "no"]},
        ),
        ('a,b\n1,"C:\\"\n2,"x"\n', {"a": [1, 2], "b": ["C:\\", "x"]}),
        (",1,0\nx,.5,.2\ny,.1,.3\n", {"row": ["x", "y"], "1": [0.5, 0.1], "0": [0.2, 0.3]}),
        ("   1.5  -2 \n  10.5   3 \n", {"V1": [1.5, 10.5], "V2": [-2, 3]}),
        ("a;b\n1,070;950\n2,100;1,200\n", {"a": ["1,070", "2,100"], "b": ["950", "1,200"]}),
        ("a\tb\n1,070\t1,2\n950\t3\n", {"a": ["1,070", "950"], "b": ["1,2", "3"]}),
        ("a;b\n1,070;0,5\n2;1\n", {"a": [1.07, 2], "b": [0.5, 1]}),
    ],
)
def test_layouts(table_of, text, expected):
    assert table_of(text).frame.to_dict("list") == expected


def test_a_hidden_sheet_is_read_only_on_request(tmp_path):
    book = openpyxl.Workbook()
    hidden = book.create_sheet("old")
    hidden.sheet_state = "hidden"
    for sheet, n_rows in ((book["Sheet"], 2), (hidden, 9)):
        for row in [["a", "b"]] + [[4, 2]] * n_rows:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    table = open_table(tmp_path / "a.xlsx")
    assert (len(table.frame), table.sheets) == (2, ("Sheet", "old"))
    assert len(open_table(tmp_path / "a.xlsx", "old").frame) == 9


@pytest.mark.parametrize(("ending", "writer"), [("por", "write_por"), ("xpt", "write_xport")])
def test_portable_formats(tmp_path, ending, writer):
    getattr(pyreadstat, writer)(SMALL, tmp_path / f"a.{ending}")
    assert_array_equal(open_table(tmp_path / f"a.{ending}").frame, SMALL)


def test_spss_with_a_bad_date_and_declared_missing_values(tmp_path):
    pyreadstat.write_sav(
        SMALL.assign(day=[1.3e10, 9e15, 1.3e10]),
        tmp_path / "a.sav",
        variable_format={"day": "DATE11"},
        variable_value_labels={"b": {1: "Low", 9: "Skipped"}},
        missing_ranges={"b": [9]},
    )
    table = open_table(tmp_path / "a.sav")
    assert_array_equal(table.frame.b, [2, np.nan, 1])
    assert table.value_labels == {"b": {1: "Low"}}
    assert "day" in table.notes[0]


def test_parquet_lists_and_ordered_categories(tmp_path):
    pd.DataFrame(
        {
            "tags": [[1, 2], None, []],
            "often": pd.Categorical(["Lots", None, "Never"], ["Never", "Some", "Lots"], True),
            "day": datetime.date(2026, 1, 1),
        }
    ).to_parquet(tmp_path / "a.parquet")
    table = open_table(tmp_path / "a.parquet")
    assert table.frame.tags.dropna().tolist() == ["[1, 2]", "[]"]
    assert_array_equal(table.frame.often, [3, np.nan, 1])
    assert table.value_labels == {"often": {1: "Never", 2: "Some", 3: "Lots"}}


@pytest.mark.parametrize("ending", ["xlsx", "sav", "sas7bdat", "parquet"])
def test_messages_hold_no_folder(tmp_path, ending):
    (tmp_path / f"a.{ending}").write_bytes(b"nonsense")
    with pytest.raises(fs.DataError, match=f"a.{ending}") as error:
        open_table(tmp_path / f"a.{ending}")
    assert tmp_path.name not in str(error.value)


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c,name\n1,.4,-.2,a\n.4,1,.3,b\n-.2,.3,1,c\n",
        "1 a\n.4 1 b\n-.2 .3 1 c\n",
        ",a,b,c,note\na,1,.4,-.2,new\nb,.4,1,.3,\nc,-.2,.3,1,old\n",
        "no,name,a,b,c,items\n1,a,1,.4,-.2,8\n2,b,.4,1,.3,9\n3,c,-.2,.3,1,4\n",
    ],
)
def test_correlations_with_labels_last_or_another_column(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    matrix = fs.read_correlations(tmp_path / "a.txt").matrix
    assert matrix.columns.tolist() == ["a", "b", "c"]
    assert_allclose(matrix, [[1, 0.4, -0.2], [0.4, 1, 0.3], [-0.2, 0.3, 1]])


def test_embeddings_under_a_numeric_header_in_a_workbook(tmp_path):
    vectors = pd.DataFrame(np.random.default_rng(0).random((4, 9)), list("abcd"))
    vectors.to_excel(tmp_path / "e.xlsx")
    assert_allclose(fs.read_embeddings(tmp_path / "e.xlsx").vectors, vectors)


def test_a_dimension_with_a_bad_cell_is_not_taken_for_wording(tmp_path):
    (tmp_path / "e.csv").write_text(",0,1,2\na,.1,.2,.3\nb,.4,oops,.6\nc,.7,.8,.1\n")
    with pytest.raises(fs.DataError, match="column 1 holds oops"):
        fs.read_embeddings(tmp_path / "e.csv")
