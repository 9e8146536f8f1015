import numpy as np
import pandas as pd
import pytest

import factorscope as fs
from factorscope.charts.subjects import subject_names
from factorscope.workbench.panels.subjects import places_of
from factorscope.workbench.session import Session
from factorscope.workbench.widgets.item_picker import ItemPicker
from factorscope.workbench.widgets.remedies import on_screen

WORDS = ["kamwe", "nadra", "wakati", "mara nyingi", "daima"]


def survey(words=None, seed=0):
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(400, 1)) + 0.6 * rng.normal(size=(400, 6))
    answers = np.digitize(latent, [-1.2, -0.4, 0.4, 1.2])
    cells = np.array(words)[answers] if words else answers + 1
    table = pd.DataFrame(cells, columns=[f"calm_{j}" for j in range(1, 7)])
    return table.assign(id=np.arange(400) + 1000, age=rng.integers(18, 80, 400))


class Screen:
    def __init__(self, data=None):
        self.session = Session(fs.datasets.bfi() if data is None else data)
        self.shared = self.session.shared
        self.picker = ItemPicker(self.shared)
        self.picker.draw()

    def do(self, what, buffers=(), **message):
        self.picker._receive(None, {"do": what, **message}, buffers)
        return self.picker.refusal

    def upload(self, name, content):
        return self.do("upload", [content], name=name, start=0, size=len(content))


def test_an_order_is_stored_and_stays_with_its_file(tmp_path):
    survey(WORDS).to_csv(tmp_path / "a.csv", index=False)
    assert fs.explore(fs.read(tmp_path / "a.csv")).panel == "Data"
    screen = Screen(fs.read(tmp_path / "a.csv"))
    assert screen.do("order", name=screen.shared.data.unconfirmed[0].name, words=WORDS) == ""
    assert (screen.shared.data.responses.to_numpy() == survey().iloc[:, :6].to_numpy()).all()

    again = Session(fs.read(tmp_path / "a.csv"))
    again.load_settings(screen.session.settings_json())
    assert again.shared.data.responses.equals(screen.shared.data.responses)

    screen.upload("b.csv", survey(["zo", "ka", "mi", "tu", "re"]).to_csv(index=False).encode())
    assert screen.shared.scale is None
    assert screen.shared.data.unconfirmed


def test_a_refused_upload_is_tried_again_with_a_text_code():
    table = survey().astype(object)
    table.iloc[3:9, 1] = "zzq"
    screen = Screen()
    refusal = screen.upload("a.csv", table.to_csv(index=False).encode())
    assert "zzq" in refusal
    assert "=" not in refusal
    assert screen.shared.data.name == "bfi"
    assert screen.do("option", name="missing_codes", value="zzq, 99") == ""
    assert screen.shared.missing_codes == ("zzq", 99)
    assert screen.shared.data.responses["calm_2"].isna().sum() == 6
    assert "factorscope-" not in screen.shared.data.origin


@pytest.mark.parametrize(("are_missing", "holes"), [(True, 2), (False, 1)])
def test_a_text_code_hides_no_stray_number(are_missing, holes):
    table = survey().astype(object)
    table.iloc[3, 1], table.iloc[4, 1] = "zzq", 99
    screen = Screen()
    screen.upload("a.csv", table.to_csv(index=False).encode())
    screen.do("option", name="missing_codes", value="zzq")
    with pytest.raises(fs.DataError, match="99"):
        fs.efa(screen.shared.data, 1)
    screen.picker.suspects = [99]
    screen.do("suspects", missing=are_missing)
    assert screen.shared.data.missing_codes is not None
    assert screen.shared.data.responses["calm_2"].isna().sum() == holes


def test_a_broken_upload_is_named_without_its_folder():
    refusal = Screen().upload("a.xlsx", b"not a workbook")
    assert "a.xlsx" in refusal
    assert "factorscope-" not in refusal


def test_another_sheet_keeps_items_keys_codes_and_id(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        survey().to_excel(book, sheet_name="first", index=False)
        survey(seed=1)[:300].to_excel(book, sheet_name="second", index=False)
    screen = Screen(fs.read(tmp_path / "a.xlsx"))
    screen.do("item", name="calm_6", on=False)
    screen.do("reversed", name="calm_1", on=True)
    screen.do("option", name="missing_codes", value="99")
    screen.do("option", name="id", value="")
    assert screen.do("option", name="sheet", value="second") == ""
    expected = survey(seed=1).iloc[:300, :5].assign(calm_1=lambda table: 6 - table["calm_1"])
    assert screen.shared.data.responses.equals(expected.astype(float))
    assert screen.shared.missing_codes == (99,)


def test_a_matrix_takes_its_sample_size():
    screen = Screen(survey().iloc[:, :6].corr())
    assert "Sample size" in screen.do("option", name="sample_size", value="1.5")
    screen.do("option", name="sample_size", value="1,200")
    assert screen.shared.data.n_obs == 1200


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("It needs N. Pass n_obs.", "It needs N. Enter the Sample size in the Data panel."),
        ("It needs N; pass n_obs", "It needs N; enter the Sample size in the Data panel"),
        ("Choose it with sheet=.", "Choose it with the Sheet list."),
        (
            "Odd. Pass missing_codes=[99] to fs.read; if real, pass missing_codes=[].",
            "Odd. Settle the Missing codes in the Data panel.",
        ),
        (
            "Odd. Confirm it, or pass scale={'a': ['n. a.', 'b']} to fs.read, lowest first.",
            "Odd. Confirm the Answer order in the Data panel.",
        ),
    ],
)
def test_remedies_name_controls(message, shown):
    assert on_screen(message) == shown


def test_find_tells_ids_from_rows():
    names = ["170", "17", "row 17", "17 (row 20)"]
    assert places_of("17", names) == [1, 3]
    assert places_of("Row 17", names) == [2]
    assert places_of("row 20", names) == [3]


@pytest.mark.parametrize(("index", "first"), [(None, "row 0"), ("id", "1000")])
def test_a_subject_without_an_id_is_a_row(index, first):
    table = survey().set_index(index) if index else survey()
    result = Session(table.iloc[:, :6], k_range=(1, 1), n_boot=20).get("stability")
    assert subject_names(result, result.summary("m1f1").index)[0] == first
