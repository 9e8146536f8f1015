"""Choose the data: a file, how it is read, its items, their keys and their answers' order."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import anywidget
import traitlets

from factorscope.assets import asset, script
from factorscope.data.correlations import Correlations
from factorscope.data.dataset import Dataset
from factorscope.errors import DataError, plural
from factorscope.reading.formats import MAX_BYTES, SUFFIXES
from factorscope.workbench.data_file import DataFile
from factorscope.workbench.parts.shared import Shared
from factorscope.workbench.recipe import Codes, check_codes
from factorscope.workbench.widgets.block_list import listed_blocks, usable_columns
from factorscope.workbench.widgets.remedies import on_screen


class ItemPicker(anywidget.AnyWidget):
    """Uploads travel as messages, so that no respondent ends up in the widget's saved state."""

    _esm = script("item_picker.js")
    _css = asset("widgets", "item_picker.css")
    blocks = traitlets.Any([]).tag(sync=True)
    options = traitlets.Any({}).tag(sync=True)
    suspects = traitlets.Any([]).tag(sync=True)  # Values that may be missing codes.
    refusal = traitlets.Unicode().tag(sync=True)
    answered = traitlets.Int().tag(sync=True)  # A change puts a refused tick back.
    limit = traitlets.Int(MAX_BYTES).tag(sync=True)

    def __init__(self, shared: Shared) -> None:
        super().__init__()
        self._shared = shared
        self._uploads = TemporaryDirectory(prefix="factorscope-")
        self._arriving = Path()
        self._refused: DataFile | None = None  # While there is one, the controls apply to it.
        self._drawn: object = None
        self._files = sorted(p.name for p in Path.cwd().iterdir() if p.suffix.lower() in SUFFIXES)
        self.on_msg(self._receive)

    def draw(self) -> None:
        original, data = self._shared.original, self._shared.data
        with self.hold_sync():
            if data is not self._drawn:
                self._drawn, self._refused, self.refusal, self.suspects = data, None, "", []
                if isinstance(original, Dataset) and isinstance(data, Dataset):
                    self.blocks = listed_blocks(original, data)
                else:
                    self.blocks = []
            self.options = self._options()

    def _options(self) -> dict[str, Any]:
        """Return the value of each control that applies."""
        data, file = self._shared.data, self._refused or self._shared.file
        shown: dict[str, Any] = {"files": self._files}
        if file and file.sheets:
            sheet = file.options.get("sheet")
            shown["sheet"] = file.sheets[sheet] if isinstance(sheet, int) else sheet or ""
            shown["sheets"] = file.sheets
        if file and file.has_encoding:
            shown["encoding"] = file.options.get("encoding") or ""
        if self._refused:
            given = self._refused.options
            return shown | {
                "refused": self._refused.path.name,
                "missing_codes": _codes_text(given.get("missing_codes")),
                "items": "; ".join(given.get("items") or ()),
                "scale": "; ".join(given.get("scale") or ()),
            }
        shown["summary"] = plural(len(data.labels), "item")
        if isinstance(data, Correlations):
            shown["sample_size"] = str(data.n_obs or "")
        if isinstance(data, Dataset):
            extra = data.extra
            shown["id"] = "" if extra.index.name is None else str(extra.index.name)
            shown["ids"] = [name for name in extra.columns if isinstance(name, str)]
            shown["missing_codes"] = _codes_text(self._shared.missing_codes)
            shown["summary"] += f" analysed, {plural(extra.shape[1], 'column')} set aside"
        notes = getattr(data, "notes", ())
        shown["decoding"] = [on_screen(note) for note in notes if "encoding=" in note]
        return shown

    def _receive(self, _widget: Any, message: dict[str, Any], buffers: list[Any]) -> None:
        actions = {
            "upload": lambda: self._upload(message, bytes(buffers[0])),
            "file": lambda: self._open(DataFile(Path(message["value"]).resolve())),
            "option": lambda: self._set(message["name"], message["value"].strip()),
            "block": lambda: self._tick_block(message["name"], message["on"]),
            "item": lambda: self._tick_items([message["name"]], message["on"]),
            "reversed": lambda: self._turn_key(message["name"], message["on"]),
            "order": lambda: self._confirm(message["name"], message["words"]),
            "suspects": lambda: self._settle_suspects(message["missing"]),
            "give_up": lambda: setattr(self, "_refused", None),
        }
        with self._shared.session.lock:
            try:
                actions[message["do"]]()
                self.refusal = ""
            except DataError as error:
                self.refusal = on_screen(str(error))
            except OSError as error:  # Its own text would hold a temporary path.
                self.refusal = f"The file could not be stored: {error.strerror}."
            self.draw()
            self.answered += 1

    # Files

    def _upload(self, message: dict[str, Any], piece: bytes) -> None:
        self.send({})
        if message["size"] > MAX_BYTES:
            raise DataError(f"{message['name']} is past the limit of 2 GB.")
        if not message["start"]:  # Its own folder, as the open file may have the same name.
            self._arriving = Path(mkdtemp(dir=self._uploads.name)) / Path(message["name"]).name
        with self._arriving.open("ab") as stream:
            stream.write(piece)
        if message["start"] + len(piece) >= message["size"]:
            self._open(DataFile(self._arriving, is_upload=True))

    def _open(self, file: DataFile) -> None:
        self._refused = file  # Until it has opened.
        self._shared.open_file(file)
        self._refused = None

    def _set(self, name: str, text: str) -> None:
        value = _parsed(name, text)
        if self._refused:
            self._open(self._refused.having(**{name: value}))
        elif name in ("sheet", "encoding"):
            self._shared.read_again(**{name: value})
        elif value != getattr(self._shared, name):
            undone = {"rest_is_real": None} if name == "missing_codes" else {}
            self._shared.recode(**{name: value}, **undone)

    # Items

    def _tick_block(self, name: str, on: bool) -> None:
        original = self._shared.original
        assert isinstance(original, Dataset)
        usable = usable_columns(original)
        self._tick_items([c for c in original.blocks["columns"][name] if c in usable], on)

    def _tick_items(self, names: list[str], on: bool) -> None:
        shared, original = self._shared, self._shared.original
        assert isinstance(original, Dataset)
        chosen = {*shared.data.labels, *names} if on else shared.data.labels.keys() - set(names)
        if not chosen:
            raise DataError("That would leave no items. Tick the ones to analyse first.")
        items = [c for columns in original.blocks["columns"] for c in columns if c in chosen]
        shared.recode(items=items, reverse=[n for n in shared.reverse or () if n in chosen] or None)

    def _turn_key(self, name: str, on: bool) -> None:
        shared, original = self._shared, self._shared.original
        assert isinstance(original, Dataset)
        came_reversed = any(item.name == name and item.is_reversed for item in original.known_items)
        keys = set(shared.reverse or ()) - {name}
        if on != came_reversed:
            keys.add(name)
        shared.recode(reverse=[item for item in shared.data.labels if item in keys] or None)

    def _confirm(self, block: str, words: list[str]) -> None:
        self._shared.recode(scale=(self._shared.scale or {}) | {block: words})

    def _settle_suspects(self, are_missing: bool) -> None:
        declared = list(self._shared.missing_codes or ())
        if are_missing:
            self._shared.recode(missing_codes=declared + self.suspects)
        else:
            self._shared.recode(missing_codes=declared, rest_is_real=bool(declared) or None)


def _parsed(name: str, text: str) -> Any:
    """Turn what a control holds into its option's value."""
    if name == "id":
        return text or False
    if not text:
        return None
    if name == "sample_size":
        digits = re.sub(r"[,\s]", "", text)
        if not digits.isdecimal() or int(digits) < 3:
            raise DataError(f"Sample size must be a whole number of at least 3; got {text!r}.")
        return int(digits)
    if name in ("sheet", "encoding"):
        return text
    entries = [e.strip() for e in text.split(";" if ";" in text else ",") if e.strip()]
    if name != "missing_codes":
        return entries
    if text.lower() == "none":
        return ()
    # "99 -9" is two codes, and "Not asked" is one.
    codes: list[str] = []
    for entry in entries:
        codes += entry.split() if re.fullmatch(r"[-\d.\s]+", entry) else [entry]
    return check_codes(name, codes)


def _codes_text(codes: Codes | None) -> str:
    if codes is None:
        return ""
    texts = [code if isinstance(code, str) else f"{code:.15g}" for code in codes]
    return ("; " if any("," in text for text in texts) else ", ").join(texts) or "none"
