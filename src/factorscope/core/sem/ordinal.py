"""What an ordinal fit needs of its data: thresholds, polychorics and their sampling covariance.

The moments are all thresholds, item by item, and then the correlations in upper-triangle order.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from factorscope.core.blocks import add_up, each, row_blocks
from factorscope.core.correlation.contingency import from_pairs, pair_tables
from factorscope.core.correlation.polychoric import category_edges, fit_tables
from factorscope.core.linalg import Array, is_definite
from factorscope.core.sem.gamma import FactoredGamma, WholeGamma
from factorscope.core.sem.influence import correlation_influence, threshold_influence

SPARSE = 5  # A category with fewer answers than this is sparse.


def floats_needed(n: int, sizes: Sequence[int] | Array, n_factors: int) -> float:
    """Return about how many floats a fit holds at its peak, given the items' category counts."""
    p, width = len(sizes), int(max(sizes))
    moments = int(sum(sizes)) - p + p * (p - 1) // 2
    parameters = int(sum(sizes)) + n_factors**2
    side = min(n, moments)
    tables = 4 * (p * width) ** 2 + width**4
    return float(moments * side + 2 * side**2 + 6 * moments * parameters + tables)


class OrdinalData:
    """One group's ordinal items. Holes are handled pairwise.

    Attributes
    ----------
    n
        The rows with at least one answer.
    categories, counts, thresholds
        Per item: its answers in order, how often each was given, and the thresholds between them.
    matrix
        The polychoric correlations, not smoothed. Those of `undefined_pairs` are 0.
    undefined_pairs
        (pairs, 2): items that do not both vary in the rows that they share.
    moments, weights
        The weights are 1 / diag(Gamma). An undefined correlation or infinite threshold has none.
    """

    def __init__(self, codes: Array, categories: list[Array]) -> None:
        """Take (items, rows) places among the categories; a hole has the item's count of them."""
        (p, self.n), self.categories = codes.shape, categories
        sizes = np.array([len(own) for own in categories])
        width = max(int(sizes.max()), 2)
        self._codes = np.where(codes < sizes[:, None], codes, width).astype(np.int16)
        self.pairs = i, j = np.triu_indices(p, 1)
        [tables], [counts] = pair_tables(self._codes, np.full(p, width), np.ones((1, self.n)))
        tables, counts = tables.astype(float), counts.astype(float)
        self.counts = [own[:size].astype(int) for own, size in zip(counts, sizes, strict=True)]

        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        edges = category_edges(shares)
        self.thresholds = [own[1:size] for own, size in zip(edges, sizes, strict=True)]
        of_items = threshold_influence(counts, edges)

        def fit_pairs(some: slice) -> tuple[Array, Array]:
            a, b = i[some], j[some]
            rho = fit_tables(tables[some], shares[a], shares[b])
            influence = correlation_influence(
                tables[some], np.nan_to_num(rho), (edges[a], edges[b]), (of_items[a], of_items[b])
            )
            influence[np.isnan(rho)] = 0
            return rho, influence

        fitted = each(fit_pairs, row_blocks(len(i), 4 * width * width))
        rho, self._of_pairs = (np.concatenate(part) for part in zip(*fitted, strict=True))
        self.undefined_pairs = np.column_stack([i, j])[np.isnan(rho)]
        self.matrix = from_pairs(np.nan_to_num(rho)[None], p)[0]
        self.moments = np.concatenate([*self.thresholds, self.matrix[i, j]])

        self.threshold_items, places = np.nonzero(np.arange(1, width) < sizes[:, None])
        self.n_thresholds = len(places)
        self._of_thresholds = of_items[self.threshold_items, places]
        self.weights = self._weights(counts, tables)

    @classmethod
    def of_rows(cls, values: Array, categories: Sequence[Array] | None = None) -> "OrdinalData":
        """Take (rows, items) answers with NaN holes, and each item's sorted answers if shared."""
        columns = np.ascontiguousarray(values[~np.isnan(values).all(axis=1)].T)
        if categories is None:
            categories = [np.unique(column[~np.isnan(column)]) for column in columns]
        known = [np.asarray(own, dtype=float) for own in categories]
        codes = np.empty(columns.shape, dtype=np.int32)
        for item, (column, own) in enumerate(zip(columns, known, strict=True)):
            codes[item] = np.searchsorted(own, column)  # NaN sorts last.
            if not np.array_equal(np.append(own, np.nan)[codes[item]], column, equal_nan=True):
                raise ValueError(f"Item {item} has an answer that is not among its categories.")
        return cls(codes, known)

    @property
    def empty_categories(self) -> list[tuple[int, float]]:
        """The (item, answer) that no row gave."""
        return self._categories_with(range(1))

    @property
    def sparse_categories(self) -> list[tuple[int, float]]:
        """The (item, answer) that some rows gave, but fewer than `SPARSE`."""
        return self._categories_with(range(1, SPARSE))

    @cached_property
    def is_definite(self) -> bool:
        """Whether the polychoric matrix is complete and positive definite."""
        return not len(self.undefined_pairs) and is_definite(self.matrix)

    @property
    def has_few_rows(self) -> bool:
        """Whether there are no more rows than moments, which leaves Gamma singular."""
        return self.n <= len(self.moments)

    @cached_property
    def sampling(self) -> WholeGamma | FactoredGamma:
        """Gamma, in whichever form is smaller."""
        if self.has_few_rows:
            root = np.empty((len(self.moments), self.n))
            for rows in row_blocks(self.n, len(root)):
                root[:, rows] = self.influence(rows) * np.sqrt(self.n)
            return FactoredGamma(root)

        def products(rows: slice) -> list[Array]:
            block = self.influence(rows)
            return [block @ block.T]

        [total] = add_up(products, row_blocks(self.n, len(self.moments), 512))
        total *= self.n
        return WholeGamma(total)

    @property
    def gamma(self) -> Array:
        """The covariance matrix of the moments, times n."""
        return self.sampling.matrix

    @cached_property
    def squared_traces(self) -> tuple[float, float]:
        """tr(W Gamma W Gamma) over all moments, and over the correlations alone."""
        return self.sampling.squared_traces(self.weights, self.n_thresholds)

    def influence(self, rows: slice) -> Array:
        """Return (moments, rows): what each row adds to the moments' errors."""
        codes, (i, j), side = self._codes[:, rows], self.pairs, self._of_pairs.shape[1]
        categories = codes[self.threshold_items] + side * np.arange(self.n_thresholds)[:, None]
        cells = side * codes[i] + codes[j] + side * side * np.arange(len(i))[:, None]
        return np.vstack([self._of_thresholds.take(categories), self._of_pairs.take(cells)])

    def _weights(self, counts: Array, tables: Array) -> Array:
        i, j = self.pairs
        with_holes = np.pad(tables, [(0, 0), (0, 1), (0, 1)])
        with_holes[:, :-1, -1] = counts[i] - tables.sum(axis=2)
        with_holes[:, -1, :-1] = counts[j] - tables.sum(axis=1)
        of_thresholds = np.vecdot(counts[self.threshold_items], self._of_thresholds[:, :-1] ** 2)
        of_pairs = (with_holes * self._of_pairs**2).sum(axis=(1, 2))
        variances = self.n * np.concatenate([of_thresholds, of_pairs])
        return 1 / np.where(variances > 0, variances, np.inf)

    def _categories_with(self, counts: range) -> list[tuple[int, float]]:
        return [
            (item, float(answer))
            for item, answers in enumerate(self.categories)
            for answer, count in zip(answers, self.counts[item].tolist(), strict=True)
            if count in counts
        ]
