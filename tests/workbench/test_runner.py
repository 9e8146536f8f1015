import threading
from dataclasses import dataclass

import numpy as np
import pytest

from factorscope.analyses.spec import Spec
from factorscope.core.variational.fixed_point import fixed_point
from factorscope.workbench.runtime.cache import Cache
from factorscope.workbench.runtime.readers import NonWaitingReader, Pending, WaitingReader
from factorscope.workbench.runtime.runner import Runner


@dataclass(frozen=True)
class Zeros(Spec):
    size: int
    tag: int = 0

    def compute(self, computer):
        return np.zeros(self.size)


def test_the_cache_is_bounded_by_bytes_and_by_count():
    cache = Cache(max_entries=3, max_bytes=8 * 250)
    first = cache(Zeros(100, 0))
    cache(Zeros(100, 1))
    assert cache(Zeros(100, 0)) is first
    cache(Zeros(100, 2))
    assert [cache.peek(Zeros(100, tag)) is None for tag in range(3)] == [False, True, False]
    for tag in range(4):
        cache(Zeros(1, tag))
    assert cache.peek(Zeros(1, 0)) is None
    assert cache(Zeros(1000)) is cache.peek(Zeros(1000))


def test_long_work_takes_turns_and_stops_when_unwanted():
    steps, started = [], threading.Event()

    class Endless(Spec):
        def steps(self, computer):
            while True:
                steps.append(0)
                started.set()
                yield 0.5, len(steps)

    runner = Runner()
    runner.want([Endless()])
    assert started.wait(10)
    assert runner.wait(Zeros(3)).value.size == 3
    assert NonWaitingReader(runner).so_far(Endless()) >= 1
    with pytest.raises(Pending):
        NonWaitingReader(runner).result(Endless())
    runner.want([])
    runner.wait(Zeros(4))
    stopped_at = len(steps)
    runner.wait(Zeros(5))
    assert len(steps) == stopped_at
    assert runner.peek(Endless()).value is None


def test_an_error_reaches_whoever_reads_the_result():
    read = WaitingReader(Runner())
    with pytest.raises(ValueError, match="negative"):
        read.result(Zeros(-1))
    assert read.result(Zeros(1)).size == 1


def test_a_fit_that_is_no_longer_wanted_makes_way_at_once():
    steps, started = [], threading.Event()

    class NeverSettles(Spec):
        def compute(self, computer):
            def step(x):
                steps.append(0)
                started.set()
                return x + 1

            return fixed_point(step, np.zeros(1), np.any, 0.1, 10**7)

    runner = Runner()
    runner.want([NeverSettles()])
    assert started.wait(10)
    runner.want([])
    assert runner.wait(Zeros(3)).value.size == 3
    assert len(steps) < 10**7
    assert runner.peek(NeverSettles()).value is None


def test_what_one_job_has_computed_for_itself_is_not_computed_again():
    class Whole(Spec):
        def compute(self, computer):
            return computer(Zeros(3))

    runner = Runner()
    runner.want([Whole(), Zeros(3)])
    assert runner.wait(Whole()).value is runner.wait(Zeros(3)).value
