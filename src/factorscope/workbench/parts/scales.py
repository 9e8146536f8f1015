"""The settings and results of the Scales panel: a key, its reliability, and its outcomes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from factorscope.analyses.pruning import PruningSpec
from factorscope.analyses.result import Result
from factorscope.analyses.scale_keys import (
    Keys,
    KeysLike,
    Proposal,
    as_dict,
    as_keys,
    check_keys,
    propose_keys,
)
from factorscope.analyses.scales import N_BOOT, Scales, ScalesSpec, need_responses
from factorscope.analyses.spec import Spec
from factorscope.analyses.validation import ValidationSpec
from factorscope.analyses.validation_result import Validation
from factorscope.core.correlation.contingency import MAX_CATEGORIES
from factorscope.data.dataset import Dataset
from factorscope.errors import DataError, check_choice, listing
from factorscope.export.findings import Finding
from factorscope.workbench.key_edits import across_reversal, check_key, items_of, only, renamed
from factorscope.workbench.part import PanelPart, Values, action, reads, writes
from factorscope.workbench.parts.hierarchy import HierarchyPart
from factorscope.workbench.parts.loadings import LoadingsPart
from factorscope.workbench.parts.outcomes import Outcomes
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.settings import (
    Setting,
    check_flag,
    choice_setting,
    count_setting,
    depth_setting,
)

if TYPE_CHECKING:
    from factorscope.workbench.panels.panel import Panel

PREDICTORS = {
    "hierarchy": "all levels",
    "pruning": "kept factors",
    "efa": "Loadings' factors",
    "scales": "these scales",
}


class Edited(NamedTuple):
    keys: Keys
    full: Keys  # As they were before the edits.


class ScalesPart(PanelPart):
    """The stored signs are for the answers as given, so reversing an item in Data breaks no key."""

    title = "Scales"

    own_key: Setting[Keys | None] = Setting(None, check_key, "The key; None follows the level.")
    full_key: Setting[Keys | None] = Setting(None, check_key, "The key before it was edited.")
    key_level = depth_setting("The level that proposed the edited key.")
    ordinal_omega: Setting[bool | None] = Setting(
        None, check_flag, "Omega for ordinal items. Automatic follows polychoric correlations."
    )
    omega_boot = count_setting(N_BOOT, "The resamples for omega's interval.", 0)
    predictors = choice_setting("hierarchy", PREDICTORS, "The scores that predict the outcomes.")

    @property
    def outside(self) -> Outcomes:
        return self.session.part(Outcomes)

    @property
    def responses(self) -> Dataset:
        return need_responses(self.shared.data)

    # The key

    def _proposal(self, read: Reader, level: int) -> Proposal:
        return propose_keys(self.shared.hierarchy(read), level=level)

    def _whole_key(self, read: Reader) -> Edited:
        """The key for the data as recoded, with any items that are unticked in Data."""
        data = self.responses
        if self.own_key is None:
            proposed = as_keys(self._proposal(read, self.shared.level(read)), data)
            return Edited(proposed, proposed)
        keys = across_reversal(self.own_key, data)
        full = across_reversal(self.full_key or self.own_key, data)
        try:
            if self.key_level and self.key_level <= self.shared.levels(read)[1]:
                proposed = as_keys(self._proposal(read, self.key_level), data)
                return Edited(renamed(keys, full, proposed), renamed(full, full, proposed))
        except DataError:  # A key needs no tree, and the Hierarchy panel says why there is none.
            pass
        return Edited(keys, full)

    def in_force(self, read: Reader) -> Edited:
        """The key that is scored, and its full form."""
        keys, full = (only(key, self.responses.labels) for key in self._whole_key(read))
        if not keys and self.own_key is None:
            raise DataError("No item loads enough on this level's factors. Choose another Level.")
        if not keys:
            raise DataError("Every item of your key is unticked in Data. Press Use proposed key.")
        return Edited(keys, full)

    @reads("scale_keys")
    def keys(self, read: Reader) -> dict[str, list[str]]:
        return as_dict(self.in_force(read).keys)

    @writes("scale_keys")
    def set_keys(self, given: KeysLike | None) -> None:
        """Take a key in any form that `fs.scales` does, or with None follow the level."""
        keys = None
        if given is not None:
            keys = as_keys(given, self.responses)
            check_keys(keys, self.responses)
            keys = across_reversal(keys, self.responses)
        with self.session.together():
            self.own_key, self.full_key, self.key_level = keys, None, None

    @action
    def use_item(self, scale: str, item: str, on: bool = True) -> None:
        """Put an item in a scale or, with `on=False`, leave it out."""
        edited, items = self._whole_key(self.session.waiting), self.responses.labels
        check_choice("scale", scale, dict(edited.keys))
        check_choice("item", item, items)
        own = dict(dict(edited.keys)[scale])
        used = {*own, item} if on else own.keys() - {item}
        if not used & items.keys():
            raise DataError(f"{item} is the last item of {scale}, and a scale needs one.")
        signs = dict(dict(edited.full).get(scale, ())) | own
        signs.setdefault(item, 1)
        self._store(edited, scale, {name: sign for name, sign in signs.items() if name in used})

    @action
    def reverse_item(self, scale: str, item: str, on: bool = True) -> None:
        """Score an item of a scale in reverse or, with `on=False`, as it is."""
        edited = self._whole_key(self.session.waiting)
        check_choice("scale", scale, dict(edited.keys))
        own = dict(dict(edited.keys)[scale])
        check_choice("item", item, own)
        self._store(edited, scale, own | {item: -1 if on else 1})

    def _store(self, before: Edited, scale: str, signs: dict[str, int]) -> None:
        keys = tuple((dict(before.keys) | {scale: tuple(signs.items())}).items())
        level = self.shared.level(self.session.waiting) if self.own_key is None else self.key_level
        with self.session.together():
            self.own_key = across_reversal(keys, self.responses)
            self.full_key, self.key_level = across_reversal(before.full, self.responses), level

    # The results

    def spec(self, read: Reader) -> ScalesSpec:
        keys, ordinal = self.in_force(read).keys, self.ordinal_omega
        if ordinal is None:
            ordinal = self.shared.sample.cor == "polychoric" and bool(
                self.responses.responses[items_of(keys)].nunique().max() <= MAX_CATEGORIES
            )
        return ScalesSpec(self.responses, keys, self.omega_boot, self.shared.seed, ordinal)

    @reads("scales")
    def scales(self, read: Reader) -> Scales:
        """The scales, with omega's interval from the resamples so far."""
        return self._noted(read.so_far(self.spec(read)), read)

    def quick_scales(self, read: Reader) -> Scales:
        """The scales without omega's interval, so that an edit starts no resampling."""
        return self._noted(read.result(replace(self.spec(read), n_boot=0)), read)

    def _noted(self, result: Scales, read: Reader) -> Scales:
        notes = []
        if self.own_key is None:
            notes = self._proposal(read, self.shared.level(read)).notes
        elif absent := [i for i in items_of(self.own_key) if i not in self.responses.labels]:
            notes = [f"Scored without {listing(absent, 5)} (unticked in Data)."]
        return replace(result, key_notes=tuple(notes))

    @reads("validation")
    def validation(self, read: Reader) -> Validation:
        """The predictors against the outcomes."""
        fit: Spec[Any]
        if self.predictors == "scales":
            fit = self.spec(read)
        elif self.predictors == "efa":
            fit = self.session.part(LoadingsPart).efa(read).spec
        elif self.predictors == "pruning":
            fit = self.session.part(HierarchyPart).pruning(read).spec
        else:
            fit = self.shared.hierarchy(read).spec
        return read.result(self.outside.spec(fit, self.outside.outcomes))

    def findings(self, read: Reader, asked: bool) -> Iterator[Finding]:
        if asked or self.is_changed:
            yield Finding(self.scales(read))
        elif self.shared.has_rows:
            with suppress(DataError):  # Nobody asked for scales, so none are missed.
                yield Finding(self.quick_scales(read))
        if self.outside.outcomes:
            yield Finding(self.validation(read))

    def scored(self, read: Reader) -> Result:
        return self.quick_scales(read)

    def data_changed(self, same_items: bool) -> None:
        keyed = items_of(self.own_key or ())
        if not same_items and 2 * len(self.shared.data.labels.keys() & keyed) < len(keyed):
            self.set_keys(None)

    @classmethod
    def settings_for(cls, spec: Spec[Any]) -> Values | None:
        if isinstance(spec, ScalesSpec):
            return {
                "data": spec.data,
                "own_key": across_reversal(spec.keys, spec.data),
                "ordinal_omega": spec.ordinal,
                "omega_boot": spec.n_boot,
                "seed": spec.seed,
                "predictors": "scales",
            }
        if not isinstance(spec, ValidationSpec):
            return None
        own: Values = {"outcomes": spec.outcomes, "n_folds": spec.n_folds, "fold_seed": spec.seed}
        if of_efa := LoadingsPart.settings_for(spec.fit):
            return of_efa | own | {"predictors": "efa"}
        if of_tree := HierarchyPart.settings_for(spec.fit):
            kind = "pruning" if isinstance(spec.fit, PruningSpec) else "hierarchy"
            return of_tree | own | {"predictors": kind}
        return (cls.settings_for(spec.fit) or {}) | own

    def panel(self) -> "Panel":
        from factorscope.workbench.panels.scales import ScalesPanel

        return ScalesPanel(self)
