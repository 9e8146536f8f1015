"""Responses, with their wording and the columns that are not items."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

from factorscope.characters import printable
from factorscope.core.linalg import Array
from factorscope.data.answer_scales import with_scales
from factorscope.data.copies import Copied, cached_copy
from factorscope.data.declared_codes import answers_among, is_code
from factorscope.data.items import Block, Column, Item
from factorscope.data.subsets import random_part, row_mask
from factorscope.errors import DataError, listing, plural
from factorscope.text import call

if TYPE_CHECKING:
    from factorscope.data.simulation import Truth

TableLike: TypeAlias = pd.DataFrame | Array | Sequence[Sequence[float]]


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Dataset:
    """Item responses with one row per case.

    It never changes: `responses`, `labels` and `extra` are copies. To edit, make a new one.

    Parameters
    ----------
    responses
        A DataFrame or 2-D array of numbers; NaN is a missing answer. It is copied.
    labels
        Item wording by item name. An item without wording is shown by its name.
    extra
        Other columns on the same rows, such as ids and groups.
    notes
        What a reader decided on the way in.
    name
        A title for the workbench.
    missing_codes
        Values that mean "no answer". Giving any list, even an empty one, also declares that
        every other value is an answer, which turns off the check for stray codes such as 99.
    truth
        The model behind simulated data.
    origin
        The Python call that gives these data again, for exported scripts.
    known_items, column_blocks, spare
        What a reader learned: about the items, about all columns, and how the columns that it
        set aside would read as answers. See `items` and `blocks`.
    real_answers
        Pairs of an item and a missing code that is an answer there, such as 0 in a yes/no block
        beside ratings that use 0 for "no answer". By default the data decide.
    """

    responses: Copied[pd.DataFrame] = Copied()
    labels: Copied[dict[str, str]] = Copied()
    extra: Copied[pd.DataFrame] = Copied()
    notes: tuple[str, ...] = ()
    name: str = "data"
    missing_codes: tuple[float, ...] | None = None
    truth: "Truth | None" = None
    origin: str | None = None
    known_items: tuple[Item, ...] = ()
    column_blocks: tuple[Block, ...] = ()
    spare: tuple[Column, ...] = ()
    real_answers: tuple[tuple[str, float], ...] | None = None

    def __init__(
        self,
        responses: TableLike,
        *,
        labels: Mapping[str, str] | None = None,
        extra: pd.DataFrame | None = None,
        notes: Iterable[str] = (),
        name: str = "data",
        missing_codes: Iterable[float] | float | None = None,
        truth: "Truth | None" = None,
        origin: str | None = None,
        known_items: Iterable[Item] = (),
        column_blocks: Iterable[Block] = (),
        spare: Iterable[Column] = (),
        real_answers: tuple[tuple[str, float], ...] | None = None,
    ) -> None:
        frame = numeric_frame(responses)
        codes = None if missing_codes is None else numeric_codes(missing_codes)
        if codes:
            if real_answers is None:
                real_answers = answers_among(codes, frame)
                if real_answers:
                    kept = listing(dict.fromkeys(item for item, _ in real_answers))
                    notes = (
                        *notes,
                        f"The missing codes are real answers in {kept}, and stay there.",
                    )
            frame = frame.mask(is_code(frame, codes, real_answers))
        if extra is None:
            extra = pd.DataFrame(index=frame.index)
        elif not extra.index.equals(frame.index):
            raise DataError("extra must have the same rows, in the same order, as the responses.")
        known = tuple(
            _without_codes(
                item, [c for c in codes or () if (item.name, c) not in (real_answers or ())]
            )
            for item in known_items
        )
        wording = {item.name: item.wording for item in known}
        if labels is not None:
            wording |= {str(key): text for key, text in labels.items()}
        vars(self).update(
            responses=frame,
            labels={
                item: printable(str(wording.get(item, item))) for item in frame.columns.tolist()
            },
            extra=extra.copy(),
            notes=tuple(notes),
            name=printable(str(name)),
            missing_codes=codes,
            truth=truth,
            origin=origin,
            known_items=known,
            column_blocks=tuple(column_blocks),
            spare=tuple(spare),
            real_answers=real_answers,
        )

    @cached_copy
    def items(self) -> dict[str, Item]:
        """Each item's wording, answer categories and key, by name."""
        known = {item.name: item for item in self.known_items}
        items = [
            replace(known.get(name, Item(name, name)), wording=wording)
            for name, wording in self.labels.items()
        ]
        return {item.name: item for item in with_scales(items, self.responses.to_numpy())}

    @cached_copy
    def blocks(self) -> pd.DataFrame:
        """Each group of columns: its `scale`, `role` ("items" or "extra") and the `reason`."""
        items, rows = self.labels, []
        for block in self.column_blocks or self._given_blocks():
            used = sum(name in items for name in block.columns)
            role = "items" if used else "extra"
            reason = block.reason
            if 0 < used < len(block.columns):
                reason = f"you chose {used} of its {len(block.columns)} columns"
            elif role != block.role:
                reason = "you chose so"
            rows.append((block.name, list(block.columns), block.scale, role, reason))
        return pd.DataFrame(
            rows, columns=["block", "columns", "scale", "role", "reason"]
        ).set_index("block")

    @property
    def unconfirmed(self) -> list[Block]:
        """The blocks of items whose answer words are in an order that is only proposed."""
        proposed = [block for block in self.column_blocks if block.is_order_proposed]
        return [block for block in proposed if self.labels.keys() & set(block.columns)]

    def where(self, mask: pd.Series | Array | Sequence[bool]) -> "Dataset":
        """Return the rows where `mask` is true, with their ids, wording, keys and other columns.

        Examples
        --------
        >>> import factorscope as fs
        >>> data = fs.datasets.bfi()
        >>> len(data.where(data.extra["age"] >= 18).responses)
        2552
        """
        keep = row_mask(mask, self.responses.index)
        packed = np.packbits(keep).tobytes().hex()
        code = f'[bit == "1" for bit in format(0x{packed}, "0{4 * len(packed)}b")[:{len(keep)}]]'
        return self._subset(keep, self.origin and f"{self.origin}.where({code})", self.name)

    def split(
        self, share: float = 0.5, *, by: str | None = None, seed: int = 0
    ) -> tuple["Dataset", "Dataset"]:
        """Split the rows at random, such as to explore one part and confirm on the other.

        The first part gets `share` of the rows; with `by`, of each group in that column of `extra`.
        """
        extra = self.extra
        if by is not None and by not in extra.columns:
            raise DataError(f"by={by!r} is not among the other columns ({listing(extra.columns)}).")
        first = random_part(len(extra), share, None if by is None else extra[by], seed)
        origin = self.origin and call(f"{self.origin}.split", repr(float(share)), by=by, seed=seed)
        return (
            self._subset(first, origin and f"{origin}[0]", f"{self.name}, part 1"),
            self._subset(~first, origin and f"{origin}[1]", f"{self.name}, part 2"),
        )

    def _subset(self, keep: Array, origin: str | None, name: str) -> "Dataset":
        return replace(
            self,
            responses=self.responses[keep],
            extra=self.extra[keep],
            notes=(*self.notes, f"Kept {keep.sum():,} of {plural(len(keep), 'row')}."),
            name=name,
            origin=origin,
            known_items=tuple(self.items.values()),  # A part may not show the whole scale.
            spare=tuple(
                c if c.values is None else replace(c, values=c.values[keep]) for c in self.spare
            ),
        )

    def _given_blocks(self) -> list[Block]:
        names = list(self.labels)
        blocks = (
            [Block(f"{names[0]}–{names[-1]}", tuple(names), "items", "given as items", "")]
            if names
            else []
        )
        others: list[Hashable] = self.extra.columns.tolist()
        return blocks + [Block(str(n), (str(n),), "extra", "given as extra", "") for n in others]

    def _heading(self) -> list[str]:
        n, p = self.responses.shape
        lines = [f"Dataset {self.name}: {plural(n, 'row')}, {plural(p, 'item')}"]
        if len(self.extra.columns):
            lines.append(f"Other columns: {listing(self.extra.columns)}")
        return [*lines, *self.notes]

    def __repr__(self) -> str:
        return "\n".join([*self._heading(), f"Items: {listing(self.responses.columns)}"])

    def _repr_html_(self) -> str:
        # No respondent rows: a repr ends up in saved notebooks.
        table = pd.DataFrame({"wording": self.labels, "answers": self.responses.count()})
        heading = "<br>".join(map(escape, self._heading()))
        return f"<p>{heading}</p>{table.to_html(max_rows=12, border=0)}"


def _without_codes(item: Item, codes: list[float]) -> Item:
    kept = [j for j, category in enumerate(item.categories) if category not in codes]
    if len(kept) == len(item.categories):
        return replace(item, limits=None) if set(item.limits or ()) & set(codes) else item
    words = tuple(item.words[j] for j in kept) if item.words else ()
    return replace(
        item, categories=tuple(item.categories[j] for j in kept), words=words, limits=None
    )


def numeric_codes(codes: Iterable[float | str] | float | str) -> tuple[float, ...]:
    """Return missing codes, given singly or as a list, as floats."""
    try:
        return tuple(
            map(
                float,
                codes if isinstance(codes, Iterable) and not isinstance(codes, str) else [codes],
            )
        )
    except (TypeError, ValueError):
        raise DataError(f"missing_codes must be numbers; got {codes!r}.") from None


def as_frame(data: TableLike) -> pd.DataFrame:
    """Return a DataFrame as it is, and a 2-D array with columns V1, V2, ..."""
    if isinstance(data, pd.DataFrame):
        return data
    if not isinstance(data, np.ndarray | list | tuple):
        raise DataError(
            f"data must be a DataFrame, a 2-D array or a Dataset; got {type(data).__name__}. "
            "To open a file, use fs.read(path)."
        )
    try:
        array = np.asanyarray(data)
    except ValueError:
        raise DataError("The rows of data differ in length.") from None
    if array.ndim != 2:
        raise DataError(f"data must have rows and columns; got an array of shape {array.shape}.")
    return pd.DataFrame(array, columns=[f"V{j + 1}" for j in range(array.shape[1])], copy=False)


def numeric_frame(data: TableLike) -> pd.DataFrame:
    """Return a float copy of a table with unique text column names, or say what is in the way."""
    frame = as_frame(data)
    names = pd.Index([str(name) for name in frame.columns.tolist()])
    if names.has_duplicates:
        repeated = listing(names[names.duplicated()].unique())
        raise DataError(f"Item names must be unique; repeated: {repeated}. Rename or drop them.")
    other = [j for j, dtype in enumerate(frame.dtypes) if dtype.kind not in "biuf"]
    if other:
        frame, found = frame.copy(deep=False), []
        for j in other:
            column = frame.iloc[:, j].astype(object)
            numbers = pd.to_numeric(column, errors="coerce")
            text = column[(numbers.isna() & column.notna()) | (numbers.dtype.kind == "c")]
            found += [f"{names[j]} (holds {str(value)[:30]!r})" for value in text.iloc[:1]]
            frame.isetitem(j, numbers.to_numpy())
        if found:
            raise DataError(
                f"These items are not numeric: {listing(found, 5)}. Drop or recode them, or open "
                "the file with fs.read, which sets such columns aside."
            )
    values = frame.to_numpy(dtype=float, na_value=np.nan, copy=True)
    infinite = np.isinf(values).any(axis=0)
    if infinite.any():
        raise DataError(
            f"These items hold infinite values: {listing(names[infinite])}. "
            "Correct them or set them to NaN."
        )
    return pd.DataFrame(values, index=frame.index, columns=names, copy=False)
