"""What local workers promise, whether there is one or a pool, and which tasks count as overdue."""

import asyncio
import os
import pickle
import sys
import threading
import time
from functools import partial

import numpy as np
import pytest
from support import not_on_windows, plan_of, write
from threadpoolctl import threadpool_info

from elmbench.run.progress import Stopwatch
from elmbench.workers.local import _process, run_locally
from elmbench.workers.process import WORKER_DIED

either = pytest.mark.parametrize("workers", [1, 2])


def results_of(works, workers):
    found = dict(run_locally(range(len(works)), works.__getitem__, workers))
    return [found[number] for number in range(len(works))]


@either
def test_work_runs_elsewhere_on_one_thread_with_arrays_that_it_may_change(workers, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    _process.cache_clear()  # a worker that other tests have filled might be replaced midway
    rows = np.zeros(10**6)

    def work():
        rows[0] = 1
        return os.getpid(), {pool["num_threads"] for pool in threadpool_info()}, lambda: rows.sum()

    processes, threads, closures = zip(*results_of([work] * 6, workers), strict=True)
    assert os.getpid() not in processes
    assert len(set(processes)) <= workers
    # threadpoolctl does not see Apple's BLAS.
    assert set().union(*threads) == {1} or (sys.platform == "darwin" and not any(threads))
    assert [closure() for closure in closures] == [1] * 6


@either
def test_a_crash_costs_only_its_own_task(workers):
    works = [partial(os._exit, 1) if n in (3, 4, 29) else partial(int, n) for n in range(30)]
    found = results_of(works, workers)
    assert all("process died" in found[n].cause for n in (3, 4, 29))
    assert all(found[n] == n for n in range(30) if n not in (3, 4, 29))


@either
def test_a_death_in_the_middle_of_a_long_reply_costs_only_its_own_task(workers):
    def send_a_part(message, pipe):
        pipe.write(pickle.dumps(message)[:200_000])
        pipe.flush()
        os._exit(1)

    def die_while_replying():
        pickle.dump = send_a_part  # with which the worker sends its reply
        return bytes(10**6)

    found = results_of([int, die_while_replying, partial(bytes, 10**6)], workers)
    assert found == [0, WORKER_DIED, bytes(10**6)]


@not_on_windows("has no fork")
def test_a_death_is_seen_though_a_fork_of_the_worker_lives_on(tmp_path):
    hold = write(tmp_path / "hold", "")

    def fork_and_die():
        if os.fork() == 0:
            while hold.exists():
                time.sleep(0.02)
        os._exit(1)

    try:
        assert results_of([fork_and_die], 1) == [WORKER_DIED]
    finally:
        hold.unlink()


@either
def test_whatever_a_task_raises_is_its_own_failure(workers):
    def raising(kind):
        raise kind("gave up")

    kinds = asyncio.CancelledError, KeyboardInterrupt, SystemExit, GeneratorExit, ValueError
    *failures, last = results_of([*(partial(raising, kind) for kind in kinds), int], workers)
    assert [failure.cause for failure in failures] == [f"{k.__name__}: gave up" for k in kinds]
    assert last == 0


def test_a_result_that_cannot_be_sent_is_a_failure():
    (failure,) = results_of([threading.Lock], 1)
    assert "cannot pickle" in failure.cause


@either
def test_workers_do_not_run_far_ahead_of_a_slow_disk(workers):
    sent, ahead = [], []

    def work_for(task):
        sent.append(task)
        return int

    for stored, _ in enumerate(run_locally(range(100), work_for, workers)):
        time.sleep(0.01)
        ahead.append(len(sent) - stored)
    assert (sent, len(ahead)) == (list(range(100)), 100)
    assert max(ahead) < 30


def test_a_lone_worker_takes_the_tasks_in_order():
    moments = results_of([time.perf_counter_ns] * 2000, 1)
    assert moments == sorted(moments)


def test_a_lone_worker_that_leaks_is_replaced():
    def leak():
        sys.leaked = b"x" * 400_000_000
        return os.getpid()

    (first,), (leaking,), (later,) = (results_of([w], 1) for w in (os.getpid, leak, os.getpid))
    assert first == leaking != later


def test_what_a_lone_worker_prints_or_reads_leaves_its_calls_alone():
    works = [partial(print, "noise", flush=True), lambda: sys.stdin.read(), partial(int, 7)]
    assert results_of(works, 1) == [None, "", 7]


class Timed:
    """Tasks of two sizes on two data sets, under a clock that the test moves."""

    def __init__(self, folder):
        text = "datasets: [glass0, iris0]\nmethods: {de-welm: {C: 1, l: [10, 1000]}}"
        plan = plan_of(folder, text)
        self.tasks, self.now = plan.tasks(), 0.0
        self.stopwatch = Stopwatch(plan, lambda: self.now)

    def task(self, fold, l=10, dataset="glass0"):
        (task,) = (
            t for t in self.tasks if (t.dataset, t.fold, t.parameters[0]["l"]) == (dataset, fold, l)
        )
        return task

    def finish(self, task, seconds, succeeded=True):
        self.stopwatch.start(task)
        self.now += seconds
        self.stopwatch.stop(task, succeeded)

    def notes_after(self, seconds):
        self.now += seconds
        return self.stopwatch.overdue()


@pytest.fixture
def timed(tmp_path):
    return Timed(tmp_path)


def test_a_task_is_named_once_at_ten_times_the_median_of_its_peers(timed):
    for fold, seconds in ((1, 500), (2, 30), (3, 29)):
        timed.finish(timed.task(fold), seconds)
    timed.stopwatch.start(timed.task(4))
    assert timed.notes_after(299) == []
    assert timed.notes_after(2) == [
        "Note: de-welm on glass0 (fold 4, seed 0, l=10) has run for 5.0 min, where its peers "
        "suggest 30 s; the run waits for it"
    ]
    assert timed.notes_after(1e6) == []


def test_a_larger_task_is_given_more_time(timed):
    timed.finish(timed.task(1), 30)
    timed.stopwatch.start(timed.task(1, l=1000))
    assert timed.notes_after(600) == []
    assert "l=1000" in timed.notes_after(1e9)[0]


def test_a_few_seconds_are_never_overdue(timed):
    timed.finish(timed.task(1), 0.001)
    timed.stopwatch.start(timed.task(2))
    assert [len(timed.notes_after(seconds)) for seconds in (19, 2)] == [0, 1]


def test_failures_and_other_data_sets_are_no_peers(timed):
    timed.finish(timed.task(1), 1, succeeded=False)
    timed.finish(timed.task(1, dataset="iris0"), 1)
    timed.stopwatch.start(timed.task(2))
    assert timed.notes_after(1e6) == []


def test_a_task_that_has_ended_is_not_named(timed):
    timed.finish(timed.task(1), 1)
    timed.stopwatch.start(timed.task(1))  # late word from a cluster
    assert timed.notes_after(1e6) == []
