"""The terms that incomplete rows add to the information, in the notation of `likelihood`.

For a row with h holes m, factor P[m, m] = L L' and let Z' = inv(L) P[m, :]. Then W = P - Z Z',
and Z' X = inv(L) (P X)[m] takes only h rows of a product that all rows share. Each term is a sum
of inner products of short vectors, so stacking those gives it as one matrix product.
"""

import numpy as np

from factorscope.core.blocks import add_up, row_blocks
from factorscope.core.linalg import Array
from factorscope.core.missing import Holes, IncompleteRows


class _Projection:
    """Multiplies by Z', for each of (patterns, h) item numbers of holes."""

    def __init__(self, precision: Array, holes: Array) -> None:
        root = np.linalg.cholesky(precision[holes[:, :, None], holes[:, None]])
        self.holes, self.inverse_root = holes, np.linalg.inv(root)

    def __call__(self, precision_x: Array) -> Array:
        """From the (p, columns) product P X, return Z' X as (patterns, h, columns)."""
        return self.inverse_root @ precision_x.take(self.holes, axis=0)


def expected_term(holes: Holes, precision: Array, u: Array, v: Array) -> Array:
    """Return the (q, q) sum over rows of tr[(Z' D_a Z)(Z' D_b Z)] / 2, a pattern at a time."""
    precision_u, precision_v, q = precision @ u, precision @ v, u.shape[1]

    def of_block(block: IncompleteRows) -> list[Array]:
        total = np.zeros((q, q))
        for group in block.groups:
            h, counts = group.patterns.shape[1], np.bincount(group.pattern_of)
            for some in row_blocks(len(counts), q * h * h // 8 + 1, 1):
                project = _Projection(precision, group.patterns[some])
                # The holes go first, so that each product below fills one stretch of memory.
                zu = project(precision_u).swapaxes(0, 1) * np.sqrt(counts[some])[:, None]
                zv = project(precision_v).swapaxes(0, 1)
                stacked = _half_vectorised(zu, zv).reshape(-1, q)
                total += stacked.T @ stacked
        return [total]

    return add_up(of_block, holes.blocks)[0]


def _half_vectorised(x: Array, y: Array) -> Array:
    """From (h, ...) vectors, return the h (h + 1) / 2 distinct entries of E = x y' + y x'.

    The diagonal is divided by sqrt(2), which makes the inner product of two such tr(E F) / 2.
    """
    h = len(x)
    entries = np.empty((h * (h + 1) // 2, *x.shape[1:]))
    np.multiply(np.sqrt(2) * x, y, out=entries[:h])
    for i in range(1, h):
        start = h + i * (i - 1) // 2
        left_of_diagonal = entries[start : start + i]
        np.multiply(x[i], y[:i], out=left_of_diagonal)
        left_of_diagonal += y[i] * x[:i]
    return entries


def score_term(block: IncompleteRows, precision: Array, u: Array, v: Array) -> Array:
    """Return each row's u_a' Z Z' v_a, (rows, q)."""
    precision_u, precision_v, terms = precision @ u, precision @ v, []
    for group in block.groups:
        project = _Projection(precision, group.patterns)
        by_pattern = np.einsum("kha,kha->ka", project(precision_u), project(precision_v))
        terms.append(by_pattern[group.pattern_of])
    return np.concatenate(terms)


def observed_terms(
    holes: Holes, mean: Array, precision: Array, u: Array, v: Array
) -> tuple[Array, Array]:
    """Return the sums over rows of t' t, (q, q), and Z t, (p, q), where t_a = Z' D_a r.

    The second belongs to the Hessian's block for means and cells, which is minus the sum of
    W D_a r = P D_a r - Z t_a.
    """
    precision_u, precision_v, (p, q) = precision @ u, precision @ v, u.shape

    def of_block(block: IncompleteRows) -> tuple[Array, Array]:
        deviations = block.values - mean
        block.fill(deviations[None], precision[None])
        r_u, r_v = deviations @ precision_u, deviations @ precision_v  # (rows, q)
        among_cells, with_means = np.zeros((q, q)), np.zeros((p, q))
        for group in block.groups:
            h = group.patterns.shape[1]
            for some in row_blocks(len(group.pattern_of), q * h, 64):
                project = _Projection(precision, group.patterns[group.pattern_of[some]])
                t = project(precision_u) * r_v[group.rows][some, None]
                t += project(precision_v) * r_u[group.rows][some, None]
                stacked = t.reshape(-1, q)
                among_cells += stacked.T @ stacked
                with_means += project(precision).reshape(-1, p).T @ stacked
        return among_cells, with_means

    among_cells, with_means = add_up(of_block, holes.blocks)
    return among_cells, with_means
