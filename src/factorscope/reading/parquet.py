"""Read a Parquet file."""

from pathlib import Path

import pandas as pd

from factorscope.reading.raw_table import RawTable, check_cells


def read_parquet(file: Path) -> RawTable:
    """Return the columns, with ordered categories as labelled codes and nested cells as text."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    about = pq.read_metadata(file)
    check_cells(file.name, about.num_rows, about.num_columns)
    stored = pq.read_table(file)
    for j, column in enumerate(stored.schema):
        kind = getattr(column.type, "storage_type", column.type)
        if pa.types.is_nested(kind):
            texts = [None if cell is None else str(cell) for cell in stored[j].to_pylist()]
            stored = stored.set_column(j, column.name, pa.array(texts, pa.string()))
    nested = stored.schema != pq.read_schema(file)
    # pandas' own metadata would try to restore the nested types.
    frame = stored.to_pandas(ignore_metadata=nested)
    if not isinstance(frame.index, pd.RangeIndex):
        names = [name if name not in frame else f"{name} (index)" for name in frame.index.names]
        frame = frame.reset_index(names=[name or "row" for name in names])
    frame = frame.rename(columns={"__index_level_0__": "row"}).rename(columns=str)
    value_labels = {}
    for name, cells in frame.select_dtypes("category").items():
        words = cells.cat.categories
        if cells.cat.ordered and words.dtype.kind not in "iuf":
            value_labels[name] = {float(code): str(word) for code, word in enumerate(words, 1)}
            frame[name] = (cells.cat.codes + 1).where(cells.notna())
        else:
            frame[name] = cells.to_numpy()
    return RawTable(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), value_labels=value_labels)
