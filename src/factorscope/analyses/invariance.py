"""Measurement invariance: does a scale work the same in every group?"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import pandas as pd

from factorscope.analyses import invariance_steps as steps
from factorscope.analyses.cfa import Cfa
from factorscope.analyses.cfa_fit import CfaSpec, as_texts, fit_cfa, read_call
from factorscope.analyses.invariance_items import (
    EFFECTS,
    LinkedItem,
    estimates_by_group,
    free_text,
    in_words,
    item_effects,
    linked_items,
)
from factorscope.analyses.invariance_means import MEANS, mean_differences, unanchored_factors
from factorscope.analyses.options import Estimator, ModelMissing
from factorscope.analyses.preparation import SampleSpec
from factorscope.analyses.result import Result
from factorscope.analyses.sample import Sample
from factorscope.analyses.spec import Computer, Spec
from factorscope.analyses.vbfa import Vbfa
from factorscope.data.copies import Copied, cached_copy
from factorscope.data.source import DataLike, GroupLike, Source
from factorscope.errors import DataError, FactorscopeWarning, listing, warn_all
from factorscope.execution.threads import one_blas_thread
from factorscope.models.designs import QLike
from factorscope.models.groups import kind_of
from factorscope.models.measurement import Measurement
from factorscope.models.syntax import Parameter, read
from factorscope.text import p_value


@dataclass(frozen=True)
class InvarianceSpec(Spec["Invariance"]):
    """It records the estimator and the treatment of holes in force, never "auto" or None."""

    verb: ClassVar[str] = "invariance"

    data: Source
    model: Measurement
    by: str
    estimator: Estimator = "auto"
    missing: ModelMissing | None = None
    free: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.model.rows("~"):
            raise DataError("Invariance is tested on a measurement model. Remove the regressions.")
        settled = self.step(())
        vars(self).update(estimator=settled.estimator, missing=settled.missing)

    def step(self, equal: tuple[str, ...]) -> CfaSpec:
        """Return the model that holds these kinds of parameter equal."""
        free = self.free if equal else ()
        return CfaSpec(
            self.data, self.model, self.missing, self.estimator, by=self.by, equal=equal, free=free
        )

    @property
    def sample(self) -> SampleSpec:
        return self.step(()).sample

    def arguments(self) -> dict[str, object]:
        return super().arguments() | {"model": self.model.syntax, "free": list(self.free) or None}

    def compute(self, computer: Computer) -> "Invariance":
        most = _most_thresholds(computer(self.step(())))
        order = steps.ORDINAL if most else steps.CONTINUOUS
        merged = steps.UNTESTABLE.get(most, ())
        fits = {name: computer(self.step(order[name])) for name in order if name not in merged}
        result = Invariance(self, fits)
        if computer.stepwise:  # This work belongs in the worker, not in the redraw.
            _ = result.score_tests, result.effects, result.means
        return result


@dataclass(frozen=True, eq=False, repr=False)
class Invariance(Result):
    """The steps of invariance, in order. The first of `groups` is the reference."""

    spec: InvarianceSpec
    fits: Copied[dict[str, Cfa]] = Copied()

    rule: ClassVar[str] = steps.RULE

    @property
    def _configural(self) -> Cfa:
        return self.fits["configural"]

    @property
    def sample(self) -> Sample:
        return self._configural.sample

    @property
    def groups(self) -> tuple[str, ...]:
        return self._configural.groups

    @property
    def group_sizes(self) -> dict[str, int]:
        return self._configural.group_sizes

    @cached_copy
    @one_blas_thread()
    def table(self) -> pd.DataFrame:
        """Per step: its fit, its difference from the step before, and whether it `holds`.

        `p` belongs to the difference test, and `p_model` to the step's own chi-square. With a
        robust estimator, the differences are those of the scaled statistics.
        """
        return steps.step_table(self.fits)

    @cached_property
    def level(self) -> str | None:
        """The last step that holds."""
        held = self.table.index[self.table["holds"]]
        return held[-1] if len(held) else None

    @cached_property
    def blamed_step(self) -> str:
        """The step that `score_tests` are for: the first later one that fails, or the last."""
        holds = self.table["holds"].iloc[1:]
        return str(holds.index[-1] if holds.all() else holds.idxmin())

    @cached_copy
    def score_tests(self) -> pd.DataFrame:
        """Each equality of `blamed_step` released alone, largest first, with text for `free=`."""
        tests = self.fits[self.blamed_step].score_tests
        names = tests[["lhs", "op", "rhs"]].to_numpy()
        return tests.assign(parameter=[free_text(*name) for name in names])

    @cached_copy
    def effects(self) -> pd.DataFrame:
        """Per item and later group, d_MACS: the gap in expected answers at equal factor scores.

        It is in SDs of the item. `signed` is the mean gap, positive if this group answers higher
        than the first. Empty if the configural or the scalar fit is not admissible.
        """
        if not self._linked:
            return pd.DataFrame(columns=EFFECTS).set_index("item")
        return item_effects(self._linked, self._link)

    @cached_copy
    def by_group(self) -> pd.DataFrame:
        """Each group's own loadings, intercepts and thresholds on one scale, with 95% intervals."""
        return estimates_by_group(self._linked, _parameters(self.spec.free))

    @cached_copy
    @one_blas_thread()
    def means(self) -> pd.DataFrame:
        """Each later group's factor means minus the first's, with 95% intervals.

        `d` is in the two groups' pooled SD. Empty unless the scalar step supports the comparison;
        `means_note` then says why.
        """
        if self.means_note:
            return pd.DataFrame(columns=MEANS)
        return mean_differences(self.fits["scalar"])

    @property
    def means_note(self) -> str:
        """Why there are no `means`; empty if there are."""
        if self.level not in ("scalar", "strict"):
            return "The factors' means are not compared, because scalar invariance does not hold."
        if loose := unanchored_factors(self.spec.model, _parameters(self.spec.free)):
            return (
                "The factors' means are not compared, because fewer than two invariant items"
                f" measure {listing(loose)}."
            )
        return ""

    @property
    def verdict(self) -> str:
        """Which level holds, and what that allows."""
        if self.level is None:
            return (
                "No level of invariance holds: the configural model cannot be interpreted"
                f" ({self._configural.status}), so the groups cannot be compared."
            )
        level, allows = self.level, steps.ALLOWS[self.level]
        name = "threshold" if level == "thresholds" else level
        if level in ("scalar", "strict") and self.means_note:
            allows = "too few items are invariant to compare the factors' means"
        if freed := self._freed_at(level):
            text = f"Partial {name} invariance holds, with {listing(freed)} free: {allows}."
        else:
            text = f"{name.capitalize()} invariance holds: {allows}."
        if not self.table["holds"].all():
            text += f" The {self.blamed_step} step fails ({self._failure()})."
        if poor := steps.poor_fit(self._configural):
            text = f"The configural model fits poorly ({poor}), so all steps are in doubt. {text}"
        return text

    def _failure(self) -> str:
        fit, p = self.fits[self.blamed_step], self.table["p"][self.blamed_step]
        if not fit.admissible:
            return fit.status
        return "its difference test cannot be computed" if pd.isna(p) else p_value(p)

    def _freed_at(self, step: str) -> list[str]:
        """Name those of `free` that this step would otherwise hold equal."""
        model, equal = self.spec.model, self.fits[step].spec.equal
        freed = _parameters(self.spec.free)
        return [f"the {in_words(p)}" for p in freed if kind_of(model, p) in equal]

    @cached_property
    def _link(self) -> Cfa:
        """The scalar model without its clearly false equalities, which would bias the scale."""
        fit = self.fits["scalar"]
        while fit.admissible:
            tests = fit.score_tests
            false = tests[tests["p"] * len(tests) < steps.ALPHA]  # Bonferroni
            loose = unanchored_factors(fit.model, _parameters(fit.spec.free))
            for name in false[["lhs", "op", "rhs"]].to_numpy():
                free = (*fit.spec.free, free_text(*name))
                if unanchored_factors(fit.model, _parameters(free)) == loose:
                    break
            else:
                break
            released = fit_cfa(replace(fit.spec, free=free), fit.data)
            if not released.admissible or released.fit["df"] >= fit.fit["df"]:
                break
            fit = released
        return fit

    @cached_property
    def _linked(self) -> dict[str, dict[str, LinkedItem]]:
        if not (self._configural.admissible and self._link.admissible):
            return {}
        return {
            name: linked_items(self._configural, self._link, group)
            for group, name in enumerate(self.groups)
        }

    @property
    def cautions(self) -> list[Warning]:
        failed = [
            FactorscopeWarning(f"The {step} model cannot be interpreted ({fit.status}).")
            for step, fit in self.fits.items()
            if not fit.admissible
        ]
        return [*self.sample.cautions, *failed]

    @property
    def notes(self) -> list[str]:
        notes = [*self.sample.notes, *super().notes]
        if merge := steps.MERGES.get(_most_thresholds(self._configural)):
            notes.append(merge)
        return [*notes, *steps.step_notes(self.table)]

    def describe(self) -> str:
        """Say what was fitted to what."""
        return self._configural.describe()

    def _heading(self) -> list[str]:
        return [
            f"Measurement invariance by {self.spec.by}",
            self.describe(),
            "Groups: " + listing(f"{name} ({n:,})" for name, n in self.group_sizes.items()),
            self.verdict,
            self.rule,
        ]

    def _table(self) -> pd.DataFrame:
        kind = "_scaled" if self._configural.robust else ""
        fit = [f"chisq{kind}", "df", f"cfi{kind}", f"rmsea{kind}"]
        return self.table[[*fit, "chisq_diff", "df_diff", "p", "cfi_diff", "rmsea_diff", "holds"]]


def _most_thresholds(fit: Cfa) -> int:
    """Return the largest number of thresholds that an item has; 0 for continuous items."""
    return len({p.rhs for p in fit.completed.rows("|")})


def _parameters(free: Iterable[str]) -> list[Parameter]:
    return [parameter for text in free for _, parameter in read(text)]


def invariance(
    data: DataLike,
    model: str | QLike | Vbfa,
    *,
    by: GroupLike,
    estimator: Estimator = "auto",
    missing: ModelMissing | None = None,
    free: str | Iterable[str] = (),
) -> Invariance:
    """Test, step by step, whether a scale works the same in every group.

    Continuous items have the steps configural, metric, scalar and strict. Ordinal items (WLSMV)
    have configural, thresholds, metric and scalar.

    Parameters
    ----------
    data, model, estimator, missing
        As in `cfa`. The model has no regressions.
    by
        A column of the table or of `Dataset.extra`, or one value per row.
    free
        Parameters that may differ between the groups, for partial invariance: "x3~1" (an
        intercept), "visual=~x2" (a loading), "x1|t1" (a threshold) or "x1~~x1" (a residual).

    Returns
    -------
    Invariance
        The `verdict`, each step's test in `table`, the equalities that fail in `score_tests`, and
        the latent `means` if they can be compared.

    Examples
    --------
    >>> import factorscope as fs
    >>> model = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
    >>> result = fs.invariance(fs.datasets.holzinger(), model, by="school")
    >>> result.level, result.score_tests["parameter"][0]
    ('metric', 'x3~1')
    """
    if by is None:
        raise DataError("Invariance compares groups. Pass by=, a column or one value per row.")
    source, structure, column = read_call(data, model, by)
    assert column is not None
    freed = as_texts(free)
    result = Computer()(InvarianceSpec(source, structure, column, estimator, missing, freed))
    warn_all(result.cautions)
    return result
