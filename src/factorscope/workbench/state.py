"""The one state that all panels observe: settings in, results out."""

from contextlib import suppress
from copy import copy
from dataclasses import replace

from factorscope.analyses.defaults import (
    default_depth,
    default_method,
    depth_reason,
    levels_to_check,
)
from factorscope.analyses.edge_intervals import EdgeIntervals
from factorscope.analyses.efa import Efa
from factorscope.analyses.hierarchy import MAX_LEVELS
from factorscope.analyses.item_check import ItemCheck
from factorscope.analyses.pruning import Pruning
from factorscope.analyses.recommendation import Recommendation
from factorscope.analyses.replication import Comparability
from factorscope.analyses.retention import FEWEST_SHOWN, PARALLEL, Retention
from factorscope.analyses.stability import Stability
from factorscope.core.exploratory.factoring import Factoring
from factorscope.core.linalg import Array
from factorscope.workbench import tasks
from factorscope.workbench.engine import Pending
from factorscope.workbench.modelling import Modelling
from factorscope.workbench.runtime.cache import Task
from factorscope.workbench.runtime.runner import Outcome

_DEEPEST_GUESS = 7


class State(Modelling):
    """Every result that a panel shows, as a property."""

    @property
    def item_check(self) -> ItemCheck:
        """Distributions, missingness and KMO."""
        return self.get((tasks.item_check, self.basis))

    @property
    def recommendation(self) -> Recommendation:
        """How many factors to keep, and why not more."""
        return self.get(self._recommendation_task)

    @property
    def retention_k(self) -> int:
        """The most factors that the criteria consider. None makes it automatic."""
        found = self.so_far(self._recommendation_task).value
        return self.chosen_retention_k or (found.limit if found else FEWEST_SHOWN)

    @retention_k.setter
    def retention_k(self, k: int | None) -> None:
        self.chosen_retention_k = k

    @property
    def depth_reason(self) -> str:
        """Why the automatic depth is what it is; nothing if the user set it."""
        if self.chosen_k_range:
            return ""
        return depth_reason(self.recommendation.n_factors, self.k_range[1], self._replicating)

    @property
    def _recommendation_task(self) -> Task:
        design = (self.criteria, self.n_iter, self.seed, self.chosen_retention_k)
        return (tasks.recommendation, self.basis, *design)

    @property
    def _automatic_depth(self) -> int:
        with self.in_background():
            found = self.so_far(self._recommendation_task).value
            replicating = self._replicating if found else None
            is_settled = found and (not self.has_rows or self.so_far(self.replication_task).done)
        if is_settled:
            return default_depth(found.n_factors, replicating, MAX_LEVELS)
        # Meanwhile the screen shows the best guess so far. MAP needs no simulation.
        k = found.n_factors if found else self.get((tasks.starters, self.basis, ("map",))).range[1]
        return default_depth(k, replicating, MAX_LEVELS if replicating else _DEEPEST_GUESS)

    @property
    def _replicating(self) -> list[int] | None:
        splits = self.so_far(self.replication_task).value if self.has_rows else None
        return None if splits is None else splits.replicating(self.replication_threshold)

    @property
    def retention(self) -> Retention:
        """What the chosen criteria suggest."""
        for task in self._simulations().values():
            self._runner.wait(task)
        return self.retention_so_far()

    def retention_so_far(self) -> Retention:
        """The criteria as far as they have come."""
        found = self.so_far(self._recommendation_task).value
        result = replace(self._cheap_criteria, recommendation=found)
        for part, task in self._simulations().items():
            outcome = self.ask(task)
            if outcome.error:
                result = replace(result, omitted=(*result.omitted, f"Left out: {outcome.error}"))
            elif part == "nulls" and outcome.value is not None:
                result = replace(result, nulls=outcome.value[..., : result.k_max])
            elif outcome.value is not None:
                alpha = outcome.value.alpha if outcome.done else None  # No verdict on a part.
                result = replace(result, profile=replace(outcome.value, alpha=alpha))
        return result

    @property
    def _cheap_criteria(self) -> Retention:
        return self.get(
            (tasks.cheap_criteria, self.basis, self.retention_k, self.criteria, self.seed)
        )

    def _simulations(self) -> dict[str, Task]:
        cheap = self._cheap_criteria
        found: dict[str, Task] = {}
        if set(PARALLEL) & set(cheap.criteria):
            found["nulls"] = (
                tasks.nulls,
                self.basis,
                "pa_fa" in cheap.criteria,
                self.n_iter,
                self.seed,
            )
        if "cd" in cheap.criteria:
            found["profile"] = (tasks.profile, self.data, cheap.k_max, self.seed)
        return found

    @property
    def pruning(self) -> Pruning:
        """The hierarchy's redundant factors."""
        fitted = self.hierarchy
        manual = [factor for factor in self.manual if factor in fitted.factors]
        return fitted.prune(self.redundancy, criterion=self.criterion, manual=manual)

    @property
    def comparability(self) -> Comparability:
        """How well each factor replicates."""
        return self.named(self.get(self.replication_task))

    def named(self, splits: Comparability) -> Comparability:
        """Give a replication result, which may go deeper than the tree, the factor names."""
        self._follow_factors()
        return replace(splits, hierarchy=replace(splits.hierarchy, names=dict(self.names)))

    @property
    def finished_replication(self) -> Comparability | None:
        """The replication result if it is complete, for views that can do without it."""
        outcome = Outcome()
        with self.in_background(), suppress(Pending):
            if self.has_rows:
                outcome = self.ask(self.replication_task)
        return outcome.value if outcome.done else None

    @property
    def group_counts(self) -> dict[str, int]:
        """The number of distinct values in each non-item column."""
        return self._runner.cache(tasks.group_counts, self.data) if self.has_rows else {}

    @property
    def replication_task(self) -> Task:
        design = (self.n_splits, self.seed, self.by)
        if self.chosen_k_range:
            deepest = self.chosen_k_range[1]
        else:
            found = self.recommendation
            deepest = levels_to_check(found.sample, found.n_factors, self.method, MAX_LEVELS)
        return (tasks.replication, self.basis, self.model, deepest, *design)

    @property
    def edge_intervals(self) -> EdgeIntervals:
        """Bootstrap intervals for the hierarchy's edges."""
        return self._intervals(self.get(self._bootstrap_task))

    def edge_intervals_so_far(self) -> EdgeIntervals | None:
        """The intervals from the resamples done, if the bootstrap is switched on."""
        outcome = self.ask(self._bootstrap_task) if self.bootstrap and self.has_rows else Outcome()
        if outcome.error:
            raise outcome.error
        return None if outcome.value is None else self._intervals(outcome.value)

    @property
    def _bootstrap_task(self) -> Task:
        return (tasks.intervals, self.basis, self.model, self.k_range[1], self.n_boot, self.seed)

    def _intervals(self, draws: Array) -> EdgeIntervals:
        return EdgeIntervals(self.hierarchy, draws, self.conf, self.redundancy, self.seed)

    @property
    def efa(self) -> Efa:
        """The selected level under `efa_rotation`."""
        k = self.level
        method = self.chosen_method or default_method(self.get((tasks.sample, self.basis)), k)
        return self.get((tasks.efa, self.basis, Factoring(method, self.efa_rotation), k))

    @property
    def stability(self) -> Stability:
        """Score stability at the selected level."""
        result = self.get(self._stability_task)
        study = copy(result.study)
        study.reference = replace(study.reference, names=self.hierarchy.names)
        return Stability(study, result.draws)

    def stability_so_far(self) -> Stability:
        """Score stability from the resamples done."""
        return self.get(self._stability_task, partial=True)

    @property
    def _stability_task(self) -> Task:
        design = (self.level, self.seed, self.cluster, self.strata)
        return (tasks.stability, self.n_boot, self.basis, self.model, *design)

    @property
    def factor_titles(self) -> dict[str, str]:
        """Each factor's id, followed by its name if it has one."""
        fitted = self.hierarchy
        return {f: f"{f} {fitted.names.get(f, '')}".strip() for f in fitted.factors}

    @property
    def subject_factor(self) -> str:
        """The factor whose subjects are shown. It follows the selection in the hierarchy."""
        return self.selected if self.selected in self.factor_titles else f"m{self.level}f1"

    @subject_factor.setter
    def subject_factor(self, factor: str) -> None:
        self.selected = factor
