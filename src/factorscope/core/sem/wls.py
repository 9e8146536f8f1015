"""WLSMV: ordinal items by diagonally weighted least squares, with robust errors and tests."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from factorscope.core.abandoning import rounds
from factorscope.core.blocks import row_blocks
from factorscope.core.linalg import Array
from factorscope.core.sem.fitted import Sum
from factorscope.core.sem.least_squares import Inference
from factorscope.core.sem.optimiser import maximise
from factorscope.core.sem.ordinal import OrdinalData
from factorscope.core.sem.ram import Cells
from factorscope.core.sem.signs import positive_signs
from factorscope.core.sem.structure import GroupEstimate, Structure
from factorscope.core.sem.wls_objective import WeightedSquares
from factorscope.core.sem.wls_start import ordinal_start


@dataclass(frozen=True)
class WlsFit:
    """A `Fitted` model of ordinal items."""

    structure: Structure
    theta: Array
    converged: bool
    parts: tuple[WeightedSquares, ...]

    @cached_property
    def groups(self) -> tuple[GroupEstimate, ...]:
        return tuple(part.estimate() for part in self.parts)

    @property
    def is_identified(self) -> bool:
        return self._inference.is_identified

    @property
    def covariance(self) -> Array:
        if self.converged and self.is_identified:
            return self._inference.covariance
        return np.full((len(self.theta),) * 2, np.nan)

    @cached_property
    def indices(self) -> dict[str, float]:
        indices = self._inference.indices
        if self.converged:
            return indices
        n_params = len(self.theta)
        df = indices["df"] + indices["n_params"] - n_params
        return dict.fromkeys(indices, np.nan) | {"df": df, "n_params": n_params}

    def modification_indices(self, group: int, extra: Cells) -> tuple[Array, Array]:
        part, result = self.parts[group], np.empty((2, len(extra.row)))
        blocks = row_blocks(len(extra.row), len(part.residuals))
        for _, some in zip(rounds(len(blocks)), blocks, strict=True):
            where = extra.is_path[some], extra.row[some], extra.column[some]
            cells = Cells.all_free(extra.n_items, extra.n_variables, *where)
            of_thresholds, of_pairs, _ = part.cell_derivatives(cells)
            result[:, some] = self._inference.score_tests(
                group, np.vstack([of_thresholds, of_pairs])
            )
        return result[0], result[1]

    def release_tests(self, entries: list[tuple[int, ...]]) -> Array:
        """Each statistic has one df fewer than there are groups that share the parameter."""
        inference, jacobians = self._inference, [part.jacobian() for part in self.parts]
        statistics = []
        for entry in entries:
            released = [(group, own) for group, own in enumerate(entry) if own >= 0][1:]
            columns = np.zeros((len(inference.residuals), len(released)))
            for column, (group, own) in enumerate(released):
                columns[inference.rows[group], column] = jacobians[group][:, own]
            statistics.append(inference.joint_score_test(columns))
        return np.array(statistics)

    def difference(self, general: "WlsFit") -> float:
        return self._inference.difference(general._inference)

    @cached_property
    def _inference(self) -> Inference:
        data, numbers = [part.data for part in self.parts], np.arange(len(self.theta))
        blocks = []
        for part, own in zip(self.parts, self.structure.places, strict=True):
            jacobian = part.jacobian()
            if not np.array_equal(own, numbers):
                jacobian = jacobian @ (own[:, None] == numbers)
            blocks.append(jacobian)
        return Inference(
            data,
            [part.correlations() for part in self.parts],
            np.concatenate([part.residuals for part in self.parts]),
            np.vstack(blocks),
            "free" if self._has_free_thresholds() else "constrained",
        )

    def _has_free_thresholds(self) -> bool:
        """Say whether there are as many parameters of location as thresholds to reproduce."""
        pairs = zip(self.structure.groups, self.structure.places, strict=True)
        locations = np.concatenate([own[model.cells.n_parameters :] for model, own in pairs])
        return len(np.unique(locations)) >= sum(part.data.n_thresholds for part in self.parts)


def fit_wls(
    structure: Structure, data: Sequence[OrdinalData], start: Array | None = None
) -> WlsFit:
    """Fit a model that has an entry for each threshold of each group's data."""
    for model, group in zip(structure.groups, data, strict=True):
        if not np.array_equal(model.thresholds.variable, group.threshold_items):
            raise ValueError("The model's thresholds are not those of the items' categories.")

    def at(theta: Array) -> tuple[WeightedSquares, ...]:
        groups = zip(structure.groups, data, structure.places, strict=True)
        return tuple(WeightedSquares(model, group, theta[own]) for model, group, own in groups)

    state = None if start is None else Sum(structure, at(start))
    if state is None or not np.isfinite(state.value):
        state = Sum(structure, at(ordinal_start(structure, data)))
    best, converged = maximise(state)
    theta = np.empty(structure.n_parameters)
    for part, own in zip(best.parts, structure.places, strict=True):
        theta[own] = part.theta
    theta = positive_signs(structure, theta)
    return WlsFit(structure, theta, converged, at(theta))
