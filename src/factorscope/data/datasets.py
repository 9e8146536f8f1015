"""Data sets that ship with the package. NOTICE gives their credit and terms."""

from pathlib import Path

import pandas as pd

from factorscope.data.dataset import Dataset

_FOLDER = Path(__file__).parent / "bundled"


def bfi() -> Dataset:
    """Return 2,800 people's answers to 25 Big Five items, on a scale from 1 to 6.

    The data come from the SAPA project (Revelle, Wilt and Rosenthal 2010) by way of the R
    package psych; the items are from the International Personality Item Pool. `extra` holds
    gender (1 male, 2 female), education (1 some high school to 5 graduate degree) and age.
    No item is reverse-keyed.

    Returns
    -------
    Dataset
        The answers in `responses`, and gender, education and age in `extra`.
    """
    dictionary = pd.read_csv(_FOLDER / "bfi_dictionary.csv", index_col=0)
    return _bundled("bfi", dictionary.loc["A1":"O5", "Item"].str.removesuffix("."))


def holzinger() -> Dataset:
    """Return 301 pupils' scores on 9 ability tests (Holzinger and Swineford 1939).

    The data come by way of the R package lavaan. x1 to x3 are visual tests, x4 to x6 textual
    and x7 to x9 speeded. `extra` holds sex, age, school and grade.

    Returns
    -------
    Dataset
        The scores in `responses`, and the pupils' school and background in `extra`.
    """
    return _bundled("holzinger", pd.read_csv(_FOLDER / "holzinger_items.csv", index_col=0)["text"])


def _bundled(name: str, wording: pd.Series) -> Dataset:
    table = pd.read_csv(_FOLDER / f"{name}.csv", index_col="id")
    return Dataset(
        table[wording.index.tolist()],
        labels=dict(zip(wording.index, wording, strict=True)),
        extra=table.drop(columns=wording.index),
        name=name,
        origin=f"fs.datasets.{name}()",
    )
