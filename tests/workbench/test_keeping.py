import json

import pytest

import factorscope as fs
from factorscope.workbench import history
from factorscope.workbench.data_file import DataFile
from factorscope.workbench.history import History
from factorscope.workbench.keeping import Keeper
from factorscope.workbench.session import Session


@pytest.fixture
def files(bfi, tmp_path):
    bfi.responses.iloc[:300, :10].to_csv(tmp_path / "mine.csv")
    bfi.responses.iloc[:200, 15:].to_csv(tmp_path / "other.csv")
    return tmp_path


def start(folder, **given):
    session = Session(fs.read(folder / "mine.csv"), **given)
    steps = History(session)
    return session, steps, Keeper(session, steps, folder / "kept.json", given)


def upload(session, path):
    session.shared.open_file(DataFile(path, is_upload=True))


def test_work_comes_back_and_a_start_writes_nothing(files):
    session, _, keeper = start(files)
    assert not keeper.path.exists()
    session.update({"k_range": (1, 3), "reverse": ["A1"], "names": {"m2f1": "Order"}, "seed": 4})
    kept = keeper.path.read_bytes()
    assert b"61617" not in kept
    again, steps, keeper = start(files, seed=9)
    assert again.get("names") == {"m2f1": "Order"}
    assert (again.get("reverse"), again.get("seed")) == (("A1",), 9)
    assert keeper.notice.label == "Work restored"
    assert not steps.can_undo


def test_a_file_that_cannot_be_loaded_is_left_alone(files):
    (files / "kept.json").write_text("{half")
    session, _, keeper = start(files)
    session.set("seed", 3)
    assert (keeper.notice.kind, keeper.path.read_text()) == ("problem", "{half")
    keeper.start_afresh()
    session.set("seed", 5)
    assert start(files)[0].get("seed") == 5
    assert [path.read_text() for path in files.glob("kept.earlier-*")] == ["{half"]


def test_each_data_set_keeps_its_own_work(files):
    session, steps, _ = start(files)
    session.update({"k_range": (1, 2), "names": {"m2f1": "Order"}, "reverse": ["A1"]})
    data = session.get("data")
    upload(session, files / "other.csv")
    steps.undo()
    assert session.get("data") is data
    assert session.get("names") == {"m2f1": "Order"}
    steps.redo()
    session.set("reverse", ["O2"])
    session, steps, keeper = start(files)
    assert session.get("reverse") == ("A1",)
    upload(session, files / "other.csv")
    assert session.get("reverse") == ("O2",)
    keeper.start_afresh()
    assert (session.get("reverse"), session.get("file").path.name) == (None, "other.csv")


def test_two_windows_lose_nothing(files):
    first, (second, _, keeper) = start(files)[0], start(files)
    first.set("seed", 1)
    second.set("seed", 2)
    seeds = {json.loads(path.read_text())["settings"]["seed"] for path in files.glob("kept*.json")}
    assert (seeds, keeper.notice.label) == ({1, 2}, "Open twice")


def test_a_gesture_is_one_step(files):
    session, steps, _ = start(files, k_range=(1, 4), names={"m4f3": "Third", "m2f1": "First"})
    steps.begin_gesture()
    for seed in (1, 2, 3):
        session.set("seed", seed)
    steps.end_gesture()
    session.set("method", "ml")
    session.get("hierarchy")
    steps.undo()
    assert (session.shared.method, session.get("seed")) == (None, 3)
    assert session.get("names") == {"m4f3": "Third", "m2f1": "First"}
    steps.undo()
    assert (session.get("seed"), steps.can_undo) == (0, False)


def test_the_history_is_bounded(files, monkeypatch):
    session, steps, _ = start(files)
    for seed in range(1, 120):
        session.set("seed", seed)
    assert sum(iter(steps.undo, False)) == history.MAX_STEPS
    monkeypatch.setattr(history, "MAX_BYTES", 60_000)  # Two copies of these data.
    for item in ("A1", "A2", "A3", "A4", "A5"):
        session.set("reverse", [item])
    assert sum(iter(steps.undo, False)) == 2


def test_answer_words_keep_other_choices_and_stay_with_their_file(bfi, tmp_path):
    words = ["never", "rarely", "sometimes", "often", "usually", "always"]
    table = bfi.responses.iloc[:200, 15:20].dropna().map(lambda x: words[int(x) - 1])
    for name in ("mine.csv", "next.csv"):
        table.to_csv(tmp_path / name, index=False)
    session, steps, _ = start(tmp_path)
    choices = {"items": ("N1", "N2", "N3", "N4"), "reverse": ("N2",), "missing_codes": (99,)}
    session.update(choices)
    before = session.get("data").responses
    block = session.get("original").column_blocks[0].name
    session.set("scale", {block: words[::-1]})
    assert {name: session.get(name) for name in choices} == choices
    assert session.get("data").responses.equals(7 - before)
    upload(session, tmp_path / "next.csv")
    assert session.get("data").responses.equals(fs.read(tmp_path / "next.csv").responses)
    steps.undo()
    steps.undo()
    assert session.get("data").responses.equals(before)


def test_a_hand_made_q_and_a_draft_are_undone_and_kept(files):
    def explore():
        return fs.explore(fs.read(files / "mine.csv"), k_range=(1, 2), keep=files / "kept.json")

    wb = explore()
    wb.q_scores = wb.hierarchy.level_loadings(2).abs()
    q = wb.q.copy()
    q.iloc[0, :] = 1
    wb.q = q
    wb.syntax_draft = "A =~ A1 + A2 + A3"
    wb.soft_anchor = 0.5
    wb.syntax_draft = ""
    assert not wb.q.equals(q)
    wb.undo()
    wb.undo()
    for bench in (wb, explore()):
        assert bench.q.equals(q)
        assert bench.syntax_draft == "A =~ A1 + A2 + A3"
        bench.close()


def test_none_takes_back_keys_and_items(files):
    session = start(files, reverse=["A1"], items=["A1", "A2", "A3"])[0]
    session.set("reverse", None)
    session.set("items", None)
    assert session.get("data").responses.equals(fs.read(files / "mine.csv").responses)
