"""The largest modification indices, each a button that frees its parameter."""

from collections.abc import Callable, Mapping
from functools import partial
from html import escape

import pandas as pd

from factorscope.models.syntax import Parameter
from factorscope.workbench.widgets.controls import button, column, html, row

_SHOWN = 10
_ADVICE = (
    "Click a parameter to pin the model that frees it. A change chosen from these data needs a"
    " reason of its own, and new data to confirm it."
)


class Modifications:
    def __init__(self, free: Callable[[Parameter], None]) -> None:
        self._free = free
        self._parameters: list[Parameter] = []
        self._advice = html("advice")
        self._rows = [
            row(button("", "", partial(self._press, i)), html("gain"), style="modification")
            for i in range(_SHOWN)
        ]
        self.widget = column(self._advice, *self._rows, style="modifications")
        self.show(None, {})

    def show(self, indices: pd.DataFrame | None, labels: Mapping[str, str]) -> None:
        """Show the first rows of a fit's `modification_indices`, with their items' wording."""
        largest = [] if indices is None else indices.head(_SHOWN).to_dict("records")
        self._parameters = [Parameter(one["lhs"], one["op"], one["rhs"]) for one in largest]
        self._advice.value = _ADVICE if largest else "Nothing in this model can be freed."
        self.widget.layout.display = "none" if indices is None else None
        for i, line in enumerate(self._rows):
            line.layout.display = None if i < len(largest) else "none"
        for line, parameter, one in zip(self._rows, self._parameters, largest, strict=False):
            control, gain = line.children
            control.description = str(parameter)
            control.tooltip = f"Pin the selected model with {parameter} estimated."
            gain.value = (
                f"Modification index <b>{one['mi']:,.1f}</b>, expected change {one['epc']:,.3f}"
                f"{_wording(parameter, labels)}"
            )

    def _press(self, position: int) -> None:
        if position < len(self._parameters):
            self._free(self._parameters[position])


def _wording(parameter: Parameter, labels: Mapping[str, str]) -> str:
    """The reason to free a parameter, if there is one, lies in what its items say."""
    names = (parameter.lhs, parameter.rhs)
    texts = [f"“{labels[name]}”" for name in names if labels.get(name, name) != name]
    wording = escape(" and ".join(texts))
    return f' · <span title="{wording}">{wording}</span>' if wording else ""
