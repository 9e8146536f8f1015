"""Pair the factors of two labelled solutions."""

import numpy as np
import pandas as pd

from factorscope.core.exploratory.matching import congruence, pair_off

_SIMILAR = 0.85  # The least congruence of similar factors (Lorenzo-Seva & ten Berge 2006).
_MARGIN = 0.1  # How far the best match must be ahead of the next.
_SAME = 0.9999  # The very same factor, up to rounding, needs no margin.
_SHARED = 0.5  # The share of either factor's variance that must lie on the items in common.
_SIZE = 0.25  # Congruence ignores size, so the smaller variance must be this share of the larger.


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


def clear_match(factor: pd.Series, candidates: pd.DataFrame) -> tuple[str, float] | None:
    """Return the column that is clearly this factor, with their signed congruence, or None."""
    items = factor.index.intersection(candidates.index)
    own, others = factor[items].to_numpy(), candidates.loc[items].to_numpy()
    similarity = congruence(own[:, None], others)[0]
    size = np.abs(similarity)
    j = int(size.argmax())
    runner_up = np.delete(size, j).max(initial=0)
    is_similar = size[j] >= _SAME or size[j] >= max(_SIMILAR, runner_up + _MARGIN)
    on_shared = np.array([(own**2).sum(), (others[:, j] ** 2).sum()])
    on_all = np.array([(factor**2).sum(), (candidates.iloc[:, j] ** 2).sum()])
    is_covered = (on_shared >= _SHARED * on_all).all()
    if is_similar and is_covered and on_shared.min() >= _SIZE * on_shared.max():
        return str(candidates.columns[j]), float(similarity[j])
    return None
