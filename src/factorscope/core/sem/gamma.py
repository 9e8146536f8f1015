"""Products with Gamma, the asymptotic covariance of thresholds and polychoric correlations.

Gamma is Z Z', for the (moments, rows) influences Z. With fewer rows than moments, Z is the smaller
of the two, and Gamma is never formed. `weights` are always the reciprocals of Gamma's diagonal.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from factorscope.core.blocks import row_blocks
from factorscope.core.linalg import Array


@dataclass(frozen=True)
class WholeGamma:
    matrix: Array

    def times(self, columns: Array) -> Array:
        return self.matrix @ columns

    def variances(self, rows: csr_array) -> Array:
        """Return x' Gamma x for each row x."""
        return rows.multiply(rows @ self.matrix).sum(axis=1)

    def squared_traces(self, weights: Array, n_thresholds: int) -> tuple[float, float]:
        """Return tr(W Gamma W Gamma) over all moments, and over the correlations alone."""
        squares, pairs = self.matrix**2, slice(n_thresholds, None)
        of_pairs = weights[pairs] @ squares[pairs, pairs] @ weights[pairs]
        return float(weights @ squares @ weights), float(of_pairs)

    def trace_with(self, times_v: Callable[[Array], Array], n_thresholds: int) -> float:
        """Return tr(V Gamma) over the correlations, where `times_v` multiplies rows by V."""
        pairs = self.matrix[n_thresholds:, n_thresholds:]
        blocks = row_blocks(len(pairs), len(pairs), 16)
        return float(sum(times_v(pairs[some])[:, some].trace() for some in blocks))


@dataclass(frozen=True)
class FactoredGamma:
    """The same products, from Z."""

    root: Array

    @property
    def matrix(self) -> Array:
        return self.root @ self.root.T

    def times(self, columns: Array) -> Array:
        # Few moments depend on any one parameter, so the columns are mostly zeros.
        return self.root @ (csr_array(columns.T) @ self.root).T

    def variances(self, rows: csr_array) -> Array:
        return ((rows @ self.root) ** 2).sum(axis=1)

    def squared_traces(self, weights: Array, n_thresholds: int) -> tuple[float, float]:
        n, scale = self.root.shape[1], np.sqrt(weights)[:, None]
        gram = np.zeros((n, n))  # Z' W Z has the eigenvalues of W Gamma.
        for some in row_blocks(len(scale) - n_thresholds, n, 4096):
            block = self.root[n_thresholds:][some] * scale[n_thresholds:][some]
            gram += block.T @ block
        of_pairs = float(np.vdot(gram, gram))
        block = self.root[:n_thresholds] * scale[:n_thresholds]
        gram += block.T @ block
        return float(np.vdot(gram, gram)), of_pairs

    def trace_with(self, times_v: Callable[[Array], Array], n_thresholds: int) -> float:
        rows = self.root[n_thresholds:].T
        cuts = row_blocks(len(rows), rows.shape[1], 16)
        blocks = (np.ascontiguousarray(rows[some]) for some in cuts)
        return float(sum(np.vdot(times_v(block), block) for block in blocks))
