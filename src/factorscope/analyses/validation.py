"""Relate a fit's scores to outcomes, refitting everything inside each fold."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, ClassVar, TypeAlias

import numpy as np
import pandas as pd

from factorscope.analyses.efa import EfaSpec
from factorscope.analyses.hierarchy import HierarchySpec
from factorscope.analyses.pruning import Pruning, PruningSpec
from factorscope.analyses.scales import Scales, ScalesSpec
from factorscope.analyses.spec import Computer, Spec, Steps
from factorscope.analyses.validation_outcomes import outcome_values, with_outcomes
from factorscope.analyses.validation_result import CrossValidation, Fit, Validation
from factorscope.analyses.validation_scores import FactorScores, KeyedScores
from factorscope.core.linalg import Array
from factorscope.core.prediction import (
    assign_folds,
    first_good_level,
    held_out_predictions,
    r_squared,
)
from factorscope.data.dataset import Dataset
from factorscope.errors import DataError, check_whole, plural, warn_all
from factorscope.execution.memory import require_memory

__all__ = ["Validation", "ValidationSpec", "validate"]

FitSpec: TypeAlias = HierarchySpec | PruningSpec | EfaSpec | ScalesSpec

MAX_FOLDS = 100


@dataclass(frozen=True)
class ValidationSpec(Spec[Validation]):
    verb: ClassVar[str] = "validate"
    progress_label: ClassVar[str] = "Folds"

    fit: FitSpec
    outcomes: tuple[str, ...]
    n_folds: int = 10
    seed: int = 0

    def __post_init__(self) -> None:
        check_whole("n_folds", self.n_folds, 2, MAX_FOLDS)
        check_whole("seed", self.seed, 0)
        _data_of(self.fit)
        if not self.outcomes:
            raise DataError("Name at least one outcome.")

    @property
    def data(self) -> Dataset:
        return _data_of(self.fit)

    @property
    def plain(self) -> "ValidationSpec":
        """The spec under which the folds are shared, since names, flips and prunes need none."""
        fit = self.fit.hierarchy if isinstance(self.fit, PruningSpec) else self.fit
        if isinstance(fit, ScalesSpec):
            return replace(self, fit=replace(fit, n_boot=0))
        return replace(self, fit=fit.plain)

    def arguments(self) -> dict[str, object]:
        return super().arguments() | {"outcomes": list(self.outcomes)}

    def steps(self, computer: Computer) -> Steps[Validation]:
        fit = _fitted(self.fit, computer)
        known = computer.peek(self.plain)
        if known is not None:
            yield 1, Validation(self, fit, known.folds)
            return
        scorer = _scorer(fit)
        rows, levels = scorer.rows, scorer.levels
        fewest = 2 * (levels[-1] + 2)  # So that even half of them can fit the regression.
        values, notes = outcome_values(self.data, self.outcomes, scorer.items, rows, fewest)
        if left_out := int((~rows).sum()):
            notes.insert(0, f"Left out {plural(left_out, 'row')} with too few answers.")
        require_memory(3 * values.size * (1 + len(levels)), "Use fewer outcomes")
        check_whole("n_folds", self.n_folds, 2, int(rows.sum()), "the number of rows")
        fold_of = np.full(len(rows), -1)  # Rows without scores still help to fit the factors.
        fold_of[rows] = assign_folds(int(rows.sum()), self.n_folds, self.seed)
        columns = [slice(end - k, end) for k, end in zip(levels, accumulate(levels), strict=True)]

        errors, n_unconverged = np.full((len(rows), 1 + len(levels), values.shape[1]), np.nan), 0
        for fold in range(self.n_folds):
            held_out = fold_of == fold
            scores, converged = self._refit(scorer, values, held_out)
            predictions = held_out_predictions(scores, values, held_out, columns)
            errors[held_out] = (values[held_out, None] - predictions) ** 2
            n_unconverged += not converged
            yield (fold + 1) / (self.n_folds + 1), None

        best = [
            [0, *levels][first_good_level(errors[~np.isnan(outcome), :, j])]
            for j, outcome in enumerate(values.T)
        ]
        explained = r_squared(errors[:, 1:], values)
        folds = CrossValidation(values, levels, explained, best, n_unconverged, notes)
        if self != self.plain and computer.stepwise:  # A session's next name or flip finds it.
            computer.put(
                self.plain, Validation(self.plain, _fitted(self.plain.fit, computer), folds)
            )
        yield 1, Validation(self, fit, folds)

    def _refit(
        self, scorer: FactorScores | KeyedScores, values: Array, held_out: Array
    ) -> tuple[Array, bool]:
        try:
            if np.isnan(values[~held_out]).all(axis=0).any():
                raise DataError("No row with the outcome is left.")
            return scorer.refitted(self.data, ~held_out)
        except DataError as error:
            raise DataError(
                f"The model cannot be refitted when one of {self.n_folds} folds is held out. "
                f"{error} A higher n_folds leaves more rows for each fit."
            ) from None


def _fitted(spec: Spec[Any], computer: Computer) -> Fit:
    if isinstance(spec, ScalesSpec):  # Scores need not wait for omega's interval.
        return computer.peek(spec) or computer(replace(spec, n_boot=0))
    return computer(spec)


def _scorer(fit: Fit) -> FactorScores | KeyedScores:
    if isinstance(fit, Scales):
        items = [item for _, keyed in fit.spec.keys for item, _ in keyed]
        return KeyedScores(fit.scores, list(dict.fromkeys(items)))
    return FactorScores(fit.hierarchy if isinstance(fit, Pruning) else fit)


def _data_of(spec: FitSpec) -> Dataset:
    data = spec.data if isinstance(spec, ScalesSpec) else spec.sample.data
    if not isinstance(data, Dataset):
        raise DataError(
            "Relating scores to outcomes needs respondents, and a correlation matrix or "
            "embeddings have none. Use the responses."
        )
    return data


def _on_data(spec: FitSpec, data: Dataset) -> FitSpec:
    if isinstance(spec, ScalesSpec):
        return replace(spec, data=data)
    sample = replace(spec.sample, data=data)
    if isinstance(spec, PruningSpec):
        return replace(spec, hierarchy=replace(spec.hierarchy, sample=sample))
    return replace(spec, sample=sample)


def validate(
    fit: Fit,
    outcomes: str | Iterable[str] | pd.DataFrame | pd.Series,
    *,
    n_folds: int = 10,
    seed: int = 0,
) -> Validation:
    """Relate every factor or scale to outside variables, and find how well each level predicts.

    Parameters
    ----------
    fit
        A hierarchy, its pruning, an EFA, or scales.
    outcomes
        Names of columns in the data's `extra`, or a table whose index holds the data's ids.
        An outcome is a number, or text with two values. It may have holes.
    n_folds, seed
        The rows are dealt at random into this many folds. Each is predicted by factors and a
        regression that were fitted to the others.

    Returns
    -------
    Validation
        The `correlations` with their `intervals`, and each level's out-of-sample `r_squared`.

    Examples
    --------
    >>> import factorscope as fs
    >>> result = fs.validate(fs.ackwards(fs.datasets.bfi(), 5), ["age", "gender"])
    >>> result.correlations.shape, result.r_squared.shape
    ((15, 2), (5, 2))
    """
    if not isinstance(fit, Fit):
        raise DataError(
            f"fit must be a hierarchy, its pruning, an EFA or scales; got {type(fit).__name__}. "
            "For a CFA, pass fs.scales(data, fit)."
        )
    if isinstance(outcomes, pd.DataFrame | pd.Series):
        data, names = with_outcomes(_data_of(fit.spec), outcomes)
        # Other columns change no fit, so there is nothing to compute again.
        fit = replace(fit, spec=_on_data(fit.spec, data))  # type: ignore[arg-type]
    else:
        is_many = isinstance(outcomes, Iterable) and not isinstance(outcomes, str)
        names = list(outcomes) if is_many else [outcomes]  # type: ignore[list-item]
        if not all(isinstance(name, str) for name in names):
            raise DataError(
                "outcomes must be column names, or a DataFrame or Series with the data's ids."
            )
    spec = ValidationSpec(fit.spec, tuple(dict.fromkeys(names)), n_folds, seed)
    result = Computer(fit)(spec)
    warn_all(result.cautions)
    return result
