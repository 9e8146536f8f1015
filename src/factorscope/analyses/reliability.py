"""Reliability of sum scores, and bifactor indices (Rodriguez, Reise and Haviland 2016)."""

from typing import Any

import numpy as np
import pandas as pd

from factorscope.core.linalg import Array, signs, to_correlation
from factorscope.core.sem.structural import Implied
from factorscope.models.measurement import Measurement

INDICES = ["alpha", "omega", "omega_h", "ecv", "puc", "h"]


def reliability(model: Measurement, implied: Implied, covariance: Array, sd: Array) -> pd.DataFrame:
    """Tabulate the indices of each factor's items, and of all items.

    Alpha and the omegas are those of the items' sum, in the items' own units, after the items
    named under `reversed` are reversed. `omega_h` is the share of the sum's variance that is due
    to the row's own factor alone; for the total, to the general factor. ECV and H describe
    factors, not sums, and come from the standardised solution.
    """
    p, items = len(model.items), np.array(model.items)
    effects, among = implied.b[:p, p:], implied.s[p:, p:]
    reach, common = effects != 0, effects @ among @ effects.T
    # Loadings on the part of each factor that no other explains (Schmid and Leiman 1957).
    unique = effects * np.sqrt(np.abs(among.diagonal()))
    explained = ((unique / sd[:p, None]) ** 2).sum(axis=0)
    general = model.factors.index(model.general_factor) if model.general_factor else None

    def scale(members: Array, direction: Array, own: int | None) -> dict[str, Any]:
        if not members.any():
            return {}
        key, count = _key(members, direction), members.sum()
        variance = key @ implied.sigma @ key
        row = {"omega": key @ common @ key / variance, "reversed": ", ".join(items[key < 0])}
        if count > 1:
            item_share = members @ covariance.diagonal() / (key @ covariance @ key)
            row["alpha"] = count / (count - 1) * (1 - item_share)
        if general is not None and own is not None:
            row["omega_h"] = (key @ unique[:, own]) ** 2 / variance
            row["ecv"] = explained[own] / (common.diagonal() / sd[:p] ** 2).sum()
        return row

    rows = []
    for j in range(len(model.factors)):
        row = scale(reach[:, j], effects[:, j if general is None else general], j)
        direct = implied.a[:p, p + j] * sd[p + j]
        squares = ((direct if direct.any() else unique[:, j]) / sd[:p]) ** 2
        if squares.max() < 1:
            row["h"] = 1 - 1 / (1 + (squares / (1 - squares)).sum())
        rows.append(row)
    everything = np.ones(p, dtype=bool)
    if general is None:
        first_component = np.linalg.eigh(to_correlation(covariance))[1][:, -1]
        total = scale(everything, first_component, None)
    else:
        total = scale(everything, effects[:, general], general)
        groups = reach[:, ~reach.all(axis=0)]
        total["puc"] = 1 - (groups @ groups.T)[np.triu_indices(p, 1)].mean()
    names = pd.Index([*model.factors, "total"], name="factor")
    table = pd.DataFrame([*rows, total], names, [*INDICES, "reversed"]).fillna({"reversed": ""})
    return table if table["reversed"].ne("").any() else table[INDICES]


def _key(members: Array, direction: Array) -> Array:
    """Weight a scale's items by 1 or -1, reversing the fewer; in a tie, not the first."""
    key = members * signs(direction)
    return key * np.sign(key.sum() or key[members][0])
