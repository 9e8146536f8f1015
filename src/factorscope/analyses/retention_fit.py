"""From data to the retention criteria and the recommendation."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, get_args

import numpy as np

from factorscope.analyses.null_eigenvalues import null_replicates
from factorscope.analyses.options import (
    Cor,
    Criterion,
    Missing,
)
from factorscope.analyses.preparation import SampleSpec
from factorscope.analyses.recommendation import Recommendation
from factorscope.analyses.retention import CLOSE, CRITERIA, PARALLEL, Retention
from factorscope.analyses.retention_profile import ComparisonProfile, ProfileSpec
from factorscope.analyses.sample import Sample
from factorscope.analyses.spec import Computer, Spec, Steps
from factorscope.core.exploratory.retention import (
    minimum_average_partial,
    scree,
    very_simple_structure,
)
from factorscope.core.linalg import Array
from factorscope.data.source import DataLike, as_source
from factorscope.errors import DataError, check_choice, check_whole, warn_all
from factorscope.execution.replicates import Replicates, check_resampling

ALL_CRITERIA: tuple[Criterion, ...] = get_args(Criterion)
STARTERS: tuple[Criterion, ...] = ("pa_pc", "pa_fa", "map")  # The recommendation starts from these.
FEWEST_SHOWN, MOST_SOUGHT = 8, 100  # Between these, `k_max` follows the data.
_CD_ALPHA = 0.30


@dataclass(frozen=True)
class RetentionSpec(Spec[Retention]):
    verb: ClassVar[str] = "suggest_k"
    progress_label: ClassVar[str] = "Criteria"

    sample: SampleSpec
    k_max: int | None = None
    criteria: tuple[Criterion, ...] = ALL_CRITERIA
    n_iter: int = 500
    seed: int = 0

    def __post_init__(self) -> None:
        check_resampling("n_iter", self.n_iter, self.seed)
        if self.k_max is not None:
            check_whole("k_max", self.k_max, 1)

    @property
    def recommendation(self) -> "RecommendationSpec":
        """The part that gives the one answer, which needs neither VSS nor comparison data."""
        starters = tuple(name for name in STARTERS if name in self.criteria) or STARTERS
        return RecommendationSpec(self.sample, self.k_max, starters, self.n_iter, self.seed)

    def steps(self, computer: Computer) -> Steps[Retention]:
        nulls = None
        for share, nulls in self.recommendation.null_draws(computer):
            if computer.stepwise:
                yield share / 3, self._so_far(computer, self.k_max or FEWEST_SHOWN, nulls)
        found = computer(self.recommendation)
        result = replace(self._so_far(computer, found.limit, nulls), recommendation=found)
        if "cd" in result.criteria:
            yield 1 / 3, result
            try:
                for share, profile in self._profiles(computer, result.k_max):
                    result = replace(result, profile=profile)
                    yield 1 / 3 + 0.6 * share, result
            except DataError as error:  # An item can be constant on the complete rows alone.
                if result.criteria == ("cd",):
                    raise
                why = f"Comparison data left out. {error}"
                result = replace(result, omitted=(*result.omitted, why))
        yield 1, result

    def _so_far(self, computer: Computer, k_max: int, nulls: Array | None) -> Retention:
        result = replace(computer(UnsimulatedSpec(self.sample, k_max, self.criteria)), spec=self)
        return _with_nulls(result, nulls)

    def _profiles(self, computer: Computer, k_max: int) -> Steps[ComparisonProfile]:
        spec = ProfileSpec(self.sample.data, k_max, alpha=_CD_ALPHA, seed=self.seed)
        profile = computer.peek(spec)
        if profile is None:
            for share, profile in spec.steps(computer):
                yield share, profile
        assert profile is not None
        computer.put(spec, profile)
        yield 1, profile


@dataclass(frozen=True)
class RecommendationSpec(Spec[Recommendation]):
    sample: SampleSpec
    k_max: int | None
    criteria: tuple[Criterion, ...]
    n_iter: int
    seed: int

    def null_draws(self, computer: Computer) -> Iterator[tuple[float, Array]]:
        """Yield the null eigenvalues so far; none if there is no parallel analysis."""
        usable = self._starters(computer).criteria
        if set(PARALLEL) & set(usable):
            nulls = computer(_Nulls(self.sample, "pa_fa" in usable, self.seed))
            yield from computer.draw(nulls, self.n_iter, "Null draws")

    def steps(self, computer: Computer) -> Steps[Recommendation]:
        starters = self._starters(computer)
        for share, nulls in self.null_draws(computer):
            starters = _with_nulls(starters, nulls)
            yield 0.9 * share, None
        found = _recommend(starters, self.k_max)
        if computer.stepwise:
            found.tried  # noqa: B018  The solutions belong in the worker, not in the redraw.
        yield 1, found

    def _starters(self, computer: Computer) -> Retention:
        return computer(UnsimulatedSpec(self.sample, MOST_SOUGHT, self.criteria))


@dataclass(frozen=True)
class _Nulls(Spec[Replicates]):
    sample: SampleSpec
    common: bool
    seed: int

    def compute(self, computer: Computer) -> Replicates:
        return null_replicates(computer(self.sample), self.common, self.seed)


@dataclass(frozen=True)
class UnsimulatedSpec(Spec[Retention]):
    """What needs no random draws, without the criteria that these data rule out."""

    sample: SampleSpec
    k_max: int
    criteria: tuple[Criterion, ...]

    def compute(self, computer: Computer) -> Retention:
        sample = computer(self.sample)
        p = len(sample.items)
        k = min(self.k_max, p - 1, (sample.n_obs or p) - 1)
        reasons = _ruled_out(sample)
        omitted = [f"{CRITERIA[c]} left out: {reasons[c]}." for c in self.criteria if c in reasons]
        criteria = tuple(c for c in self.criteria if c not in reasons)
        if not criteria:
            raise DataError(
                f"No criterion is left to compute. {' '.join(omitted) or 'Choose one.'}"
            )
        return Retention(
            RetentionSpec(self.sample, self.k_max, self.criteria),
            sample,
            criteria,
            observed=scree(sample.matrix[None], common=True)[0, :, :k],
            partials=minimum_average_partial(sample.matrix, k) if "map" in criteria else None,
            simplicity=very_simple_structure(sample.matrix, k) if "vss" in criteria else None,
            omitted=tuple(omitted),
        )


def _ruled_out(sample: Sample) -> dict[str, str]:
    p, reasons = len(sample.items), {}
    if sample.rows is None:
        reasons["cd"] = "they copy the items' distributions, and a correlation matrix has none"
        if sample.n_obs is None:
            reasons |= dict.fromkeys(PARALLEL, "it needs the sample size; pass n_obs")
        elif sample.cor == "polychoric":
            reasons |= dict.fromkeys(PARALLEL, "a polychoric null needs the responses")
    elif p < 3 or (~np.isnan(sample.rows.values).any(axis=1)).sum() <= p:
        reasons["cd"] = "they need at least 3 items, and more complete cases than items"
    return reasons


def _with_nulls(result: Retention, nulls: Array | None) -> Retention:
    if nulls is None or not set(PARALLEL) & set(result.criteria):
        return result
    return replace(result, nulls=nulls[..., : result.k_max])


def _recommend(starters: Retention, k_max: int | None) -> Recommendation:
    """Start the recommendation at the largest suggestion. Its solutions are fitted on first use."""
    allowed = starters.range[1]
    next_is_close = allowed < starters.k_max and any(
        starters.null_shares(name)[allowed] <= CLOSE[1]
        for name in PARALLEL
        if starters.suggested.get(name) == allowed
    )
    names = dict.fromkeys("MAP" if c == "map" else "parallel analysis" for c in starters.criteria)
    limit = k_max or max(FEWEST_SHOWN, allowed + 1)
    return Recommendation(starters.sample, " or ".join(names), allowed, next_is_close, limit)


def check_criteria(name: str, criteria: Iterable[str] | str) -> tuple[Criterion, ...]:
    """Return criteria, given singly or as a list, in the usual order."""
    asked = [criteria] if isinstance(criteria, str) else list(criteria)
    for criterion in asked:
        check_choice(f"Each of {name}", criterion, CRITERIA)
    return tuple(criterion for criterion in ALL_CRITERIA if criterion in asked)


def suggest_k(
    data: DataLike,
    k_max: int | None = None,
    *,
    criteria: Iterable[Criterion] | Criterion = ALL_CRITERIA,
    n_iter: int = 500,
    cor: Cor = "pearson",
    missing: Missing = "pairwise",
    n_obs: int | None = None,
    seed: int = 0,
) -> Retention:
    """Recommend a number of factors, and give what each criterion suggests.

    Parameters
    ----------
    data, cor, missing, n_obs
        As in `ackwards`.
    k_max
        The most factors to consider. By default 8, or as many more as the answer needs.
    criteria
        Any of "pa_pc" and "pa_fa" (parallel analysis), "map", "vss" and "cd" (comparison data).
    n_iter
        The number of null draws in parallel analysis.

    Returns
    -------
    Retention
        The recommendation in `n_factors`, its `reason`, and each criterion's number in `suggested`.

    Examples
    --------
    >>> import factorscope as fs
    >>> advice = fs.suggest_k(fs.datasets.bfi(), criteria=["pa_fa", "map"])
    >>> advice.n_factors, advice.suggested
    (5, {'pa_fa': 6, 'map': 5})
    """
    sample = SampleSpec(as_source(data, n_obs), cor, missing)
    chosen = check_criteria("criteria", criteria)
    result = Computer()(RetentionSpec(sample, k_max, chosen, n_iter, seed))
    warn_all(result.cautions)
    return result
