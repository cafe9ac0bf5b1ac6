"""CPU time where the system counts it in ticks, as Windows does."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from elmbench.machine import WINDOWS_TICK, FineClock


class Thread:
    """One that works and waits as the test says."""

    def __init__(self):
        self.worked = self.now = 0.0
        self.clock = FineClock(self.counted, lambda: self.now)

    def counted(self):
        return self.worked // WINDOWS_TICK * WINDOWS_TICK

    def timed(self, work, wait=0.0):
        start = self.clock()
        self.worked += work
        self.now += work + wait
        return self.clock() - start


def test_work_shorter_than_a_tick_has_its_own_time():
    thread, lengths = Thread(), [1e-5, 0.002, 0.015, 0.4, 1e-4] * 20
    assert [thread.timed(length) for length in lengths] == pytest.approx(lengths)


def test_a_wait_is_not_work_and_leaves_later_times_alone():
    thread = Thread()
    assert thread.timed(0.1, wait=60) == pytest.approx(0.1, abs=2 * WINDOWS_TICK)
    assert thread.timed(0.001) == pytest.approx(0.001)


def test_each_thread_has_its_own_count():
    thread = Thread()
    thread.timed(5)
    with ThreadPoolExecutor(1) as other:
        assert (other.submit(thread.clock).result(), thread.clock()) == (0, 5)
