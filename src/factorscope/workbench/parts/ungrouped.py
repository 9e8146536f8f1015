"""Rows that have no cluster or stratum, which a resample cannot place."""

from dataclasses import dataclass, replace

from factorscope.analyses.spec import Computer, Spec
from factorscope.data.dataset import Dataset
from factorscope.errors import plural
from factorscope.reading.recoding import rests_on_saved_table


@dataclass(frozen=True)
class Regrouped:
    data: Dataset
    cluster: str | None
    strata: str | None
    note: str  # Empty if every row has its groups.


@dataclass(frozen=True)
class RegroupedSpec(Spec[Regrouped]):
    """Leave such rows out, or make each its own cluster and all of them one stratum."""

    data: Dataset
    cluster: str | None
    strata: str | None
    leave_out: bool

    def compute(self, computer: Computer) -> Regrouped:
        extra, names = self.data.extra, [self.cluster, self.strata]
        holed = [n for n in dict.fromkeys(names) if n in extra.columns and extra[n].isna().any()]
        if not holed:
            return Regrouped(self.data, self.cluster, self.strata, "")
        blank = extra[holed].isna().any(axis=1).to_numpy()
        rows = f"{plural(int(blank.sum()), 'row')} with no {' or '.join(map(str, holed))}"
        if self.leave_out:
            return Regrouped(
                self.data.where(~blank), self.cluster, self.strata, f"Left out: {rows}."
            )
        cluster, strata, treatment = self.cluster, self.strata, []
        filled, code = {}, []  # The new columns, and how an exported script makes them.
        if cluster in holed:
            column, text = extra[cluster], f"given.extra[{cluster!r}]"
            cluster = f"{cluster} (blanks alone)"
            # Blanks have the code -1, and each goes one further down.
            filled[cluster] = column.factorize()[0] - column.isna() * column.isna().cumsum()
            code += [f"{cluster!r}: {text}.factorize()[0] - {text}.isna() * {text}.isna().cumsum()"]
            treatment.append("each is its own cluster")
        if strata in holed:
            column, text = extra[strata], f"given.extra[{strata!r}]"
            strata = f"{strata} (blanks together)"
            filled[strata] = column.factorize()[0]
            code += [f"{strata!r}: {text}.factorize()[0]"]
            treatment.append("they form a stratum")
        origin = None
        if not rests_on_saved_table(self.data):
            origin = (
                f"fs.Dataset((given := {self.data.origin}).responses, labels=given.labels,"
                f" extra=given.extra.assign(**{{{', '.join(code)}}}))"
            )
        data = replace(self.data, extra=extra.assign(**filled), origin=origin)
        return Regrouped(data, cluster, strata, f"Kept: {rows}; {', and '.join(treatment)}.")
