"""What a session is composed of: parts, each with its own settings and results."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import traitlets

from factorscope.analyses.result import Result
from factorscope.analyses.spec import Spec
from factorscope.export.findings import Finding
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.settings import Setting

if TYPE_CHECKING:
    from factorscope.workbench.panels.panel import Panel
    from factorscope.workbench.parts.shared import Shared
    from factorscope.workbench.session import Session

F = TypeVar("F", bound=Callable[..., object])
Values = dict[str, Any]  # Settings by name.


def reads(name: str) -> Callable[[F], F]:
    """Make `wb.<name>` give what this method returns for a waiting reader."""
    return _exposing("reads", name)


def writes(name: str) -> Callable[[F], F]:
    """Make `wb.<name> = value` call this method."""
    return _exposing("writes", name)


def action(method: F) -> F:
    """Offer this method as `wb.<its name>`."""
    return _exposing("action", method.__name__)(method)


def _exposing(role: str, name: str) -> Callable[[F], F]:
    def mark(method: F) -> F:
        vars(method)["exposed_as"] = (role, name)
        return method

    return mark


class Part(traitlets.HasTraits):
    """Some settings, each of which is also `wb.<setting>`, and what follows from them."""

    def __init__(self, session: "Session") -> None:
        super().__init__()
        self.session = session

    @property
    def shared(self) -> "Shared":
        return self.session.shared

    @classmethod
    def settings(cls) -> dict[str, Setting[Any]]:
        return {name: s for name, s in cls.class_traits().items() if isinstance(s, Setting)}

    def exposed(self, role: str) -> dict[str, Callable[..., Any]]:
        """Return the methods marked with `reads`, `writes` or `action`, by their public names."""
        marks = {key: getattr(m, "exposed_as", None) for key, m in vars(type(self)).items()}
        return {m[1]: getattr(self, key) for key, m in marks.items() if m and m[0] == role}

    def data_changed(self, same_items: bool) -> None:
        """Drop the settings that do not fit new data. `same_items`: at least half are the same."""

    def factors_renamed(self, titles: Mapping[str, str]) -> None:
        """Follow names that no factor has any more, each to its factor's new name or id."""


class PanelPart(Part):
    """All of a panel but its widgets."""

    title: ClassVar[str]

    def panel(self) -> "Panel":
        """Build the widgets. They are imported here, so that a session needs none."""
        raise NotImplementedError

    def findings(self, read: Reader, asked: bool) -> Iterator[Finding]:
        """Yield what is exported. `asked`: the panel was named, or stands alone.

        The rest follows from the settings, and never from which tabs were opened.
        """
        raise NotImplementedError

    @property
    def is_changed(self) -> bool:
        """Whether any of this part's stored settings is not at its default."""
        for name, setting in self.settings().items():
            value, default = getattr(self, name), setting.default_value
            if setting.stored and (value is not None if default is None else value != default):
                return True
        return False

    def choices(self, read: Reader) -> list[str]:
        """Say what was chosen for the user in these findings, and why."""
        return []

    def scored(self, read: Reader) -> Result:
        """Return the result whose scores are saved when this panel is open alone."""
        return self.shared.hierarchy(read)

    @classmethod
    def settings_for(cls, spec: Spec[Any]) -> Values | None:
        """Return the settings under which this panel shows a spec's result, if it can."""
        raise NotImplementedError
