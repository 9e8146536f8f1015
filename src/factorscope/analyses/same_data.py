"""Check that two fits are to the same data, whatever the order of rows and items."""

import numpy as np
import pandas as pd

from factorscope.analyses.sample import Sample
from factorscope.data.dataset import Dataset
from factorscope.errors import DataError, listing

Names = tuple[str, str]


def check_same_data(names: Names, first: Sample, second: Sample) -> None:
    """Refuse two samples that differ, and say how."""
    if difference := _difference(names, first, second):
        raise DataError(
            f"{names[0]} and {names[1]} cannot be compared: {difference}. Fit both to the same"
            " data."
        )


def _difference(names: Names, first: Sample, second: Sample) -> str | None:
    if difference := _unshared(names, "items", first.items, second.items):
        return difference
    if (first.rows is None) != (second.rows is None):
        return "one is fitted to responses and the other to a matrix"
    a, b = _fitted_rows(first, first.items), _fitted_rows(second, first.items)
    if a is not None and b is not None:
        return _row_difference(names, a, b)
    order = second.items.get_indexer(first.items)
    reordered = second.matrix[np.ix_(order, order)]
    if first.n_obs != second.n_obs or not np.allclose(first.matrix, reordered):
        return "their matrices or sample sizes differ"
    return None


def _fitted_rows(sample: Sample, items: pd.Index) -> pd.DataFrame | None:
    if sample.rows is None or not isinstance(sample.source, Dataset):
        return None
    return sample.source.responses.loc[sample.rows.used, items]


def _row_difference(names: Names, a: pd.DataFrame, b: pd.DataFrame) -> str | None:
    if len(a) != len(b):
        counts = f"{len(a):,} and {len(b):,}"
        if ids := listing(a.index.symmetric_difference(b.index), 5):
            counts += f"; not in both: {ids}"
        return f"they use different rows ({counts})"
    if np.array_equal(_sorted_hashes(a), _sorted_hashes(b)):
        return None
    if difference := _unshared(names, "rows", a.index, b.index):
        return difference
    changed = [
        item for item in a if not np.array_equal(np.sort(a[item]), np.sort(b[item]), equal_nan=True)
    ]
    where = f" on {listing(changed)}" if changed else ""
    return f"the rows hold different answers{where}"


def _sorted_hashes(rows: pd.DataFrame) -> np.ndarray:
    # Adding zero gives -0.0 the hash of 0.0.
    return np.sort(pd.util.hash_pandas_object(rows + 0.0, index=False))


def _unshared(names: Names, kind: str, a: pd.Index, b: pd.Index) -> str | None:
    for name, own, other in ((names[0], a, b), (names[1], b, a)):
        if len(extra := own.difference(other, sort=False)):
            return f"only {name} has the {kind} {listing(extra, 5)}"
    return None
