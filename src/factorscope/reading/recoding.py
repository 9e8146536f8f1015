"""Choose items, declare missing codes and apply reverse keys: once, for every analysis."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from factorscope.data.codes import stray_codes
from factorscope.data.dataset import Dataset
from factorscope.data.items import Block, Column, Item
from factorscope.errors import DataError, listing, plural, suggestion
from factorscope.reading.identifiers import as_index
from factorscope.reading.naming import named_columns
from factorscope.text import call

ScaleLike: TypeAlias = Sequence[str] | Mapping[str, Sequence[str]]
IdLike: TypeAlias = str | Literal[False]

SAVED_TABLE = "saved_table"  # The function by which an exported script reads data from Python.


def origin_of(data: Dataset) -> str:
    """Return the call that gives these data again; for data from Python, from a saved table."""
    if data.origin is not None:
        return data.origin
    wording = {item: text for item, text in data.labels.items() if text != item}
    return call(
        SAVED_TABLE,
        items=list(data.labels),
        text_ids=data.responses.index.inferred_type == "string" or None,
        labels=wording or None,
        missing_codes=data.missing_codes,
    )


def rests_on_saved_table(data: Dataset) -> bool:
    """Tell whether the data came from Python, however often they were recoded since."""
    functions = origin_of(data).split("(")
    return next(name for name in functions if name != "fs.recode") == SAVED_TABLE


def recode(
    data: Dataset,
    *,
    items: Iterable[str] | str | None = None,
    id: IdLike | None = None,
    missing_codes: Iterable[float] | float | None = None,
    reverse: Iterable[str] | str | None = None,
    scale: ScaleLike | None = None,
) -> Dataset:
    """Return a copy of a `Dataset` with the options of `fs.read` applied.

    Returns
    -------
    Dataset
        The recoded copy. The original is unchanged.
    """
    data = data if isinstance(data, Dataset) else Dataset(data)
    items, reverse = _reusable(items), _reusable(reverse)
    options = {"items": items, "id": id, "missing_codes": missing_codes, "reverse": reverse}
    origin = call("fs.recode", origin_of(data), **options, scale=scale)
    if items is not None:
        data = with_items(data, items)
    if id is not None:
        data = indexed(data, id)
    if scale is not None:
        data = _reordered(data, scale)
    if missing_codes is not None:
        data = replace(data, missing_codes=missing_codes, real_answers=None)  # type: ignore[arg-type]
    return replace(data if reverse is None else reversed_items(data, reverse), origin=origin)


def _reusable(names: Iterable[str] | str | None) -> list[str] | str | None:
    """Recording the call would use up an iterator."""
    return names if names is None or isinstance(names, str) else list(names)


def block_of_column(blocks: Iterable[Block]) -> dict[str, str]:
    return {name: block.name for block in blocks for name in block.columns}


def item_of(column: Column, wording: str, block: str) -> Item:
    """Make an item of a column, or say what is in the way."""
    if column.problem:
        raise DataError(column.problem)
    if column.values is None:
        raise DataError(
            f"{column.name} holds text or dates, not answers. Leave it out of the items."
        )
    return Item(column.name, wording, column.categories, column.words, block=block)


def with_items(data: Dataset, items: Iterable[str] | str) -> Dataset:
    """Make exactly these columns the items, and set the others aside."""
    table = pd.concat([data.responses, data.extra.rename(columns=str)], axis=1)
    chosen, labels = named_columns("items", items, table.columns.tolist()), data.labels
    known, notes = {item.name: item for item in data.known_items}, list(data.notes)
    homes = block_of_column(data.column_blocks)
    for column in data.spare:
        if column.name in chosen and column.name not in labels:
            wording = known[column.name].wording if column.name in known else column.name
            known[column.name] = item_of(column, wording, homes.get(column.name, ""))
            table[column.name] = column.values
            notes += [note for note in column.notes if note not in notes]
    return replace(
        data,
        responses=table[chosen],
        extra=table.drop(columns=chosen),
        known_items=tuple(known.values()),
        spare=tuple(column for column in data.spare if column.name not in chosen),
        notes=tuple(notes),
        truth=data.truth if set(chosen) <= labels.keys() else None,
    )


def indexed(data: Dataset, id: IdLike) -> Dataset:
    """Index the rows by a column or, with False, by their place."""
    if id in data.labels:
        data = with_items(data, [name for name in data.labels if name != id])
    extra, notes = data.extra, data.notes
    if extra.index.name is not None and extra.index.name not in extra.columns:
        extra.insert(0, extra.index.name, extra.index)  # The old id must not be lost.
    if id is False:
        index: pd.Index = pd.RangeIndex(len(extra))
    elif id in extra.columns:
        index = as_index(extra[id])
        if unclear := len(extra) - extra[id].nunique():
            notes = (
                *notes,
                f"{id} is blank or repeated in {plural(unclear, 'row')}, labelled by row.",
            )
    else:
        raise DataError(f"id: there is no column {id!r}.{suggestion(id, extra.columns)}")
    responses = data.responses.set_axis(index)
    return replace(data, responses=responses, extra=extra.set_axis(index), notes=notes)


def _reordered(data: Dataset, scale: ScaleLike) -> Dataset:
    """Code the blocks of answer words from 1 up in the order given, which confirms that order."""
    responses, known = data.responses, {item.name: item for item in data.known_items}
    blocks, notes = list(data.column_blocks), list(data.notes)
    for j, words in _orders(blocks, scale).items():
        block = blocks[j]
        for item in (known[name] for name in block.columns if name in responses):
            own = words[::-1] if item.is_reversed else words
            places = {word.casefold(): float(place) for place, word in enumerate(own, 1)}
            answers = zip(item.categories, item.words, strict=True)
            new_codes = {code: places.get(word.casefold(), np.nan) for code, word in answers}
            responses[item.name] = responses[item.name].map(new_codes)
            known[item.name] = replace(
                item, categories=tuple(places.values()), words=own, limits=None
            )
        ends = f"{words[0]} … {words[-1]}"
        blocks[j] = replace(block, words=words, scale=ends, is_order_proposed=False)
        notes = [note for note in notes if ", ".join(block.words) not in note]
        notes.append(f"Coded from 1 up: {', '.join(words)}.")
    return replace(
        data,
        responses=responses,
        notes=tuple(dict.fromkeys(notes)),
        known_items=tuple(known.values()),
        column_blocks=tuple(blocks),
    )


def _orders(blocks: list[Block], scale: ScaleLike) -> dict[int, tuple[str, ...]]:
    """Return the order that `scale` gives, by each block's place."""
    orders: dict[int, tuple[str, ...]] = {}
    worded = {j: block for j, block in enumerate(blocks) if block.words}
    for name, order in scale.items() if isinstance(scale, Mapping) else [(None, scale)]:
        words = tuple(word.strip() for word in order)
        given = {word.casefold() for word in words}
        fitting = [
            j
            for j, block in worded.items()
            if name in (None, block.name) and {word.casefold() for word in block.words} <= given
        ]
        if not fitting:
            each = listing(f"{block.name} ({', '.join(block.words)})" for block in worded.values())
            raise DataError(
                f"scale must list all the answers of a block of words: {each or 'there is none'}."
            )
        orders |= dict.fromkeys(fitting, words)
    return orders


def reversed_items(data: Dataset, reverse: Iterable[str] | str) -> Dataset:
    """Reverse items between the limits of their scale, which an item need not reach itself."""
    responses, items = data.responses, data.items
    names = named_columns("reverse", reverse, list(items))
    if not names:
        return data
    if data.missing_codes is None and (stray := stray_codes(responses.to_numpy(), list(items))):
        raise DataError(str(stray))
    for name in names:
        item = items[name]
        ends = sum(item.limits or ())
        responses[name] = ends - responses[name]
        items[name] = replace(
            item,
            categories=tuple(ends - category for category in reversed(item.categories)),
            words=item.words[::-1],
            is_reversed=not item.is_reversed,
        )
    return replace(
        data,
        responses=responses,
        notes=(*data.notes, f"Reversed {listing(names)}."),
        # The codes are gone by now, and a reversed answer may take a code's value.
        missing_codes=None if data.missing_codes is None else (),
        known_items=tuple(({item.name: item for item in data.known_items} | items).values()),
        truth=None,
    )
