"""The names, flips and hand prunes of factors. Their present ids are worked out when read."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from factorscope.analyses.hierarchy import Hierarchy
from factorscope.characters import printable
from factorscope.workbench.following import Place, places
from factorscope.workbench.marks import Mark, check_marks, marks_from_json, marks_to_json
from factorscope.workbench.part import Part, action, reads, writes
from factorscope.workbench.runtime.readers import Reader
from factorscope.workbench.settings import Setting, check_factor, check_factors


class Factors(Part):
    marks: Setting[tuple[Mark, ...]] = Setting(
        (),
        check_marks,
        "Factor names, flips and hand prunes.",
        to_json=marks_to_json,
        from_json=marks_from_json,
    )

    def places(self, read: Reader, fitted: Hierarchy | None = None) -> dict[str, Place]:
        """The marks that have a factor, by its id: in this tree, or else at any depth."""
        marks = [mark for mark in self.marks if fitted is None or mark.level <= fitted.k_max]
        return places(marks, self.shared.frame, read, fitted)

    def applied(self, fitted: Hierarchy, read: Reader) -> Hierarchy:
        """Give a tree, as fitted, its names and flips."""
        found = self.places(read, fitted)
        if not found:
            return fitted
        named = fitted.with_labels({factor: place.mark.name for factor, place in found.items()})
        return named.with_flipped(factor for factor, place in found.items() if place.flipped)

    @reads("names")
    def names(self, read: Reader) -> dict[str, str]:
        return {f: place.mark.name for f, place in self.places(read).items() if place.mark.name}

    @reads("flipped")
    def flipped(self, read: Reader) -> tuple[str, ...]:
        return tuple(factor for factor, place in self.places(read).items() if place.flipped)

    @reads("manual")
    def manual(self, read: Reader, fitted: Hierarchy | None = None) -> tuple[str, ...]:
        return tuple(f for f, place in self.places(read, fitted).items() if place.mark.pruned)

    @reads("waiting")
    def waiting(self, read: Reader, fitted: Hierarchy | None = None) -> list[Mark]:
        """The marks for which no factor is a clear match."""
        placed = [place.mark for place in self.places(read, fitted).values()]
        return [mark for mark in self.marks if mark not in placed]

    @writes("names")
    def _set_names(self, names: Mapping[str, object]) -> None:
        given = {check_factor("names", f): str(text or "") for f, text in dict(names).items()}
        self._assign("name", given, "")

    @writes("flipped")
    def _set_flipped(self, factors: str | Iterable[str]) -> None:
        self._assign("flipped", dict.fromkeys(check_factors("flipped", factors), True), False)

    @writes("manual")
    def _set_manual(self, factors: str | Iterable[str]) -> None:
        self._assign("pruned", dict.fromkeys(check_factors("manual", factors), True), False)

    @action
    def forget_waiting(self) -> None:
        """Drop the names, flips and hand prunes that have no factor at the levels shown."""
        read = self.session.waiting
        fitted = self.shared.plain_hierarchy(read)
        lost = [mark for mark in self.waiting(read, fitted) if mark.level <= fitted.k_max]
        self.marks = [mark for mark in self.marks if mark not in lost]

    def edit(self, field: str, values: Mapping[str, Any]) -> None:
        """Change one field of these factors' marks, which ties them to the present tree."""
        found, marks = self.places(self.session.waiting), list(self.marks)
        renamed = {}
        for factor, value in values.items():
            before = Mark(factor, frame=self.shared.frame)
            if place := found.get(factor):
                mark = place.mark
                before = replace(before, name=mark.name, flipped=place.flipped, pruned=mark.pruned)
            changes: dict[str, Any] = {field: printable(value) if field == "name" else value}
            after = replace(before, **changes)
            if after == before:
                continue
            if before.name and before.name != after.name:
                renamed[before.name] = after.name or factor
            if place:
                marks.remove(place.mark)
            if after.has_pole or after.pruned:
                marks.append(after)
        in_use = {mark.name for mark in marks}
        with self.session.together():
            self.marks = marks
            if gone := {old: new for old, new in renamed.items() if old not in in_use}:
                self.session.factors_renamed(gone)

    def _assign(self, field: str, values: Mapping[str, object], blank: object) -> None:
        """Set a field for these factors and clear it for the rest. Waiting marks stay."""
        self.edit(field, {**dict.fromkeys(self.places(self.session.waiting), blank), **values})
