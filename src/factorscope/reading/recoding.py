"""Choose items, declare missing codes and apply reverse keys: once, for every analysis."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from factorscope.data.codes import stray_codes
from factorscope.data.dataset import Dataset
from factorscope.errors import DataError, listing
from factorscope.reading.selection import answer_range, common_scale, named_columns, stem
from factorscope.text import call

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
    missing_codes: Iterable[float] | float | None = None,
    reverse: Iterable[str] | str | None = None,
) -> Dataset:
    """Return a copy of a `Dataset` with the options of `fs.read` applied."""
    data = data if isinstance(data, Dataset) else Dataset(data)
    items, reverse = _reusable(items), _reusable(reverse)
    origin = call(
        "fs.recode", origin_of(data), items=items, missing_codes=missing_codes, reverse=reverse
    )
    if items is not None:
        table = pd.concat([data.responses, data.extra.rename(columns=str)], axis=1)
        chosen = named_columns("items", items, table.columns.tolist())
        truth = data.truth if set(chosen) <= set(data.labels) else None
        data = replace(data, responses=table[chosen], extra=table.drop(columns=chosen), truth=truth)
    if missing_codes is not None:
        data = replace(data, missing_codes=missing_codes)  # type: ignore[arg-type]
    return replace(data if reverse is None else reversed_items(data, reverse), origin=origin)


def _reusable(names: Iterable[str] | str | None) -> list[str] | str | None:
    """Recording the call would use up an iterator."""
    return names if names is None or isinstance(names, str) else list(names)


def reversed_items(data: Dataset, reverse: Iterable[str] | str) -> Dataset:
    """Reverse items between the limits of their scale, which an item need not reach itself."""
    responses, items = data.responses.copy(), data.responses.columns.tolist()
    names = named_columns("reverse", reverse, items)
    if not names:
        return data
    if data.missing_codes is None and (stray := stray_codes(responses.to_numpy(), items)):
        raise DataError(str(stray))
    lows, highs = responses.min(), responses.max()
    scale = common_scale(answer_range(responses[item]) for item in items)
    for name in names:
        family = [item for item in items if stem(item) == stem(name)]
        low, high = lows[family].min(), highs[family].max()
        if scale and scale[0] <= low <= scale[0] + 1 and scale[1] - 1 <= high <= scale[1]:
            low, high = scale
        responses[name] = low + high - responses[name]
    notes = (*data.notes, f"Reversed {listing(names)}.")
    # The codes are gone by now, and a reversed answer may take a code's value.
    codes = None if data.missing_codes is None else ()
    return replace(data, responses=responses, notes=notes, missing_codes=codes, truth=None)
