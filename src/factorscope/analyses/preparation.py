"""Turn whatever the user passed into a checked `Sample`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from factorscope.analyses.options import Cor, Missing
from factorscope.analyses.sample import CORRELATIONS, MAX_ITEMS, MISSING, Cases, Estimator, Sample
from factorscope.analyses.spec import Computer, Spec
from factorscope.core.correlation.contingency import MAX_CATEGORIES
from factorscope.core.correlation.fiml import Fiml
from factorscope.core.correlation.pearson import Pearson, weighted_products
from factorscope.core.correlation.polychoric import Polychoric
from factorscope.core.correlation.spearman import Spearman
from factorscope.core.linalg import Array, smooth
from factorscope.data.codes import stray_codes
from factorscope.data.correlations import Correlations
from factorscope.data.dataset import Dataset
from factorscope.data.embeddings import Embeddings
from factorscope.data.source import DataLike, Source, as_source
from factorscope.errors import (
    DataError,
    FactorscopeWarning,
    check_choice,
    check_whole,
    listing,
    plural,
    warn_all,
)
from factorscope.execution.memory import require_memory
from factorscope.execution.threads import all_cores

MIN_ROWS = 3


@dataclass(frozen=True)
class SampleSpec(Spec[Sample]):
    """Everything that decides the correlation matrix."""

    data: Source
    cor: Cor = "pearson"
    missing: Missing = "pairwise"

    def __post_init__(self) -> None:
        check_choice("cor", self.cor, CORRELATIONS)
        check_choice("missing", self.missing, MISSING)

    def compute(self, computer: Computer) -> Sample:
        return prepare(self.data, self.cor, self.missing)


@all_cores()
def prepare(data: DataLike, cor: str, missing: str) -> Sample:
    """Check the data and estimate the correlation matrix that every analysis starts from."""
    source = as_source(data)
    check_whole("The number of items", len(source.labels), 2)
    rows, notes = None, []
    n_obs: int | None
    known = source.cor if isinstance(source, Correlations) else None
    if not isinstance(source, Dataset) and cor not in ("pearson", known):
        raise DataError(f"cor={cor!r} needs responses, not a matrix or embeddings. Leave cor out.")
    if isinstance(source, Correlations):
        raw, n_obs, cor = source.matrix.to_numpy(), source.n_obs, known or cor
    else:
        cases = (
            Dataset(source.vectors.T, missing_codes=())
            if isinstance(source, Embeddings)
            else source
        )
        rows = _rows(cases, cor, missing)
        n_obs = len(rows.values)
        if dropped := len(rows.used) - n_obs:
            why = "missing answers" if missing == "listwise" else "no answers"
            notes.append(f"Left out {plural(dropped, 'row')} with {why}.")
        if n_obs < len(source.labels) and cor == "pearson" and rows.is_complete:
            return Sample(source, cor, missing, None, n_obs, rows, notes)
        raw = rows.estimator(np.ones((1, n_obs)))[0]
        if missing == "fiml" and np.isnan(raw).any():
            raise DataError(
                "FIML found no solution: some pair of items has too few shared answers that vary. "
                'Use missing="pairwise", which names such pairs.'
            )
        if np.isnan(raw).any():
            raise DataError(
                f"No correlation exists for {_pairs(np.isnan(raw), source)}: one item is constant "
                "on the rows that hold both. Drop one item of each pair."
            )
        if isinstance(rows.estimator, Polychoric) and not rows.estimator.is_ordinal.all():
            continuous = listing(np.array(list(source.labels))[~rows.estimator.is_ordinal])
            notes.append(f"Treated as continuous (polyserial and Pearson entries): {continuous}.")
    smoothed, changed = smooth(raw[None])
    sample = Sample(source, cor, missing, smoothed[0], n_obs, rows, notes)
    if changed[0]:
        sample.cautions.append(
            FactorscopeWarning(
                "The correlation matrix was not positive definite (smallest eigenvalue "
                f"{np.linalg.eigvalsh(raw)[0]:.3g}) and was smoothed; no correlation moved by "
                f"more than {np.abs(smoothed[0] - raw).max():.3g}."
            )
        )
    elif (n_obs is None or n_obs > len(raw)) and sample.dependent:
        sample.cautions.append(
            FactorscopeWarning(f"The factors are distorted because {sample.singular_cause}")
        )
    return sample


def _rows(source: Dataset, cor: str, missing: str) -> Cases:
    for block in source.unconfirmed:
        raise DataError(
            f"The order of the answers in {block.name} is not certain. It seems to be this, or its"
            f" reverse: {listing(block.words, 20)}. Confirm it in the"
            f" Data panel, or pass scale={ {block.name: list(block.words)}!r} to fs.read, lowest"
            " first."
        )
    values, items = source.responses.to_numpy(), source.responses.columns
    holes = np.isnan(values)
    if len(values) >= MIN_ROWS and holes.all(axis=0).any():
        raise DataError(f"Nobody answered {listing(items[holes.all(axis=0)])}. Drop these items.")
    used = ~(holes.any(axis=1) if missing == "listwise" else holes.all(axis=1))
    if used.sum() < MIN_ROWS:
        listwise = missing == "listwise" and not used.all()
        raise DataError(
            f"Too few rows: found {used.sum()} {'complete' if listwise else 'with answers'}, and "
            f"correlations need at least {MIN_ROWS}."
            + (' Use missing="pairwise" to keep incomplete rows.' if listwise else "")
        )
    if not used.all():
        values, holes = values[used], holes[used]
    if source.missing_codes is None:
        refuse_stray_codes(values, items.tolist())
    refuse_constants(values, items)
    if holes.any() or cor != "pearson" or len(values) >= len(items):
        check_whole("The number of items", len(items), 2, MAX_ITEMS, "unless rows are complete")
    counts = np.array([len(values)])
    if holes.any():
        together = weighted_products((~holes).astype(np.float32), np.ones((1, len(holes))))[0]
        if (few := together < MIN_ROWS).any():
            how = f"in fewer than {MIN_ROWS} rows" if together.min() else ""
            raise DataError(
                f"These items are {'' if how else 'never '}observed together{how and ' ' + how}: "
                f"{_pairs(few if how else together == 0, source)}. Drop one item of each pair."
            )
        counts = together[np.triu_indices(len(items), 1)]
    return Cases(values, used, _estimator(values, cor, missing), counts)


def _estimator(values: Array, cor: str, missing: str) -> Estimator:
    """Return the function from case weights to correlation matrices."""
    if missing == "fiml" and cor != "pearson":
        raise DataError(
            f"FIML assumes normal items and gives Pearson correlations only. With cor={cor!r}, "
            'use missing="pairwise" or "listwise".'
        )
    if missing == "fiml" and np.isnan(values).any():
        if len(values) <= values.shape[1]:
            raise DataError(
                'Too few rows: FIML needs more rows than items. Use missing="pairwise".'
            )
        return Fiml(values)
    if cor != "polychoric":
        return Spearman(values) if cor == "spearman" else Pearson(values)
    estimator = Polychoric(values)
    require_memory(4 * estimator.table_cells, 'Use fewer items, or cor="pearson"')
    if not estimator.is_ordinal.any():
        raise DataError(
            f"Polychoric correlations need items with at most {MAX_CATEGORIES} categories, and "
            'every item has more. Use cor="pearson".'
        )
    return estimator


def refuse_constants(values: Array, items: pd.Index) -> None:
    """Name the items that do not vary."""
    constant = ~(np.fmin.reduce(values) < np.fmax.reduce(values))
    if constant.any():
        raise DataError(
            f"These items are constant in the rows used: {listing(items[constant])}. An item "
            "that does not vary has no correlations; drop it."
        )


def refuse_stray_codes(values: Array, items: list[str]) -> None:
    """Name undeclared missing-value codes."""
    if len(values) and (stray := stray_codes(values, items)):
        raise DataError(str(stray))


def _pairs(mask: Array, source: Source) -> str:
    items = list(source.labels)
    return listing((f"{items[i]} and {items[j]}" for i, j in np.argwhere(np.triu(mask, 1))), 4)


def correlations(
    data: DataLike, *, cor: Cor = "pearson", missing: Missing = "pairwise"
) -> Correlations:
    """Return the correlation matrix that the analyses would use.

    Parameters
    ----------
    data
        Responses: a DataFrame, a 2-D array or a `Dataset`.
    cor
        "pearson", "spearman" or "polychoric". The last is tetrachoric for binary items, and
        polyserial or Pearson for columns with more than 11 distinct values.
    missing
        "pairwise" uses, for each pair of items, the rows that hold both. "listwise" uses
        complete rows only. "fiml" is normal maximum likelihood on all rows.

    Returns
    -------
    Correlations
        The `matrix`, with its sample size in `n_obs`.
    """
    sample = Computer()(SampleSpec(as_source(data), cor, missing))
    warn_all(sample.cautions)
    return Correlations(
        pd.DataFrame(sample.matrix, columns=sample.items),
        sample.n_obs,
        labels=sample.source.labels,
        cor=sample.source.cor if isinstance(sample.source, Correlations) else sample.cor,
        notes=[*sample.notes, *map(str, sample.cautions)],
        name=sample.source.name,
    )
