"""Turn changes of settings into redraws, and requests for results into background work."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import traitlets

from factorscope.analyses.hierarchy import Hierarchy
from factorscope.core.exploratory.factoring import Factoring
from factorscope.data.dataset import Dataset
from factorscope.errors import check_whole, suggestion
from factorscope.workbench import tasks
from factorscope.workbench.runtime.cache import Task
from factorscope.workbench.runtime.runner import Outcome, Runner
from factorscope.workbench.settings import Settings, level_of

BY_FACTOR = ("selected", "manual", "names")


class Pending(Exception):
    """Raised inside a redraw for a result that is not there yet."""


class Engine(Settings):
    """Settings, and the means to get the results that follow from them.

    From Python, reading a result waits for it. Inside a redraw the same property raises
    `Pending` instead, and the runner is left with exactly the tasks that the redraw asked for.
    """

    def __init__(self, data: Any, **settings: Any) -> None:
        super().__init__()
        self._runner = Runner(self._wake)
        self._lock = threading.RLock()
        self._redrawing = threading.local()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._waking: threading.Event | None = None
        self._wanted: list[Task] = []
        self._painters: list[Callable[[], None]] = []
        self._anchors: dict[str, tuple[tasks.Basis, Factoring]] = {}
        self.data = data
        for name, value in settings.items():
            if not hasattr(type(self), name):
                raise TypeError(f"There is no setting {name!r}.{suggestion(name, self.traits())}")
            setattr(self, name, value)
        self._anchors = dict.fromkeys(BY_FACTOR, (self.basis, self.model))
        self.observe(self._changed)

    @property
    def k_range(self) -> tuple[int, int]:
        """The numbers of factors to show, shallowest to deepest. None makes it automatic."""
        return self.chosen_k_range or (1, self._automatic_depth)

    @k_range.setter
    def k_range(self, levels: tuple[int, int] | None) -> None:
        self.chosen_k_range = levels

    @property
    def method(self) -> str:
        """How the tree's factors are extracted. None makes it automatic."""
        return self.chosen_method or "pca"

    @method.setter
    def method(self, method: str | None) -> None:
        self.chosen_method = method

    @property
    def cor(self) -> str:
        """The kind of correlation between items. None makes it automatic."""
        return self.chosen_cor or self._runner.cache(tasks.automatic_cor, self.data, self.missing)

    @cor.setter
    def cor(self, cor: str | None) -> None:
        self.chosen_cor = cor

    @property
    def level(self) -> int:
        """The level of the selected factor; without one in range, the deepest."""
        deepest = self.k_range[1]
        return min(level_of(self.selected), deepest) if self.selected else deepest

    @level.setter
    def level(self, k: int) -> None:
        if check_whole("level", k, 1, self.k_range[1]) != self.level:
            self.selected = f"m{k}f1"

    @property
    def _automatic_depth(self) -> int:
        raise NotImplementedError

    @property
    def basis(self) -> tasks.Basis:
        if self.has_rows:
            return tasks.Basis(self.data, self.cor, self.missing)
        return tasks.Basis(self.data, "pearson", "pairwise")

    @property
    def model(self) -> Factoring:
        return Factoring(self.method, self.rotation)

    @property
    def has_rows(self) -> bool:
        return isinstance(self.data, Dataset)

    @property
    def hierarchy(self) -> Hierarchy:
        """The hierarchy down to the end of `k_range`, with the factor names."""
        fitted = self.get((tasks.hierarchy, self.basis, self.model, self.k_range[1]))
        self._follow_factors()
        return replace(fitted, names={f: n for f, n in self.names.items() if f in fitted.factors})

    def get(self, task: Task, partial: bool = False) -> Any:
        """Return a task's result; in a redraw, with `partial`, as much as there is."""
        outcome = self.so_far(task)
        if outcome.error:
            raise outcome.error.with_traceback(outcome.origin)  # Or it grows at every redraw.
        if outcome.value is None or not (outcome.done or partial):
            raise Pending
        return outcome.value

    def so_far(self, task: Task) -> Outcome:
        """Return a task's outcome: finished, or in a redraw as far as it has come."""
        patient = getattr(self._redrawing, "patient", True)
        return self._runner.wait(task) if patient else self.ask(task)

    def ask(self, task: Task) -> Outcome:
        """Return how far a task has come, and have it run if a redraw is asking."""
        if not getattr(self._redrawing, "unhurried", True):
            self._redrawing.urgent.add(task)
        return getattr(self._redrawing, "asked", {}).setdefault(task, self._runner.peek(task))

    @contextmanager
    def in_background(self) -> Iterator[None]:
        """In a redraw: what is asked for here is not needed for the picture in view."""
        before = getattr(self._redrawing, "unhurried", True)
        self._redrawing.unhurried = True
        try:
            yield
        finally:
            self._redrawing.unhurried = before

    @property
    def progress(self) -> float | None:
        """In a redraw: the share done of the slowest task so far asked for; None if all are."""
        asked = self._redrawing.asked.values()
        return min((outcome.share for outcome in asked if not outcome.done), default=None)

    def on_redraw(self, painter: Callable[[], None]) -> None:
        """Call `painter` whenever a setting changes or a result arrives."""
        self._painters.append(painter)

    def redraw(self) -> None:
        """Bring the screen up to date."""
        with self._lock:
            if hasattr(self._redrawing, "asked"):
                return  # A redraw only ever sets what it is already showing.
            with suppress(RuntimeError):
                self._loop = asyncio.get_running_loop()
            vars(self._redrawing).update(asked={}, urgent=set(), patient=False, unhurried=False)
            try:
                for painter in self._painters:
                    painter()
                self._wanted = list(self._redrawing.asked)
                self._runner.want(self._wanted, set(self._wanted) - self._redrawing.urgent)
            finally:
                vars(self._redrawing).clear()

    @contextmanager
    def together(self) -> Iterator[None]:
        """Change several settings with one redraw at the end."""
        with self._lock:
            painters, self._painters = self._painters, []
            try:
                yield
            finally:
                self._painters = painters
                self.redraw()

    def _changed(self, change: traitlets.Bunch) -> None:
        if change.name in BY_FACTOR:
            self._anchors[change.name] = (self.basis, self.model)
        if change.name != "data":
            self.redraw()
            return
        with self.together():
            self._runner.cache.clear()
            items = self.data.labels.keys()
            if 2 * len(items & change.old.labels.keys()) < len(items):
                self.selected, self.manual, self.names = None, (), {}
                self.q_codes = self.qe_codes = self.q_scores = None
            for name in ("by", "cluster", "strata"):
                if not self.has_rows or getattr(self, name) not in self.data.extra.columns:
                    setattr(self, name, None)
            if self.chosen_k_range:
                self.chosen_k_range = [min(k, max(len(items), 1)) for k in self.chosen_k_range]

    def _follow_factors(self) -> None:
        """Keep the selection, the names and manual pruning on their factors when ids shift."""
        now = (self.basis, self.model)
        for name, anchor in list(self._anchors.items()):
            value = getattr(self, name)
            if anchor != now and value:
                depth = max(map(level_of, [value] if name == "selected" else value))
                moved = self.get((tasks.successors, anchor, now, depth))
                with self._lock:
                    if self._anchors[name] is anchor:  # Another thread may have been first.
                        setattr(self, name, _renamed(value, moved))
            self._anchors[name] = now

    def _wake(self) -> None:
        """From the worker: redraw on the kernel's event loop, once for a burst of results."""
        if self._loop is None or self._loop.is_closed():
            # Without a kernel there is no loop. Blocking here would stall a reader who waits.
            threading.Thread(target=self.redraw, daemon=True).start()
        elif self._waking is None:
            self._waking = drawn = threading.Event()
            self._loop.call_soon_threadsafe(self._awake, drawn)
            drawn.wait(0.05)  # The redraw is quicker if it has the interpreter to itself.

    def _awake(self, drawn: threading.Event) -> None:
        self._waking = None
        self.redraw()
        drawn.set()


def _renamed(value: Any, moved: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {moved.get(factor, factor): name for factor, name in value.items()}
    return moved.get(value, value) if isinstance(value, str) else [moved.get(f, f) for f in value]
