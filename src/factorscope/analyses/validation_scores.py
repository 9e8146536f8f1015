"""The scores that predict outcomes, made again from each fold's training rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from factorscope.analyses.efa import Efa
from factorscope.analyses.efa_ordinal import fit_ordinal
from factorscope.analyses.hierarchy import Hierarchy
from factorscope.analyses.preparation import prepare
from factorscope.analyses.scoring import score_weights, scores
from factorscope.core.exploratory.factoring import Factoring
from factorscope.core.linalg import Array
from factorscope.data.dataset import Dataset


@dataclass(frozen=True)
class FactorScores:
    """The levels of a hierarchy, or the one level of an EFA."""

    fit: Hierarchy | Efa

    @property
    def levels(self) -> list[int]:
        if isinstance(self.fit, Hierarchy):
            return list(range(1, self.fit.k_max + 1))
        return [len(self.fit.factors)]

    @property
    def items(self) -> list[str]:
        return self.fit.sample.items.tolist()

    @property
    def rows(self) -> Array:
        """Mark the rows that the fit used and that have scores."""
        used = self.fit.sample.need_rows("Relating scores to outcomes").used
        return used & self.fit.scores.notna().all(axis=1).to_numpy()

    def refitted(self, data: Dataset, training: Array) -> tuple[Array, bool]:
        """Fit the training rows alone; return everyone's scores, and whether all converged."""
        responses = data.responses
        own = responses[training]
        # An item whose only rare answer is held out can tell this fold nothing.
        own = own.loc[:, own.min() < own.max()]
        sample = prepare(
            Dataset(own, missing_codes=()), self.fit.sample.cor, self.fit.sample.missing
        )
        # A rotation mixes a level's scores and leaves their regression's predictions as they are.
        factoring = Factoring(self.fit.factoring.method, "none")
        deepest = sample.check_model("The number of factors", self.levels[-1], factoring)
        if factoring.method == "wlsmv":
            solutions = [fit_ordinal(sample, deepest, factoring)[0]]
        else:
            solutions = sample.fit(self.levels, factoring)
        fits = [(s.loadings[0], s.weights[0], np.eye(s.loadings.shape[2])) for s in solutions]
        weights = score_weights(sample, factoring, fits)
        everyone = Dataset(responses, missing_codes=())
        table = scores(sample, everyone, weights, self.fit.factors)
        # Without such an item, a half-empty row may lose its scores. It then gets the mean.
        return np.nan_to_num(table.to_numpy()), all(s.converged[0] for s in solutions)


@dataclass(frozen=True)
class KeyedScores:
    """Scales, which form one level. Their keys are given, so they have no weights to refit."""

    table: pd.DataFrame
    items: list[str]

    @property
    def levels(self) -> list[int]:
        return [self.table.shape[1]]

    @property
    def rows(self) -> Array:
        """Mark the rows with a score on some scale."""
        return self.table.notna().any(axis=1).to_numpy()

    def refitted(self, data: Dataset, training: Array) -> tuple[Array, bool]:
        """Standardise by the training rows, whose mean stands in for a missing score."""
        own = self.table[training]
        sds = own.std()
        return ((self.table - own.mean()) / sds.where(sds > 0)).fillna(0).to_numpy(), True
