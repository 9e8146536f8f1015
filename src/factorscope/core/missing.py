"""What a multivariate normal says about the holes in a row."""

import numpy as np

from factorscope.core.linalg import SINGULAR, Array
from factorscope.core.pearson import row_blocks


class Holes:
    """The empty cells of a table, with rows grouped by how many they have.

    Given the precision P, a row's holes m have covariance inv(P[m, m]). That is a small
    matrix, and rows with equally many holes can be solved in one stack.
    """

    def __init__(self, mask: Array) -> None:
        counts = mask.sum(axis=1)
        self.groups: list[tuple[Array, Array]] = []
        for count in np.unique(counts[counts > 0]):
            rows = np.flatnonzero(counts == count)
            columns = np.nonzero(mask[rows])[1].reshape(-1, count)
            for block in row_blocks(len(rows), max(count * count, mask.shape[1])):
                self.groups.append((rows[block], columns[block]))

    def fill(self, deviations: Array, precision: Array) -> None:
        """Set each hole, which must be 0 on entry, to its conditional mean."""
        for rows, columns in self.groups:
            pull = np.take_along_axis(deviations[rows] @ precision, columns, axis=1)
            block = precision[columns[:, :, None], columns[:, None, :]]
            deviations[rows[:, None], columns] = -np.linalg.solve(block, pull[..., None])[..., 0]


def impute(standardised: Array, matrix: Array) -> Array:
    """Replace each NaN by its regression on the row's other answers, in place.

    A row that is more than half empty says too little, and becomes all NaN.
    """
    mask = np.isnan(standardised)
    sparse = mask.mean(axis=1) > 0.5
    mask[sparse] = False
    if mask.any():
        standardised[mask] = 0
        # The ridge lets a singular matrix serve, and is far below any printed digit.
        Holes(mask).fill(standardised, np.linalg.inv(matrix + 10 * SINGULAR * np.eye(len(matrix))))
    standardised[sparse] = np.nan
    return standardised
