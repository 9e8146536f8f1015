"""What factors or scales say about outside variables."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

from factorscope.analyses.efa import Efa
from factorscope.analyses.hierarchy import Hierarchy
from factorscope.analyses.pruning import Pruning
from factorscope.analyses.result import Result
from factorscope.analyses.scales import Scales
from factorscope.core.linalg import Array
from factorscope.core.prediction import cross_correlations, fisher_interval
from factorscope.data.copies import cached_copy
from factorscope.errors import ConvergenceWarning, FactorscopeWarning, listing, plural
from factorscope.text import decimal

if TYPE_CHECKING:
    from factorscope.analyses.validation import ValidationSpec

Fit: TypeAlias = Hierarchy | Pruning | Efa | Scales

_SUSPECT = 0.95  # Hardly any outside variable is this reliable.


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """What the folds found. Names, flips and pruning change none of it."""

    values: Array  # (rows, outcomes); NaN where an outcome is unknown or the row is not used.
    levels: list[int]
    r_squared: Array  # (levels, outcomes)
    best: list[int]
    n_unconverged: int
    notes: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Result):
    """Correlations of scores with outcomes, and how well each level predicts new people.

    A hierarchy's factors go by id, as in its own tables; `names` has their names.
    """

    spec: "ValidationSpec"
    fit: Fit
    folds: CrossValidation

    @property
    def outcomes(self) -> list[str]:
        return list(self.spec.outcomes)

    @property
    def factors(self) -> list[str]:
        """The factors or scales; after pruning, those that are kept."""
        return self._scores.columns.tolist()

    @property
    def hierarchy(self) -> Hierarchy | None:
        """The hierarchy that the factors belong to, if they do."""
        fit = self.fit.hierarchy if isinstance(self.fit, Pruning) else self.fit
        return fit if isinstance(fit, Hierarchy) else None

    @property
    def names(self) -> dict[str, str]:
        """Factor names by id."""
        return self.hierarchy.names if self.hierarchy else {}

    @cached_copy
    def n(self) -> pd.Series:
        """The number of rows behind each outcome's R²."""
        return pd.Series((~np.isnan(self.folds.values)).sum(axis=0), self._columns, name="n")

    @cached_copy
    def correlations(self) -> pd.DataFrame:
        """Factors by outcomes: Pearson's r, on the rows that have both."""
        factors = pd.Index(self.factors, name="factor")
        return pd.DataFrame(self._r_and_n[0], factors, self._columns, copy=True)

    @cached_copy
    def intervals(self) -> pd.DataFrame:
        """Per `factor` and `outcome`: `r`, its 95% interval `lo` to `hi`, `n` and the `name`."""
        r, n = self._r_and_n
        lo, hi = fisher_interval(r, n)
        factors = [factor for factor in self.factors for _ in self.outcomes]
        names = self.names
        return pd.DataFrame(
            {
                "factor": factors,
                "outcome": self.outcomes * len(self.factors),
                "r": r.ravel(),
                "lo": lo.ravel(),
                "hi": hi.ravel(),
                "n": n.ravel(),
                "name": [names.get(factor, factor) for factor in factors],
            }
        )

    @cached_copy
    def r_squared(self) -> pd.DataFrame:
        """Levels by outcomes, out of sample. An EFA, or a set of scales, is a single level."""
        levels = pd.Index(self.folds.levels, name="level")
        return pd.DataFrame(self.folds.r_squared, levels, self._columns, copy=True)

    @cached_copy
    def best_level(self) -> pd.Series:
        """Per outcome, the first level within one standard error of the best.

        It is 0 where no level predicts clearly better than the outcome's mean.
        """
        return pd.Series(self.folds.best, self._columns, name="best_level")

    @property
    def verdict(self) -> str:
        """The finding in a few words."""
        best, table = self.best_level, self.r_squared
        reached = {name: table[name][level] for name, level in best.items() if level}
        if not reached:
            return "No outcome is predicted better than by its mean"
        top = max(reached, key=lambda name: reached[name])
        text = f"{top} is predicted"
        if len(best) > 1:
            text += " best"
        text += f" (out-of-sample R² = {decimal(reached[top])})"
        if len(table) > 1 and best[top] == table.index[-1]:
            text += f", and still gains at level {best[top]}"
        elif len(table) > 1:
            text += f", with no clear gain past level {best[top]}"
        if unpredicted := best.index[best == 0].tolist():
            text += f"; not predicted: {listing(unpredicted, 3)}"
        return text

    def describe(self) -> str:
        """Say what was related to what, and how."""
        fewest, most = self.n.min(), self.n.max()
        size = f"{most:,}" if fewest == most else f"{fewest:,}–{most:,}"
        noun = "scale" if isinstance(self.fit, Scales) else "factor"
        return (
            f"N = {size} · {plural(len(self.factors), noun)} · "
            f"{plural(len(self.outcomes), 'outcome')} · "
            f"{self.spec.n_folds}-fold cross-validation, seed {self.spec.seed}"
        )

    @property
    def cautions(self) -> list[Warning]:
        cautions: list[Warning] = []
        if failed := self.folds.n_unconverged:
            text = f"In {failed} of {self.spec.n_folds} folds, a level did not converge."
            cautions.append(ConvergenceWarning(f"{text} Its scores were used as they stood."))
        if len(suspect := self._columns[self.r_squared.max() > _SUSPECT]):
            cautions.append(
                FactorscopeWarning(
                    f"The scores predict {listing(suspect)} almost perfectly. An outcome that was "
                    "computed from the items, such as their total, is no outside evidence."
                )
            )
        return cautions

    @property
    def notes(self) -> list[str]:
        notes = list(self.folds.notes)
        if isinstance(self.fit, Pruning):
            notes.append("R² is for whole levels, with their pruned factors.")
        if isinstance(self.fit, Scales):
            notes.append("R² is for all scales together, with the same keys in every fold.")
        return [*notes, *super().notes]

    @property
    def _columns(self) -> pd.Index:
        return pd.Index(self.outcomes, name="outcome")

    @cached_property
    def _scores(self) -> pd.DataFrame:
        if isinstance(self.fit, Pruning):
            return self.fit.hierarchy.scores[self.fit.kept]
        return self.fit.scores

    @cached_property
    def _r_and_n(self) -> tuple[Array, Array]:
        return cross_correlations(self._scores.to_numpy(), self.folds.values)

    def _heading(self) -> list[str]:
        return [f"Outcomes: {self.verdict}", self.describe()]

    def _table(self) -> pd.DataFrame:
        labels = {factor: f"{factor} {name}" for factor, name in self.names.items()}
        r_squared = self.r_squared.rename(index=lambda level: f"level {level}")
        parts = {"r": self.correlations.rename(index=labels), "R²": r_squared}
        return pd.concat(parts).rename_axis([None, None])
