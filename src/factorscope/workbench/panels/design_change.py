"""What the last change of a design was, and what it did to the BIC."""

from math import isnan
from typing import NamedTuple

import numpy as np

from factorscope.analyses.vbfa_fit import VbfaSpec
from factorscope.errors import DataError
from factorscope.text import decimal, shorten
from factorscope.workbench.runtime.readers import Pending, Reader

_SYMBOLS = {1: "●", 0: "0", -1: "?"}


class State(NamedTuple):
    """All that decides the BIC."""

    spec: VbfaSpec
    tau: float


class LastChange:
    """Remembers designs, not fits: a design that was left before its fit arrived counts too."""

    def __init__(self) -> None:
        self._before: State | None = None
        self._now: State | None = None

    def note(self, state: State, continues: bool) -> None:
        """Take the state in force. If it `continues` a gesture, the last was only passed."""
        if state != self._now:
            if not continues:
                self._before = self._now
            self._now = state

    def effect(self, bic: float, read: Reader) -> str:
        """Compare the present BIC with that before the change, if the two can be compared."""
        before, now = self._before, self._now
        if before is None or now is None or before.spec.sample != now.spec.sample:
            return ""
        try:
            gain = read.for_extras.result(before.spec).fit_stats(before.tau)["bic"] - bic
        except (Pending, DataError):
            return ""
        if isnan(gain):
            return ""
        if abs(gain) < 0.05:
            text = "the same as before this change"
        else:
            text = f"{abs(gain):,.1f} {'better' if gain > 0 else 'worse'} than before this change"
        what = _difference(before, now)
        return f"{text}: {what}" if what else text


def _difference(before: State, now: State) -> str:
    if before.tau != now.tau:
        return f"PIP from {decimal(before.tau)} to {decimal(now.tau)}"
    old, new = before.spec.q.table(), now.spec.q.table()
    if old.shape != new.shape:
        return f"from {old.shape[1]} to {new.shape[1]} factors"
    changed = np.argwhere(old.to_numpy() != new.to_numpy())
    if len(changed) != 1:
        return f"{len(changed)} cells" if len(changed) else ""
    i, j = changed[0]
    cell = f"{shorten(new.index[i], 30)} on {shorten(new.columns[j], 20)}"
    return f"{cell} from {_SYMBOLS[old.to_numpy()[i, j]]} to {_SYMBOLS[new.to_numpy()[i, j]]}"
