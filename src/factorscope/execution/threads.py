"""Put the cores to work without crowding them."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any

import numpy as np

from factorscope.core.blocks import mapper


class _Blas:
    """Holds BLAS to one thread, and counts its users, because runs may overlap.

    That suits runs that already use every core, and long iterations on small matrices, where the
    idle threads of numpy's and scipy's separate libraries only get in each other's way.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._controller: Any = None

    @contextmanager
    def single_threaded(self) -> Iterator[None]:
        from threadpoolctl import ThreadpoolController

        with self._lock:
            if not self._users:
                if self._controller is None:
                    self._controller = ThreadpoolController()
                    # Once glibc has freed a block this large, it keeps smaller ones for reuse
                    # instead of fetching fresh pages for every temporary array.
                    np.empty(31 * 2**20, dtype=np.uint8)
                self._limit = self._controller.limit(limits=1, user_api="blas")
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.restore_original_limits()


one_blas_thread = _Blas().single_threaded


@contextmanager
def all_cores() -> Iterator[None]:
    """Let the core share out its blocks of rows among threads."""
    token = mapper.set(in_threads)
    try:
        yield
    finally:
        mapper.reset(token)


def in_threads(function: Callable[[Any], Any], parts: Sequence[Any]) -> Iterator[Any]:
    """Yield each part's result in order. Threads run only a little ahead, which bounds memory."""
    if len(parts) < 2 or (count := min(n_workers(), _n_cores())) < 2:
        yield from map(function, parts)
        return
    context = copy_context()  # It carries numpy's error state.
    context.run(mapper.set, map)
    pool, running = ThreadPoolExecutor(count), deque[Future[Any]]()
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
    # Past 8 threads, waiting for the interpreter lock costs more than another core gains.
    asked = asked or (-1 if hasattr(backend, "client") else None)
    return int(backend.effective_n_jobs(asked) if asked else min(_n_cores(), 8))


@cache
def _n_cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())
