"""Scoring keys: proposed from loadings, or taken from a dict, a table or a file."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import TypeAlias

import numpy as np
import pandas as pd

from factorscope.analyses.cfa import Cfa
from factorscope.analyses.efa import Efa
from factorscope.analyses.hierarchy import Hierarchy
from factorscope.analyses.scale_key_files import key_rows
from factorscope.data.dataset import Dataset, numeric_frame
from factorscope.errors import DataError, check_share, listing, suggestion

Pairs: TypeAlias = tuple[tuple[str, int], ...]  # A scale's items, each with 1 or -1.
Keys: TypeAlias = tuple[tuple[str, Pairs], ...]
Fit: TypeAlias = Efa | Cfa | Hierarchy


@dataclass(frozen=True)
class Proposal:
    """Keys proposed from loadings.

    Attributes
    ----------
    keys
        Each scale's items; "-" marks a reversed one.
    weak, crossloading
        The items with no loading that reaches the cut, and those with several.
    """

    keys: dict[str, list[str]]
    weak: list[str]
    crossloading: list[str]
    notes: list[str]


KeysLike: TypeAlias = (
    Mapping[str, Iterable[str]] | Proposal | Fit | pd.DataFrame | str | PathLike[str]
)


def propose_keys(
    fit: Fit | pd.DataFrame, *, level: int | None = None, cut: float = 0.3
) -> Proposal:
    """Put each item in the scale of its largest loading, reversed if that loading is negative.

    Parameters
    ----------
    fit
        An `Efa`, a `Hierarchy`, a table of loadings (items by factors), or a `Cfa`, whose scales
        keep all the items that its model gives them.
    level
        Of a hierarchy; by default the deepest.
    cut
        An item with no loading of this size is left out, and one with several is named.

    Returns
    -------
    Proposal
        The `keys` for `scales`, with the `weak` and `crossloading` items.
    """
    cut = check_share("cut", cut)
    loadings = _loadings(fit, level)
    items, sizes = loadings.index.map(str), loadings.abs().to_numpy()
    n_salient = (sizes >= cut).sum(axis=1)
    weak, crossloading = items[n_salient == 0].tolist(), items[n_salient > 1].tolist()
    if isinstance(fit, Cfa):
        belongs = sizes > 0
        weak_fate, cross_fate = "Kept as in the model, though", "In several scales, as in the model"
    else:
        is_largest = sizes.argmax(axis=1)[:, None] == np.arange(sizes.shape[1])
        belongs = is_largest & (sizes >= cut) & (sizes > 0)
        weak_fate, cross_fate = "Left out, as", "Keyed to the largest of several loadings"
    keys = {
        factor: [
            signed(item, loading)
            for item, loading in zip(items[own], loadings[factor][own], strict=True)
        ]
        for factor, own in zip(loadings.columns, belongs.T, strict=True)
    }
    notes = []
    if weak:
        notes.append(f"{weak_fate} no loading reaches {cut:g}: {listing(weak, 20)}.")
    if crossloading:
        notes.append(f"{cross_fate}: {listing(crossloading, 20)}.")
    if empty := [factor for factor, own in keys.items() if not own]:
        notes.append(f"No item belongs to these factors, so they have no scale: {listing(empty)}.")
    return Proposal({name: own for name, own in keys.items() if own}, weak, crossloading, notes)


def _loadings(fit: Fit | pd.DataFrame, level: int | None) -> pd.DataFrame:
    if isinstance(fit, Hierarchy):
        return fit.level_loadings(level)
    _refuse_level(level)
    if isinstance(fit, Efa | Cfa):
        fit = fit.loadings
    if not isinstance(fit, pd.DataFrame) or fit.empty:
        raise DataError(
            "Keys are proposed from the result of efa, cfa or ackwards, or from a DataFrame of "
            f"loadings with a row for each item; got {type(fit).__name__} without loadings."
        )
    return numeric_frame(fit).fillna(0)


def _refuse_level(level: int | None) -> None:
    if level is not None:
        raise DataError("level is for a hierarchy. Leave it out.")


def signed(item: str, sign: float) -> str:
    """Write an item as a key lists it."""
    return f"-{item}" if sign < 0 else item


def as_dict(keys: Keys) -> dict[str, list[str]]:
    """Return keys as users write them."""
    return {scale: [signed(item, sign) for item, sign in pairs] for scale, pairs in keys}


def reversed_items(data: object) -> set[str]:
    """Return the items that the data hold in reversed form."""
    known = data.known_items if isinstance(data, Dataset) else ()
    return {item.name for item in known if item.is_reversed}


def records_reversals(data: object) -> bool:
    """Say whether data can tell which items were reversed, as a plain table cannot."""
    return isinstance(data, Dataset) and bool(data.known_items or data.origin)


def as_keys(keys: KeysLike, data: Dataset, level: int | None = None) -> Keys:
    """Return keys of any form as signs for the answers as `data` holds them."""
    if isinstance(keys, Fit):
        source = keys.sample.source
        proposed = _parsed(propose_keys(keys, level=level).keys, source.labels)
        if not (records_reversals(source) and records_reversals(data)):
            return proposed
        differ = reversed_items(source) ^ reversed_items(data)
        return tuple(
            (scale, tuple((item, -sign if item in differ else sign) for item, sign in pairs))
            for scale, pairs in proposed
        )
    _refuse_level(level)
    if isinstance(keys, Proposal):
        keys = keys.keys
    if isinstance(keys, Mapping):
        return _parsed(keys, data.labels)
    if not isinstance(keys, pd.DataFrame | str | PathLike):
        raise DataError(
            'keys must be a dict such as {"E": ["-E1", "E3"]}, the result of efa, cfa or ackwards, '
            f"or a key's table or CSV file; got {type(keys).__name__}."
        )
    scales: dict[str, list[tuple[str, int]]] = {}
    is_reversed = reversed_items(data)
    for scale, item, sign, was_reversed in key_rows(keys):
        differs = was_reversed is not None and was_reversed != (item in is_reversed)
        scales.setdefault(scale, []).append((item, -sign if differs else sign))
    return tuple((scale, tuple(pairs)) for scale, pairs in scales.items())


def _parsed(keys: Mapping[str, Iterable[str]], items: Collection[str]) -> Keys:
    def pair(entry: str) -> tuple[str, int]:
        is_marked = entry.startswith("-") and entry not in items
        return (entry[1:], -1) if is_marked else (entry, 1)

    scales = []
    for scale, entries in keys.items():
        if isinstance(entries, str | Mapping) or not isinstance(entries, Iterable):
            raise DataError(
                f'The items of {scale} must be a list such as ["-E1", "E3"]; got {entries!r}.'
            )
        scales.append((str(scale), tuple(pair(str(entry)) for entry in entries)))
    return tuple(scales)


def check_keys(keys: Keys, data: Dataset) -> None:
    """Refuse keys that cannot be applied to these data."""
    if not keys:
        raise DataError("The keys hold no scale. Give at least one scale with an item.")
    if len(dict(keys)) < len(keys):
        raise DataError("Two scales have the same name. Rename one.")
    known = data.labels
    for scale, pairs in keys:
        names = pd.Index([item for item, _ in pairs])
        if names.empty:
            raise DataError(f"The scale {scale} has no items. Give it some, or leave it out.")
        if names.has_duplicates:
            repeated = listing(names[names.duplicated()].unique())
            raise DataError(f"The scale {scale} lists {repeated} more than once.")
        if absent := [name for name in names if name not in known]:
            hint = suggestion(absent[0], known)
            if absent[0] in data.extra:
                hint = " Make such columns items with fs.recode(data, items=...)."
            raise DataError(f"The data lack these items of {scale}: {listing(absent)}.{hint}")
        if any(sign not in (1, -1) for _, sign in pairs):
            raise DataError(f"Each key of {scale} must be 1 or -1.")
