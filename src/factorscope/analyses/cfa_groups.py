"""A confirmatory model fitted to several groups at once."""

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.cfa_equalities import equality_tests
from factorscope.analyses.cfa_group_data import GroupData, group_codes, merged
from factorscope.analyses.cfa_scores import rows_to_score
from factorscope.analyses.covariates import all_columns
from factorscope.data.copies import cached_copy
from factorscope.data.dataset import Dataset
from factorscope.data.source import DataLike
from factorscope.errors import DataError, check_choice, listing
from factorscope.execution.threads import all_cores, one_blas_thread
from factorscope.models.group_syntax import group_syntax


@dataclass(frozen=True, eq=False, repr=False)
class GroupCfa(Cfa):
    """Each table has the group as a column, or as the outer level of its rows."""

    data: GroupData

    @property
    def groups(self) -> tuple[str, ...]:
        return self.data.labels

    @property
    def group_sizes(self) -> dict[str, int]:
        return {label: own.n_obs for label, own in self._parts.items()}

    def in_group(self, group: object = None) -> Cfa:
        """Return one group's estimates, by default the first's. `fit` stays that of all groups."""
        label = self.groups[0] if group is None else str(group)
        check_choice("group", label, self.groups)
        return self._parts[label]

    @cached_property
    def _parts(self) -> dict[str, Cfa]:
        return {
            label: Cfa(self.spec, self.data.parts[g], self.completed, self.fitted, g)
            for g, label in enumerate(self.groups)
        }

    def _stacked(self, name: str) -> pd.DataFrame:
        tables = {label: getattr(own, name) for label, own in self._parts.items()}
        return pd.concat(tables, names=["group"])

    def _listed(self, name: str) -> pd.DataFrame:
        table = self._stacked(name)
        table.insert(3, "group", table.index.get_level_values("group"))
        return table.reset_index(drop=True)

    @property
    def n_obs(self) -> int:
        return sum(own.n for own in self.fitted.groups)

    @property
    def syntax(self) -> str:
        """The model as lavaan syntax, under a comment with the options that it needs."""
        labels = ", ".join(json.dumps(label, ensure_ascii=False) for label in self.groups)
        options = (
            f"group = {json.dumps(self.spec.by, ensure_ascii=False)}, group.label = c({labels})"
        )
        if self.estimator == "wlsmv":
            options += ', ordered = TRUE, parameterization = "theta"'
        return f"# In lavaan: {options}\n{group_syntax(self.completed)}"

    @cached_property
    def status(self) -> str:
        """Either "ok" or what is wrong with the fit."""
        for label, own in self._parts.items():
            if own.status.startswith("inadmissible"):
                return f"{own.status} in the group {label}"
        return self.in_group().status

    @cached_copy
    def parameters(self) -> pd.DataFrame:
        """Every group's parameters, standardised within the group."""
        return self._listed("parameters")

    @cached_copy
    def loadings(self) -> pd.DataFrame:
        """The loadings, standardised within each group."""
        return self._stacked("loadings")

    @cached_copy
    def phi(self) -> pd.DataFrame:
        """Each group's correlations of all factors."""
        return self._stacked("phi")

    @cached_copy
    def residuals(self) -> pd.DataFrame:
        """Each group's observed minus implied correlations."""
        return self._stacked("residuals")

    @cached_copy
    def reliability(self) -> pd.DataFrame:
        """Each group's alpha, omega, omega_h, ecv, puc and h."""
        table = self._stacked("reliability")
        return table.fillna({"reversed": ""})

    @cached_copy
    def determinacy(self) -> pd.Series:
        """In each group, the correlation that the model implies between a factor and its scores."""
        return self._stacked("determinacy")

    @cached_copy
    def modification_indices(self) -> pd.DataFrame:
        """Per fixed parameter and group, the drop in chi-square if it is freed in that group."""
        table = self._listed("modification_indices")
        return table.sort_values("mi", ascending=False, ignore_index=True)

    @cached_copy
    @one_blas_thread()
    @all_cores()
    def score_tests(self) -> pd.DataFrame:
        """Per equality across groups, the score test of releasing it alone; largest first."""
        return equality_tests(self.completed, self.fitted, self.spec.equal)

    @cached_copy
    def scores(self) -> pd.DataFrame:
        """The scores of the rows fitted, each by its own group's estimates."""
        first, *others = (own.scores for own in self._parts.values())
        for own in others:
            first = first.where(first.notna().to_numpy(), own.to_numpy())
        return first

    def predict(self, data: DataLike) -> pd.DataFrame:
        """Score new people by their own group's estimates, which needs the column `by`.

        A row without a group has no score.
        """
        by, table = str(self.spec.by), all_columns(data) if isinstance(data, Dataset) else data
        if not (isinstance(table, pd.DataFrame) and by in map(str, table.columns)):
            raise DataError(f"Scores depend on the group, so the new rows need the column {by!r}.")
        assert isinstance(self.spec.data, Dataset)
        codes, labels = group_codes(table.rename(columns=str)[by])
        declared = {f"{code:g}" for code in self.spec.data.missing_codes or ()}
        if unknown := [label for label in labels if label not in {*self.groups, *declared}]:
            raise DataError(
                f"{by} was {listing(self.groups)} in the fit; found {listing(unknown)}."
            )
        rows = rows_to_score(self.spec.data, self.data, self.estimate, data)
        rows = pd.DataFrame(merged(rows.to_numpy(), self.data.merges), rows.index, rows.columns)
        values = np.full((len(rows), len(self.model.factors)), np.nan)
        for g, label in enumerate(labels):
            if label in self.groups:
                values[codes == g] = self._parts[label]._scored(rows[codes == g])
        return pd.DataFrame(values, rows.index, self.model.factors)

    @property
    def recovery(self) -> pd.DataFrame | None:
        """For simulated data, how closely each true factor came back in each group."""
        return None if self.in_group().recovery is None else self._stacked("recovery")

    def _heading(self) -> list[str]:
        title, described, *rest = super()._heading()
        sizes = listing(f"{label} ({n:,})" for label, n in self.group_sizes.items())
        held = f"Equal across groups: {', '.join(self.spec.equal) or 'nothing'}"
        if self.spec.free:
            held += f", but for {listing(self.spec.free)}"
        return [title, described, f"Groups by {self.spec.by}: {sizes}", held, *rest]

    def _table(self) -> pd.DataFrame:
        """Return the standardised estimates, a column for each group."""
        return pd.concat({label: own._table()["std"] for label, own in self._parts.items()}, axis=1)
