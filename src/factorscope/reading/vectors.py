"""Open a file of item embeddings."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from factorscope.data.dataset import as_frame
from factorscope.data.embeddings import Embeddings
from factorscope.errors import DataError, listing
from factorscope.reading.answers import interpret
from factorscope.reading.files import without_summary_row
from factorscope.reading.formats import open_table, opening
from factorscope.reading.identifiers import is_identifier
from factorscope.text import call

# A dimension with a bad cell must not pass for a column of names.
_DECIMAL = r"\W*\d*[.,]\d[-+\deE]*\W*"


def read_embeddings(path: str | PathLike[str], *, encoding: str | None = None) -> Embeddings:
    """Read items by dimensions from CSV, .npy or .npz. Nothing is ever unpickled.

    A table's first text column names the items and its second gives their wording. An .npz
    file has the key `embeddings`, and may have `codes` (names) and `items` (wording).
    `encoding` names a text file's encoding if the one detected is wrong.

    Returns
    -------
    Embeddings
        One row of `vectors` for each item.
    """
    file = Path(path).expanduser()
    if file.suffix.lower() in (".npy", ".npz"):
        with opening(file), file.open("rb") as stream:
            stored = np.load(stream, allow_pickle=False)
            arrays = {"embeddings": stored} if isinstance(stored, np.ndarray) else stored
            if "embeddings" not in arrays:
                raise DataError(f"{file.name} has no key 'embeddings'; it has {listing(arrays)}.")
            vectors = as_frame(arrays["embeddings"])
            texts = [
                arrays[key].astype(str).ravel().tolist()
                for key in ("codes", "items")
                if key in arrays
            ]
    else:
        table = without_summary_row(open_table(file, encoding=encoding))
        frame = table.frame.dropna(how="all").reset_index(drop=True)
        text = frame.select_dtypes(exclude="number")
        for name, column in interpret(replace(table, frame=text), None, None)[0].items():
            if column.values is not None and not (column.words or column.problem):
                frame[name] = column.values
        words = [n for n in frame.columns if is_identifier(n) or frame[n].dtype.kind not in "iuf"]
        for name in words:
            cells = frame[name].dropna().astype(str)
            if not is_identifier(name) and cells.str.fullmatch(_DECIMAL).mean() > 0.5:
                odd = cells[pd.to_numeric(cells, errors="coerce").isna()]
                raise DataError(f"{file.name}: column {name} holds {listing(odd)}. Write numbers.")
        vectors = frame.drop(columns=words)
        texts = [frame[name].astype(str).tolist() for name in words[:2]]
    if any(len(column) != len(vectors) for column in texts):
        raise DataError(f"{file.name} has {len(vectors)} vectors, and another number of names.")
    labels = dict(zip(texts[0], texts[-1], strict=True)) if texts else None
    origin = call("fs.read_embeddings", repr(str(file.resolve())))
    return Embeddings(
        vectors.set_axis(texts[0]) if texts else vectors,
        labels=labels,
        name=file.stem,
        origin=origin,
    )
