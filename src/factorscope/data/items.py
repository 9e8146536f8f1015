"""What is known about a table's columns: each item's answers and key, and the blocks they form."""

from dataclasses import dataclass, field
from typing import Literal

from factorscope.core.linalg import Array


@dataclass(frozen=True)
class Item:
    """One question.

    Attributes
    ----------
    categories
        Every answer on its scale, chosen or not, lowest first. A continuous item has none.
    words
        What each category stands for, if the file says.
    limits
        The lowest and highest possible answer, between which the item is reversed.
    is_reversed
        Whether its answers have been reversed.
    block
        The name of its block of columns, if it was read from a file.
    """

    name: str
    wording: str
    categories: tuple[float, ...] = ()
    words: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None
    is_reversed: bool = False
    block: str = ""


@dataclass(frozen=True)
class Block:
    """Columns of a file that belong together, and are analysed or set aside as one."""

    name: str
    columns: tuple[str, ...]
    role: Literal["items", "extra"]
    reason: str
    scale: str
    words: tuple[str, ...] = ()
    is_order_proposed: bool = False  # The order of `words` comes from the correlations alone.


@dataclass(frozen=True, eq=False)
class Column:
    """A file's column, read as answers as far as it can be.

    Attributes
    ----------
    values
        NaN where there is no answer or none that can be read; None for free text, dates and lists.
    categories, words
        The answer scale, only where the file itself gives it.
    problem
        Why it cannot be an item without the user's help.
    notes
        What was decided about its answers, which matters only if it is an item.
    """

    name: str
    values: Array | None = field(repr=False)
    categories: tuple[float, ...] = ()
    words: tuple[str, ...] = ()
    is_order_proposed: bool = False
    problem: str | None = None
    notes: tuple[str, ...] = ()
