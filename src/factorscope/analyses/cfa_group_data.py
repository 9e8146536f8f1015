"""The data of a confirmatory model in several groups."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from factorscope.analyses.cfa_data import ModelData, refuse_continuous, sparsely_paired
from factorscope.analyses.covariates import Coding, with_covariates
from factorscope.analyses.options import ModelMissing
from factorscope.analyses.preparation import MIN_ROWS, SampleSpec
from factorscope.analyses.sample import Sample
from factorscope.analyses.spec import Computer, Spec
from factorscope.core.correlation.pearson import Pearson
from factorscope.core.linalg import Array, dependent_columns
from factorscope.core.sem.ml import NormalData
from factorscope.core.sem.ordinal import SPARSE, OrdinalData, floats_needed
from factorscope.data.dataset import Dataset
from factorscope.data.source import Source, group_column, only_items
from factorscope.errors import DataError, FactorscopeWarning, listing, plural
from factorscope.execution.memory import require_memory
from factorscope.execution.threads import all_cores, one_blas_thread
from factorscope.text import shorten

MAX_GROUPS = 50
_SMALL = 100  # Below this many rows, a group's estimates and the tests are rough.

Merges = dict[int, dict[float, float]]  # Per item's place: an answer, and what it counts as.


@dataclass(frozen=True, eq=False)
class GroupData(ModelData):
    """The sample is of all groups' rows, and `statistics` are the first group's."""

    labels: tuple[str, ...] = ()
    parts: tuple[ModelData, ...] = ()
    merges: Merges = field(default_factory=dict)


@dataclass(frozen=True)
class GroupDataSpec(Spec[GroupData]):
    data: Source
    items: tuple[str, ...]
    covariates: tuple[str, ...]
    missing: ModelMissing
    is_ordinal: bool
    by: str

    def compute(self, computer: Computer) -> GroupData:
        if not isinstance(self.data, Dataset):
            raise DataError("Groups need respondents, and these data have none. Use the responses.")
        codes, labels = group_codes(group_column(self.data, "by", self.by), self.data.missing_codes)
        if not 2 <= len(labels) <= MAX_GROUPS:
            raise DataError(
                f"{self.by} has {plural(len(labels), 'value')}, and a model takes 2 to"
                f" {MAX_GROUPS} groups. Choose a column that sorts people into a few groups."
            )
        sample, coding = self._pooled(computer, self.data, codes >= 0)
        return _split(sample, coding, codes, labels, self.is_ordinal)

    def _pooled(self, computer: Computer, data: Dataset, grouped: Array) -> tuple[Sample, Coding]:
        """Check the rows that have a group, and count those that are left out."""
        source: Source
        if self.covariates:
            source, coding, _ = with_covariates(data, self.items, self.covariates)
        else:
            source, coding = only_items(data, list(self.items)), Coding()
        assert isinstance(source, Dataset)
        if not grouped.all():
            responses = source.responses.copy()
            responses.loc[~grouped] = np.nan
            source = replace(source, responses=responses, origin=None)
        sample = sparsely_paired(source) if self.missing == "fiml" else None
        if sample is None:
            is_listwise = self.missing == "listwise"
            sample = computer(
                SampleSpec(source, "pearson", "listwise" if is_listwise else "pairwise")
            )
        notes = []
        if lacking := int((~grouped).sum()):
            notes.append(f"Left out {plural(lacking, 'row')} with no value of {self.by}.")
        if others := int((grouped & ~sample.need_rows("Grouping").used).sum()):
            why = "missing answers" if self.missing == "listwise" else "no answers"
            if self.covariates:
                why += " or a missing covariate"
            notes.append(f"Left out {plural(others, 'row')} with {why}.")
        notes += coding.notes
        cor = "polychoric" if self.is_ordinal else "pearson"
        return replace(sample, cor=cor, missing=self.missing, notes=notes, cautions=[]), coding


def group_codes(
    column: pd.Series, missing_codes: tuple[float, ...] | None = None
) -> tuple[Array, tuple[str, ...]]:
    """Return each row's group, or -1, and the groups' labels.

    Numbers and ordered categories keep their own order, so that the reference group does not
    depend on how the rows are sorted. Other labels come in order of first appearance.
    """
    has_order = pd.api.types.is_numeric_dtype(column) or getattr(column.dtype, "ordered", False)
    codes, values = pd.factorize(column, sort=has_order)
    # As with covariates, the 0 of a 0/1 column is no missing-value code.
    declared = (missing_codes or ()) if len(values) > 2 else ()
    names = ["" if value in declared else _label(value) for value in values]
    place = {name: i for i, name in enumerate(dict.fromkeys(filter(None, names)))}
    return np.array([*(place.get(name, -1) for name in names), -1])[codes], tuple(place)


def _label(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip()


def merged(values: Array, merges: Merges) -> Array:
    """Return (rows, items) answers with the merged categories as one."""
    result = values.copy()
    for item, own in merges.items():
        for answer, counts_as in own.items():
            result[values[:, item] == answer, item] = counts_as
    return result


@one_blas_thread()
@all_cores()
def _split(
    sample: Sample, coding: Coding, codes: Array, labels: tuple[str, ...], is_ordinal: bool
) -> GroupData:
    rows, items = sample.need_rows("Grouping"), sample.items
    members = [codes[rows.used] == g for g in range(len(labels))]
    names = [repr(shorten(label, 40)) for label in labels]
    groups = [rows.values[own] for own in members]
    for name, values in zip(names, groups, strict=True):
        _check_group(name, values, items)
    notes, merges = list(sample.notes), Merges()
    if small := [
        f"{name} ({len(v)})" for name, v in zip(names, groups, strict=True) if len(v) < _SMALL
    ]:
        notes.append(f"Groups with fewer than {_SMALL} rows give rough results: {listing(small)}.")
    statistics: Sequence[NormalData | OrdinalData]
    cautions: list[Warning] = []
    if is_ordinal:
        categories, merges, said = _shared_categories(groups, items)
        groups = [merged(values, merges) for values in groups]
        sizes = [len(own) for own in categories]
        needed = sum(floats_needed(len(values), sizes, len(items) // 4) for values in groups)
        require_memory(needed, 'Use fewer items or groups, or estimator="mlr"')
        statistics = ordinal = [OrdinalData.of_rows(values, categories) for values in groups]
        doubts, cautions = _ordinal_doubts(names, ordinal, items)
        notes += said + doubts
    else:
        statistics = [NormalData.of_rows(values) for values in groups]
    sample = replace(sample, notes=notes, cautions=cautions)
    parts = []
    for g, values in enumerate(groups):
        cases = replace(
            rows, values=values, used=rows.used & (codes == g), estimator=Pearson(values)
        )
        part = replace(sample, estimate=None, n_obs=len(values), rows=cases)
        parts.append(ModelData(part, statistics[g], coding))
    return GroupData(sample, statistics[0], coding, labels, tuple(parts), merges)


def _check_group(name: str, values: Array, items: pd.Index) -> None:
    n, p = values.shape
    if n <= p:
        raise DataError(
            f"The group {name} has {plural(n, 'usable row')}, and a model of {p} variables needs"
            f" more than {p} in each group. Merge it with another group, or leave its rows out."
        )
    answers = (~np.isnan(values)).sum(axis=0)
    if (few := answers < MIN_ROWS).any():
        raise DataError(
            f"In the group {name}, fewer than {MIN_ROWS} people answered {listing(items[few])}."
            " Drop these items, or leave the group out."
        )
    if (constant := np.fmin.reduce(values) == np.fmax.reduce(values)).any():
        raise DataError(
            f"These are constant in the group {name}: {listing(items[constant])}. What does not"
            " vary has no correlations. Drop it, or merge the group with another."
        )
    if (answers == n).all() and len(tied := items[dependent_columns(np.corrcoef(values.T))]):
        raise DataError(
            f"In the group {name}, these follow exactly from each other: {listing(tied)}. Drop one"
            " of them, or merge the group with another."
        )


def _shared_categories(
    groups: list[Array], items: pd.Index
) -> tuple[list[Array], Merges, list[str]]:
    """Merge each category that a group never chose with its rarer neighbour, in all groups."""
    chosen = [np.unique(column[~np.isnan(column)]) for column in np.vstack(groups).T]
    refuse_continuous(items, chosen)
    categories, merges, said = [], Merges(), []
    for j, answers in enumerate(chosen):
        counts = [np.array([(own[:, j] == a).sum() for own in groups]) for a in answers]
        blocks = [[float(answer)] for answer in answers]
        while empty := [c for c, own in enumerate(counts) if not own.all()]:
            neighbours = [c for c in (empty[0] - 1, empty[0] + 1) if 0 <= c < len(blocks)]
            low, high = sorted([empty[0], min(neighbours, key=lambda c: counts[c].sum())])
            counts[low] += counts.pop(high)
            blocks[low] += blocks.pop(high)
        if len(blocks) < 2:
            raise DataError(
                f"The groups' answers to {items[j]} overlap too little to share a threshold. Drop"
                " this item."
            )
        categories.append(np.array([block[0] for block in blocks]))
        if joined := [block for block in blocks if len(block) > 1]:
            merges[j] = {answer: block[0] for block in joined for answer in block[1:]}
            said += [f"{' + '.join(f'{a:g}' for a in block)} on {items[j]}" for block in joined]
    note = (
        "Categories that some group never chose were merged with a neighbour, in all groups:"
        f" {', '.join(said)}."
    )
    return categories, merges, [note] if said else []


def _ordinal_doubts(
    names: list[str], groups: list[OrdinalData], items: pd.Index
) -> tuple[list[str], list[Warning]]:
    notes = []
    cautions: list[Warning] = []
    for name, data in zip(names, groups, strict=True):
        if pairs := [f"{items[i]} and {items[j]}" for i, j in data.undefined_pairs]:
            raise DataError(
                f"In the group {name}, no correlation exists for {listing(pairs, 4)}: they do not"
                " both vary in the rows that hold both. Drop one item of each pair."
            )
        if sparse := [f"{answer:g} on {items[j]}" for j, answer in data.sparse_categories]:
            notes.append(
                f"In the group {name}, fewer than {SPARSE} people answered {listing(sparse)}, so"
                " the thresholds there are imprecise."
            )
        if data.has_few_rows:
            notes.append(
                f"The group {name} has few rows for the weights of {len(data.moments):,} thresholds"
                " and correlations, so the test and the standard errors are rough."
            )
        if not data.is_definite:
            cautions.append(
                FactorscopeWarning(
                    f"The polychoric matrix of the group {name} is not positive definite. It was"
                    " fitted as it is; look for rare answers or near-duplicate items."
                )
            )
    return notes, cautions
