"""The WLSMV fit behind an exploratory solution."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from factorscope.analyses.sample import Sample
from factorscope.core.correlation.contingency import MAX_CATEGORIES
from factorscope.core.correlation.polychoric import Polychoric
from factorscope.core.exploratory.extraction import CommonFactors
from factorscope.core.exploratory.factoring import (
    STARTS_REPORTED,
    Factoring,
    Solution,
    nearly_singular,
    rotate,
    with_weights,
)
from factorscope.core.exploratory.weighted import (
    correlation_jacobian,
    rotation_directions,
    weighted_factors,
)
from factorscope.core.linalg import Array
from factorscope.core.sem.least_squares import WlsInference, wls_inference
from factorscope.core.sem.ordinal import SPARSE, OrdinalData, floats_needed
from factorscope.errors import DataError, listing
from factorscope.execution.memory import require_memory


@dataclass(frozen=True, eq=False)
class OrdinalFit:
    """What the tests and standard errors need. It does not depend on the rotation."""

    data: OrdinalData
    unrotated: Array

    def notes(self, items: list[str]) -> list[str]:
        """Say what weakens the weights, the tests and the standard errors."""
        found = []
        if sparse := dict.fromkeys(items[item] for item, _ in self.data.sparse_categories):
            found.append(
                f"Some answers to {listing(sparse)} were given fewer than {SPARSE} times, which "
                "makes their correlations unsteady. Consider merging them with a neighbour."
            )
        if not self.data.is_definite:
            found.append(
                "WLSMV fitted the polychoric matrix as it was; only the scores use the smoothed "
                "one. There are no robust fit indices."
            )
        if self.data.has_few_rows:
            found.append(
                f"There are {self.data.n:,} rows for {len(self.data.moments):,} thresholds and "
                "correlations, so the test and the standard errors are rough."
            )
        return found

    @cached_property
    def inference(self) -> WlsInference:
        common = self.unrotated @ self.unrotated.T
        return wls_inference(
            self.data,
            common[np.triu_indices(len(common), 1)],
            correlation_jacobian(self.unrotated),
            rotation_directions(self.unrotated),
        )


def fit_ordinal(sample: Sample, k: int, factoring: Factoring) -> tuple[Solution, OrdinalFit]:
    """Fit k factors to the polychoric correlations, from the minres solution, and rotate them."""
    rows, p = sample.need_rows('method="wlsmv"'), len(sample.items)
    assert isinstance(rows.estimator, Polychoric)
    if len(continuous := sample.items[~rows.estimator.is_ordinal]):
        raise DataError(
            f'method="wlsmv" needs items with at most {MAX_CATEGORIES} categories, and these have '
            f'more: {listing(continuous)}. Drop them, or use method="minres".'
        )
    data, matrices = OrdinalData.of_rows(rows.values), sample.matrix[None]
    sizes = [len(answers) for answers in data.categories]
    needed = floats_needed(data.n, sizes, k) + 4 * len(data.moments) * p * k
    require_memory(needed, 'Use fewer items, or method="minres"')
    minres = CommonFactors(matrices, ml=False)
    weights, start = data.weights[data.n_thresholds :], minres.fit(k)[0][0]
    unrotated, converged, heywood = weighted_factors(data.matrix, weights, start)
    fit = unrotated[None], np.array([converged]), heywood[None]
    plain = with_weights(matrices, minres.precision, nearly_singular(matrices), *fit)
    return rotate(plain, factoring.rotator, STARTS_REPORTED), OrdinalFit(data, unrotated)
