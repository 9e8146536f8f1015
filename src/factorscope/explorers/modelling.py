"""The part of the state that holds designs and the models fitted to them."""

from typing import Any

import pandas as pd
import traitlets

from factorscope.analyses.pefa import Pefa
from factorscope.analyses.vbfa import Vbfa
from factorscope.data.designs import as_design, checked_qe, q_from_loadings, q_from_scores
from factorscope.explorers import tasks
from factorscope.explorers.engine import Engine
from factorscope.explorers.settings import Codes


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
