"""Reliability and bifactor indices (Rodriguez, Reise and Haviland 2016)."""

import numpy as np
import pandas as pd

from factorscope.core.linalg import Array, signs
from factorscope.core.structural import Implied
from factorscope.data.measurement import Measurement


def reliability(model: Measurement, implied: Implied, covariance: Array, sd: Array) -> pd.DataFrame:
    """Tabulate the indices from the standardised solution, with items keyed to one direction.

    A general factor is found by its structure: it reaches every item, directly or through other
    factors, and correlates with none. `omega_h` is then the share of a scale's variance that is
    due to the row's own factor alone; for the total, to the general factor.
    """
    p = len(model.items)
    effects, among = implied.b[:p, p:] / sd[:p, None], implied.s[p:, p:]
    reach, common = effects != 0, effects @ among @ effects.T
    total = implied.sigma / np.outer(sd[:p], sd[:p])
    unique = effects * np.sqrt(np.abs(among.diagonal()))
    apart = np.count_nonzero(among, axis=0) == 1
    general = (
        next(iter(np.flatnonzero(reach.all(axis=0) & apart).tolist()), None)
        if len(among) > 1
        else None
    )
    direct = implied.a[:p, p:] * sd[p:] / sd[:p, None]

    def scale(members: Array, direction: Array, own: int | None) -> dict[str, float]:
        key, count = members * signs(direction), members.sum()
        row = {"omega": key @ common @ key / (key @ total @ key)}
        if count > 1:
            row["alpha"] = (
                count
                / (count - 1)
                * (1 - members @ covariance.diagonal() / (key @ covariance @ key))
            )
        if general is not None and own is not None:
            row["omega_h"] = (key @ unique[:, own]) ** 2 / (key @ total @ key)
            row["ecv"] = (unique[:, own] ** 2).sum() / common.trace()
        return row

    rows = {}
    for j, factor in enumerate(model.factors):
        rows[factor] = scale(reach[:, j], effects[:, j if general is None else general], j)
        squares = (direct[:, j] if direct[:, j].any() else unique[:, j]) ** 2
        if squares.max() < 1:
            rows[factor]["h"] = 1 - 1 / (1 + (squares / (1 - squares)).sum())
    direction = (
        np.linalg.eigh(covariance / np.outer(sd[:p], sd[:p]))[1][:, -1]
        if general is None
        else effects[:, general]
    )
    overall = scale(np.ones(p, dtype=bool), direction, general)
    if general is not None:
        groups = np.delete(reach, general, axis=1)
        overall["puc"] = 1 - (groups @ groups.T)[np.triu_indices(p, 1)].mean()
    columns = ["alpha", "omega", "omega_h", "ecv", "puc", "h"]
    return pd.DataFrame(
        [*rows.values(), overall], pd.Index([*rows, "total"], name="factor"), columns
    )
