"""Item embeddings, which stand in for responses: their dimensions are the cases."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from factorscope.characters import printable
from factorscope.data.anchors import anchor_mask
from factorscope.data.copies import Copied
from factorscope.data.dataset import Dataset, TableLike, as_frame, numeric_frame
from factorscope.errors import DataError, listing, plural

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Embeddings:
    """One vector per item.

    Parameters
    ----------
    vectors
        Items by dimensions: a DataFrame indexed by item name, or an array.
    labels
        Item wording by item name.
    """

    vectors: Copied[pd.DataFrame] = Copied()
    labels: Copied[dict[str, str]] = Copied()
    name: str = "embeddings"
    origin: str | None = None

    def __init__(
        self,
        vectors: TableLike,
        *,
        labels: Mapping[str, str] | None = None,
        name: str = "embeddings",
        origin: str | None = None,
    ) -> None:
        table = as_frame(vectors)
        if isinstance(table.index, pd.RangeIndex):
            table = table.rename(index=lambda i: f"V{i + 1}")
        cases = numeric_frame(table.T)
        if cases.isna().any(axis=None):
            holed = listing(cases.columns[cases.isna().any()])
            raise DataError(f"The vectors of {holed} have missing values. Embed them again.")
        wording = {} if labels is None else labels
        words = {item: printable(str(wording.get(item, item))) for item in cases.columns.tolist()}
        vars(self).update(vectors=cases.T, labels=words, name=printable(str(name)), origin=origin)

    def similarity(self, targets: "Mapping[str, Iterable[str]] | Embeddings") -> pd.DataFrame:
        """Return items by factors: graded membership for `q_from_scores`.

        A factor is the mean of its anchor items' vectors, or a row of other embeddings, such as
        those of its definition. Cosines are rescaled to run from 0 to 1 within each factor.
        """
        unit = self.vectors.div(np.linalg.norm(self.vectors, axis=1), axis=0)
        if isinstance(targets, Embeddings):
            centres = targets.vectors.to_numpy()
            if centres.shape[1] != unit.shape[1]:
                raise DataError(
                    "Items and targets differ in dimensions. Embed both with one model."
                )
        else:
            centres = anchor_mask(unit.index.tolist(), targets).T @ unit.to_numpy()
        names = targets.labels if isinstance(targets, Embeddings) else targets
        cosines = pd.DataFrame(unit.to_numpy() @ centres.T, unit.index, list(names))
        return (cosines - cosines.min()) / (cosines.max() - cosines.min())

    def __repr__(self) -> str:
        p, d = self.vectors.shape
        return (
            f"Embeddings of {plural(p, 'item')} in {plural(d, 'dimension')}: {listing(self.labels)}"
        )


def embed(
    texts: Iterable[str] | Mapping[str, str] | Dataset,
    *,
    model: str | PathLike[str] = DEFAULT_MODEL,
) -> Embeddings:
    """Embed item wording with sentence-transformers, which the `embed` extra installs.

    Parameters
    ----------
    texts
        The items' wording: a list, a mapping or Series by item name, or a `Dataset`.
    model
        A folder, or a model's name on the Hugging Face hub, which is downloaded on first use.

    Returns
    -------
    Embeddings
        One row of `vectors` for each item.
    """
    given: Any = texts.labels if isinstance(texts, Dataset) else texts
    if isinstance(given, str):
        raise DataError("texts must be a list with one text per item; got a single string.")
    named = (
        given.items() if hasattr(given, "items") else ((f"V{i}", t) for i, t in enumerate(given, 1))
    )
    pairs = [(str(item), text) for item, text in named]
    blank = [item for item, text in pairs if not (isinstance(text, str) and text.strip())]
    if blank or not pairs:
        raise DataError(f"There is no wording for {listing(blank) or 'any item'}.")
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise ImportError('fs.embed needs the "embed" extra: pip install ".[embed]"') from None
    try:
        encoder = SentenceTransformer(str(model))
    except (OSError, ValueError) as error:
        raise DataError(f"The model {str(model)!r} could not be loaded: {error}") from error
    vectors = encoder.encode([text for _, text in pairs])
    return Embeddings(pd.DataFrame(vectors, [item for item, _ in pairs]), labels=dict(pairs))
