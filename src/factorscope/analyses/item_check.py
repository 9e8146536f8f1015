"""A look at the items before any factoring."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from factorscope.analyses.adequacy import bartlett_test, sampling_adequacy, supporting_sample
from factorscope.analyses.keying import likely_reversed
from factorscope.analyses.options import (
    Cor,
    Missing,
)
from factorscope.analyses.preparation import SampleSpec, prepare
from factorscope.analyses.result import Result
from factorscope.analyses.sample import Sample
from factorscope.analyses.spec import Computer, Spec
from factorscope.core.correlation.contingency import MAX_CATEGORIES
from factorscope.core.linalg import Array
from factorscope.data.codes import stray_codes
from factorscope.data.copies import Copied
from factorscope.data.dataset import Dataset
from factorscope.data.source import DataLike, Source, as_source
from factorscope.errors import DataError, listing
from factorscope.text import decimal, p_value


@dataclass(frozen=True)
class ItemCheckSpec(Spec["ItemCheck"]):
    verb: ClassVar[str] = "check_items"

    sample: SampleSpec

    def compute(self, computer: Computer) -> "ItemCheck":
        return _check(self)


@dataclass(frozen=True, eq=False, repr=False)
class ItemCheck(Result):
    """Distributions, missingness and the suitability of the correlations for factoring.

    Attributes
    ----------
    items
        One row per item.
    shares
        Items by answers: the share who gave each. Continuous items are binned by their own range.
    kmo
        The Kaiser-Meyer-Olkin measure of sampling adequacy; NaN if the correlations cannot
        support it. Items that were left out of it have NaN in `items`.
    bartlett
        `chisq`, `df` and `p` for the test that all correlations are zero.
    """

    spec: ItemCheckSpec
    sample: Sample | None  # None if the items have no correlation matrix.
    findings: tuple[str, ...]
    kmo: float
    items: Copied[pd.DataFrame] = Copied()
    shares: Copied[pd.DataFrame] = Copied()
    bartlett: Copied[dict[str, float]] = Copied()

    @property
    def source(self) -> Source:
        return self.spec.sample.data

    @property
    def notes(self) -> list[str]:
        return list(self.findings)

    @property
    def verdict(self) -> str:
        """KMO and Bartlett's test in a few words."""
        if np.isnan(self.kmo):
            return "KMO and Bartlett's test cannot be computed from these correlations"
        kmo = f"KMO = {decimal(self.kmo)}"
        if self.sample and (used := self.items["kmo"].count()) < len(self.sample.items):
            kmo += f" on the {used} well-answered items"
        if not self.bartlett:
            return kmo
        test = f"Bartlett's χ²({self.bartlett['df']:,}) = {self.bartlett['chisq']:,.1f}"
        p = f", {p_value(self.bartlett['p'])}" if "p" in self.bartlett else ""
        return f"{kmo}; {test}{p}"

    def _heading(self) -> list[str]:
        return ["Item check", *([self.sample.describe(), self.verdict] if self.sample else [])]

    def _table(self) -> pd.DataFrame:
        return self.items


def check_items(
    data: DataLike, *, cor: Cor = "pearson", missing: Missing = "pairwise", n_obs: int | None = None
) -> ItemCheck:
    """Describe the items and report what would trouble an analysis, without stopping on it.

    Suspect codes count as missing here, and constant items are left out of the correlations.
    `likely_reversed` marks an item that loads against most others on its main component, if
    reversing it makes its scale more consistent.

    Returns
    -------
    ItemCheck
        The problems in `findings`, each item's statistics in `items`, and `kmo` and `bartlett`.
    """
    return Computer()(ItemCheckSpec(SampleSpec(as_source(data, n_obs), cor, missing)))


def _check(spec: ItemCheckSpec) -> ItemCheck:
    source = usable = spec.sample.data
    items = pd.DataFrame({"label": source.labels}).rename_axis("item")
    shares, findings = pd.DataFrame(index=items.index), []
    if isinstance(source, Dataset):
        answers = source.responses
        stray = None
        if source.missing_codes is None and len(answers):
            stray = stray_codes(answers.to_numpy(), answers.columns.tolist())
        if stray:
            findings.append(str(stray))
            answers = answers.mask(answers.isin(stray.by_item))
        described, shares = _distributions(answers)
        items = items.join(described)
        items["suspect_codes"] = [
            stray.by_item.get(item, []) if stray else [] for item in items.index
        ]
        if len(constant := items.index[items["n_values"] < 2]):
            findings.append(f"Constant or unanswered: {listing(constant)}.")
        if len(patchy := items.index[items["missing"] > 0.2]):
            findings.append(f"More than 20% missing: {listing(patchy)}.")
        usable = replace(source, responses=answers.drop(columns=constant), missing_codes=())
    items = items.assign(kmo=np.nan, likely_reversed=False)
    try:
        sample = prepare(usable, spec.sample.cor, spec.sample.missing)
    except DataError as error:
        return ItemCheck(spec, None, (*findings, str(error)), np.nan, items, shares, {})
    findings += map(str, [*sample.notes, *sample.cautions])
    against = sample.items[likely_reversed(sample)]
    items.loc[against, "likely_reversed"] = True
    if len(against):
        findings.append(f"Likely reverse-keyed: {listing(against, 12)}.")
    kmo, bartlett = np.nan, {}
    support, reasons = supporting_sample(sample)
    findings += reasons
    if support is not None:
        kmo, items.loc[support.items, "kmo"] = sampling_adequacy(support.matrix)
        bartlett = bartlett_test(support)
    return ItemCheck(spec, sample, tuple(findings), kmo, items, shares, bartlett)


def _distributions(answers: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Summarise each item from its distinct values, of which a rating has few."""
    tallies = {
        name: np.unique(column.dropna(), return_counts=True) for name, column in answers.items()
    }
    rows = [_describe(*tally, len(answers)) for tally in tallies.values()]
    scale = np.unique(
        np.concatenate([values[: MAX_CATEGORIES + 1] for values, _ in tallies.values()])
    )
    if len(scale) <= MAX_CATEGORIES:
        columns = [f"{value:g}" for value in scale]
        counts = [np.bincount(scale.searchsorted(v), n, len(scale)) for v, n in tallies.values()]
    else:
        columns = ["low", *(" " * j for j in range(1, 7)), "high"]
        counts = [np.histogram(v, len(columns), weights=n)[0] for v, n in tallies.values()]
    shares = pd.DataFrame(counts, answers.columns, columns)
    return pd.DataFrame(rows, answers.columns), shares.div(shares.sum(axis=1), axis=0)


def _describe(values: Array, counts: Array, n_rows: int) -> dict[str, float]:
    n = counts.sum()
    result = {"n": n, "missing": 1 - n / max(n_rows, 1), "n_values": len(values)}
    if len(values) < 2:
        return result
    mean = counts @ values / n
    squares = (values - mean) ** 2
    m2, m3, m4 = (counts @ x / n for x in (squares, squares * (values - mean), squares * squares))
    shape = {"skew": m3 / m2**1.5, "kurtosis": m4 / m2**2 - 3, "min": values[0], "max": values[-1]}
    return result | {"mean": mean, "sd": np.sqrt(m2 * n / (n - 1))} | shape
