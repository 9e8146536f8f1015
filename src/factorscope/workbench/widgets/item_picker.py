"""Choose the data: a file, its items, reverse keys and missing codes."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import anywidget
import ipywidgets as ui
import traitlets

from factorscope.assets import script
from factorscope.data.dataset import Dataset, numeric_codes
from factorscope.errors import DataError
from factorscope.reading.files import read
from factorscope.reading.formats import MAX_BYTES, SUFFIXES
from factorscope.workbench.parts.shared import Shared
from factorscope.workbench.widgets.controls import column, complaint, html, styled

_MOST_COLUMNS = 1000


class _Columns(anywidget.AnyWidget):
    """Uploads travel as messages, so that no respondent ends up in the widget's saved shared."""

    _esm = script("item_picker.js")
    columns = traitlets.Any([]).tag(sync=True)
    refusals = traitlets.Int().tag(sync=True)  # A change puts a refused tick back.
    limit = traitlets.Int(MAX_BYTES).tag(sync=True)


class ItemPicker:
    def __init__(self, shared: Shared) -> None:
        self._shared, self._columns, self._refusal = shared, _Columns(), html("refusal")
        self._uploads = TemporaryDirectory(prefix="factorscope-")
        self._file: Path | None = None
        files = sorted(
            path.name for path in Path.cwd().iterdir() if path.suffix.lower() in SUFFIXES
        )
        pick = ui.Dropdown(
            options=[("Choose a file in this folder", None), *((f, f) for f in files)],
            tooltip="Files beside the notebook.",
        )
        pick.layout.display = None if files else "none"
        self._codes = ui.Text(
            placeholder="Missing codes, such as 99, -9",
            continuous_update=False,
            tooltip='Values that mean no answer; "none" if all are real.',
        )
        self._scale = ui.Text(
            placeholder="Answer words, lowest first",
            continuous_update=False,
            tooltip=(
                "Only for a scale that is not known. Separate the words by commas or semicolons."
            ),
        )
        pick.observe(lambda change: self._try(self._open, change.new and Path(change.new)), "value")
        self._codes.observe(lambda change: self._try(self._declare, change.new), "value")
        self._scale.observe(lambda _: self._try(self._open, self._file), "value")
        self._columns.on_msg(lambda _, message, buffers: self._try(self._receive, message, buffers))
        boxes = (
            styled(pick, "file"),
            styled(self._codes, "missing_codes"),
            styled(self._scale, "scale"),
        )
        self.widget = column(self._refusal, self._columns, *boxes, style="editor")

    def draw(self) -> None:
        shared, original = self._shared, self._shared.original
        if not isinstance(original, Dataset):
            self._columns.columns = []
            return
        wording, items = original.labels, shared.data.labels
        numeric = dict.fromkeys(wording, True) | {
            str(n): d.kind in "biuf" for n, d in original.extra.dtypes.items()
        }
        self._columns.columns = [
            {
                "name": name,
                "text": (name if wording.get(name, name) == name else f"{name}  {wording[name]}"),
                "numeric": numeric[name],
                "item": name in items,
                "reversed": name in (shared.reverse or ()),
            }
            for name in list(numeric)[:_MOST_COLUMNS]
        ]
        codes = shared.missing_codes
        self._codes.value = (
            "" if codes is None else ", ".join(f"{code:g}" for code in codes) or "none"
        )

    def _try(self, act: Callable[..., None], *arguments: Any) -> None:
        try:
            act(*arguments)
            self._refusal.value = ""
        except (DataError, OSError) as error:
            self._refusal.value = complaint(error)
            self._columns.refusals += 1

    def _open(self, file: Path | None) -> None:
        if file is None:
            return
        self._file = file
        words = [
            word
            for word in self._scale.value.split(";" if ";" in self._scale.value else ",")
            if word.strip()
        ]
        data = read(file, scale=words or None)
        if file.is_relative_to(self._uploads.name):  # The script must name the user's own copy.
            data = replace(
                data, origin=str(data.origin).replace(repr(str(file.resolve())), repr(file.name))
            )
        self._shared.open(data)

    def _declare(self, text: str) -> None:
        parts = re.findall(r"[^,;\s]+", text.lower())
        codes = numeric_codes([part for part in parts if part != "none"]) if parts else None
        if codes != self._shared.missing_codes:
            self._shared.recode(missing_codes=codes)

    def _receive(self, message: dict[str, Any], buffers: list[Any]) -> None:
        if "column" not in message:
            self._columns.send({})
            self._upload(message, bytes(buffers[0]))
            return
        chosen = {
            key: {c["name"] for c in self._columns.columns if c[key]}
            for key in ("item", "reversed")
        }
        (chosen[message["key"]].add if message["on"] else chosen[message["key"]].discard)(
            message["column"]
        )
        unlisted = list(self._shared.data.labels)[_MOST_COLUMNS:]
        items = [c["name"] for c in self._columns.columns if c["name"] in chosen["item"]] + unlisted
        self._shared.recode(
            items=items, reverse=[name for name in items if name in chosen["reversed"]] or None
        )

    def _upload(self, message: dict[str, Any], piece: bytes) -> None:
        if message["size"] > MAX_BYTES:
            raise DataError(f"{message['name']} is past the limit of 2 GB.")
        file = Path(self._uploads.name) / Path(message["name"]).name
        with file.open("ab" if message["start"] else "wb") as stream:
            stream.write(piece)
        if message["start"] + len(piece) >= message["size"]:
            self._open(file)
