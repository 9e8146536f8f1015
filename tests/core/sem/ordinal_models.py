"""Ordinal models and data made by hand."""

import numpy as np

from factorscope.core.sem.ram import Cells
from factorscope.core.sem.structure import GroupStructure, Locations, Structure

STEPS = ("configural", "thresholds", "metric", "scalar")


def structure(factors, data, step=None, extra=()):
    """Return a delta model, or a step of Wu and Estabrook's in the theta parameterisation.

    `factors` lists each factor's items, and `extra` further cells as (is_path, row, column).
    """
    p, k = len(data[0].matrix), len(factors)
    level, numbers, groups, places = STEPS.index(step or "configural"), {}, [], []
    for g in range(len(data)):
        own = []

        def column(kind, entries, g=g, own=own):
            # An entry is (fixed value or None, whether the groups share it).
            fixed = np.array([np.nan if value is None else value for value, _ in entries], float)
            for place, (value, is_shared) in enumerate(entries):
                if value is None:
                    key = kind, place, None if is_shared else g
                    own.append(numbers.setdefault(key, len(numbers)))
            return fixed, np.where(np.isnan(fixed), np.isnan(fixed).cumsum() - 1, -1)

        def freed(since, value, g=g):
            return (None if g and level >= since else value), False

        cells = {(True, i, p + f): (None, level >= 2) for f in range(k) for i in factors[f]}
        cells |= {(False, i, i): freed(1, 1) if step else (0, False) for i in range(p)}
        cells |= {(False, p + f, p + f): freed(2, 1) for f in range(k)}
        cells |= {(False, p + f, p + e): (None, False) for f in range(k) for e in range(f)}
        cells |= dict.fromkeys(extra, (None, False))
        is_path, row, col = map(np.array, zip(*cells, strict=True))
        cells = Cells(p, p + k, is_path, row, col, *column("cells", list(cells.values())))
        means = [freed(1 if level < 3 else 9, 0)] * p + [freed(3, 0)] * k
        intercepts = (
            Locations(np.arange(p + k), *column("means", means)) if step else Locations.none()
        )
        items = data[g].threshold_items
        thresholds = Locations(items, *column("thresholds", [(None, level >= 1)] * len(items)))
        groups.append(GroupStructure(cells, intercepts, thresholds, unit_variances=not step))
        places.append(np.array(own))
    return Structure(tuple(groups), tuple(places))


TWO = [range(4), range(4, 8)]
LOADINGS = np.array([0.8, 0.7, -0.6, 0.5] * 2)


def skewed(rng, n, holes=0.0, shift=0.0, cuts=(0, 0.7, 1.3)):
    """Return answers to eight skewed items, and their two factors, which correlate .4."""
    factors = rng.multivariate_normal([0, 0], [[1, 0.4], [0.4, 1]], n)
    noise = rng.standard_normal((n, 8)) * np.sqrt(1 - LOADINGS**2)
    values = np.searchsorted(cuts, factors.repeat(4, axis=1) * LOADINGS + noise + shift)
    return np.where(rng.random((n, 8)) < holes, np.nan, values), factors
