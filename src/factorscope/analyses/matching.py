"""Pair the factors of two labelled solutions."""

import pandas as pd

from factorscope.core.exploratory.matching import congruence, pair_off


def match_factors(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """Pair two tables of loadings one to one, on the items that they share.

    Returns a row for each factor of `before` that has a partner: the partner (`match`), the
    `sign` that aligns it, their absolute `congruence`, and that of the `runner_up`.
    """
    items = before.index.intersection(after.index)
    similarity = congruence(before.loc[items].to_numpy(), after.loc[items].to_numpy())
    own, other, sign = pair_off(similarity)
    size = abs(similarity)
    best = size[own, other]
    size[own, other] = 0
    columns = {
        "match": after.columns[other],
        "sign": sign,
        "congruence": best,
        "runner_up": size[own].max(axis=1),
    }
    return pd.DataFrame(columns, before.columns[own])
