"""Comparison data (Ruscio and Roche 2012), generated as in Ruscio and Kaczetow (2008)."""

import numpy as np

from factorscope.core.exploratory.extraction import CommonFactors
from factorscope.core.linalg import (
    Array,
    descending_eigh,
    diagonal,
    matrix_power,
    smooth,
    to_correlation,
)
from factorscope.core.ranks import sort_rows
from factorscope.core.resampling import streams

_ROUNDS = 6


class ComparisonData:
    """Populations with the data's margins and k factors, and samples from them.

    Every k uses the same normal draws and the same sampled rows, so differences between
    them are not simulation noise. Populations are held in single precision, whose error is
    a thousandth of the sampling error.
    """

    def __init__(self, values: Array, matrix: Array, n_samples: int, n_pop: int, seed: int) -> None:
        self._n, p = values.shape
        self._extractor = CommonFactors(matrix[None], ml=False)
        self.observed = descending_eigh(matrix)[0]
        normal = np.random.default_rng(seed).standard_normal((p, n_pop))
        normal -= normal.mean(axis=1, keepdims=True)
        self._normal = matrix_power(normal @ normal.T, -0.5) @ normal  # Exactly uncorrelated.
        # Evenly spaced draws from the observed values keep each margin as it is.
        places = ((np.arange(n_pop) + 0.5) * self._n / n_pop).astype(int)
        margins = np.array([np.sort(column)[places] for column in values.T])
        margins -= margins.mean(axis=1, keepdims=True)
        self._margins = (margins / np.maximum(margins.std(axis=1, keepdims=True), 1e-300)).astype(
            np.float32
        )
        samples = streams(seed, range(n_samples))
        if self._n <= n_pop:
            self._samples = np.array(
                [rng.integers(n_pop, size=self._n, dtype=np.int32) for rng in samples]
            )
        else:  # Root counts instead of row numbers, so that the cost stops growing with n.
            chances = np.full(n_pop, 1 / n_pop)
            self._samples = np.sqrt(
                [rng.multinomial(self._n, chances) for rng in samples], dtype=np.float32
            )

    def eigenvalues(self, k: int) -> Array:
        """Return (samples, items) eigenvalues from the population with k factors."""
        population = self.population(k)
        # A column of ones makes the sums part of the same product.
        table = np.column_stack([population.T, np.ones(population.shape[1], dtype=np.float32)])
        table = np.ascontiguousarray(table)
        step = max(1, 2**17 // (self._samples.shape[1] * table.shape[1]))
        products = np.empty((len(self._samples), table.shape[1], table.shape[1]))
        for start in range(0, len(products), step):
            drawn = self._samples[start : start + step]
            rows = (
                table.take(drawn, axis=0) if drawn.dtype.kind == "i" else table * drawn[..., None]
            )
            products[start : start + step] = rows.mT @ rows
        covariance = products[:, :-1, :-1] - products[:, :-1, -1:] * products[:, -1:, :-1] / self._n
        return np.linalg.eigvalsh(_correlate(covariance))[:, ::-1]

    def population(self, k: int) -> Array:
        """Return (items, n_pop) standardised values whose correlations are those of k factors."""
        loadings = self._extractor.fit(k)[0][0]
        target = loadings @ loadings.T
        np.fill_diagonal(target, 1)
        working, best, least = target, self._margins, np.inf
        for _ in range(_ROUNDS):
            working = smooth(working[None])[0][0]
            population = np.empty_like(self._margins)
            orders = sort_rows(matrix_power(working, 0.5) @ self._normal)
            for column, order, margin in zip(population, orders, self._margins, strict=True):
                column[order] = margin
            miss = target - _correlate((population @ population.T).astype(float))
            if (size := (miss**2).sum()) < least:
                best, least = population, size
            working = working + miss
        return best


def _correlate(covariance: Array) -> Array:
    # A rare answer can be absent from a sample; that item then correlates with nothing.
    diagonal(covariance)[...] = np.maximum(diagonal(covariance), 1e-2)
    return to_correlation(covariance)
