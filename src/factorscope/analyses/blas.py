"""Hold BLAS to one thread.

That suits runs that already use every core, and long iterations on small matrices, where the
idle threads of numpy's and scipy's separate libraries only get in each other's way.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class _Blas:
    """Counts its users, because runs may overlap."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._controller: Any = None

    @contextmanager
    def single_threaded(self) -> Iterator[None]:
        from threadpoolctl import ThreadpoolController

        with self._lock:
            if not self._users:
                self._controller = self._controller or ThreadpoolController()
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
