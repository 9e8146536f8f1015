"""The part of the state that loads and saves."""

from os import PathLike
from pathlib import Path
from typing import Any

import traitlets

from factorscope.data.dataset import Dataset
from factorscope.errors import DataError
from factorscope.export.documents import save_tables
from factorscope.export.files import write_atomically
from factorscope.export.findings import Findings, stated_choices
from factorscope.export.page import slider_page
from factorscope.export.report import report
from factorscope.export.script import script
from factorscope.reading.recoding import recode
from factorscope.workbench import storage
from factorscope.workbench.engine import BY_FACTOR
from factorscope.workbench.state import State

_RECODING = ("items", "reverse", "missing_codes")


class Exporting(State):
    _original: Any = None
    _recoding = False

    @property
    def original(self) -> Any:
        """The data as they were given, before `items`, `reverse` and `missing_codes`."""
        return self._original

    def findings(self, *extras: str) -> Findings:
        """Gather the main results, those that are switched on, and the `extras` named."""
        found = Findings(self.data, models=self.models)
        tree = {"cut": self.edge_cut, "k_min": self.k_range[0]}
        wanted: dict[str, tuple[bool, str, dict[str, Any]]] = {
            "items": (True, "item_check", {}),
            "retention": (True, "retention", {}),
            "replication": (
                self.has_rows,
                "comparability",
                {"threshold": self.replication_threshold},
            ),
            "pruning": (True, "pruning", tree | {"hide_pruned": self.hide_pruned}),
            "intervals": (self.bootstrap and self.has_rows, "edge_intervals", tree),
            "loadings": (True, "efa", {"cut": self.loading_cut}),
            "stability": ("Subjects" in extras, "stability", {"top": self.top_share}),
            "design": (
                "Design" in extras or bool(self.q_codes),
                "vbfa",
                {"tau": self.pip_threshold},
            ),
            "comparison": (bool(self.models), "comparison", {}),
        }
        self.hierarchy  # noqa: B018  Without it there is nothing to export, so its error stands.
        for name, (on, attribute, options) in wanted.items():
            try:
                if on:
                    found.results[name], found.options[name] = getattr(self, attribute), options
            except DataError as error:
                found.omitted.append(f"Left out ({name}): {error}")
        found.choices = stated_choices(
            self.depth_reason if "retention" in found.results else "",
            found.results.get("loadings") if self.chosen_method is None else None,
            self.cor if self.chosen_cor is None else None,
        )
        if "replication" in found.results:
            found.options["pruning"]["weak"] = self.comparability.weak(self.replication_threshold)
        if "stability" in found.results:
            followed = self.stability.followed[self.subject_factor]
            found.options["stability"] |= {"factor": self.subject_factor, "view": "overview"}
            if not followed:
                found.omitted.append(
                    f"{found.results.pop('stability').verdict(self.subject_factor)}."
                )
        return found

    def save_report(self, path: str | PathLike[str], *, subjects: bool = False) -> Path:
        """Save one offline HTML page. It lists single subjects only with `subjects`."""
        return write_atomically(
            Path(path).expanduser(), report(self.findings(*["Subjects"] * subjects), subjects)
        )

    def save_page(self, path: str | PathLike[str]) -> Path:
        """Save the hierarchy and replication views as one offline page whose sliders work."""
        return write_atomically(Path(path).expanduser(), slider_page(self.findings()))

    def save_tables(self, path: str | PathLike[str]) -> Path:
        """Save all tables in APA style as .xlsx, .docx or .tex."""
        return save_tables(self.findings().results.values(), path)

    def save_scores(self, path: str | PathLike[str]) -> Path:
        """Save the scores on every factor of the hierarchy as CSV, beside their ids."""
        return self.hierarchy.save_scores(path)

    def save_script(self, path: str | PathLike[str]) -> Path:
        """Save a Python script that gives these results again."""
        return write_atomically(Path(path).expanduser(), script(self.findings()).encode())

    def save_settings(self, path: str | PathLike[str]) -> Path:
        """Save the settings, names, designs and pinned models as JSON, without any data."""
        return write_atomically(Path(path).expanduser(), self.settings_json())

    def settings_json(self) -> bytes:
        self._follow_factors()
        return storage.dump(self)

    def load_settings(self, source: str | PathLike[str] | bytes) -> None:
        """Apply saved settings: all of them or, if one is wrong, none."""
        content = source if isinstance(source, bytes) else Path(source).expanduser().read_bytes()
        extra = map(str, self.original.extra.columns) if isinstance(self.original, Dataset) else ()
        values = storage.parse(content, [*self.original.labels, *extra])
        with self.together():
            self.recode(**{name: values.pop(name) for name in _RECODING if name in values})
            # Ids go last, so that they refer to the factors of the stored settings.
            for name in sorted(values, key=lambda name: name in BY_FACTOR):
                setattr(self, name, values[name])
            self._anchors = dict.fromkeys(BY_FACTOR, (self.basis, self.model))

    def recode(self, **changes: Any) -> None:
        """Change `items`, `reverse` and `missing_codes` at once; on an error, nothing changes."""
        recipe = {name: getattr(self, name) for name in _RECODING} | changes
        data = self.original
        if any(value is not None for value in recipe.values()):
            if not isinstance(data, Dataset):
                raise DataError("Items, reverse keys and missing codes apply to responses only.")
            data = recode(data, **recipe)
        with self.together():
            self._recoding = True
            try:
                for name, value in (recipe | {"data": data}).items():
                    setattr(self, name, value)
            finally:
                self._recoding = False

    @traitlets.validate(*_RECODING)
    def _recode_first(self, proposal: traitlets.Bunch) -> Any:
        if not self._recoding:
            self.recode(**{proposal.trait.name: proposal.value})
        return proposal.value

    @traitlets.observe("data")
    def _new_original(self, change: traitlets.Bunch) -> None:
        if not self._recoding:
            self._original, self._recoding = change.new, True
            self.items = self.reverse = self.missing_codes = None
            self._recoding = False
