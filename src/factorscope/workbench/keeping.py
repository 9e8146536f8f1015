"""Keep a session's settings on disk as they change, and bring them back. No data are kept."""

import re
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple
from uuid import uuid4

from factorscope.errors import DataError, plural
from factorscope.export.files import write_atomically
from factorscope.workbench import storage
from factorscope.workbench.following import with_loadings
from factorscope.workbench.history import History, changed_settings
from factorscope.workbench.marks import Mark
from factorscope.workbench.session import Session


class Notice(NamedTuple):
    """What the user is told: two or three words, and the whole story."""

    label: str
    text: str
    kind: Literal["quiet", "news", "problem"] = "quiet"


class Keeper:
    """Writes a settings file after each change; a start without changes writes nothing.

    Each data set has a file of its own, so that opening the wrong one overwrites no work.

    Parameters
    ----------
    keep
        The file for the data that are open; others go into a folder named like it. If it is a
        folder, all go there.
    given
        The settings that were given by keyword, which win over the kept ones.
    """

    def __init__(
        self,
        session: Session,
        history: History,
        keep: str | PathLike[str],
        given: Mapping[str, object],
    ) -> None:
        self._session, self._history = session, history
        self._fresh = session.snapshot()
        self._original = session.shared.original
        self._key = self._first_key = self._data_key()
        place = Path(keep).expanduser().resolve()
        if place.is_dir():
            self._folder, self._first_path = place, place / self._key
        else:
            self._folder, self._first_path = place.with_name(f"{place.stem}-others"), place
        self._on_disk: bytes | None = None  # As this keeper last saw it.
        self._current = b""
        self._tied: dict[Mark, Mark] = {}  # Each mark, with its factor's loadings.
        self._is_loading = self._is_blocked = False
        self._window = uuid4().hex[:6]
        self._bring_back(given)
        self._mention_other_data()
        session.listeners.insert(1, self._changed)  # After the history, before the screen.

    @property
    def path(self) -> Path:
        """The file for the data that are open."""
        return self._first_path if self._key == self._first_key else self._folder / self._key

    def start_afresh(self) -> None:
        """Return to the opening settings, on the data that are open. The kept file is set aside."""
        session, shared = self._session, self._session.shared
        with session.together():
            file, original = shared.file, shared.original
            aside = self._aside(uuid4().hex[:6])
            with suppress(FileNotFoundError):
                self.path.rename(aside)
            self._on_disk, self._is_blocked = None, False
            self.notice = self._plain_notice()
            if aside.exists():
                self.notice = Notice("Started afresh", f"The earlier settings are in {aside}.")
            session.restore(self._fresh)
            if self._key != self._first_key:
                if file:
                    shared.open_file(file)
                else:
                    shared.open(original)

    def _data_key(self) -> str:
        """Return a file name that tells these data from others, and holds nothing from a row."""
        shared = self._session.shared
        file, original = shared.file, shared.original
        identity: list[object]
        if file is None:
            name, identity = original.name, list(original.labels)
        else:
            name = file.path.name
            identity = [file.options.get("sheet"), file.options.get("encoding")]
            identity.append(file.path.stat().st_size if file.is_upload else str(file.path))
        digest = sha256(repr([name, identity]).encode()).hexdigest()[:12]
        readable = re.sub(r"[^\w. -]", "_", name)[:50]
        return f"{readable}-{digest}.json"

    def _content(self) -> bytes:
        """Return the settings file. Unlike `settings_json`, this waits only for a new mark."""
        session = self._session
        values = session.snapshot().values
        marks = values["marks"]
        new = [mark for mark in marks if mark not in self._tied]
        known = self._tied | dict(zip(new, with_loadings(new, session.waiting), strict=True))
        self._tied = {mark: known[mark] for mark in marks}
        values["marks"] = [known[mark] for mark in marks]
        return storage.dump(values, list(session.shared.data.labels))

    def _read(self) -> bytes | None:
        return self.path.read_bytes() if self.path.exists() else None

    def _bring_back(self, given: Mapping[str, object]) -> None:
        self.notice, self._is_blocked, self._is_loading = self._plain_notice(), False, True
        before = self._session.snapshot()
        try:
            self._on_disk = self._read()
            if self._on_disk is not None and self._on_disk != self._content():
                with self._history.amending(), self._session.together():
                    self._session.load_settings(self._on_disk)
                    self._session.update(given)
                    if changed_settings(before, self._session.snapshot()):
                        self.notice = self._restored_notice()
        except (DataError, OSError) as error:
            self._is_blocked = True
            self.notice = Notice(
                "Not kept",
                f"{self.path} could not be loaded, and is left alone. {error} Changes are not"
                " kept until you choose Start afresh, which sets that file aside.",
                "problem",
            )
        finally:
            self._current, self._is_loading = self._content(), False

    def _changed(self) -> None:
        if self._is_loading:
            return
        original = self._session.shared.original
        key = self._key if original is self._original else self._data_key()
        self._original = original
        if key != self._key:
            self._key = key
            self._bring_back({})
        elif not self._is_blocked and (content := self._content()) != self._current:
            try:
                self._write(content)
            except OSError as error:
                text = f"{self.path} cannot be written: {error.strerror}. Save them under Export."
                self.notice = Notice("Not kept", f"The settings are not kept. {text}", "problem")

    def _write(self, content: bytes) -> None:
        if self.notice.kind == "problem":
            self.notice = self._plain_notice()
        found = self._read()
        if found is not None and found != self._on_disk:
            aside = write_atomically(self._aside(self._window), found)
            self.notice = Notice(
                "Open twice",
                "Another window has changed the settings for these data. The latest change is"
                f" kept, and the other window's settings are in {aside}.",
                "news",
            )
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(self.path, content)
        self._on_disk = self._current = content

    def _aside(self, tag: str) -> Path:
        return self.path.with_name(f"{self.path.stem}.earlier-{tag}.json")

    def _plain_notice(self) -> Notice:
        return Notice("Autosave on", f"The settings, without any data, are kept in {self.path}.")

    def _restored_notice(self) -> Notice:
        shared = self._session.shared
        names = [mark.name for mark in self._session.get("marks") if mark.name]
        counts = plural(len(shared.data.labels), "item")
        if names:
            counts += f" and {plural(len(names), 'factor name')}"
        return Notice(
            "Work restored",
            f"Your settings for {shared.data.name} are back, with {counts}."
            f" They are kept in {self.path}.",
        )

    def _mention_other_data(self) -> None:
        """Data are never kept, so work on an upload waits for that upload."""
        with suppress(OSError):
            kept = [self.path, *self._folder.glob(f"*-{'?' * 12}.json")]
            last = max(filter(Path.exists, kept), key=lambda p: p.stat().st_mtime, default=None)
            if last and last != self.path and not self._is_blocked:
                name = last.stem.rpartition("-")[0]
                text = f"Your latest work, on {name}, comes back when you open that again in Data."
                self.notice = Notice(self.notice.label, f"{text} {self.notice.text}", "news")
