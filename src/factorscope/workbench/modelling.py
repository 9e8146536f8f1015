"""The part of the state that holds designs and the models fitted to them."""

from itertools import count
from typing import Any

import pandas as pd
import traitlets

from factorscope.analyses.cfa_fit import as_measurement, selected_structure
from factorscope.analyses.model_comparison import Comparison
from factorscope.analyses.pefa import Pefa
from factorscope.analyses.vbfa import Vbfa
from factorscope.errors import DataError
from factorscope.models.designs import as_design, checked_qe, q_from_loadings, q_from_scores
from factorscope.models.measurement import Measurement
from factorscope.workbench import tasks
from factorscope.workbench.engine import Engine
from factorscope.workbench.settings import Codes


class Modelling(Engine):
    @property
    def q(self) -> pd.DataFrame:
        """The Q matrix. Until it is set or edited, it is proposed from the selected level."""
        if self.q_codes is None:
            return q_from_loadings(self.hierarchy.level_loadings(self.level))
        return self.q_codes.table().reindex(self._items, fill_value=-1)

    @q.setter
    def q(self, table: Any) -> None:
        self.q_codes = None if table is None else as_design(table, self._items)

    @property
    def qe(self) -> pd.DataFrame:
        """The codes of the residual pairs, which apply if `ld` is on."""
        table = pd.DataFrame() if self.qe_codes is None else self.qe_codes.table()
        return table.reindex(index=self._items, columns=self._items, fill_value=-1).astype(int)

    @qe.setter
    def qe(self, table: Any) -> None:
        self.qe_codes = None if table is None else checked_qe(table, self._items)

    def propose_q(self) -> None:
        """Go back to the Q matrix that the selected level suggests."""
        self.q_codes = None

    @property
    def vbfa(self) -> Vbfa:
        """The variational fit of the design."""
        return self.get((tasks.vbfa, *self._design))

    @property
    def pefa(self) -> Pefa:
        """The design with up to three more factors."""
        return self.pefa_so_far()

    def pefa_so_far(self) -> Pefa:
        return self.get((tasks.pefa, *self._design), partial=True)

    def pin(self, model: str, name: str = "") -> None:
        """Pin lavaan syntax, or the selected "level", that level's "efa", or the "design"."""
        kept: str | int = model
        title = "model"
        if model == "level":
            q = self.hierarchy.to_q(self.level, design="simple")
            kept, title = Measurement.of_q(q.loc[:, q.any()]).syntax, f"level {self.level}"
        elif model == "efa":
            kept, title = self.level, f"EFA {self.level}"
        elif model == "design":
            kept, title = selected_structure(self.vbfa, self.pip_threshold).syntax, "design"
        else:
            as_measurement(model, self._items)
        self._add_model(name or title, kept)

    def pin_variant(self, kind: str) -> None:
        """Pin the selected model's orthogonal, one-factor, higher-order or bifactor variant."""
        model = self.models.get(self.selected_model)
        if not isinstance(model, str):
            raise DataError("Select a confirmatory model to make a variant of.")
        self._add_model(kind, as_measurement(model, self._items).variant(kind).syntax)

    def unpin(self) -> None:
        """Remove the selected model."""
        with self.together():
            self.models = {
                name: m for name, m in self.models.items() if name != self.selected_model
            }
            self.selected_model = next(iter(self.models), None)

    @property
    def comparison(self) -> Comparison:
        """The pinned models that can be fitted, compared."""
        return self.comparison_and_refusals[0]

    @property
    def comparison_and_refusals(self) -> tuple[Comparison, dict[str, str]]:
        complete = self.robust or self.missing == "listwise"
        basis = tasks.Basis(self.data, "pearson", "listwise" if complete else "fiml")
        return self.get((tasks.comparison, basis, tuple(self.models.items()), self.robust))

    def _add_model(self, title: str, model: str | int) -> None:
        titles = (title if i == 1 else f"{title} {i}" for i in count(1))
        name = next(name for name in titles if self.models.get(name, model) == model)
        with self.together():
            self.models, self.selected_model = {**self.models, name: model}, name

    @property
    def _items(self) -> list[str]:
        return list(self.data.labels)

    @property
    def _design(self) -> tuple[Any, ...]:
        missing = "listwise" if self.basis.missing == "listwise" else "pairwise"
        basis = tasks.Basis(self.data, "pearson", missing)
        return basis, Codes.of(self.q), self.structure, Codes.of(self.qe) if self.ld else None

    @traitlets.observe("soft_anchor", "soft_exclude", "q_scores")
    def _refill(self, change: traitlets.Bunch) -> None:
        if change.new is None or not self._painters:
            return
        scores = self.q_scores
        if scores is None:
            size = self.hierarchy.level_loadings(self.level).abs()
            scores = size / size.max()
        self.q = q_from_scores(scores, self.soft_anchor, min(self.soft_exclude, self.soft_anchor))
