import os
import stat
import sys
from pathlib import Path

import pytest

from factorscope.export import files
from factorscope.export.files import write_atomically

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("mode", [0o600, 0o400, 0o640, 0o664, 0o755], ids=oct)
def test_saving_over_a_file_keeps_its_mode(mode, tmp_path, monkeypatch):
    file = tmp_path / "scores.csv"
    file.write_text("old")
    file.chmod(mode)
    drafts, copy_access = [], files._copy_access

    def watch(old, draft):
        drafts.append(mode_of(draft))
        copy_access(old, draft)

    monkeypatch.setattr(files, "_copy_access", watch)
    write_atomically(file, b"new")
    assert (file.read_text(), mode_of(file)) == ("new", mode)
    assert drafts == [mode & 0o600]
    assert list(tmp_path.iterdir()) == [file]


def test_a_new_file_gets_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    assert mode_of(write_atomically(tmp_path / "new", b"")) == mode_of(tmp_path / "usual")


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_stays_and_its_target_is_replaced(exists, tmp_path):
    (tmp_path / "vault").mkdir()
    target, link = tmp_path / "vault/scores.csv", tmp_path / "link.csv"
    if exists:
        target.touch(0o600)
    link.symlink_to("vault/scores.csv")
    assert write_atomically(link, b"new") == link
    assert link.readlink() == Path("vault/scores.csv") and target.read_text() == "new"
    assert not exists or mode_of(target) == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(tmp_path / "pipe", b"new")
    assert os.read(reader, 9) == b"new" and (tmp_path / "pipe").is_fifo()
    os.close(reader)
