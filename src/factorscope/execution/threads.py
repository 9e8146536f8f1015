"""Put the cores to work without crowding them."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from factorscope.core.blocks import mapper

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

Part = TypeVar("Part")
T = TypeVar("T")

_blas_owner = threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread, unless another call already does.

    That suits runs that already use every core, and long iterations on small matrices, where the
    idle threads of numpy's and scipy's separate libraries only get in each other's way. Only the
    thread that set a limit can lift it, so overlapping calls do not share one.
    """
    if not _blas_owner.acquire(blocking=False):
        yield
        return
    try:
        with _blas_controller().limit(limits=1, user_api="blas"):
            yield
    finally:
        _blas_owner.release()


@cache
def _blas_controller() -> "ThreadpoolController":
    from threadpoolctl import ThreadpoolController

    _keep_freed_memory()
    return ThreadpoolController()


def _keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it reuses smaller ones instead of mapping new pages.

    Measured on 25 items, that saves a fifth of the CPU time of `boot_edges` and `comparison_data`.
    With other allocators it does nothing.
    """
    np.empty(31 * 2**20, dtype=np.uint8)


@contextmanager
def all_cores() -> Iterator[None]:
    """Let the core share out its blocks of rows among threads."""
    token = mapper.set(in_threads)
    try:
        yield
    finally:
        mapper.reset(token)


def in_threads(function: Callable[[Part], T], parts: Sequence[Part]) -> Iterator[T]:
    """Yield each part's result in order. Threads run only a little ahead, which bounds memory."""
    if len(parts) < 2 or (count := min(n_workers(), _n_cores())) < 2:
        yield from map(function, parts)
        return
    context = copy_context()  # It carries numpy's error state.
    context.run(mapper.set, map)
    pool, running = ThreadPoolExecutor(count), deque[Future[T]]()
    try:
        with one_blas_thread():
            for part in parts:
                running.append(pool.submit(context.copy().run, function, part))
                if len(running) > 2 * count:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # An interrupt does not wait.


def n_workers() -> int:
    """Return how many chunks can run at once."""
    from joblib.parallel import get_active_backend

    backend, asked = get_active_backend()
    if asked or hasattr(backend, "client"):  # A Dask cluster is used whole by default.
        return int(backend.effective_n_jobs(asked or -1))
    return min(_n_cores(), 8)  # Past 8, waiting for the interpreter lock costs more than it gains.


@cache
def _n_cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())
