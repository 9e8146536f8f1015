import threading

import numpy as np

from factorscope.core.variational.fixed_point import fixed_point
from factorscope.workbench.runtime.cache import Cache
from factorscope.workbench.runtime.runner import Runner


def block(cache, size, tag=0):
    return np.zeros(size)


def test_the_cache_is_bounded_by_bytes_and_by_count():
    cache = Cache(max_entries=3, max_bytes=8 * 250)
    first = cache(block, 100, 0)
    cache(block, 100, 1)
    assert cache(block, 100, 0) is first
    cache(block, 100, 2)
    assert [cache.peek((block, 100, tag)) is None for tag in range(3)] == [False, True, False]
    for tag in range(4):
        cache(block, 1, tag)
    assert cache.peek((block, 1, 0)) is None


def test_a_long_task_takes_turns_and_stops_when_unwanted():
    steps, started = [], threading.Event()

    def endless(cache):
        while True:
            steps.append(0)
            started.set()
            yield 0.5, len(steps)

    runner = Runner(lambda: None)
    runner.want([(endless,)])
    assert started.wait(10)
    assert runner.wait((block, 3)).value.size == 3
    assert not runner.peek((endless,)).done
    runner.want([])
    runner.wait((block, 4))
    stopped_at = len(steps)
    runner.wait((block, 5))
    assert len(steps) == stopped_at
    assert runner.peek((endless,)).value is None


def test_an_error_is_an_outcome():
    runner = Runner(lambda: None)
    assert isinstance(runner.wait((block, -1)).error, ValueError)
    assert runner.wait((block, 1)).error is None


def test_a_fit_that_is_no_longer_wanted_makes_way_at_once():
    steps, started = [], threading.Event()

    def never_settles(cache):
        def step(x):
            steps.append(0)
            started.set()
            return x + 1

        return fixed_point(step, np.zeros(1), np.any, 0.1, 10**7)

    runner = Runner(lambda: None)
    runner.want([(never_settles,)])
    assert started.wait(10)
    runner.want([])
    assert runner.wait((block, 3)).value.size == 3
    assert len(steps) < 10**7
    assert runner.peek((never_settles,)).value is None
