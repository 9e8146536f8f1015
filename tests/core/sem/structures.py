"""Small structures written by hand, so that the core is tested without the parameter table."""

import numpy as np

from factorscope.core.sem.ram import Cells
from factorscope.core.sem.structure import GroupStructure, Locations, Structure

STEPS = ("configural", "metric", "scalar", "strict")


def build(observed, factors, groups, n_covariates=0):
    """Return a structure, and each group's own number for each of its free rows.

    A group is a dict from (lhs, op, rhs) to a fixed number, a shared label, or None if free.
    """
    place = {name: i for i, name in enumerate([*observed, *factors])}
    built, places, numbers, shared = [], [], [], {}
    for g, rows in enumerate(groups):
        own, parts, number = [], [], {}
        for kind in (("=~", "~", "~~"), ("~1",), ("|",)):
            keys, seen = [key for key in rows if key[1] in kind], {}
            is_free = [not isinstance(rows[key], float) for key in keys]
            parameter = [
                seen.setdefault(rows[key] or (g, key), len(seen)) if free else -1
                for key, free in zip(keys, is_free, strict=True)
            ]
            number |= {key: len(own) + n for key, n in zip(keys, parameter, strict=True) if n >= 0}
            own += [shared.setdefault(name, len(shared)) for name in seen]
            fixed = [np.nan if free else rows[key] for key, free in zip(keys, is_free, strict=True)]
            parts.append((keys, np.array(fixed), np.array(parameter, dtype=int)))
        keys, *values = parts[0]
        ends = np.array(
            [(place[b], place[a]) if op == "=~" else (place[a], place[b]) for a, op, b in keys]
        )
        is_path = np.array([op != "~~" for _, op, _ in keys])
        cells = Cells(len(observed), len(place), is_path, *ends.T, *values)
        locations = [
            Locations(np.array([place[key[0]] for key in keys], dtype=int), *values)
            for keys, *values in parts[1:]
        ]
        built.append(GroupStructure(cells, *locations, n_covariates))
        places.append(np.array(own))
        numbers.append(number)
    return Structure(tuple(built), tuple(places)), numbers


def simple(scales):
    """Return the rows of correlated factors with unit variances."""
    factors, items = list(scales), [item for own in scales.values() for item in own]
    rows = {(f, "=~", item): None for f, own in scales.items() for item in own}
    rows |= {(item, "~~", item): None for item in items}
    rows |= {
        (a, "~~", b): 1.0 if a == b else None for i, a in enumerate(factors) for b in factors[i:]
    }
    return items, factors, rows


def invariance_step(scales, step, n_groups=2, free=()):
    items, factors, rows = simple(scales)
    rows |= {(item, "~1", ""): None for item in items} | {(f, "~1", ""): 0.0 for f in factors}
    level = STEPS.index(step)
    for key, value in rows.items():
        lhs, op, _ = key
        since = {"=~": 1, "~1": 2, "~~": 3 if lhs in items else 4}[op]
        if value is None and level >= since and key not in free:
            rows[key] = str(key)
    later = dict(rows)
    if level >= 1:
        later |= {(f, "~~", f): None for f in factors}
    if level >= 2:
        later |= {(f, "~1", ""): None for f in factors}
    return items, *build(items, factors, [rows] + [later] * (n_groups - 1))
