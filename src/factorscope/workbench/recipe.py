"""How the data that were given become the data that are analysed."""

from collections.abc import Iterable, Mapping
from typing import Any

from factorscope.data.dataset import Dataset, numeric_codes
from factorscope.data.source import Source, as_source
from factorscope.errors import DataError, listing
from factorscope.reading.recoding import IdLike, recode
from factorscope.workbench.settings import check_texts

RECODING = ("items", "id", "reverse", "missing_codes", "rest_is_real", "scale", "sample_size")
Codes = tuple[float | str, ...]
Orders = dict[str, tuple[str, ...]]


def check_codes(name: str, value: Any) -> Codes:
    """Return missing codes as numbers where they are numbers, and otherwise as texts."""
    is_many = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(_code(code) for code in (value if is_many else [value]))


def _code(code: Any) -> float | str:
    try:
        return numeric_codes([code])[0]
    except DataError:
        if isinstance(code, str):
            return code
        raise


def check_id(name: str, value: object) -> IdLike:
    if value is False or isinstance(value, str):
        return value
    raise DataError(f"{name} must be a column's name, or False for row numbers; got {value!r}.")


def check_orders(name: str, value: object) -> Orders:
    if not isinstance(value, Mapping):
        raise DataError(f"{name} must give each block's name its words; got {value!r}.")
    return {str(block): check_texts(name, words) for block, words in value.items()}


def text_codes(codes: Codes | None) -> tuple[str, ...]:
    """Return the codes that are texts, which only reading the file again can apply."""
    return tuple(code for code in codes or () if isinstance(code, str))


def applied(recipe: Mapping[str, Any], original: Source) -> Source:
    """Return the data with a recipe applied. Its text codes are in `original` already."""
    options = {name: value for name, value in recipe.items() if value is not None}
    n_obs, codes = options.pop("sample_size", None), options.pop("missing_codes", None)
    numbers = tuple(code for code in codes or () if not isinstance(code, str))
    if options.pop("rest_is_real", False) or numbers or codes == ():
        options["missing_codes"] = numbers
    if not options:
        return original if n_obs is None else as_source(original, n_obs)
    if not isinstance(original, Dataset):
        raise DataError(f"Only responses have these settings: {listing(options)}.")
    return as_source(recode(original, **options), n_obs)


def fitting(recipe: Mapping[str, Any], before: Source, now: Source) -> dict[str, Any]:
    """Return the choices that still apply after a file was read in another way."""
    if not (isinstance(now, Dataset) and isinstance(before, Dataset)):
        return dict.fromkeys(RECODING) | {
            "sample_size": None if isinstance(now, Dataset) else recipe["sample_size"]
        }
    columns = {*now.labels, *map(str, now.extra.columns)}
    items = None
    if kept := [name for name in recipe["items"] or () if name in columns]:
        # Items under new names, as another encoding gives, were never unticked.
        seen = {*before.labels, *map(str, before.extra.columns)}
        items = [*kept, *(name for name in now.labels if name not in seen)]
    words = {block.name: set(block.words) for block in now.column_blocks if block.words}
    orders = {
        block: order
        for block, order in (recipe["scale"] or {}).items()
        if block in words and words[block] <= set(order)
    }
    return dict(recipe) | {
        "items": items,
        "id": recipe["id"] if recipe["id"] is False or recipe["id"] in columns else None,
        "reverse": [n for n in recipe["reverse"] or () if n in (items or now.labels)] or None,
        "scale": orders or None,
    }
