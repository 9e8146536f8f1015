"""The data of a confirmatory model, as its estimator needs them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from factorscope.analyses.covariates import Coding, with_covariates
from factorscope.analyses.observed import observe
from factorscope.analyses.options import ModelMissing
from factorscope.analyses.preparation import (
    MIN_ROWS,
    SampleSpec,
    refuse_constants,
    refuse_stray_codes,
)
from factorscope.analyses.sample import Cases, Sample
from factorscope.analyses.spec import Computer, Spec
from factorscope.core.correlation.contingency import MAX_CATEGORIES
from factorscope.core.correlation.pearson import Pearson
from factorscope.core.exploratory.factoring import Factoring
from factorscope.core.linalg import Array
from factorscope.core.sem.ml import NormalData
from factorscope.core.sem.ordinal import SPARSE, OrdinalData, floats_needed
from factorscope.data.dataset import Dataset
from factorscope.data.embeddings import Embeddings
from factorscope.data.source import Source, only_items
from factorscope.errors import DataError, FactorscopeWarning, listing, plural
from factorscope.execution.memory import require_memory
from factorscope.execution.threads import all_cores, one_blas_thread


@dataclass(frozen=True, eq=False)
class ModelData:
    """What all models of the same variables share. The sample holds items, then covariates."""

    sample: Sample
    statistics: NormalData | OrdinalData
    coding: Coding = field(default_factory=Coding)

    @property
    def has_holes(self) -> bool:
        return self.sample.rows is not None and not self.sample.rows.is_complete


@dataclass(frozen=True)
class ModelDataSpec(Spec[ModelData]):
    data: Source
    items: tuple[str, ...]
    covariates: tuple[str, ...]
    missing: ModelMissing
    is_ordinal: bool

    def compute(self, computer: Computer) -> ModelData:
        coding, lacking = Coding(), 0
        source: Source
        if self.covariates and isinstance(self.data, Dataset):
            source, coding, lacking = with_covariates(self.data, self.items, self.covariates)
        else:
            source = only_items(self.data, [*self.items, *self.covariates])
        sample = sparsely_paired(source) if self.missing == "fiml" else None
        if sample is not None:
            statistics = NormalData.of_rows(sample.need_rows("FIML").values)
            data = ModelData(sample, statistics)
        else:
            sample = computer(SampleSpec(source, "pearson", self.missing))
            data = ordinal_data(sample) if self.is_ordinal else normal_data(sample)
        if not self.covariates:
            return data
        notes = [*(_left_out(sample, lacking) if lacking else sample.notes), *coding.notes]
        return ModelData(replace(sample, notes=notes), data.statistics, coding)


@one_blas_thread()
@all_cores()
def normal_data(sample: Sample) -> ModelData:
    """Reduce a sample to its likelihood, if it has one."""
    if isinstance(sample.source, Embeddings):
        raise DataError(
            "A likelihood needs respondents, and embeddings have none. Use efa or vbfa."
        )
    if sample.n_obs is None:
        raise DataError("A fit to a matrix needs the sample size. Pass n_obs.")
    if sample.cor != "pearson":
        raise DataError(f"Maximum likelihood needs Pearson correlations, not {sample.cor} ones.")
    _check_rank(sample)
    return ModelData(sample, observe(sample, sample.n_obs))


@one_blas_thread()
@all_cores()
def ordinal_data(sample: Sample) -> ModelData:
    """Reduce a sample to its thresholds and polychorics, and say what makes them doubtful."""
    values = sample.need_rows("WLSMV").values
    answers = [np.unique(column[~np.isnan(column)], return_counts=True) for column in values.T]
    refuse_continuous(sample.items, [chosen for chosen, _ in answers])
    _check_rank(sample)
    n, p = values.shape
    sizes = [len(chosen) for chosen, _ in answers]
    require_memory(floats_needed(n, sizes, p // 4), 'Use fewer items, or estimator="mlr"')
    statistics = OrdinalData.of_rows(values)

    assert isinstance(sample.source, Dataset)
    known, empty, sparse = sample.source.items, [], []
    for item, (chosen, counts) in zip(sample.items, answers, strict=True):
        empty += [f"{c:g} on {item}" for c in known[item].categories if c not in chosen]
        sparse += [f"{c:g} on {item}" for c in chosen[counts < SPARSE]]
    notes, doubts = list(sample.notes), []
    if empty:
        notes.append(f"Nobody answered {listing(empty)}, so each has no threshold of its own.")
    if sparse:
        notes.append(
            f"Fewer than {SPARSE} people answered {listing(sparse)}, so the thresholds there are"
            " imprecise. Consider merging each with the next category."
        )
    if statistics.has_few_rows:
        notes.append(
            f"{plural(n, 'row')} are few for the weights of {len(statistics.moments):,} thresholds"
            " and correlations, so the test and the standard errors are rough."
        )
    if (smallest := np.linalg.eigvalsh(statistics.matrix)[0]) <= 0:
        doubts.append(
            "The polychoric matrix is not positive definite (smallest eigenvalue"
            f" {smallest:.3g}). It was fitted as it is; look for rare answers or near-duplicate"
            " items."
        )
    cautions: list[Warning] = [FactorscopeWarning(doubt) for doubt in doubts]
    described = replace(
        sample, cor="polychoric", estimate=statistics.matrix, notes=notes, cautions=cautions
    )
    return ModelData(described, statistics)


def refuse_continuous(items: Iterable[str], answers: list[Array]) -> None:
    """Name the items that have too many distinct answers for WLSMV."""
    pairs = zip(items, answers, strict=True)
    if continuous := [item for item, chosen in pairs if len(chosen) > MAX_CATEGORIES]:
        raise DataError(
            f"WLSMV needs items with at most {MAX_CATEGORIES} categories, and these have more:"
            f' {listing(continuous)}. Use estimator="mlr".'
        )


def _check_rank(sample: Sample) -> None:
    if len(sample.items) > 2:
        sample.check_model("The number of factors", 1, Factoring("ml"))


def _left_out(sample: Sample, lacking: int) -> list[str]:
    notes = [f"Left out {plural(lacking, 'row')} with a missing covariate."]
    if others := int((~sample.need_rows("A covariate").used).sum()) - lacking:
        why = "missing answers" if sample.missing == "listwise" else "no answers"
        notes.append(f"Left out {plural(others, 'row')} with {why}.")
    return notes


def sparsely_paired(source: Source) -> Sample | None:
    """Return the rows if some pair of items has no correlation, which FIML can do without."""
    if not isinstance(source, Dataset) or source.unconfirmed:
        return None
    responses = source.responses
    answered = responses.notna().to_numpy()
    if answered.all(axis=1).sum() >= MIN_ROWS or answered.sum(axis=0).min() < MIN_ROWS:
        return None
    together = answered.T.astype(float) @ answered
    counts = together[np.triu_indices(len(together), 1)]
    if not (counts == 0).any():
        return None
    used = answered.any(axis=1)
    values = responses.to_numpy()[used]
    if source.missing_codes is None:
        refuse_stray_codes(values, responses.columns.tolist())
    refuse_constants(values, responses.columns)
    notes = [
        f"{plural(int((counts == 0).sum()), 'pair')} of items were never observed together. The"
        " model alone gives their correlations, and the data cannot test those."
    ]
    if not used.all():
        notes.append(f"Left out {plural(int((~used).sum()), 'row')} with no answers.")
    rows = Cases(values, used, Pearson(values), counts)
    return Sample(source, "pearson", "fiml", responses.corr().to_numpy(), len(values), rows, notes)
