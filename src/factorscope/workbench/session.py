"""The workbench without its widgets: settings in, results and findings out."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import traitlets

from factorscope.analyses.hierarchy import HierarchySpec
from factorscope.analyses.result import Result
from factorscope.data.dataset import Dataset
from factorscope.data.source import DataLike
from factorscope.errors import DataError, check_choice, suggestion
from factorscope.export.findings import Finding, Findings
from factorscope.workbench import storage
from factorscope.workbench.following import closest, with_loadings
from factorscope.workbench.part import PanelPart, Part, Values
from factorscope.workbench.parts.catalogue import PANELS
from factorscope.workbench.parts.factors import Factors
from factorscope.workbench.parts.outcomes import Outcomes
from factorscope.workbench.parts.shared import Shared
from factorscope.workbench.recipe import RECODING
from factorscope.workbench.runtime.readers import Reader, WaitingReader
from factorscope.workbench.runtime.runner import Runner

P = TypeVar("P", bound=Part)


class Snapshot(NamedTuple):
    """Every setting at one moment. It copies nothing, so it is cheap to take and to keep."""

    values: Values
    frames: dict[str, HierarchySpec]


class Session:
    """A shared part and one part per panel, with their settings and results under flat names.

    Parameters
    ----------
    panels
        The titles of the panels that are shown and exported.
    extra_parts
        Further parts, which have no panel.
    """

    def __init__(
        self,
        data: DataLike,
        *,
        panels: Sequence[str] = tuple(PANELS),
        extra_parts: Sequence[type[Part]] = (),
        **settings: object,
    ) -> None:
        for title in panels:
            check_choice("A panel", title, PANELS)
        self.runner, self.lock = Runner(), threading.RLock()
        self.waiting = WaitingReader(self.runner)
        self.listeners: list[Callable[[], None]] = []  # Called after each change of settings.
        self.is_loading = False  # While many settings arrive at once, none may imply another.
        self._held = 0
        self._frames: dict[str, HierarchySpec] = {}  # Whose factor `selected` means.
        kinds: list[type[Part]] = [Shared, Factors, Outcomes, *PANELS.values(), *extra_parts]
        self._parts = {kind: kind(self) for kind in kinds}
        self.shared = self.part(Shared)
        self.panels: dict[str, PanelPart] = {title: self.part(PANELS[title]) for title in panels}
        self._owners: dict[str, Part] = {}
        self._getters: dict[str, Callable[[], object]] = {}
        self._setters: dict[str, Callable[[Any], None]] = {}
        for part in self._parts.values():
            self._expose(part)
        for name in settings:
            if name not in self._setters:
                raise TypeError(self._no_such_setting(name))
        self.shared.open(data)
        self.update(settings)

    def part(self, kind: type[P]) -> P:
        part = self._parts[kind]
        assert isinstance(part, kind)
        return part

    @property
    def names(self) -> list[str]:
        """The names of all settings, results and actions."""
        return sorted(self._getters)

    def get(self, name: str) -> Any:
        """Return a setting's value in force, a finished result or an action."""
        if name not in self._getters:
            raise AttributeError(
                f"There is no setting or result {name!r}.{suggestion(name, self._getters)}"
            )
        return self._getters[name]()

    def set(self, name: str, value: object) -> None:
        """Change one setting."""
        if name not in self._setters:
            raise AttributeError(self._no_such_setting(name))
        self._setters[name](value)

    def update(self, settings: Mapping[str, object]) -> None:
        """Change several settings: all of them or, if one is wrong, none."""
        before, values = self.snapshot(), dict(settings)
        with self._loading():
            try:
                if recipe := {name: values.pop(name) for name in RECODING if name in values}:
                    self.shared.recode(**recipe)
                # `level` and the like are worked out from the plain settings, so they go last.
                for name in sorted(values, key=lambda name: name not in self._owners):
                    self.set(name, values[name])
            except BaseException:
                self.restore(before)
                raise
            if "selected" in values:
                self._frames["selected"] = self.shared.frame

    @contextmanager
    def together(self) -> Iterator[None]:
        """Change several settings, and tell the listeners once, at the end."""
        with self.lock:
            self._held += 1
            try:
                yield
            finally:
                self._held -= 1
                self._tell_listeners()

    def ask_for_redraw(self) -> None:
        """Tell the listeners although no setting has changed, as when another view is chosen."""
        self._tell_listeners()

    def snapshot(self) -> Snapshot:
        """Return all settings, the data among them, for `restore`."""
        with self.lock:
            values = {name: getattr(part, name) for name, part in self._owners.items()}
            return Snapshot(values, dict(self._frames))

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a snapshot."""
        with self._loading():
            for name, value in snapshot.values.items():
                if getattr(self._owners[name], name) is not value:
                    setattr(self._owners[name], name, value)
            self._frames = dict(snapshot.frames)

    def settings_json(self) -> bytes:
        """Return the settings, names, designs and pinned models, without any data."""
        self.follow_selection(self.waiting)
        values = self.snapshot().values
        values["marks"] = with_loadings(values["marks"], self.waiting)
        return storage.dump(values, list(self.shared.data.labels))

    def load_settings(self, source: str | PathLike[str] | bytes) -> None:
        """Apply saved settings: all of them or, if one is wrong, none."""
        content = source if isinstance(source, bytes) else Path(source).expanduser().read_bytes()
        original = self.shared.original
        extra = map(str, original.extra.columns) if isinstance(original, Dataset) else ()
        self.update(storage.parse(content, [*original.labels, *extra]))

    def findings(self, *asked: str, only: Sequence[str] | None = None) -> Findings:
        """Gather the main results, those that are switched on, and those of the panels `asked`.

        `only` names the panels to gather from, instead of the session's own.
        """
        titles = list(self.panels if only is None else only)
        found: list[Finding] = []
        omitted: list[str] = []
        choices = self.shared.choices(self.waiting, titles)
        for title in titles:
            part = self.part(PANELS[title])
            try:
                for finding in part.findings(self.waiting, title in asked or len(titles) == 1):
                    found.append(finding)
                choices += part.choices(self.waiting)
            except DataError as error:
                if len(titles) == 1 and not found:
                    raise
                omitted.append(f"Left out ({title}): {error}")
        return Findings(self.shared.data, tuple(found), tuple(omitted), tuple(choices))

    def scored(self) -> Result:
        """Return the result whose scores are saved: the hierarchy, or a lone panel's own."""
        first, *others = self.panels.values()
        return self.shared.hierarchy(self.waiting) if others else first.scored(self.waiting)

    def data_changed(self, same_items: bool) -> None:
        """Free what was computed, and let each part adjust to new data."""
        self.runner.cache.clear()
        for part in self._parts.values():
            part.data_changed(same_items)

    def factors_renamed(self, titles: Mapping[str, str]) -> None:
        """Let each part follow the user's change of factor names."""
        for part in self._parts.values():
            part.factors_renamed(titles)

    def follow_selection(self, read: Reader) -> None:
        """Move the selection to its factor's present id. Listeners are not told: no user did it."""
        selected, frame, now = self.shared.selected, self._frames.get("selected"), self.shared.frame
        if selected is None or frame is None or frame == now:
            return
        moved = closest(selected, frame, now, read)
        with self.lock:
            if self._frames.get("selected") is frame:  # Another thread may have been first.
                self._held += 1
                self.shared.selected, self._frames["selected"] = moved, now
                self._held -= 1

    def _expose(self, part: Part) -> None:
        for name in part.settings():
            assert name not in self._owners, f"Two parts have the setting {name}."
            self._owners[name] = part
            self._getters[name] = partial(getattr, part, name)
            self._setters[name] = partial(setattr, part, name)
        for name, method in part.exposed("reads").items():
            self._getters[name] = partial(method, self.waiting)
        for name in part.exposed("action"):
            self._getters[name] = partial(getattr, part, name)
        self._setters |= part.exposed("writes")
        part.observe(self._changed)

    def _no_such_setting(self, name: str) -> str:
        return f"There is no setting {name!r}.{suggestion(name, self._setters)}"

    @contextmanager
    def _loading(self) -> Iterator[None]:
        with self.together():
            before, self.is_loading = self.is_loading, True
            try:
                yield
            finally:
                self.is_loading = before

    def _changed(self, change: traitlets.Bunch) -> None:
        if change.name == "selected":
            self._frames[change.name] = self.shared.frame
        self._tell_listeners()

    def _tell_listeners(self) -> None:
        with self.lock:
            if not self._held:
                for listener in self.listeners:
                    listener()
