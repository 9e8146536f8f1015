"""Reliability of sum scores, and bifactor indices (Rodriguez, Reise and Haviland 2016)."""

import numpy as np
import pandas as pd

from factorscope.analyses.cfa_data import ModelData
from factorscope.core.linalg import Array, signs, to_correlation
from factorscope.core.sem.ordinal import OrdinalData
from factorscope.core.sem.ordinal_scores import categorical_omega
from factorscope.core.sem.structure import GroupEstimate
from factorscope.models.measurement import Measurement
from factorscope.models.numbering import cells_of

INDICES = ["alpha", "omega", "omega_h", "ecv", "puc", "h"]


def reliability(model: Measurement, estimate: GroupEstimate, data: ModelData) -> pd.DataFrame:
    """Tabulate the indices of each factor's items, and of all items.

    Alpha and the omegas are those of the items' sum, in the items' own units, after the items
    named under `reversed` are reversed. `omega_h` is the share of the sum's variance that is due
    to the row's own factor alone; for the total, to the general factor. ECV and H describe
    factors, not sums, and come from the standardised solution.
    """
    solution = _Solution(model, estimate, data)
    rows = [solution.of_factor(j) for j in range(len(model.factors))]
    names = pd.Index([*model.factors, "total"], name="factor")
    table = pd.DataFrame([*rows, solution.of_total()], names, [*INDICES, "reversed"])
    table = table.fillna({"reversed": ""})
    return table if table["reversed"].ne("").any() else table[INDICES]


class _Solution:
    """The parts of a fit that the indices need. Factors are given by their numbers."""

    def __init__(self, model: Measurement, estimate: GroupEstimate, data: ModelData) -> None:
        implied, p, first_factor = estimate.implied, len(model.items), len(model.observed)
        sds, factors = implied.sds, slice(first_factor, None)
        self.model, self.sigma = model, implied.sigma[:p, :p]
        self.covariance = estimate.covariance[:p, :p]
        # The model stands in for the pairs that were never observed together.
        self.covariance = np.where(np.isnan(self.covariance), self.sigma, self.covariance)
        self.ordinal = data.statistics if isinstance(data.statistics, OrdinalData) else None
        if self.ordinal is not None:  # Alpha is of the answers, not of the latent responses.
            self.covariance = pd.DataFrame(data.sample.need_rows("Alpha").values).cov().to_numpy()
        self.general = model.factors.index(model.general_factor) if model.general_factor else None
        # Only loadings make an item a measure of a factor; regressions do not.
        cells, loadings = cells_of(model, model.rows("=~")), np.zeros_like(implied.a)
        loadings[cells.row, cells.column] = implied.a[cells.row, cells.column]
        self.effects = step = loadings[:p, factors]  # Directly or through other factors.
        while (step := step @ loadings[factors, factors]).any():
            self.effects = self.effects + step
        own_part = np.eye(len(model.factors)) - loadings[factors, factors]
        disturbances = own_part @ implied.c[factors, factors] @ own_part.T
        self.in_scale = (self.effects != 0).any(axis=1)
        if not model.rows("~"):  # Items that load on nothing count; outcomes do not.
            self.in_scale[:] = True
        self.common = self.effects @ disturbances @ self.effects.T  # (p, p)
        self.communalities = self.common.diagonal() / sds[:p] ** 2
        # Loadings on the part of each factor that no other explains (Schmid and Leiman 1957).
        self.schmid_leiman = self.effects * np.sqrt(np.abs(disturbances.diagonal()))
        self.standardised_schmid_leiman = self.schmid_leiman / sds[:p, None]
        self.standardised_loadings = loadings[:p, factors] * sds[factors] / sds[:p, None]

    def of_factor(self, factor: int) -> dict[str, float | str]:
        direction = self.effects[:, factor if self.general is None else self.general]
        row = self._of_sum(self.effects[:, factor] != 0, direction, factor)
        loadings = self.standardised_loadings[:, factor]
        if not loadings.any():  # A higher-order factor.
            loadings = self.standardised_schmid_leiman[:, factor]
        if (loadings**2).max() < 1:  # Hancock and Mueller (2001)
            signal_to_noise = (loadings**2 / (1 - loadings**2)).sum()
            row["h"] = signal_to_noise / (1 + signal_to_noise)
        return row

    def of_total(self) -> dict[str, float | str]:
        everything = self.in_scale
        if self.general is None:
            first_component = np.linalg.eigh(to_correlation(self.covariance))[1][:, -1]
            return self._of_sum(everything, first_component, None)
        row = self._of_sum(everything, self.effects[:, self.general], self.general)
        in_group = self.effects[:, np.isin(self.model.factors, self.model.group_factors)] != 0
        share_a_group = (in_group @ in_group.T)[np.triu_indices(len(everything), 1)]
        row["puc"] = 1 - share_a_group.mean()
        return row

    def _of_sum(
        self, members: Array, direction: Array, factor: int | None
    ) -> dict[str, float | str]:
        """Return the indices of the members' sum, keyed by the signs of `direction`."""
        if not members.any():
            return {}
        key, k = _key(members, direction), members.sum()
        row: dict[str, float | str] = {
            "omega": self._share(self.common, key),
            "reversed": ", ".join(np.array(self.model.items)[key < 0]),
        }
        if k > 1:
            item_variances = members @ self.covariance.diagonal()
            row["alpha"] = k / (k - 1) * (1 - item_variances / (key @ self.covariance @ key))
        if self.general is not None and factor is not None:
            own = self.schmid_leiman[:, factor]
            row["omega_h"] = self._share(np.outer(own, own), key)
            explained = (self.standardised_schmid_leiman[:, factor] ** 2).sum()
            row["ecv"] = explained / self.communalities.sum()
        return row

    def _share(self, common: Array, key: Array) -> float:
        """Return the share of the keyed sum's variance that these covariances account for."""
        if self.ordinal is None:
            return float(key @ common @ key / (key @ self.sigma @ key))
        data = self.ordinal
        return categorical_omega(common, data.thresholds, self.sigma, key, data.categories)


def _key(members: Array, direction: Array) -> Array:
    """Weight a scale's items by 1 or -1, reversing the fewer; in a tie, not the first."""
    key = members * signs(direction)
    return key * np.sign(key.sum() or key[members][0])
