"""Work on long tables a block of rows at a time, which bounds memory and lets cores share it."""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

Part = TypeVar("Part")
T = TypeVar("T")

CELLS = 2**18  # Per block, so that temporaries stay in the cache.
LONG = 4096  # Rows enough to outweigh adding up a block's cross-products.

# Whoever has cores to spare puts a parallel, ordered map here.
mapper: ContextVar[Callable[..., Iterator[Any]]] = ContextVar("mapper", default=map)


def row_blocks(n_rows: int, width: int, at_least: int = 256) -> list[slice]:
    """Cut rows into blocks that are small in memory and still long enough for fast products."""
    step = max(CELLS // width, at_least)
    return [slice(start, start + step) for start in range(0, n_rows, step)]


def each(function: Callable[[Part], T], blocks: Sequence[Part]) -> list[T]:
    """Return every block's result."""
    return list(mapper.get()(function, blocks))


def add_up(function: Callable[[Part], Sequence[Any]], blocks: Sequence[Part]) -> list[Any]:
    """Sum the blocks' results part by part, in an order that the number of cores cannot change."""
    results = mapper.get()(function, blocks)
    totals = list(next(results))
    for result in results:
        for i, part in enumerate(result):
            totals[i] += part
    return totals
