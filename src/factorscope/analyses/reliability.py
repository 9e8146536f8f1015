"""Reliability of sum scores, and bifactor indices (Rodriguez, Reise and Haviland 2016)."""

import numpy as np
import pandas as pd

from factorscope.core.linalg import Array, signs, to_correlation
from factorscope.core.sem.ram import Implied
from factorscope.models.measurement import Measurement

INDICES = ["alpha", "omega", "omega_h", "ecv", "puc", "h"]


def reliability(model: Measurement, implied: Implied, covariance: Array) -> pd.DataFrame:
    """Tabulate the indices of each factor's items, and of all items.

    Alpha and the omegas are those of the items' sum, in the items' own units, after the items
    named under `reversed` are reversed. `omega_h` is the share of the sum's variance that is due
    to the row's own factor alone; for the total, to the general factor. ECV and H describe
    factors, not sums, and come from the standardised solution.
    """
    solution = _Solution(model, implied, covariance)
    rows = [solution.of_factor(j) for j in range(len(model.factors))]
    names = pd.Index([*model.factors, "total"], name="factor")
    table = pd.DataFrame([*rows, solution.of_total()], names, [*INDICES, "reversed"])
    table = table.fillna({"reversed": ""})
    return table if table["reversed"].ne("").any() else table[INDICES]


class _Solution:
    """The parts of a fit that the indices need. Factors are given by their numbers."""

    def __init__(self, model: Measurement, implied: Implied, covariance: Array) -> None:
        p, sds = len(model.items), implied.sds
        self.model, self.covariance, self.sigma = model, covariance, implied.sigma
        self.general = model.factors.index(model.general_factor) if model.general_factor else None
        self.effects = implied.b[:p, p:]  # (p, factors): directly or through other factors.
        disturbances = implied.s[p:, p:]
        self.common = self.effects @ disturbances @ self.effects.T  # (p, p)
        self.communalities = self.common.diagonal() / sds[:p] ** 2
        # Loadings on the part of each factor that no other explains (Schmid and Leiman 1957).
        self.schmid_leiman = self.effects * np.sqrt(np.abs(disturbances.diagonal()))
        self.standardised_schmid_leiman = self.schmid_leiman / sds[:p, None]
        self.standardised_loadings = implied.a[:p, p:] * sds[p:] / sds[:p, None]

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
        everything = np.ones(len(self.sigma), dtype=bool)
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
        variance = key @ self.sigma @ key
        row: dict[str, float | str] = {
            "omega": float(key @ self.common @ key / variance),
            "reversed": ", ".join(np.array(self.model.items)[key < 0]),
        }
        if k > 1:
            item_variances = members @ self.covariance.diagonal()
            row["alpha"] = k / (k - 1) * (1 - item_variances / (key @ self.covariance @ key))
        if self.general is not None and factor is not None:
            row["omega_h"] = float((key @ self.schmid_leiman[:, factor]) ** 2 / variance)
            explained = (self.standardised_schmid_leiman[:, factor] ** 2).sum()
            row["ecv"] = explained / self.communalities.sum()
        return row


def _key(members: Array, direction: Array) -> Array:
    """Weight a scale's items by 1 or -1, reversing the fewer; in a tie, not the first."""
    key = members * signs(direction)
    return key * np.sign(key.sum() or key[members][0])
