"""Controls tied to a setting, and the small pieces that panels are laid out with."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from html import escape
from typing import Any

import anywidget
import ipywidgets as ui
import numpy as np
import traitlets

from factorscope.assets import asset, script
from factorscope.errors import DataError, plural
from factorscope.workbench.part import Part
from factorscope.workbench.parts.shared import Shared
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.widgets.remedies import on_screen


class Styles(anywidget.AnyWidget):
    """Brings the shared style sheet, and each panel's own, and keeps keys from the notebook."""

    _esm = script("shell.js")
    _css = "".join(
        sheet.read_text("utf-8")
        for sheet in [
            asset("widgets", "workbench.css"),
            *sorted(asset("widgets", "panels").glob("*.css")),
        ]
    )


def styled(widget: Any, *classes: str) -> Any:
    """Give a widget CSS classes, each prefixed with `fs-`."""
    for name in classes:
        widget.add_class(f"fs-{name}")
    return widget


def row(*children: Any, style: str = "row") -> Any:
    """Put widgets side by side; they wrap on a narrow page."""
    return styled(ui.Box(children), style)


def column(*children: Any, style: str = "column") -> Any:
    """Put widgets one below another."""
    return styled(ui.VBox(children), style)


def html(style: str) -> Any:
    """Return an empty text area; what goes into it must be escaped."""
    return styled(ui.HTML(), style)


def complaint(error: Exception) -> str:
    """Return an error as one sentence of HTML."""
    text = on_screen(str(error))
    if not isinstance(error, DataError):
        text = f"This could not be computed ({type(error).__name__}: {text})."
    return f'<span class="fs-error" role="alert">{escape(text)}</span>'


def notes_html(notes: Iterable[str]) -> str:
    """Return the number of notes and the start of the first; a click shows them all."""
    shown = [escape(note) for note in dict.fromkeys(map(on_screen, notes))]
    if not shown:
        return ""
    start = f'<b>{plural(len(shown), "note")}</b><span class="fs-preview">: {shown[0]}</span>'
    lines = "".join(f'<div class="fs-note">{note}</div>' for note in shown)
    return (
        f'<details><summary title="Click to read in full"><span>{start}</span></summary>'
        f"<div>{lines}</div></details>"
    )


def help_for(state: traitlets.HasTraits, name: str) -> str:
    """Return a setting's one-line explanation."""
    return str(getattr(type(state), name).help)


def explained(control: Any, label: str, explanation: str) -> Any:
    """Give a control its label and its one-line explanation."""
    control.description, control.tooltip = label, explanation
    if isinstance(
        control, ui.Dropdown | ui.Text | ui.BoundedFloatText
    ):  # With a label, these ignore their tooltip.
        control.description_allow_html = True
        control.description = f'<span title="{escape(explanation)}">{escape(label)}</span>'
    return control


def bind(state: traitlets.HasTraits, name: str, label: str, control: Any) -> Any:
    """Keep a control and a setting equal, whichever changes."""
    explained(control, label, help_for(state, name))
    quiet = False

    def show(_change: object = None) -> None:
        nonlocal quiet
        value, quiet = getattr(state, name), True
        try:
            # Python may set a value that the control does not offer; it must not be clipped.
            if hasattr(control, "max"):
                control.max = max(control.max, np.max(value).item())
                control.min = min(control.min, np.min(value).item())
            control.value = value
        finally:
            quiet = False

    def store(change: traitlets.Bunch) -> None:
        # When it first appears, a slider sends back its value with a rounding error.
        value = round(change.new, 12) if isinstance(change.new, float) else change.new
        if not quiet:
            setattr(state, name, value)

    show()
    state.observe(show, name)
    control.observe(store, "value")
    return styled(control, "control", name)


def slider(
    state: traitlets.HasTraits, name: str, label: str, low: float, high: float, step: float = 1
) -> Any:
    """Return a slider for a whole number or, with a fractional step, a coefficient."""
    kind = ui.IntSlider if isinstance(step, int) else ui.FloatSlider
    return bind(state, name, label, kind(min=low, max=high, step=step))


def whole_number(state: traitlets.HasTraits, name: str, label: str, most: int) -> Any:
    """Return a box for a whole number from 0 up, which rounds a typed fraction."""
    box = explained(ui.BoundedFloatText(min=0, max=most, step=1), label, help_for(state, name))

    def show(_change: object = None) -> None:
        box.value = getattr(state, name)

    def store(change: traitlets.Bunch) -> None:
        setattr(state, name, round(change.new))
        show()

    # A box for integers would drop the decimal point, and so read 1.5 as 15.
    show()
    state.observe(show, name)
    box.observe(store, "value")
    return styled(box, "control", name)


def choice(state: traitlets.HasTraits, name: str, label: str, options: Mapping[Any, str]) -> Any:
    """Return a drop-down list of values, each shown by its text."""
    pairs = [(text, value) for value, text in options.items()]
    return bind(state, name, label, ui.Dropdown(options=pairs))


class Menu:
    """A drop-down list for a setting whose options depend on the data or the results."""

    def __init__(self, part: Part, name: str, label: str, explanation: str = "") -> None:
        """A name that is not one of the part's own settings needs an `explanation`."""
        self._part, self._name, self._quiet = part, name, False
        dropdown = explained(ui.Dropdown(), label, explanation or help_for(part, name))
        self.widget = styled(dropdown, "control", name)
        dropdown.observe(self._store, "value")

    def offer(self, options: Mapping[Any, str], value: object) -> None:
        """Show these options, with `value` chosen."""
        options = {**options, value: options.get(value, str(value))}
        pairs = tuple((text, key) for key, text in options.items())
        self._quiet = True  # New options reset the value, which is not the user's doing.
        with self.widget.hold_sync():
            if pairs != self.widget.options:
                self.widget.options = pairs
            self.widget.index = list(options).index(value)
        self._quiet = False

    def _store(self, change: traitlets.Bunch) -> None:
        if not self._quiet:
            self._part.session.set(self._name, change.new)


class LevelMenu(Menu):
    """Chooses the level of the hierarchy that a panel works on."""

    def draw(self, read: Reader) -> None:
        """Offer the levels in force."""
        shared = self._part.shared
        levels = range(1, shared.levels(read)[1] + 1)
        self.offer({k: plural(k, "factor") for k in levels}, shared.level(read))


def level_menu(shared: Shared) -> LevelMenu:
    """Return the level chooser, whose choice all panels share."""
    return LevelMenu(shared, "level", "Level", "Which solution of the hierarchy to work on.")


class AutomaticSlider:
    """A slider that shows an automatic value until it is moved, with a button to go back."""

    def __init__(self, state: traitlets.HasTraits, name: str, label: str, control: Any) -> None:
        self._state, self._name, self._quiet = state, name, False
        self._slider = styled(explained(control, label, help_for(state, name)), "control", name)
        self._back = button(
            "Auto", "Let the data decide again.", partial(setattr, state, name, None)
        )
        self.widget = row(self._slider, styled(self._back, "auto"), style="automatic")
        control.observe(self._store, "value")

    def show(self, value: Any, most: int) -> None:
        """Show the value in force on a track that reaches `most`, or further if it must."""
        self._quiet = True
        self._slider.max = max(most, np.max(value).item())
        self._slider.value = value
        self._quiet = False
        self._back.disabled = getattr(self._state, self._name) is None

    def _store(self, change: traitlets.Bunch) -> None:
        if not self._quiet:
            setattr(self._state, self._name, change.new)


def toggle(state: traitlets.HasTraits, name: str, label: str) -> Any:
    """Return a tick box."""
    return bind(state, name, label, ui.Checkbox(indent=False))


def ticks(state: traitlets.HasTraits, name: str, options: Mapping[str, tuple[str, str]]) -> Any:
    """Return a tick box for each value of a setting's tuple, given its label and tooltip."""
    boxes = {key: explained(ui.Checkbox(indent=False), *texts) for key, texts in options.items()}

    def show(_change: object = None) -> None:
        for key, box in boxes.items():
            box.value = key in getattr(state, name)

    def store(key: str, change: traitlets.Bunch) -> None:
        if change.new != (key in (now := set(getattr(state, name)))):
            setattr(state, name, now ^ {key})

    show()
    state.observe(show, name)
    for key, box in boxes.items():
        styled(box, "control", key).observe(partial(store, key), "value")
    return row(*boxes.values())


def button(label: str, explanation: str, action: Callable[[], None]) -> Any:
    """Return a button."""
    control = styled(ui.Button(description=label, tooltip=explanation), "control", "button")
    control.on_click(lambda _: action())
    return control
