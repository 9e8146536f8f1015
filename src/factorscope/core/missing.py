"""What a multivariate normal says about the holes in a row."""

from collections.abc import Iterator

import numpy as np

from factorscope.core.linalg import Array, diagonal, ridged_inverse
from factorscope.core.pearson import row_blocks


class Holes:
    """The empty cells of a table, with rows grouped by how many they have.

    Given the precision P, a row's holes m have covariance inv(P[m, m]). That is a small
    matrix, and all patterns with equally many holes can be inverted in one stack.
    """

    def __init__(self, mask: Array) -> None:
        counts = mask.sum(axis=1)
        self._groups: list[tuple[Array, Array, Array]] = []
        for count in np.unique(counts[counts > 0]):
            rows = np.flatnonzero(counts == count)
            columns = np.nonzero(mask[rows])[1].reshape(-1, count)
            order = np.lexsort(columns.T)
            for block in row_blocks(len(rows), max(count * count, mask.shape[1])):
                holes = columns[order[block]]
                is_new = np.append(True, (holes[1:] != holes[:-1]).any(axis=1))
                self._groups.append((rows[order[block]], holes[is_new], is_new.cumsum() - 1))

    def by_row(self, width: int) -> Iterator[tuple[Array, Array]]:
        """Yield rows and their holes, in blocks sized for `width` floats per pair of holes."""
        for rows, patterns, pattern_of in self._groups:
            for block in row_blocks(len(rows), width * patterns.shape[1] ** 2):
                yield rows[block], patterns[pattern_of[block]]

    def log_determinant(self, precision: Array) -> float:
        """Return the sum over rows of ln|P[m, m]|."""
        total = 0.0
        for _, patterns, pattern_of in self._groups:
            blocks = precision[patterns[:, :, None], patterns[:, None]]
            total += 2 * np.log(diagonal(np.linalg.cholesky(blocks))).sum(axis=1)[pattern_of].sum()
        return total

    def fill(self, deviations: Array, precision: Array, weights: Array | None = None) -> Array:
        """Set each hole of (fits, rows, items), which must be 0 on entry, to its conditional mean.

        Returns the holes' conditional covariances, summed over the rows with these weights.
        """
        n_fits, _, p = deviations.shape
        total = np.zeros(n_fits * p * p)
        for rows, patterns, pattern_of in self._groups:
            cells = patterns[:, :, None] * p + patterns[:, None, :]
            block = precision.reshape(n_fits, -1)[:, cells]
            covariance = 1 / block if block.shape[-1] == 1 else np.linalg.inv(block)
            holes = patterns[pattern_of]
            pulls = np.take_along_axis(deviations[:, rows] @ precision, holes[None], axis=2)
            means = np.einsum("brij,brj->bri", covariance[:, pattern_of], pulls)
            deviations[:, rows[:, None], holes] = -means
            if weights is not None:
                firsts = np.searchsorted(pattern_of, np.arange(len(patterns)))
                covariance *= np.add.reduceat(weights[:, rows], firsts, axis=1)[..., None, None]
                places = np.arange(n_fits)[:, None] * p * p + cells.ravel()
                total += np.bincount(places.ravel(), covariance.ravel(), len(total))
        return total.reshape(n_fits, p, p)


def impute(standardised: Array, matrix: Array) -> Array:
    """Replace each NaN by its regression on the row's other answers, in place.

    A row that is more than half empty says too little, and becomes all NaN.
    """
    mask = np.isnan(standardised)
    sparse = mask.mean(axis=1) > 0.5
    mask[sparse] = False
    standardised[mask] = 0
    Holes(mask).fill(standardised[None], ridged_inverse(matrix[None]))
    standardised[sparse] = np.nan
    return standardised
