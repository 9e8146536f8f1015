"""Compute replicates in chunks, on all cores, keeping those already done."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from factorscope.core.linalg import Array
from factorscope.errors import FactorscopeWarning, check_whole, plural
from factorscope.execution.memory import require_memory
from factorscope.execution.progress import progress_bar
from factorscope.execution.threads import all_cores, in_threads, n_workers, one_blas_thread

Chunk = TypeVar("Chunk")
T = TypeVar("T")

MAX_REPLICATES = 100_000
_CHUNK_BYTES = 64 * 2**20


class Replicates:
    """A growing stack of replicates.

    Parameters
    ----------
    compute
        Maps a range of replicate numbers to an array with one entry for each.
    cells
        About how many floats one replicate needs while it is computed.
    kept, setting
        How many floats each replicate leaves, and the option that sets their number.
    largest_chunk
        A cap on the chunk size, so that small problems still divide among the cores.
    """

    def __init__(
        self,
        compute: Callable[[range], Array],
        cells: int,
        largest_chunk: int,
        kept: int,
        setting: str,
    ) -> None:
        self._compute, self._cells, self._kept, self._setting = compute, cells, kept, setting
        # Set by the problem alone, so that the number of cores cannot move even the last digit.
        self._chunk = int(np.clip(_CHUNK_BYTES // (8 * cells), 1, largest_chunk))
        self._blocks: list[Array] = []

    def __len__(self) -> int:
        return sum(map(len, self._blocks))

    def take(self, count: int, label: str) -> Array:
        """Return the first `count` replicates, with a progress bar if that takes a while."""
        self._check_memory(count)
        with progress_bar(count, label) as bar:
            for _ in self._extend(count):
                bar.update(len(self) - bar.n)
        return self._first(count)

    def stream(self, count: int) -> Iterator[Array]:
        """Yield longer and longer stacks, ending with the first `count` replicates.

        Nothing runs between two yields, so the caller can stop or do other work there.
        """
        self._check_memory(count)
        while True:
            # The first step is short, so that something shows at once.
            step = self._chunk * n_workers() if self._blocks else self._chunk // 4 + 1
            for _ in self._extend(min(count, len(self) + step)):
                pass
            yield self._first(count)
            if len(self) >= count:
                return

    def _check_memory(self, count: int) -> None:
        require_memory(self._cells, "Use fewer items")
        # Joining and summarising the stack takes copies of it.
        require_memory(self._cells + 3 * count * self._kept, f"Lower {self._setting}")

    def _first(self, count: int) -> Array:
        self._blocks = [np.concatenate(self._blocks)]
        return self._blocks[0][:count]

    def _extend(self, count: int) -> Iterator[None]:
        todo = range(len(self), count)
        chunks = [todo[i : i + self._chunk] for i in range(0, len(todo), self._chunk)]
        for block in map_chunks(self._compute, chunks):
            self._blocks.append(block)
            yield


def check_resampling(name: str, count: int, seed: int) -> None:
    """Check a number of replicates and its seed."""
    check_whole(name, count, 1, MAX_REPLICATES)
    check_whole("seed", seed, 0)


def failure_caution(draws: Array, noun: str) -> list[Warning]:
    """Count the replicates with a NaN in them, which are never dropped silently."""
    failed = np.isnan(draws).any(axis=tuple(range(1, draws.ndim))).sum()
    text = (
        f"{failed:,} of {plural(len(draws), noun)} could not be fitted in full (a constant item, "
        "an unobserved pair, a singular matrix or no convergence). The rest are summarised."
    )
    return [FactorscopeWarning(text)] if failed else []


def map_chunks(compute: Callable[[Chunk], T], chunks: list[Chunk]) -> Iterator[T]:
    """Yield `compute(chunk)` in order, through threads or the active joblib backend."""
    if len(chunks) < 2:
        yield from map(all_cores()(compute), chunks)
        return
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    backend = get_active_backend(prefer="threads")[0]
    if getattr(backend, "uses_threads", False):
        # joblib polls its threads every 10 ms, which is as long as many a chunk takes.
        yield from in_threads(partial(_apply, compute), chunks)
        return
    if client := getattr(backend, "client", None):
        # On Dask, every worker gets the data once, so losing a worker loses nothing.
        compute = client.scatter(compute, broadcast=True, hash=False)
    parallel = Parallel(n_workers(), return_as="generator", batch_size=1)
    yield from parallel(delayed(_apply)(compute, chunk) for chunk in chunks)


def _apply(compute: Callable[[Chunk], T], chunk: Chunk) -> T:
    with one_blas_thread():  # In another process, the caller's limit does not hold.
        return compute(chunk)
