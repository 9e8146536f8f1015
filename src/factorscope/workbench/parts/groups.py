"""The settings and results of the Groups panel: measurement invariance."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.cfa_fit import CfaSpec
from factorscope.analyses.invariance import Invariance, InvarianceSpec
from factorscope.analyses.invariance_items import free_text
from factorscope.analyses.options import Estimator
from factorscope.analyses.spec import Spec
from factorscope.errors import DataError, listing
from factorscope.export.findings import Finding
from factorscope.models import syntax
from factorscope.models.measurement import Measurement
from factorscope.models.syntax import Parameter
from factorscope.workbench.part import PanelPart, Values, action, reads
from factorscope.workbench.parts import shared_settings
from factorscope.workbench.parts.compare import ComparePart
from factorscope.workbench.parts.pinned_fits import missing_for, on_items
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.settings import Setting, check_texts, text_setting

if TYPE_CHECKING:
    from factorscope.workbench.panels.panel import Panel

MAX_GROUPS = 12


def parameter_of(text: str) -> Parameter:
    """Read one parameter, such as "x3~1"."""
    named = [parameter for _, parameter in syntax.read(text)]
    if len(named) != 1:
        raise DataError(f"Free one parameter at a time, such as 'x3~1'; got {text!r}.")
    return named[0]


def _check_freed(name: str, value: Any) -> tuple[str, ...]:
    texts = check_texts(name, value)
    for text in texts:
        parameter_of(text)
    return texts


class GroupsPart(PanelPart):
    title = "Groups"

    group_by = text_setting("The column whose groups are compared. A preview is not exported.")
    group_model = text_setting(
        "A model pinned in Compare, or a level with its items' main factors."
    )
    freed: Setting[tuple[str, ...]] = Setting(
        (), _check_freed, "The parameters that may differ between the groups."
    )
    group_equal: Setting[tuple[str, ...] | None] = Setting(
        None, check_texts, "Fit one model with these kinds of parameter equal, and not the steps."
    )

    @property
    def compare(self) -> ComparePart:
        return self.session.part(ComparePart)

    @property
    def columns(self) -> dict[str, int]:
        """The columns on offer with their numbers of groups, the likeliest choice first."""
        counts, items = self.shared.group_counts, self.shared.original.labels
        names = [name for name, n in counts.items() if 2 <= n <= MAX_GROUPS]
        return {n: counts[n] for n in sorted(names, key=lambda n: (n in items, counts[n]))}

    def column(self) -> str:
        """The column in force."""
        if not self.shared.has_rows:
            raise DataError("Comparing groups needs each person's answers. Open them in Data.")
        if (name := self.group_by or next(iter(self.columns), None)) is None:
            raise DataError(
                f"These data have no column with 2 to {MAX_GROUPS} groups. Add one to your file,"
                " such as site or language, and open it in Data. If it is among the items, untick"
                " it there."
            )
        return name

    @property
    def written_models(self) -> dict[str, str]:
        """The pinned models that are confirmatory."""
        return {name: m for name, m in self.compare.models.items() if isinstance(m, str)}

    def _model(self, read: Reader) -> tuple[Measurement, list[str]]:
        """The model in force, and the unticked items that it goes without."""
        if self.group_model is None:
            written = self.compare.level_model(self.shared.level(read), read).syntax
        elif self.group_model in self.written_models:
            written = self.written_models[self.group_model]
        else:
            raise DataError(
                f"No confirmatory model called {self.group_model!r} is pinned in Compare. Choose"
                " another Model in Groups."
            )
        return on_items(written, self.shared.data, self.compare.unticked)

    def automatic(self, read: Reader) -> tuple[Estimator, str]:
        """Compare's automatic estimator, as it would be with this model pinned."""
        return self.compare.automatic(self._model(read)[0].syntax)

    def _estimator(self, read: Reader) -> Estimator:
        return self.compare.estimator or self.automatic(read)[0]

    def in_force(self, read: Reader) -> dict[str, str]:
        """Map each entry of `freed` that the model has to its text in this model."""
        model, found = self._model(read)[0], {}
        loadings = {(p.lhs, p.rhs) for p in model.rows("=~")}
        for text in self.freed:
            p = parameter_of(text)
            if p.op == "=~":
                factors = [factor for factor, item in loadings if item == p.rhs]
                if p.lhs in factors:
                    found[text] = text
                elif self.group_model is None and factors:
                    # In a level an item has one loading, whatever its factor is called by now.
                    found[text] = free_text(factors[0], "=~", p.rhs)
            elif p.lhs in (*model.items, *model.factors) and (
                p.op != "|" or self._estimator(read) == "wlsmv"
            ):
                found[text] = text
        return found

    @action
    def toggle_freed(self, parameter: str) -> None:
        """Let a parameter differ between the groups or, if it does, tie it again."""
        cell, texts = parameter_of(parameter).cell, self.in_force(self.session.waiting)
        same = [text for text, now in texts.items() if parameter_of(now).cell == cell]
        with self.session.together():
            self.group_by = self.column()
            if same:
                self.freed = [text for text in self.freed if text not in same]
            else:
                self.freed = [*self.freed, parameter]

    def _options(self, read: Reader) -> Values:
        by, estimator = self.column(), self._estimator(read)
        return {
            "data": self.shared.data,
            "model": self._model(read)[0],
            "by": by,
            "estimator": estimator,
            "missing": missing_for(estimator, self.shared.sample.missing),
            "free": tuple(dict.fromkeys(self.in_force(read).values())),
        }

    @reads("invariance")
    def invariance(self, read: Reader) -> Invariance:
        """The steps of invariance, with the freed parameters."""
        return read.result(InvarianceSpec(**self._options(read)))

    @reads("group_fit")
    def group_fit(self, read: Reader) -> Cfa:
        """The one model that `group_equal` describes."""
        return read.result(CfaSpec(**self._options(read), equal=self.group_equal or ()))

    @property
    def is_chosen(self) -> bool:
        """Whether the user asked for groups, and does not merely see a preview."""
        chosen = (self.group_by, self.group_model, self.group_equal)
        is_set = bool(self.freed) or any(value is not None for value in chosen)
        return is_set or list(self.session.panels) == [self.title]

    def findings(self, read: Reader, asked: bool) -> Iterator[Finding]:
        if self.is_chosen:
            is_steps = self.group_equal is None
            yield Finding(self.invariance(read) if is_steps else self.group_fit(read))

    def choices(self, read: Reader) -> list[str]:
        return [f"Groups: {note}" for note in self.notes(read)] if self.is_chosen else []

    def notes(self, read: Reader) -> list[str]:
        """Say how what is fitted differs from what was chosen, and why this estimator."""
        notes = []
        if dropped := self._model(read)[1]:
            notes.append(f"Fitted without {listing(dropped, 5)} (unticked in Data).")
        in_force = self.in_force(read)
        if idle := [text for text in self.freed if text not in in_force]:
            notes.append(f"Freed earlier, but not in this model: {listing(idle, 5)}.")
        if self.compare.estimator is None and (reason := self.automatic(read)[1]):
            notes.append(reason)
        return notes

    def data_changed(self, same_items: bool) -> None:
        is_lost = self.group_by is not None and self.shared.column_or_none(self.group_by) is None
        if is_lost or not same_items:  # Or another column's groups would be exported instead.
            self.group_by = self.group_model = self.group_equal = None
            self.freed = ()

    @classmethod
    def settings_for(cls, spec: Spec[Any]) -> Values | None:
        if not isinstance(spec, InvarianceSpec | CfaSpec) or spec.by is None:
            return None
        return shared_settings.of_sample(spec.sample) | {
            "models": {"model": spec.model.syntax},
            "selected_model": "model",
            "estimator": spec.estimator,
            "group_by": spec.by,
            "group_model": "model",
            "freed": spec.free,
            "group_equal": spec.equal if isinstance(spec, CfaSpec) else None,
        }

    def panel(self) -> "Panel":
        from factorscope.workbench.panels.groups import GroupsPanel

        return GroupsPanel(self)
